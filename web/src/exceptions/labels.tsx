import type { Schema } from '../api/client';
import { formatPorts } from '../text/ports';
import { Badge, type Tone } from '../ui/Badge';

export type Exception = Schema<'Exception'>;

export const sourceKinds: Record<Schema<'SourceKind'>, string> = {
  service: 'A service',
  team: 'A whole team',
  namespace: 'A namespace',
  cidr: 'An address range',
  nodes: 'The cluster’s nodes',
  any: 'Anyone',
};

export const statuses: Record<Schema<'ExceptionStatus'>, string> = {
  active: 'Active',
  requested: 'Requested',
  dormant: 'Dormant',
  expired: 'Expired',
  declined: 'Declined',
};

const tones: Record<Schema<'ExceptionStatus'>, Tone> = {
  active: 'good',
  requested: 'info',
  dormant: 'warn',
  expired: 'neutral',
  declined: 'bad',
};

export function Status({ exception }: { exception: Exception }) {
  return (
    <span className="row">
      <Badge tone={tones[exception.status]}>{statuses[exception.status]}</Badge>
      {exception.pending && <Badge tone="info">Edit waits</Badge>}
    </span>
  );
}

type EitherEnd = Partial<Schema<'Source'>>;

function describe({ kind, team, service, namespace, cidr }: EitherEnd): { name: string; note?: string } {
  if (kind === 'any') return { name: 'Anyone' };
  if (kind === 'nodes') return { name: 'Cluster nodes' };
  if (kind === 'cidr') return { name: cidr ?? '' };
  if (kind === 'namespace') return { name: namespace ?? '', note: 'namespace' };
  if (!service) return { name: team ?? '', note: 'whole team' };
  return { name: `${team}/${service}`, note: namespace && namespace !== team ? `in ${namespace}` : undefined };
}

export const connection = ({ source, target }: Pick<Exception, 'source' | 'target'>) =>
  `${describe(source).name} to ${describe(target).name}`;

export function End({ end }: { end: EitherEnd }) {
  const { name, note } = describe(end);
  return (
    <>
      <span className="name">{name}</span> {note && <span className="hint nowrap">{note}</span>}
    </>
  );
}

export const portsText = (ports: Schema<'Port'>[]) => formatPorts(ports) || 'All declared';
