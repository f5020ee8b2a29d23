import type { Schema } from '../api/client';
import { QuarantineMark } from '../quarantine/labels';
import { formatPorts } from '../text/ports';
import { count } from '../text/words';
import { Badge, type Tone } from '../ui/Badge';
import { Name } from '../ui/Name';

export type Exception = Schema<'Exception'>;

export const sourceKinds: Record<Schema<'SourceKind'>, string> = {
  service: 'A service',
  team: 'A whole team',
  teams: 'Many teams',
  namespace: 'A namespace',
  cidr: 'An address range',
  nodes: 'The cluster’s nodes',
  'api-server': 'The API server',
  'cilium-ingress': 'Cilium’s Ingress',
  any: 'Anyone',
};

export const outsideKinds = {
  domain: 'A domain',
  cidr: 'An address range',
  internet: 'The internet',
  'api-server': 'The API server',
  namespace: 'A namespace in no team',
};

export const targetKinds: Record<Schema<'TargetKind'>, string> = {
  service: sourceKinds.service,
  team: sourceKinds.team,
  teams: sourceKinds.teams,
  ...outsideKinds,
};

/** The team selector that matches every team. */
export const allTeams = '*';

/** Whether a target is outside the teams, so that only a restricted team needs an exception to it. */
export const isOutside = ({ kind }: Schema<'Target'>) => kind !== undefined && kind in outsideKinds;

export const statuses: Record<Schema<'ExceptionStatus'>, string> = {
  active: 'Active',
  requested: 'Requested',
  dormant: 'Dormant',
  suspended: 'Suspended',
  expired: 'Expired',
  declined: 'Declined',
};

const tones: Record<Schema<'ExceptionStatus'>, Tone> = {
  active: 'good',
  requested: 'info',
  dormant: 'warn',
  suspended: 'bad',
  expired: 'neutral',
  declined: 'bad',
};

export const outcomes: Record<Schema<'RequestOutcome'>, { title: string; tone: Tone }> = {
  waiting: { title: 'Waiting', tone: 'info' },
  approved: { title: 'Approved', tone: 'good' },
  declined: { title: 'Declined', tone: 'bad' },
  withdrawn: { title: 'Withdrawn', tone: 'neutral' },
  superseded: { title: 'Superseded', tone: 'warn' },
};

const differences = {
  still_open: { words: 'Still open', tone: 'bad' },
  not_applied: { words: 'Not applied', tone: 'warn' },
  unknown: { words: 'Effect unknown', tone: 'warn' },
} as const;

export function Status({ exception }: { exception: Exception }) {
  const { status, in_cluster, idle, quarantined, pending, last_request: last, warnings = [] } = exception;
  const difference = in_cluster && differences[in_cluster];
  const earlier = in_cluster === 'still_open' && status === 'active';
  // The status of a withdrawn request is `declined`.
  const withdrawn = status === 'declined' && last?.outcome === 'withdrawn';
  const { title, tone } = withdrawn ? outcomes.withdrawn : { title: statuses[status], tone: tones[status] };
  const lostEdit = last?.kind === 'edit' && last.outcome !== 'approved' && last.outcome !== 'waiting';
  return (
    <>
      <Badge tone={difference?.tone ?? (idle ? 'neutral' : tone)}>{title}</Badge>
      {quarantined && <p className="hint">By a quarantine</p>}
      {idle && <p className="hint">Limits nothing yet</p>}
      {difference && <p className="hint">{earlier ? 'Earlier version still open' : difference.words}</p>}
      {warnings.length > 0 && <p className="caution">{count(warnings.length, 'warning')}</p>}
      {(pending ?? lostEdit) && <p className="hint">{pending ? 'Edit waits' : `Edit ${last?.outcome}`}</p>}
    </>
  );
}

/** When an exception will expire, if that changes its status. */
export const comingExpiry = ({ status, expires_at }: Exception) =>
  status === 'active' || status === 'dormant' || status === 'suspended' ? expires_at : undefined;

type EitherEnd = Omit<Schema<'Source'>, 'kind'> &
  Omit<Schema<'Target'>, 'kind'> & { kind?: Schema<'SourceKind'> | Schema<'TargetKind'> };

function describe(end: EitherEnd): { name: string; note?: string } {
  const { kind, team, teams, service, namespace, pods, cidr, domain = '' } = end;
  if (teams) return { name: teams === allTeams ? 'All teams' : `Teams with ${teams}` };
  if (kind === 'any') return { name: 'Anyone' };
  if (kind === 'nodes') return { name: 'Cluster nodes' };
  if (kind === 'api-server') return { name: 'API server' };
  if (kind === 'cilium-ingress') return { name: 'Cilium’s Ingress' };
  if (kind === 'internet') return { name: 'Internet' };
  if (kind === 'domain') return { name: domain, note: domain.startsWith('*.') ? 'any subdomain' : undefined };
  if (kind === 'cidr') return { name: cidr ?? '' };
  if (pods) return { name: `${namespace}/${pods}`, note: 'pods' };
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
      <Name>{name}</Name> {note && <span className="hint nowrap">{note}</span>}{' '}
      {end.team && <QuarantineMark team={end.team} namespace={end.namespace} service={end.service} />}
    </>
  );
}

/** What an exception to this target allows if it lists no port. */
export function withoutPorts(target: Schema<'Target'>) {
  if (target.kind === 'api-server') return 'Its own ports';
  return isOutside(target) ? 'Every port' : 'All declared';
}

export const portsText = (ports: Schema<'Port'>[], target: Schema<'Target'>) =>
  formatPorts(ports) || withoutPorts(target);

export const waits = ({ status, pending }: Exception) => status === 'requested' || pending !== undefined;
