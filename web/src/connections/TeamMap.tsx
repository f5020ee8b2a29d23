import { useState } from 'react';
import type { Schema } from '../api/client';
import { endName } from '../check/Endpoint';
import { firstFew } from '../text/words';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';
import { setParams, useParam } from '../ui/url';
import { graphOf, type Line, type MapNode } from './graph';
import { byUrgency, useShadow, VerdictBadge, verdicts } from './verdicts';

/** How many ends a column shows until all are asked for. */
const first = 7;

function Column({ title, nodes, note }: { title: string; nodes: MapNode[]; note?: (node: MapNode) => string }) {
  const chosen = useParam('end');
  return (
    <div className="map-column" role="group" aria-label={title}>
      <h3>{title}</h3>
      <div>
        {nodes.length === 0 && <p className="hint">None was seen</p>}
        {nodes.map((node) => (
          <button
            key={node.id}
            type="button"
            className="map-node"
            aria-pressed={node.id === chosen}
            onClick={() => setParams({ end: node.id === chosen ? undefined : node.id })}
          >
            <Name>{endName(node.end)}</Name> <VerdictBadge verdict={node.verdict} />{' '}
            {note?.(node) && <span className="hint">{note(node)}</span>}
            <span className="unseen">
              {node.calls.length > 0 && ` Calls ${firstFew(node.calls, 3)}.`}
              {node.calledBy.length > 0 && ` Called by ${firstFew(node.calledBy, 3)}.`}
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}

/** A column shares its height evenly among its ends, so a line needs no measuring. */
function heightOf(id: string, nodes: MapNode[]) {
  const index = nodes.findIndex((node) => node.id === id);
  return index < 0 ? undefined : (100 * (index + 0.5)) / nodes.length;
}

function Lines({ lines, left, right }: { lines: Line[]; left: MapNode[]; right: MapNode[] }) {
  const chosen = useParam('end');
  return (
    <div className="map-lines">
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
        {lines.map(({ from, to, verdict }, index) => {
          const [start, end] = [heightOf(from, left), heightOf(to, right)];
          if (start === undefined || end === undefined) return null;
          const faint = chosen && chosen !== from && chosen !== to;
          return (
            <path
              key={index}
              className={`map-line ${verdict}${faint ? ' faint' : ''}`}
              d={`M0 ${start}C50 ${start} 50 ${end} 100 ${end}`}
            />
          );
        })}
      </svg>
    </div>
  );
}

function Legend({ lines }: { lines: Line[] }) {
  return (
    <div className="map-legend row" aria-hidden>
      {byUrgency
        .filter((verdict) => lines.some((line) => line.verdict === verdict))
        .map((verdict) => (
          <span key={verdict} className="row">
            <svg viewBox="0 0 32 16">
              <path className={`map-line ${verdict}`} d="M0 8H32" />
            </svg>
            {verdicts[verdict].title}
          </span>
        ))}
    </div>
  );
}

/** A team's callers, its own workloads and what they call, from left to right. */
export function TeamMap({ team, map }: { team: string; map: Schema<'ConnectionMap'> }) {
  const chosen = useParam('end');
  const [all, setAll] = useState(false);
  const graph = graphOf(team, map.edges, useShadow());
  const shown = (nodes: MapNode[]) => nodes.filter(({ id }, index) => all || index < first || id === chosen);
  const [callers, own, targets] = [shown(graph.callers), shown(graph.team), shown(graph.targets)];
  const hidden = [graph.callers, graph.team, graph.targets].flat().length - [callers, own, targets].flat().length;
  const callsInside = ({ id }: MapNode) => {
    const called = graph.team.filter((node) => graph.inside.some(({ from, to }) => from === id && to === node.id));
    const names = called.map(({ end }) => end.name ?? endName(end));
    return names.length > 0 ? `In the team, calls ${firstFew(names, 2)}` : '';
  };
  return (
    <div className="card" role="group" aria-label={`Map of ${team}`}>
      <div className="map">
        <Column title="Callers" nodes={callers} />
        <Lines lines={graph.into} left={callers} right={own} />
        <Column title="The team" nodes={own} note={callsInside} />
        <Lines lines={graph.outOf} left={own} right={targets} />
        <Column title="What it calls" nodes={targets} />
      </div>
      <div className="map-footer row">
        <Legend lines={[...graph.into, ...graph.outOf]} />
        <p className="hint grow">
          Choose a name to list its connections.{!map.complete && ' There are too many to draw: some are left out.'}
        </p>
        {(all || hidden > 0) && (
          <Button onClick={() => setAll(!all)}>{all ? 'Show fewer' : `Show ${hidden} more`}</Button>
        )}
      </div>
    </div>
  );
}
