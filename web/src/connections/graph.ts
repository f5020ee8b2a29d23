import type { Schema } from '../api/client';
import { endName } from '../check/Endpoint';
import { byUrgency, verdictOfEdge, type Shadow, type Verdict } from './verdicts';

export type Side = 'callers' | 'team' | 'targets';

export interface MapNode {
  id: string;
  end: Schema<'End'>;
  /** The most urgent of its connections'. */
  verdict: Verdict;
  /** The names of the ends that it calls, and of those that call it. */
  calls: string[];
  calledBy: string[];
}

export interface Line {
  from: string;
  to: string;
  verdict: Verdict;
}

const urgency = ({ verdict }: { verdict: Verdict }) => byUrgency.indexOf(verdict);

/** Sorts a team's edges into three columns, the most urgent ends first. A peer that calls and is called is in two. */
export function graphOf(team: string, edges: Schema<'ConnectionEdge'>[], shadow?: Shadow) {
  const nodes: Record<Side, Map<string, MapNode>> = { callers: new Map(), team: new Map(), targets: new Map() };
  const lines: Record<'into' | 'inside' | 'outOf', Line[]> = { into: [], inside: [], outOf: [] };
  const place = (side: Side, id: string, end: Schema<'End'>, verdict: Verdict) => {
    const node = nodes[side].get(id) ?? { id, end, verdict, calls: [], calledBy: [] };
    if (urgency({ verdict }) < urgency(node)) node.verdict = verdict;
    nodes[side].set(id, node);
    return node;
  };
  for (const edge of edges) {
    const { source, source_id: from, target, target_id: to } = edge;
    const [fromTeam, toTeam] = [source.team === team, target.team === team];
    const verdict = verdictOfEdge(edge, shadow);
    place(fromTeam ? 'team' : 'callers', from, source, verdict).calls.push(endName(target));
    place(toTeam ? 'team' : 'targets', to, target, verdict).calledBy.push(endName(source));
    lines[fromTeam && toTeam ? 'inside' : fromTeam ? 'outOf' : 'into'].push({ from, to, verdict });
  }
  const column = (side: Side) =>
    [...nodes[side].values()].sort((a, b) => urgency(a) - urgency(b) || endName(a.end).localeCompare(endName(b.end)));
  // The most urgent lines are drawn last, on top.
  for (const list of Object.values(lines)) list.sort((a, b) => urgency(b) - urgency(a));
  return { callers: column('callers'), team: column('team'), targets: column('targets'), ...lines };
}
