import { CircleCheck, CircleX } from 'lucide-react';
import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { SuggestedException } from '../exceptions/SuggestedException';
import { Badge } from '../ui/Badge';
import { Notice } from '../ui/Notice';
import { Section } from '../ui/Page';
import { Sentences } from '../ui/Prose';
import { Table, type Column } from '../ui/Table';
import { withParams } from '../ui/url';
import { Endpoint } from './Endpoint';

type Policy = Schema<'DecidingPolicy'>;

const origins: Record<string, string> = {
  isolation: 'Team isolation',
  exception: 'An exception',
  'node-port': 'An open node port',
};

const columns: Column<Policy>[] = [
  { title: 'Policy', cell: ({ namespace, name }) => <code>{`${namespace}/${name}`}</code> },
  {
    title: 'Comes from',
    cell: ({ kind, exception }) =>
      exception ? (
        <Link href={withParams({ exception })}>An exception</Link>
      ) : (
        <span className="muted">{kind ? (origins[kind] ?? kind) : 'Outside Bulkhead'}</span>
      ),
  },
  {
    title: 'Direction',
    cell: ({ direction }) => (direction === 'egress' ? 'Out of the source' : 'Into the target'),
  },
  {
    title: 'Effect',
    kind: 'tight',
    cell: ({ allows }) => <Badge tone={allows ? 'good' : 'bad'}>{allows ? 'Allows' : 'Does not allow'}</Badge>,
  },
];

export function AnswerView({ answer, port }: { answer: Schema<'Answer'>; port: string }) {
  const { allowed, source, target, reasons, caveats, policies, suggestion } = answer;
  const Icon = allowed ? CircleCheck : CircleX;
  return (
    <>
      <section className="card answer" aria-label="Answer">
        <div className={`verdict ${allowed ? 'good' : 'bad'}`}>
          <Icon aria-hidden />
          <h2>{allowed ? 'Allowed' : 'Blocked'}</h2>
          <p>
            <Endpoint end={source} /> to <Endpoint end={target} /> on {port}
          </p>
        </div>
        <Sentences texts={reasons} />
        {!allowed && suggestion && <SuggestedException suggestion={suggestion} variant="primary" />}
      </section>
      {caveats.length > 0 && (
        <Notice tone="warn" title="The real answer may differ">
          <Sentences texts={caveats} />
        </Notice>
      )}
      {policies.length > 0 && (
        <Section title="Deciding policies">
          <Table
            label="Deciding policies"
            columns={columns}
            rows={policies}
            rowKey={({ direction, namespace, name, allows }) => `${direction} ${namespace} ${name} ${allows}`}
          />
        </Section>
      )}
    </>
  );
}
