import type { Schema } from '../api/client';
import { enforcementInDoubt } from '../api/plugin';
import { count } from '../text/words';
import { countExceptions, mayJoin, type Counts } from './counts';

/** A row of the matrix: a team, or a kind of source that is in no team. */
export interface Origin {
  title: string;
  team?: string;
  kind?: Schema<'SourceKind'>;
  egress?: Schema<'MatrixTeam'>['egress'];
  quarantined?: boolean;
  /** Set for the two rows that need no exception. */
  standing?: 'platform' | 'node ports';
}

const standingOrigins: Origin[] = [
  { title: 'Platform', standing: 'platform' },
  { title: 'Node ports', standing: 'node ports' },
];

export const nonTeamSources = {
  any: 'Anyone',
  namespace: 'Namespaces in no team',
  cidr: 'Address ranges',
  nodes: 'Cluster nodes',
  'api-server': 'API server',
  'cilium-ingress': 'Cilium’s Ingress',
};

export const outsideTargets = {
  internet: 'Internet',
  domain: 'Domains',
  cidr: 'Address ranges',
  namespace: 'Namespaces in no team',
  'api-server': 'API server',
};

export type OutsideKind = keyof typeof outsideTargets;

export const legend = {
  allowed: 'Allowed by exceptions',
  admitted: 'Admitted without an exception',
  open: 'Not isolated by Bulkhead',
  public: 'Some ports are open to anyone',
  requested: 'Requested',
  inactive: 'Dormant, expired, suspended or declined',
  blocked: 'Isolated, with no exception',
  closed: 'No node port is open',
  strict: 'Strict: admitted only by exception',
  quarantined: 'Quarantined',
  restricted: 'Egress restricted, with no exception',
  unrestricted: 'Egress not restricted',
  own: 'Same team',
  unknown: 'Not known: not applied yet, or not your team',
  uncertain: 'Uncertain: the network plugin may not do as the policies say',
};

export type State = keyof typeof legend;

export interface Reach {
  state: State;
  /** The number to show. It is 0 where no exception is behind the cell. */
  exceptions: number;
  words: string;
}

/** A team that the user may see is `unknown` only while the cluster does not hold its policies, or enforces none. */
export const isUnapplied = (team: Schema<'MatrixTeam'>, sees: (team: string) => boolean) =>
  team.isolation === 'unknown' && sees(team.name);

/** Plugins agree on what a selector of pods matches, and differ in all other ends. */
function isUncertain(state: State, kind: Origin['kind'] | OutsideKind, plugin?: Schema<'Plugin'>) {
  if (state === 'own' || state === 'admitted' || state === 'open' || state === 'unrestricted') return false;
  if (enforcementInDoubt(plugin)) return true;
  return state === 'allowed' && Boolean(plugin?.unsure) && kind !== undefined && kind !== 'any' && kind !== 'namespace';
}

/** What the exceptions make of a connection that needs one. */
function byExceptions({ active, requested, inactive }: Counts): State | undefined {
  if (active > 0) return 'allowed';
  if (requested > 0) return 'requested';
  return inactive > 0 ? 'inactive' : undefined;
}

/** What the target's side admits. */
function incoming(to: Schema<'MatrixTeam'>, counts: Counts, toAnyone: Counts): State {
  if (to.isolation === 'open') return 'open';
  if (counts.active === 0 && toAnyone.active > 0) return 'public';
  return byExceptions(counts) ?? (to.isolation === 'unknown' ? 'unknown' : 'blocked');
}

function outgoing({ egress }: Origin, counts: Counts): State {
  if (egress === 'restricted') return byExceptions(counts) ?? 'restricted';
  return egress === 'open' ? 'unrestricted' : 'unknown';
}

/** What the target admits of the platform or on node ports. Without that, an exception to anyone still counts. */
function standingState({ standing }: Origin, to: Schema<'MatrixTeam'>, toAnyone: Counts): State {
  if (to.isolation !== 'isolated') return to.isolation;
  if (standing === 'platform' ? to.admits_platform : to.open_node_ports) return 'admitted';
  if (toAnyone.active > 0) return 'public';
  return standing === 'platform' ? 'strict' : 'closed';
}

/** The services to which a cell's state does not apply. */
function serviceNotes(state: State, from: Origin, to: Schema<'MatrixTeam'>) {
  const { open_node_ports = 0, strict_services = 0, quarantined_services = 0 } = to;
  if (from.standing === 'node ports') return state === 'admitted' ? [`on ${count(open_node_ports, 'service')}`] : [];
  if (state !== 'own' && state !== 'admitted' && state !== 'open') return [];
  return [
    ...(strict_services > 0 && state !== 'open' ? [`except ${count(strict_services, 'strict service')}`] : []),
    ...(quarantined_services > 0 ? [`except ${count(quarantined_services, 'quarantined service')}`] : []),
  ];
}

function describe(state: State, counts: Counts, notes: string[] = []): Reach {
  const behind = (['active', 'requested', 'inactive'] as const)
    .filter((status) => counts[status] > 0)
    .map((status) => count(counts[status], `${status} exception`));
  const exceptions = counts.active + counts.requested + counts.inactive;
  const total = behind.length > 1 ? [`${exceptions} in all`] : [];
  return { state, exceptions, words: [legend[state], ...notes, ...behind, ...total].join(', ') };
}

/** The kinds of target outside the teams that get a column. Where nobody uses egress, there is none. */
export function outsideColumns({ teams, outside = [], across = [] }: Schema<'Matrix'>) {
  const restricted = teams.some(({ egress }) => egress === 'restricted');
  return (Object.keys(outsideTargets) as OutsideKind[]).filter(
    (kind) => (restricted && kind === 'internet') || [...outside, ...across].some((cell) => cell.target_kind === kind),
  );
}

/** Turns the server's sparse counts into rows, and an answer for every pair. */
export function readMatrix(matrix: Schema<'Matrix'>, sees: (team: string) => boolean, plugin?: Schema<'Plugin'>) {
  const { teams, cells, across = [] } = matrix;
  const between = countExceptions(matrix);
  const unapplied = new Set(teams.filter((team) => isUnapplied(team, sees)).map(({ name }) => name));
  const origins: Origin[] = [
    ...teams.map(({ name, egress, quarantined }) => ({ title: name, team: name, egress, quarantined })),
    ...standingOrigins,
    ...(Object.keys(nonTeamSources) as (keyof typeof nonTeamSources)[])
      .filter((kind) => [...cells, ...across].some((cell) => !cell.source_team && cell.source_kind === kind))
      .map((kind) => ({ title: nonTeamSources[kind], kind })),
  ];
  // A quarantine counts only once the cluster holds it.
  const cutOff = (team = ''): State => (unapplied.has(team) ? 'unknown' : 'quarantined');
  function stateOf(from: Origin, to: Schema<'MatrixTeam'>, counts: Counts): State {
    if (to.quarantined) return cutOff(to.name);
    if (from.quarantined) return cutOff(from.team);
    const toAnyone = between({ kind: 'any' }, { team: to.name });
    if (from.team === to.name) {
      if (to.isolation !== 'isolated' || to.admits_own_team !== false) return 'own';
      const state = incoming(to, counts, toAnyone);
      return state === 'blocked' ? 'strict' : state;
    }
    if (unapplied.has(to.name)) return 'unknown';
    if (from.standing) return standingState(from, to, toAnyone);
    if (from.team && counts.active === 0 && to.isolation !== 'open' && mayJoin(matrix, from.team, to.name, sees))
      return 'unknown';
    // Neither an open team nor an exception for anyone lets a restricted team out.
    if (from.egress === 'restricted') return outgoing(from, counts);
    const state = incoming(to, counts, toAnyone);
    const admitted = state === 'open' || state === 'public' || state === 'allowed';
    // Until its policies are applied, the source may still be restricted.
    return admitted && from.team && unapplied.has(from.team) ? 'unknown' : state;
  }
  function reach(from: Origin, to: Schema<'MatrixTeam'>) {
    const counts = between(from, { team: to.name });
    const state = stateOf(from, to, counts);
    return describe(isUncertain(state, from.kind, plugin) ? 'uncertain' : state, counts, serviceNotes(state, from, to));
  }
  function reachOutside(from: Origin, kind: OutsideKind) {
    const counts = between(from, { kind });
    const state = from.quarantined ? cutOff(from.team) : outgoing(from, counts);
    return describe(isUncertain(state, kind, plugin) ? 'uncertain' : state, counts);
  }
  return { origins, reach, reachOutside };
}
