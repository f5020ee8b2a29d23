import { CircleCheck, FileQuestion } from 'lucide-react';
import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { useMe } from '../api/session';
import { count } from '../text/words';
import { hasGaps } from '../traffic/Watched';
import { Badge } from '../ui/Badge';
import { Name } from '../ui/Name';
import { Notice } from '../ui/Notice';
import { Empty, Section } from '../ui/Page';
import { Sentence } from '../ui/Prose';
import { LongTable, type Column } from '../ui/Table';
import { FlowTable, SearchableFlows, type Flow } from './FlowTable';
import { Suggestions } from './Suggestions';

interface Props {
  preview: Schema<'Preview'>;
  team?: string;
  /** The preview is of what goes out of the team. */
  egress?: boolean;
}

const cause: Column<Flow> = {
  title: 'Why, and what to do',
  kind: 'wide',
  cell: ({ unresolvable = '' }) => <Sentence text={unresolvable} />,
};

const carrier: Column<Flow> = {
  title: 'Passes through',
  cell: ({ policy = '', unresolvable }) => (
    <>
      <Name>{policy}</Name>
      {unresolvable && (
        <p className="caution">
          <Sentence text={unresolvable} />
        </p>
      )}
    </>
  ),
};

function NothingBlocked({ preview: { connections, incomplete, warnings = [], watched }, team, egress }: Props) {
  const { admin } = useMe();
  const way = `${egress ? 'out of' : 'into'} ${team ?? 'a team'}`;
  if (connections === 0) {
    return (
      <Empty icon={FileQuestion} title={`No stored connection leads ${way}`}>
        So this says nothing about what would break.{' '}
        {admin ? (
          <>
            {watched ? 'Watch for longer' : 'Set up a live feed'}, import more traffic, or{' '}
            <Link href="/teams">put its namespaces in a team</Link>.
          </>
        ) : (
          `A system admin can ${watched ? '' : 'set up a live feed or '}import traffic.`
        )}
      </Empty>
    );
  }
  if (incomplete) {
    return (
      <Empty icon={FileQuestion} title="It is not known what would be blocked">
        None of the stored connections {way} would be, but they are not all of its traffic. The warnings above say what
        is missing.
      </Empty>
    );
  }
  const next = !team && (
    <Link href="/preview/teams" className="button primary">
      Switch teams on
    </Link>
  );
  return (
    <Empty
      icon={warnings.length > 0 || hasGaps(watched) ? FileQuestion : CircleCheck}
      title="Nothing would be blocked"
      actions={next}
    >
      That is, none of the stored connections {way} ({connections.toLocaleString('en')} in all). Traffic that Bulkhead
      has not seen may be.
    </Empty>
  );
}

function Carried({ flows, total }: { flows: Flow[]; total: number }) {
  return (
    <Section
      title="Carried by other policies"
      badge={<Badge tone="warn">{total.toLocaleString('en')}</Badge>}
      description={`These would pass only through a policy that is not Bulkhead’s. Their suggested exceptions would replace it.${total > flows.length ? ` The first ${flows.length.toLocaleString('en')} are listed.` : ''}`}
    >
      <FlowTable label="Carried connections" flows={flows} more={carrier} />
    </Section>
  );
}

export function Blocked({ preview, team, egress }: Props) {
  const { blocked, total_blocked, total_unresolvable, suggestions, carried = [], total_carried = 0 } = preview;
  if (total_blocked + total_carried === 0) return <NothingBlocked preview={preview} team={team} egress={egress} />;
  const unresolvable = blocked.filter((flow) => flow.unresolvable);
  const rest = blocked.filter((flow) => !flow.unresolvable);
  return (
    <>
      {suggestions.length > 0 && <Suggestions preview={preview} />}
      {blocked.length < total_blocked && (
        <Notice tone="neutral">
          The first {count(blocked.length, 'connection')} are listed below. The suggestions cover the others too, but
          for the unresolvable ones.
        </Notice>
      )}
      {unresolvable.length > 0 && (
        <Section
          title="Unresolvable"
          badge={<Badge tone="bad">{total_unresolvable.toLocaleString('en')}</Badge>}
          description="These would be blocked, or are not certain. No exception is suggested for them."
        >
          <FlowTable label="Unresolvable connections" flows={unresolvable} more={cause} />
        </Section>
      )}
      {rest.length > 0 && (
        <Section
          title="Blocked without the suggestions"
          badge={<Badge tone="warn">{(total_blocked - total_unresolvable).toLocaleString('en')}</Badge>}
        >
          <SearchableFlows label="Blocked connections" flows={rest} />
        </Section>
      )}
      {total_carried > 0 && <Carried flows={carried} total={total_carried} />}
    </>
  );
}

const widenedColumns: Column<Schema<'WidenedPolicy'>>[] = [
  { title: 'Policy', cell: ({ namespace, name }) => <code>{`${namespace}/${name}`}</code> },
  { title: 'Team', cell: ({ team }) => <Link href={`/teams/${team}`}>{team}</Link> },
  { title: 'What changes', kind: 'wide', cell: ({ message }) => <Sentence text={message} /> },
];

export function Allowed({ preview: { newly_allowed: flows, widened_policies: policies }, egress }: Props) {
  if (flows.length + policies.length === 0) {
    if (egress) return null;
    return (
      <Empty icon={CircleCheck} title="Nothing is known to be newly allowed">
        Bulkhead found no NetworkPolicy of a team’s own that isolation would widen.
      </Empty>
    );
  }
  const Flows = egress ? FlowTable : SearchableFlows;
  return (
    <>
      {policies.length > 0 && (
        <Section
          title="Widened policies"
          description={`NetworkPolicies only add up. Beside Bulkhead’s, these of the teams’ own would keep less ${egress ? 'in' : 'out'}.`}
        >
          <LongTable
            label="Widened policies"
            columns={widenedColumns}
            rows={policies}
            rowKey={({ namespace, name }) => `${namespace}/${name}`}
          />
        </Section>
      )}
      {flows.length > 0 && (
        <Section title="Newly allowed connections" description="A team’s own policies block these now.">
          {/* A view has one search, and in that of egress it belongs to the blocked connections. */}
          <Flows label="Newly allowed connections" flows={flows} />
        </Section>
      )}
    </>
  );
}
