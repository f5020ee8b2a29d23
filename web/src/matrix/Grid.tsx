import { memo } from 'react';
import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { enforcementInDoubt } from '../api/plugin';
import { useMe } from '../api/session';
import { setParams } from '../ui/url';
import {
  isUnapplied,
  legend,
  outsideColumns,
  outsideTargets,
  readMatrix,
  type Origin,
  type Reach,
  type State,
} from './reach';

interface CellProps {
  from: Origin;
  to: string;
  /** How the address names the column. */
  target: { to: string } | { to_kind: string };
  reach: Reach;
}

function Cell({ from, to, target, reach }: CellProps) {
  const title = `${from.title} to ${to}: ${reach.words}`;
  // A cell with no exception of its own links to the any-source exception that allows it.
  const source = reach.exceptions > 0 ? { from: from.team, from_kind: from.kind } : { from_kind: 'any' };
  if (reach.exceptions === 0 && reach.state !== 'public') {
    return (
      <td title={title}>
        <span className={`cell ${reach.state}`} role="img" aria-label={reach.words} />
      </td>
    );
  }
  return (
    <td title={title}>
      <button
        type="button"
        className={`cell ${reach.state}`}
        aria-label={title}
        onClick={() => setParams({ ...source, ...target })}
      >
        {reach.exceptions || ''}
      </button>
    </td>
  );
}

// Up to ten thousand cells must not be drawn again each time that a dialog opens.
export const Grid = memo(function Grid({ matrix, plugin }: { matrix: Schema<'Matrix'>; plugin?: Schema<'Plugin'> }) {
  const me = useMe();
  const { origins, reach, reachOutside } = readMatrix(matrix, me.sees, plugin);
  const unapplied = enforcementInDoubt(plugin)?.answer === 'no' ? 'not enforced' : 'not applied';
  const outside = outsideColumns(matrix);
  const size = matrix.teams.length + outside.length <= 8 ? 'roomy' : 'dense';
  return (
    <div className={`matrix card ${size}`} role="group" aria-label="Matrix" tabIndex={0}>
      <table aria-label="Who reaches whom">
        <thead>
          <tr>
            <th scope="col" className="hint">
              From ↓ to →
            </th>
            {matrix.teams.map(({ name, isolation, quarantined, quarantined_services }) => (
              <th key={name} scope="col" title={name}>
                <span>
                  {name}
                  {isolation === 'open' && !quarantined && <small> not isolated</small>}
                  {quarantined && <small className="cut-off"> quarantined</small>}
                  {!quarantined && Boolean(quarantined_services) && (
                    <small className="cut-off"> part quarantined</small>
                  )}
                  {isUnapplied({ name, isolation }, me.sees) && <small> {unapplied}</small>}
                </span>
              </th>
            ))}
            {outside.map((kind) => (
              <th key={kind} scope="col" title={outsideTargets[kind]}>
                <span className="outside">{outsideTargets[kind]}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {origins.map((from) => (
            <tr key={from.title}>
              <th scope="row" title={from.title}>
                {from.team && me.sees(from.team) ? (
                  <Link href={`/matrix?team=${from.team}`}>
                    {from.title}
                    {from.quarantined && <small className="cut-off"> quarantined</small>}
                    {from.egress === 'restricted' && !from.quarantined && <small> restricted</small>}
                  </Link>
                ) : (
                  <em>{from.title}</em>
                )}
              </th>
              {matrix.teams.map((to) => (
                <Cell key={to.name} from={from} to={to.name} target={{ to: to.name }} reach={reach(from, to)} />
              ))}
              {outside.map((kind) =>
                from.team ? (
                  <Cell
                    key={kind}
                    from={from}
                    to={outsideTargets[kind]}
                    target={{ to_kind: kind }}
                    reach={reachOutside(from, kind)}
                  />
                ) : (
                  <td key={kind}>
                    <span className="unseen">Does not apply</span>
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
});

export function Legend({ matrix, uncertain }: { matrix: Schema<'Matrix'>; uncertain: boolean }) {
  const shown: Partial<Record<State, boolean>> = {
    unknown: matrix.teams.some(({ isolation }) => isolation === 'unknown'),
    restricted: matrix.teams.some(({ egress }) => egress === 'restricted'),
    unrestricted: outsideColumns(matrix).length > 0,
    strict: matrix.teams.some(
      (team) => !team.quarantined && [team.admits_platform, team.admits_own_team].includes(false),
    ),
    quarantined: matrix.teams.some(({ quarantined }) => quarantined),
    uncertain,
  };
  const states = (Object.keys(legend) as State[]).filter((state) => shown[state] ?? true);
  return (
    <ul className="legend" aria-label="Legend">
      {states.map((state) => (
        <li key={state}>
          <span className={`cell ${state}`} />
          {legend[state]}
        </li>
      ))}
    </ul>
  );
}
