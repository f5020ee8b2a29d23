import { Trash2 } from 'lucide-react';
import { api, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { ConfirmDialog } from '../changes/dialogs';
import { count } from '../text/words';
import { NoFeed, Watched } from '../traffic/Watched';
import { Code } from '../ui/Code';
import { DialogButton } from '../ui/DialogButton';
import { FileButton } from '../ui/files';
import { Section, Setting } from '../ui/Page';
import { Sentence } from '../ui/Prose';
import { LongTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { formats, skippedLines } from './importing';

type Summary = Schema<'FlowSummary'>;

const columns: Column<Schema<'FlowImport'>>[] = [
  {
    title: 'File',
    cell: (file) => (
      <>
        <span className="name">{file.name || 'No name'}</span> <span className="hint">{formats[file.format]}</span>
        {skippedLines(file).map((line) => (
          <p key={line} className="hint">
            {line}
          </p>
        ))}
        {file.warnings?.map((warning) => (
          <p key={warning} className="caution">
            <Sentence text={warning} />
          </p>
        ))}
      </>
    ),
  },
  { title: 'Lines', kind: 'tight', cell: ({ lines }) => lines.toLocaleString('en') },
  { title: 'Connections', kind: 'tight', cell: ({ connections }) => connections.toLocaleString('en') },
  { title: 'By', cell: ({ imported_by }) => imported_by },
  { title: 'Imported', kind: 'tight', cell: ({ imported_at }) => <Time value={imported_at} /> },
];

const hubble = `cilium hubble port-forward &
hubble observe --follow -o jsonpb > flows.jsonl`;

const whisker = `kubectl port-forward -n calico-system service/whisker 8081 &
curl -s http://127.0.0.1:8081/whisker-backend/flows > flows.json`;

const csv = `source_namespace,source,target_namespace,target,port,protocol
shop,checkout,payments,ledger,80,TCP
,192.0.2.10,payments,ledger,443,TCP
payments,ledger,,domain:api.example.com,443,TCP`;

export function Sources() {
  return (
    <Section
      title="Where traffic comes from"
      description="A live feed, files or both. Choose a file with “Import a file”, or drop it on this page. It may be gzipped. Cover a whole business cycle: a monthly job shows only in the traffic of its day."
    >
      <div className="card settings sources">
        <Setting title="A live feed" description={<NoFeed />} />
        <Setting title="A file from Cilium" description={<code>{hubble}</code>} />
        <Setting title="A file from Calico" description={<code>{whisker}</code>} />
        <Setting
          title="No flow logs"
          description="“Scan workloads” finds other teams’ service names and outside hosts in environment variables, arguments and ConfigMaps, and never reads a Secret. Add what it cannot see as CSV:"
        />
        <Code label="A CSV file">
          <span>{csv}</span>
        </Code>
      </div>
    </Section>
  );
}

function ClearDialog({ summary, onClose }: { summary: Summary; onClose: () => void }) {
  return (
    <ConfirmDialog
      title="Clear the stored traffic?"
      action="Clear"
      done="Traffic cleared"
      danger
      write={(query) => api.DELETE('/network/flows', { params: { query } })}
      onClose={onClose}
    >
      <p>
        Bulkhead forgets every import and the last scan: {count(summary.observed, 'observed connection')} and{' '}
        {count(summary.inferred, 'inferred one')}.{' '}
        {summary.watched &&
          `It also forgets ${count(summary.live ?? 0, 'live connection')}, and the preview starts to watch anew. `}
        Exceptions that you have accepted stay.
      </p>
    </ConfirmDialog>
  );
}

function RemoveDialog({ id, name, onClose }: { id: string; name: string; onClose: () => void }) {
  return (
    <ConfirmDialog
      title="Remove this import?"
      action="Remove"
      done="Import removed"
      danger
      write={(query) => api.DELETE('/network/flows/imports/{id}', { params: { path: { id }, query } })}
      onClose={onClose}
    >
      <p>
        Bulkhead forgets the connections that only <strong>{name}</strong> holds, and later reviews no longer warn of
        them. Exceptions that you have accepted stay.
      </p>
    </ConfirmDialog>
  );
}

type OnReplace = (file: File, id: string) => void;

const actions = (onReplace: OnReplace): Column<Schema<'FlowImport'>> => ({
  title: 'Actions',
  kind: 'actions',
  cell: ({ id, name }) => {
    if (!id) return null;
    const label = name || 'the import with no name';
    return (
      <>
        <FileButton aria-label={`Replace ${label}`} onFile={(file) => onReplace(file, id)}>
          Replace
        </FileButton>
        <DialogButton
          variant="quiet"
          icon={Trash2}
          aria-label={`Remove ${label}`}
          dialog={(close) => <RemoveDialog id={id} name={label} onClose={close} />}
        />
      </>
    );
  },
});

export function Traffic({ summary, onReplace }: { summary: Summary; onReplace: OnReplace }) {
  const { observed, inferred, live = 0, watched, imports } = summary;
  const { manages } = useMe();
  const clear = manages && (
    <DialogButton icon={Trash2} dialog={(close) => <ClearDialog summary={summary} onClose={close} />}>
      Clear all
    </DialogButton>
  );
  return (
    <>
      <Section
        title="Stored traffic"
        description={`${count(observed, 'connection')} from files, ${watched ? `${live.toLocaleString('en')} seen live, ` : ''}and ${inferred.toLocaleString('en')} inferred by the last scan.`}
        actions={clear}
      >
        <Watched watched={watched} />
        {imports.length > 0 && (
          <LongTable
            label="Imports"
            columns={manages ? [...columns, actions(onReplace)] : columns}
            rows={imports}
            rowKey={(row) => row.id ?? imports.indexOf(row)}
          />
        )}
      </Section>
      <Sources />
    </>
  );
}
