import { CircleCheck, CircleHelp, CircleX } from 'lucide-react';
import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { SuggestedException } from '../exceptions/SuggestedException';
import { QuarantineMark } from '../quarantine/labels';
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
  egress: 'Restricted egress',
  'blocked-ranges': 'Blocked ranges',
  exception: 'An exception',
  'node-port': 'An open node port',
  mesh: 'A service mesh',
  strict: 'A strict service',
  quarantine: 'A quarantine',
};

const columns: Column<Policy>[] = [
  {
    title: 'Policy',
    cell: ({ namespace, name, object_kind }) => (
      <>
        <code>{namespace ? `${namespace}/${name}` : name}</code>{' '}
        {object_kind && <span className="hint">{object_kind}</span>}
      </>
    ),
  },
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
    cell: ({ allows, action }) => {
      if (action === 'Pass') return <Badge>Passes on</Badge>;
      if (action === 'Deny') return <Badge tone="bad">Denies</Badge>;
      return <Badge tone={allows ? 'good' : 'bad'}>{allows ? 'Allows' : 'Does not allow'}</Badge>;
    },
  },
];

const refusals = {
  source: 'on the way out of the source',
  target: 'on the way into the target',
  both: 'at both ends',
};

function MarkedEnd({ end }: { end: Schema<'End'> }) {
  const { kind, team, namespace, name } = end;
  return (
    <>
      <Endpoint end={end} />{' '}
      <QuarantineMark team={team} namespace={namespace} service={kind === 'service' ? name : undefined} />
    </>
  );
}

function verdictOf(allowed: boolean, certain: boolean) {
  if (!certain)
    return {
      Icon: CircleHelp,
      tone: 'warn',
      title: allowed ? 'Uncertain, probably allowed' : 'Uncertain, probably blocked',
    };
  return allowed
    ? { Icon: CircleCheck, tone: 'good', title: 'Allowed' }
    : { Icon: CircleX, tone: 'bad', title: 'Blocked' };
}

export function AnswerView({ answer, port }: { answer: Schema<'Answer'>; port: string }) {
  const { allowed, certain, uncertain = [], source, target, reasons, policies, suggestion, refused_by } = answer;
  // The server repeats each uncertainty as a caveat, for older clients.
  const caveats = answer.caveats.filter((caveat) => !uncertain.includes(caveat));
  const { Icon, tone, title } = verdictOf(allowed, certain);
  return (
    <>
      <section className="card answer" aria-label="Answer">
        <div className={`verdict ${tone}`}>
          <Icon aria-hidden />
          <h2>{title}</h2>
          <p>
            <MarkedEnd end={source} /> to <MarkedEnd end={target} /> on {port}
          </p>
          {refused_by && (
            <p className="refusal">
              {certain ? 'Refused' : 'Probably refused'} {refusals[refused_by]}
            </p>
          )}
        </div>
        <Sentences texts={reasons} />
        {!allowed && suggestion && <SuggestedException suggestion={suggestion} variant="primary" />}
      </section>
      {uncertain.length > 0 && (
        <Notice tone="warn" title="Why it is uncertain">
          <Sentences texts={uncertain} />
        </Notice>
      )}
      {caveats.length > 0 && (
        <Notice title="Also note">
          <Sentences texts={caveats} />
        </Notice>
      )}
      {policies.length > 0 && (
        <Section title="Deciding policies">
          <Table
            label="Deciding policies"
            columns={columns}
            rows={policies}
            rowKey={({ direction, object_kind = '', namespace, name, allows }) =>
              `${direction} ${object_kind} ${namespace} ${name} ${allows}`
            }
          />
        </Section>
      )}
    </>
  );
}
