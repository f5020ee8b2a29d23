import { useQuery } from '@tanstack/react-query';
import { RefreshCw, ShieldCheck } from 'lucide-react';
import { useEffect } from 'react';
import { Link } from 'wouter';
import { queryClient } from '../api/cache';
import { api, type Schema } from '../api/client';
import { pageQuery, usePages } from '../api/records';
import type { operations } from '../api/schema.gen';
import { useMe } from '../api/session';
import { connection } from '../exceptions/labels';
import { useException } from '../exceptions/OpenedException';
import { SuggestedException } from '../exceptions/SuggestedException';
import { Badge } from '../ui/Badge';
import { Button } from '../ui/Button';
import { ChoiceFilter, SearchFilter, TeamFilter, useSearchText } from '../ui/filters';
import { Empty, Page, Section } from '../ui/Page';
import { Sentence, Warnings } from '../ui/Prose';
import { Paged } from '../ui/Table';
import { useChoiceParam, useParam, withParams } from '../ui/url';

type Finding = Schema<'Finding'>;
type Filter = NonNullable<operations['listFindings']['parameters']['query']>;

const severities = { critical: 'Critical', warning: 'Warning', info: 'Info' };
const groups = [
  { severity: 'critical', tone: 'bad', meaning: 'Defeats isolation, or breaks under it.' },
  { severity: 'warning', tone: 'warn', meaning: 'May defeat isolation, or break under it.' },
  { severity: 'info', tone: 'info', meaning: 'Worth knowing.' },
] as const;

const list = (filter: Filter) =>
  [
    ['findings', filter] as unknown[],
    (page: Filter) => api.GET('/network/findings', { params: { query: { ...filter, ...page } } }),
  ] as const;

const firstPage = pageQuery(...list({}));
const countInterval = 5 * 60_000;

/**
 * Counts all but the `info` ones. The server reads every pod for this, so it is not asked after each
 * change: only every few minutes, and whenever the list itself is read, whose first page this shares.
 */
export function FindingCount() {
  const { data } = useQuery({ ...firstPage, enabled: false });
  useEffect(() => {
    const load = () => void queryClient.prefetchQuery(firstPage);
    const timer = setInterval(() => document.hidden || load(), countInterval);
    load();
    return () => clearInterval(timer);
  }, []);
  const urgent = data?.items.filter(({ severity }) => severity !== 'info') ?? [];
  if (!data || urgent.length === 0) return null;
  const more = data.next_cursor && urgent.length === data.items.length;
  return <Badge tone={urgent[0]?.severity === 'critical' ? 'bad' : 'warn'}>{urgent.length + (more ? '+' : '')}</Badge>;
}

function ExceptionLink({ id }: { id: string }) {
  const { data } = useException(id);
  return <Link href={withParams({ exception: id })}>{data ? `Exception from ${connection(data)}` : 'Exception'}</Link>;
}

/** Names a finding's object, and leads to it if this page can change it. */
function Subject({ object }: { object: string }) {
  const { admin } = useMe();
  const [kind, name] = object.split('/');
  if (name && kind === 'Exception') return <ExceptionLink id={name} />;
  return name && kind === 'Namespace' && admin ? <Link href={`/namespaces?q=${name}`}>{object}</Link> : object;
}

function FindingView({ finding: { code, team, namespace, object, message, suggestion } }: { finding: Finding }) {
  const { sees } = useMe();
  return (
    <li>
      <div className="finding">
        <div className="row">
          <h3>
            <Subject object={object} />
          </h3>
          <span className="hint grow">
            {namespace && namespace !== team && !object.startsWith('Namespace/') && `in ${namespace} `}
            {team && <>team {sees(team) ? <Link href={`/teams/${team}`}>{team}</Link> : team}</>}
          </span>
          <code className="muted">{code}</code>
        </div>
        <p className="readable">
          <Sentence text={message} />
        </p>
      </div>
      {suggestion && <SuggestedException suggestion={suggestion} />}
    </li>
  );
}

function BySeverity({ findings, whole }: { findings: Finding[]; whole: boolean }) {
  return groups.map(({ severity, tone, meaning }) => {
    const members = findings.filter((finding) => finding.severity === severity);
    const title = severities[severity];
    return (
      members.length > 0 && (
        <Section
          key={severity}
          title={title}
          badge={whole && <Badge tone={tone}>{members.length}</Badge>}
          description={meaning}
        >
          <ul className="card findings">
            {members.map((finding) => (
              <FindingView key={JSON.stringify(finding)} finding={finding} />
            ))}
          </ul>
        </Section>
      )
    );
  });
}

export function FindingsPage() {
  const { admin } = useMe();
  const filter = { q: useSearchText(), team: useParam('team'), severity: useChoiceParam('severity', severities) };
  const pages = usePages(...list(filter));
  const { query } = pages;
  return (
    <Page
      title="Findings"
      description={`What weakens isolation or will break under it, ${admin ? 'anywhere in the cluster' : 'in your teams’ namespaces'}, and what to do.`}
      actions={
        <Button icon={RefreshCw} disabled={query.isFetching} onClick={() => void query.refetch()}>
          Look again
        </Button>
      }
    >
      <div className="filters">
        <SearchFilter label="Search findings" />
        <TeamFilter />
        <ChoiceFilter param="severity" label="Filter by severity" all="All severities" options={severities} />
      </div>
      <Warnings warnings={query.data?.warnings} />
      <Paged
        pages={pages}
        filtered={Object.values(filter).some(Boolean)}
        empty={
          <Empty icon={ShieldCheck} title="Nothing was found">
            Policies that open a team, pods on the host network and exceptions about to expire would appear here.
          </Empty>
        }
      >
        {(findings) => (
          <div className="stack loose">
            <BySeverity findings={findings} whole={!pages.previous && !pages.next} />
          </div>
        )}
      </Paged>
    </Page>
  );
}
