import { ScrollText, Undo2 } from 'lucide-react';
import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { subjectName } from '../api/quarantines';
import { usePages, useRecord } from '../api/records';
import { useMe } from '../api/session';
import { connection, type Exception } from '../exceptions/labels';
import { formatTime } from '../text/time';
import { capitalize, shortDigest } from '../text/words';
import { Badge, type Tone } from '../ui/Badge';
import { Diff } from '../ui/Code';
import { DialogButton } from '../ui/DialogButton';
import { ChoiceFilter, DateFilter, SearchFilter, TeamFilter, useSearchText } from '../ui/filters';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Empty, Facts, Page } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { Sentence } from '../ui/Prose';
import { PagedTable, type Column } from '../ui/Table';
import { setParams, useChoiceParam, useParam, withParams } from '../ui/url';
import { UndoDialog } from './UndoDialog';

type Entry = Schema<'AuditEntry'>;

const kinds: Record<Schema<'AuditKind'>, string> = {
  exception: 'Exception',
  team: 'Team',
  service: 'Service',
  quarantine: 'Quarantine',
  member: 'Member',
  retired_namespace: 'Retired namespace',
  settings: 'Settings',
  guardrails: 'Guardrails',
  rule: 'Rule',
  module: 'Module',
  image_approval: 'Image approval',
  bundle: 'Bundle',
  channel: 'Channel',
  token: 'Token',
  install: 'Install',
  flows: 'Traffic',
  acknowledgement: 'Acknowledgement',
};

const tones: Record<string, Tone> = {
  import: 'info',
  scan: 'info',
  create: 'good',
  approve: 'good',
  request: 'info',
  delete: 'bad',
  decline: 'bad',
  release: 'warn',
  revoke: 'bad',
  suspend: 'warn',
  quarantine: 'bad',
  lift: 'good',
};

/** Exceptions, members and tokens are logged by id, which tells a reader nothing. */
function subject({ kind, object, before, after }: Entry) {
  const record = after ?? before;
  if (kind === 'exception' && record?.source && record.target) return connection(record as Exception);
  if (kind === 'quarantine' && record?.team) return subjectName(record);
  if (kind === 'settings' || kind === 'guardrails') return '';
  if (kind === 'rule') return object.replace(/^\/(.*)/, '$1, for all teams');
  if (kind === 'bundle') return object.replace(/^\/(.*)/, '$1, of the cluster');
  if (kind === 'module') return shortDigest(object);
  if (kind === 'image_approval') return shortDigest(object.replace(/^[^/]*\//, ''));
  const { name, owner, object: found, code } = (record ?? {}) as Partial<Record<string, string>>;
  if (kind === 'token' && name) return owner ? `${name} of ${owner}` : name;
  if (kind === 'acknowledgement' && found) return `${code} on ${found}`;
  return kind === 'member' && name ? name : object;
}

const columns: Column<Entry>[] = [
  {
    title: 'Change',
    cell: (entry) => (
      <>
        <Link href={withParams({ entry: String(entry.id) })} className="row-link">
          <Badge tone={tones[entry.action]}>{capitalize(entry.action)}</Badge>{' '}
          <span className="muted">{kinds[entry.kind]}</span> <span className="name">{subject(entry)}</span>{' '}
          {entry.reverts ? <Badge>Undoes revision {entry.reverts}</Badge> : null}
        </Link>
        {entry.summary && (
          <p className="hint clamp">
            <Sentence text={entry.summary} />
          </p>
        )}
      </>
    ),
  },
  { title: 'Teams', cell: ({ teams }) => <span className="muted">{teams.join(', ')}</span> },
  { title: 'By', cell: ({ actor }) => actor },
  { title: 'When', kind: 'tight', cell: ({ at }) => <span className="muted">{formatTime(at)}</span> },
];

const asText = (record: Entry['before']) => (record ? `${JSON.stringify(record, null, 2)}\n` : '');

/** An entry that changes no record only repeats the latest revision, which is another change's. */
const hasOwnRevision = ({ kind, action }: Entry) => action !== 'expire' && !['token', 'flows', 'module'].includes(kind);

function EntryView({ entry }: { entry: Entry }) {
  const { summary, actor, at, object, revision, reverts, before, after } = entry;
  return (
    <>
      {summary && (
        <p>
          <Sentence text={summary} />
        </p>
      )}
      <Facts
        facts={{
          Record: object && <code>{object}</code>,
          By: actor,
          When: formatTime(at),
          Revision: hasOwnRevision(entry) && revision,
          Undoes: reverts && `Revision ${reverts}`,
        }}
      />
      <div className="card">
        <Diff label="Before and after" before={asText(before)} after={asText(after)} />
      </div>
    </>
  );
}

/** Reads the entry by itself, since a link may lead to one that is far down the list. */
function EntryDialog({ id }: { id: string }) {
  const query = useRecord(['audit entry', id], () => api.GET('/audit/{id}', { params: { path: { id } } }));
  const title = query.data ? `${capitalize(query.data.action)} ${kinds[query.data.kind].toLowerCase()}` : 'Audit entry';
  const closeEntry = () => setParams({ entry: undefined });
  const revision = useMe().manages && query.data?.revertible && query.data.revision;
  return (
    <Modal title={title} onClose={closeEntry}>
      <ModalBody>
        <Loaded query={query}>{(entry) => <EntryView entry={entry} />}</Loaded>
      </ModalBody>
      {revision ? (
        <ModalActions>
          <DialogButton
            icon={Undo2}
            dialog={(close) => <UndoDialog revision={revision} onClose={close} onSaved={closeEntry} />}
          >
            Undo revision {revision}
          </DialogButton>
        </ModalActions>
      ) : null}
    </Modal>
  );
}

/** The start of a date, or of a day after it, in the time zone in which the entries are shown. */
function startOf(date: string | undefined, daysLater = 0) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + daysLater);
  // A year that is still being typed is no filter yet.
  return start.getFullYear() >= 1970 && start.getFullYear() <= 9999 ? start.toISOString() : undefined;
}

export function AuditPage() {
  const filter = {
    team: useParam('team'),
    kind: useChoiceParam('kind', kinds),
    actor: useSearchText('actor'),
    since: startOf(useParam('since')),
    until: startOf(useParam('until'), 1),
  };
  const pages = usePages(['audit', filter], (page) => api.GET('/audit', { params: { query: { ...filter, ...page } } }));
  const { manages } = useMe();
  const id = useParam('entry');
  const prunedBefore = pages.query.data?.pruned_before;
  const cutsPeriod = Boolean(pages.query.data?.warnings?.length);
  return (
    <Page
      title="Audit log"
      description={`Who changed what, newest first. Open a change to see it before and after${manages ? ', or to undo it' : ''}.`}
    >
      <div className="stack">
        <div className="filters">
          <TeamFilter />
          <ChoiceFilter param="kind" label="Filter by kind" all="All kinds" options={kinds} />
          <SearchFilter param="actor" label="By user (whole name)" />
          <DateFilter param="since" label="From" />
          <DateFilter param="until" label="To" />
        </div>
        {prunedBefore && cutsPeriod && (
          <Notice tone="warn">
            Retention has deleted the entries from before {formatTime(prunedBefore)}, so this list may be incomplete.
          </Notice>
        )}
        <PagedTable
          label="Audit log"
          pages={pages}
          columns={columns}
          rowKey={(entry) => entry.id}
          filtered={Object.values(filter).some(Boolean)}
          empty={
            <Empty icon={ScrollText} title={prunedBefore ? 'No entries are left' : 'Nothing has been changed yet'} />
          }
        />
        {prunedBefore && !cutsPeriod && (
          <p className="hint">Retention has deleted the entries from before {formatTime(prunedBefore)}.</p>
        )}
      </div>
      {id && <EntryDialog key={id} id={id} />}
    </Page>
  );
}
