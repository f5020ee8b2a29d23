import { api, type Schema } from '../api/client';
import { ConfirmDialog } from '../changes/dialogs';
import { Notice } from '../ui/Notice';
import { Sentences } from '../ui/Prose';

function NotRestored({ texts }: { texts: string[] }) {
  if (texts.length === 0) return null;
  return (
    <Notice tone="warn" title="What this does not restore">
      <Sentences texts={texts} />
    </Notice>
  );
}

interface Props {
  revision: number;
  onClose: () => void;
  onSaved: () => void;
}

export function UndoDialog({ revision, ...dialog }: Props) {
  return (
    <ConfirmDialog
      title={`Undo revision ${revision}?`}
      action="Undo"
      done={`Revision ${revision} undone`}
      write={(query) => api.POST('/revisions/{revision}/revert', { params: { path: { revision }, query } })}
      found={({ not_restored }: Schema<'Reverted'>) => <NotRestored texts={not_restored} />}
      {...dialog}
    >
      <p>
        This undoes the whole revision, which may have changed more records than this one. The audit log keeps it, and
        gets a new revision.
      </p>
    </ConfirmDialog>
  );
}
