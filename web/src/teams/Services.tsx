import { Pencil, Plus, Server, ShieldBan, Trash2 } from 'lucide-react';
import { api, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { FromFile } from '../config/FromFile';
import { QuarantineDialog } from '../quarantine/dialogs';
import { QuarantineBadge } from '../quarantine/labels';
import { formatLabels } from '../text/labels';
import { formatPort } from '../text/ports';
import { Badge } from '../ui/Badge';
import { DialogButton } from '../ui/DialogButton';
import { SearchFilter, useSearchText } from '../ui/filters';
import { Name } from '../ui/Name';
import { Empty, Section } from '../ui/Page';
import { Sentence } from '../ui/Prose';
import { PagedTable, type Column } from '../ui/Table';
import { CallersLink, OpenedCallers } from './Callers';
import type { Team } from './labels';
import { DeleteServiceDialog, ServiceForm } from './serviceDialogs';

type Service = Schema<'Service'>;

function describePort(port: Schema<'ServicePort'>) {
  const pods = port.pod_ports.join(', ') || 'no pod';
  const node = port.node_port ? `, node port ${port.node_port}` : '';
  return `${formatPort(port)}${pods === String(port.port) ? '' : ` → ${pods}`}${node}`;
}

function Exposure({ service, team }: { service: Service; team: Team }) {
  const quarantine = team.quarantines?.find(({ id }) => id === service.quarantine_id);
  if (quarantine) return <QuarantineBadge quarantine={quarantine} />;
  // The team may have been read a moment before its services.
  if (service.quarantine_id) return <Badge tone="bad">Quarantined</Badge>;
  if (!team.applied) return <Badge tone="warn">Not applied yet</Badge>;
  if (!team.isolated) return <Badge tone="warn">Not isolated</Badge>;
  if (service.strict && !service.strict_problem) return <Badge tone="good">Only by its own exceptions</Badge>;
  if (service.exposure === 'open') return <Badge tone="warn">Everyone, by node port</Badge>;
  return <Badge>{service.exposure === 'closed' ? 'By exception; node port closed' : 'By exception'}</Badge>;
}

function Actions({ service, team }: { service: Service; team: Team }) {
  const me = useMe();
  const subject = { team: team.name, namespace: service.namespace, service: service.name };
  return (
    <>
      {!service.quarantine_id && me.writesAs('admin', team.name) && (
        <DialogButton
          variant="quiet"
          icon={ShieldBan}
          title="Quarantine"
          aria-label={`Quarantine ${service.name}`}
          dialog={(close) => <QuarantineDialog subject={subject} onClose={close} />}
        />
      )}
      {me.writesAs('editor', team.name) && (
        <DialogButton
          variant="quiet"
          icon={Pencil}
          aria-label={`Edit ${service.name}`}
          dialog={(close) => <ServiceForm team={team} service={service} onClose={close} />}
        />
      )}
      {service.registered && me.writesAs('admin', team.name) && (
        <DialogButton
          variant="quiet"
          icon={Trash2}
          aria-label={`Delete the record of ${service.name}`}
          dialog={(close) => <DeleteServiceDialog service={service} onClose={close} />}
        />
      )}
    </>
  );
}

const columns = (team: Team): Column<Service>[] => [
  {
    title: 'Service',
    cell: ({ name, namespace, type, strict, strict_problem, applied_by }) => (
      <>
        <Name>{name}</Name> {strict && <Badge tone={strict_problem ? 'warn' : 'info'}>Strict</Badge>}{' '}
        <FromFile record={{ applied_by }} />
        <p className="hint">
          {namespace} · {type ?? 'No Kubernetes Service'}
        </p>
        {strict_problem && (
          <p className="caution">
            <Sentence text={strict_problem} />
          </p>
        )}
      </>
    ),
  },
  {
    title: 'Pods',
    cell: ({ problem, selector, follows }) =>
      problem ? (
        <span className="caution">{problem}</span>
      ) : (
        <>
          <code>{formatLabels(selector)}</code> {!follows.selector && <Badge>Own selector</Badge>}
        </>
      ),
  },
  { title: 'Ports', cell: ({ ports }) => ports.map((port) => <p key={formatPort(port)}>{describePort(port)}</p>) },
  {
    title: 'Open to other teams',
    kind: 'tight',
    cell: (service) => (
      <>
        <Exposure service={service} team={team} />
        <p className="hint">
          <CallersLink service={service} />
        </p>
      </>
    ),
  },
  { title: 'Actions', kind: 'actions', cell: (service) => <Actions service={service} team={team} /> },
];

export function Services({ team }: { team: Team }) {
  const q = useSearchText();
  const pages = usePages(['services', team.name, q], (page) =>
    api.GET('/teams/{team}/services', { params: { path: { team: team.name }, query: { q, ...page } } }),
  );
  const register = useMe().writesAs('editor', team.name) && (
    <DialogButton icon={Plus} dialog={(close) => <ServiceForm team={team} onClose={close} />}>
      Register service
    </DialogButton>
  );
  return (
    <Section title="Services" description="What an exception can start from or lead to." actions={register}>
      <div className="filters">
        <SearchFilter label="Search services" />
      </div>
      <PagedTable
        label="Services"
        pages={pages}
        columns={columns(team)}
        rowKey={({ namespace, name }) => `${namespace}/${name}`}
        filtered={Boolean(q)}
        empty={
          <Empty icon={Server} title="No services yet">
            Kubernetes Services appear here by themselves. Register workers and jobs that have none.
          </Empty>
        }
      />
      <OpenedCallers team={team.name} />
    </Section>
  );
}
