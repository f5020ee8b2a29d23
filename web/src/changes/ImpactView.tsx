import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schema } from '../api/client';
import { Endpoint } from '../check/Endpoint';
import { count, sentence } from '../text/words';
import { Watched } from '../traffic/Watched';
import { Badge, type Tone } from '../ui/Badge';
import { Notice } from '../ui/Notice';
import { Marked, Sentence, Sentences } from '../ui/Prose';
import { toneOf } from './verdict';

type Item = Schema<'ImpactItem'>;

/** Few, so that one long list does not push the next out of sight. */
const unfolded = 6;

function describePort({ port, end_port, protocol }: Item) {
  if (port !== 0) return `${port}${end_port ? `-${end_port}` : ''}/${protocol}`;
  return protocol === 'any' ? 'every port' : `every ${protocol} port`;
}

function Connection({ item }: { item: Item }) {
  return (
    <p className="row">
      <span>
        <Endpoint end={item.source} />
      </span>
      <ArrowRight role="img" aria-label="to" />
      <span>
        <Endpoint end={item.target} />
      </span>
      <code className="nowrap">{describePort(item)}</code>
      {item.partial && <Badge>Some pods or addresses</Badge>}
    </p>
  );
}

function Cause({ item: { reason, evidence, policies = [] } }: { item: Item }) {
  const unnamed = policies.filter((policy) => !reason.includes(policy));
  return (
    <>
      <p>
        <Sentence text={reason} /> {unnamed.length > 0 && <Sentence text={`decided by ${unnamed.join(', ')}`} />}
      </p>
      <p className="muted">
        Evidence: <Marked text={evidence} />
      </p>
    </>
  );
}

/** Connections with the same reason and evidence share one entry, so that the reason is read once. */
function Connections({ items }: { items: Item[] }) {
  const byCause = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const cause = JSON.stringify([item.reason, item.evidence, item.policies]);
    const alike = byCause.get(cause);
    if (alike) alike.push(item);
    else byCause.set(cause, [item]);
  }
  return (
    <ul>
      {Array.from(byCause, ([cause, alike]) => (
        <li key={cause}>
          {alike.map((item, index) => (
            <Connection key={index} item={item} />
          ))}
          <Cause item={alike[0]} />
        </li>
      ))}
    </ul>
  );
}

function Group({ title, tone, items, total }: { title: string; tone: Tone; items: Item[]; total: number }) {
  if (total === 0) return null;
  const rest = items.slice(unfolded);
  return (
    <div className={`impact ${tone}`} role="group" aria-label={title}>
      <h3>
        {title} <Badge tone={tone}>{total.toLocaleString('en')}</Badge>
      </h3>
      <Connections items={items.slice(0, unfolded)} />
      {rest.length > 0 && (
        <details>
          <summary>{count(rest.length, 'more connection')}</summary>
          <Connections items={rest} />
        </details>
      )}
      {total > items.length && (
        <p className="hint">
          Only the first {items.length.toLocaleString('en')} of {total.toLocaleString('en')} are listed.
        </p>
      )}
    </div>
  );
}

/** Which connections a change breaks and opens, and what is not known. The children follow the summary. */
export function ImpactView({ impact, children }: { impact: Schema<'Impact'>; children?: ReactNode }) {
  const { summary, notes, complete } = impact;
  return (
    <section className="stack" aria-label="Impact">
      <Notice tone={toneOf(impact)} title={sentence(summary)}>
        {!complete && 'This is incomplete: more may break or open than is listed.'}
      </Notice>
      {children}
      <Group title="Breaks" tone="bad" items={impact.breaks} total={impact.total_breaks} />
      <Group title="Opens" tone="info" items={impact.opens} total={impact.total_opens} />
      <Group title="Unknown" tone="warn" items={impact.unknown} total={impact.total_unknown} />
      {notes.length > 0 && (
        <div className="hint">
          <Sentences texts={notes} />
        </div>
      )}
      <Watched watched={impact.watched} />
    </section>
  );
}
