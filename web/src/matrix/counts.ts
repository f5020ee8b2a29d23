import type { Schema } from '../api/client';
import { allTeams } from '../exceptions/labels';

export type Counts = Pick<Schema<'MatrixCell'>, 'active' | 'requested' | 'inactive'>;

/** One end of a cell: a team, or a kind of end that is in no team. */
interface End {
  team?: string;
  kind?: string;
}

const none: Counts = { active: 0, requested: 0, inactive: 0 };

const key = (from: End, to: End) => [from, to].map(({ team, kind }) => team ?? `(${kind})`).join(' ');

const endsOf = (selector: string | undefined, matches: string[] = [], one: End): End[] =>
  selector ? matches.map((team) => ({ team })) : [one];

/** Counts the exceptions behind each cell. One with a team selector counts in the cell of every team that it matches. */
export function countExceptions({ cells, outside = [], across = [] }: Schema<'Matrix'>) {
  const counted = new Map<string, Counts>();
  const between = (from: End, to: End) => counted.get(key(from, to)) ?? none;
  const entries: Schema<'MatrixSelectorCell'>[] = [...cells, ...outside, ...across];
  for (const entry of entries) {
    const sources = endsOf(entry.source_teams, entry.source_matches, {
      team: entry.source_team,
      kind: entry.source_kind,
    });
    const targets = endsOf(entry.target_teams, entry.target_matches, {
      team: entry.target_team,
      kind: entry.target_kind,
    });
    for (const from of sources) {
      for (const to of targets) {
        const { active, requested, inactive } = between(from, to);
        counted.set(key(from, to), {
          active: active + entry.active,
          requested: requested + entry.requested,
          inactive: inactive + entry.inactive,
        });
      }
    }
  }
  return between;
}

/** Whether an active exception may join two teams unseen, since a member is not told which other teams a selector matches. */
export function mayJoin({ across = [] }: Schema<'Matrix'>, from: string, to: string, sees: (team: string) => boolean) {
  const mayBe = (team: string, named?: string, selector?: string, matches: string[] = []) =>
    selector ? matches.includes(team) || (selector !== allTeams && !sees(team)) : named === team;
  return (
    !(sees(from) && sees(to)) &&
    across.some(
      (entry) =>
        entry.active > 0 &&
        mayBe(from, entry.source_team, entry.source_teams, entry.source_matches) &&
        mayBe(to, entry.target_team, entry.target_teams, entry.target_matches),
    )
  );
}
