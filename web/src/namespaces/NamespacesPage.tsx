import { Boxes } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { api, ifMatch, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { ConfirmDialog } from '../changes/dialogs';
import { requireTyped, TypedConfirmation } from '../changes/TypedConfirmation';
import type { Write } from '../changes/write';
import { QuarantineMark } from '../quarantine/labels';
import { Badge } from '../ui/Badge';
import { DialogButton } from '../ui/DialogButton';
import { ChoiceFilter, SearchFilter, useSearchText } from '../ui/filters';
import { Name } from '../ui/Name';
import { Empty, Page } from '../ui/Page';
import { PagedTable, type Column } from '../ui/Table';
import { useChoiceParam } from '../ui/url';
import { dispositions, PhaseBadge } from './labels';

type Namespace = Schema<'Namespace'>;

const states = { team: 'In a team', platform: 'Platform', untrusted: 'Untrusted', retired: 'Retired' };
const tones = { team: 'neutral', platform: 'info', untrusted: 'neutral', retired: 'warn' } as const;

interface DisposeProps {
  namespace: Namespace;
  disposition: 'release' | 'delete';
}

function DisposeDialog({ namespace, disposition, onClose }: DisposeProps & { onClose: () => void }) {
  const [typed, setTyped] = useState('');
  const { name } = namespace;
  const { title, meaning } = dispositions[disposition];
  const deletes = disposition === 'delete';
  const write: Write<Namespace> = (query) =>
    api.PATCH('/namespaces/{namespace}', {
      params: { path: { namespace: name }, header: ifMatch(namespace), query },
      body: { disposition },
    });
  return (
    <ConfirmDialog
      title={`${title} ${name}?`}
      action={`${title} namespace`}
      done={deletes ? 'Deletion requested' : 'Namespace released'}
      danger
      write={deletes ? requireTyped(name, typed, write) : write}
      onClose={onClose}
    >
      <p>{meaning}</p>
      {deletes && <TypedConfirmation name={name} value={typed} onChange={setTyped} />}
    </ConfirmDialog>
  );
}

function DisposeButton(props: DisposeProps) {
  const { title } = dispositions[props.disposition];
  return (
    <DialogButton
      aria-label={`${title} ${props.namespace.name}`}
      dialog={(close) => <DisposeDialog {...props} onClose={close} />}
    >
      {title}
    </DialogButton>
  );
}

function Actions({ namespace }: { namespace: Namespace }) {
  const { manages } = useMe();
  const { state, disposition = 'keep', origin } = namespace;
  if (state !== 'retired') return null;
  if (disposition !== 'keep') return <span className="muted">{dispositions[disposition].title} requested</span>;
  return (
    manages && (
      <>
        <DisposeButton namespace={namespace} disposition="release" />
        {origin === 'created' && <DisposeButton namespace={namespace} disposition="delete" />}
      </>
    )
  );
}

/** Being untrusted limits where a namespace may connect to, and says nothing of who reaches it. */
function Incoming({ namespace }: { namespace: Namespace }) {
  const { open, isolated, state, reserved, team, quarantine_id } = namespace;
  if (quarantine_id) return <QuarantineMark team={team} />;
  if (open)
    return (
      <Badge tone={(state === 'platform' || reserved) && !isolated ? 'neutral' : 'warn'}>
        {isolated ? 'Open, not applied yet' : 'Open'}
      </Badge>
    );
  if (isolated) return <Badge tone="good">Isolated</Badge>;
  return <Badge tone="warn">Still isolated by a policy</Badge>;
}

const columns: Column<Namespace>[] = [
  {
    title: 'Namespace',
    cell: ({ name, reserved, system }) => (
      <>
        <Name>{name}</Name> {(reserved || system) && <span className="hint">{reserved ? 'reserved' : 'system'}</span>}
      </>
    ),
  },
  { title: 'State', cell: ({ state }) => <Badge tone={tones[state]}>{states[state]}</Badge> },
  {
    title: 'Team',
    cell: ({ team, state }) =>
      team &&
      (state === 'team' ? <Link href={`/teams/${team}`}>{team}</Link> : <span className="muted">was {team}</span>),
  },
  { title: 'Incoming', cell: (namespace) => <Incoming namespace={namespace} /> },
  {
    title: 'Egress',
    cell: ({ restricted, quarantine_id }) => (
      <span className="muted">
        {quarantine_id ? 'Overridden' : restricted ? 'Set to restricted' : 'Not restricted'}
      </span>
    ),
  },
  { title: 'In the cluster', cell: ({ phase }) => <PhaseBadge phase={phase} /> },
  { title: 'Actions', kind: 'actions', cell: (namespace) => <Actions namespace={namespace} /> },
];

export function NamespacesPage() {
  const filter = { q: useSearchText(), state: useChoiceParam('state', states) };
  const pages = usePages(['namespaces', filter], (page) =>
    api.GET('/namespaces', { params: { query: { ...filter, ...page } } }),
  );
  return (
    <Page
      title="Namespaces"
      description="Every team that is not strict admits platform namespaces, and none admits untrusted ones. Both are open: Bulkhead does not limit who reaches them. One that leaves its team is retired until you release it, delete it or adopt it again."
    >
      <div className="stack">
        <div className="filters">
          <SearchFilter label="Search namespaces" />
          <ChoiceFilter param="state" label="Filter by state" all="All states" options={states} />
        </div>
        <PagedTable
          label="Namespaces"
          pages={pages}
          columns={columns}
          rowKey={({ name }) => name}
          filtered={Object.values(filter).some(Boolean)}
          empty={<Empty icon={Boxes} title="No namespaces" />}
        />
      </div>
    </Page>
  );
}
