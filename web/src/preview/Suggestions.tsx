import type { ComponentProps } from 'react';
import { api, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { ConfirmDialog } from '../changes/dialogs';
import { connection, End, portsText } from '../exceptions/labels';
import { formatLabels } from '../text/labels';
import { count } from '../text/words';
import { Badge } from '../ui/Badge';
import { Button } from '../ui/Button';
import { DialogButton } from '../ui/DialogButton';
import { Section } from '../ui/Page';
import { LongTable, type Column } from '../ui/Table';
import { useUnticked } from './unticked';

interface Row {
  /** A suggestion is identified by its content, since its position changes when the preview does. */
  key: string;
  body: Schema<'NewException'>;
  connections: number;
  observed: boolean;
}

function rowsOf({ suggestions, blocked, carried = [] }: Schema<'Preview'>) {
  const rows = suggestions.map((body): Row => {
    return { key: JSON.stringify([body.source, body.target, body.ports]), body, connections: 0, observed: false };
  });
  for (const { suggestion, inferred } of [...blocked, ...carried]) {
    const row = rows[suggestion ?? -1];
    if (!row) continue;
    row.connections++;
    row.observed ||= !inferred;
  }
  return rows;
}

function SuggestedEnd({ end, selector }: ComponentProps<typeof End> & { selector?: Record<string, string> }) {
  return (
    <>
      <End end={end} />
      {selector && (
        <p className="hint">
          Registers it as a service, for pods with <code>{formatLabels(selector)}</code>
        </p>
      )}
    </>
  );
}

const terms: Column<Row>[] = [
  { title: 'From', cell: ({ body }) => <SuggestedEnd end={body.source} selector={body.source_selector} /> },
  { title: 'To', cell: ({ body }) => <SuggestedEnd end={body.target} selector={body.target_selector} /> },
  { title: 'Ports', cell: ({ body }) => portsText(body.ports ?? [], body.target) },
];

const effect: Column<Row> = {
  title: 'Lets pass',
  cell: ({ connections, observed }) => (
    <>
      <span className="muted nowrap">{count(connections, 'connection')}</span>{' '}
      {!observed && <Badge tone="info">Inferred</Badge>}
    </>
  ),
};

function AcceptDialog({ rows, onClose }: { rows: Row[]; onClose: () => void }) {
  const exceptions = count(rows.length, 'exception');
  const body = { suggestions: rows.map((row) => row.body) };
  return (
    <ConfirmDialog
      title={`Add ${exceptions}?`}
      action="Accept"
      done={`${exceptions} added`}
      unchanged="No policy changes now. An exception takes effect only while its target’s team is isolated, or its source’s team is restricted."
      write={(query) => api.POST('/network/preview/accept', { params: { query }, body })}
      onClose={onClose}
    >
      <p>All of them are added, or none. One that exists already is left as it is.</p>
    </ConfirmDialog>
  );
}

export function Suggestions({ preview }: { preview: Schema<'Preview'> }) {
  const { manages } = useMe();
  const { isTicked, setTicked } = useUnticked();
  const rows = rowsOf(preview);
  const chosen = rows.filter(({ body }) => isTicked(body));
  const all = chosen.length === rows.length;
  const choice: Column<Row> = {
    title: 'Accept',
    kind: 'tight',
    cell: ({ body }) => (
      <input
        type="checkbox"
        aria-label={`Accept ${connection(body)}`}
        checked={isTicked(body)}
        onChange={(event) => setTicked([body], event.target.checked)}
      />
    ),
  };
  const actions = manages && (
    <>
      <Button onClick={() => setTicked(preview.suggestions, !all)}>{all ? 'Select none' : 'Select all'}</Button>
      <DialogButton
        variant="primary"
        disabled={chosen.length === 0}
        dialog={(close) => <AcceptDialog rows={chosen} onClose={close} />}
      >
        Accept {count(chosen.length, 'exception')}
      </DialogButton>
    </>
  );
  // Counts from a list that was cut short would be wrong.
  const whole =
    preview.blocked.length === preview.total_blocked && (preview.carried?.length ?? 0) === (preview.total_carried ?? 0);
  return (
    <Section
      title="Suggested exceptions"
      description={
        <>
          Traffic that was seen is not always wanted.{' '}
          {manages
            ? 'Leave out what should stop.'
            : 'A system admin can accept these, or the calling team can request them.'}{' '}
          {preview.total_unresolvable > 0 && (
            <span className="caution">
              None covers the {count(preview.total_unresolvable, 'unresolvable connection')} below.
            </span>
          )}
        </>
      }
      actions={actions}
    >
      <LongTable
        label="Suggested exceptions"
        columns={[...(manages ? [choice] : []), ...terms, ...(whole ? [effect] : [])]}
        rows={rows}
        rowKey={(row) => row.key}
      />
    </Section>
  );
}
