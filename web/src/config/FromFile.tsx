import { FileCode } from 'lucide-react';
import { Badge } from '../ui/Badge';
import { Notice } from '../ui/Notice';

interface Props {
  record: { applied_by?: string };
}

/** Marks a record that `bulkhead apply` manages. */
export function FromFile({ record: { applied_by } }: Props) {
  if (!applied_by) return null;
  return (
    <span title={`Applied by ${applied_by}`}>
      <Badge>
        <FileCode aria-hidden />
        From a file
      </Badge>
    </span>
  );
}

export function FromFileNotice({ record: { applied_by } }: Props) {
  if (!applied_by) return null;
  return (
    <Notice tone="neutral">
      This comes from a file, applied by <code>{applied_by}</code>. Change it there too, or the next apply undoes your
      edit.
    </Notice>
  );
}
