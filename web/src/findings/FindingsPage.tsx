import { RefreshCw, ShieldCheck, ShieldQuestion } from 'lucide-react';
import { refreshRecords } from '../api/cache';
import { usePages, type Pages } from '../api/records';
import { useMe } from '../api/session';
import { Badge } from '../ui/Badge';
import { Button } from '../ui/Button';
import { ChoiceFilter, SearchFilter, TeamFilter, useSearchText } from '../ui/filters';
import { Empty, Page, Section } from '../ui/Page';
import { Warnings } from '../ui/Prose';
import { Paged } from '../ui/Table';
import { useChoiceParam, useParam } from '../ui/url';
import { FindingView } from './FindingView';
import { findingList, totalOf, type Finding } from './list';
import { StoredAcknowledgements } from './StoredAcknowledgements';

const severities = { critical: 'Critical', warning: 'Warning', info: 'Info' };
const groups = [
  { severity: 'critical', tone: 'bad', meaning: 'Defeats isolation, or breaks under it.' },
  { severity: 'warning', tone: 'warn', meaning: 'May defeat isolation, or break under it.' },
  { severity: 'info', tone: 'info', meaning: 'Worth knowing.' },
] as const;

/** A row must keep its key while the list is read again, since it may have a dialog open. */
const keyOf = ({ code, namespace, object, message }: Finding) => JSON.stringify([code, namespace, object, message]);

function BySeverity({ findings, whole, prefix = '' }: { findings: Finding[]; whole: boolean; prefix?: string }) {
  return groups.map(({ severity, tone, meaning }) => {
    const members = findings.filter((finding) => finding.severity === severity);
    return (
      members.length > 0 && (
        <Section
          key={severity}
          title={prefix ? `${prefix}: ${severity}` : severities[severity]}
          badge={whole && <Badge tone={tone}>{totalOf(members)}</Badge>}
          description={!prefix && meaning}
        >
          <ul className="card findings">
            {members.map((finding) => (
              <FindingView key={keyOf(finding)} finding={finding} />
            ))}
          </ul>
        </Section>
      )
    );
  });
}

function FindingPages({
  prefix,
  ...paged
}: Omit<Parameters<typeof Paged<Finding>>[0], 'children'> & { prefix?: string }) {
  const { previous, next } = paged.pages;
  return (
    <Paged {...paged}>
      {(findings) => (
        <div className="stack loose">
          <BySeverity findings={findings} whole={!previous && !next} prefix={prefix} />
        </div>
      )}
    </Paged>
  );
}

function AcknowledgedFindings({ pages }: { pages: Pages<Finding> }) {
  const { query, previous, next } = pages;
  const items = query.data?.items ?? [];
  if (items.length === 0 && !previous && !query.error) return null;
  return (
    <details className="set-aside">
      <summary>
        Acknowledged <Badge>{query.data ? totalOf(items) + (previous || next ? '+' : '') : 'Not known'}</Badge>
      </summary>
      <FindingPages pages={pages} prefix="Acknowledged" empty={null} />
    </details>
  );
}

/** "Nothing was found" is said only if everything was read, and nothing is set aside. */
function NoneOpen({ incomplete, setAside, filtered }: Record<'incomplete' | 'setAside' | 'filtered', boolean>) {
  if (incomplete) return <Empty icon={ShieldQuestion} title="Nothing is open in what could be read" />;
  if (setAside)
    return <Empty icon={ShieldQuestion} title={`Every finding ${filtered ? 'that matches ' : ''}is acknowledged`} />;
  return (
    <Empty icon={ShieldCheck} title="Nothing was found">
      Policies that open a team, pods on the host network and exceptions about to expire would appear here.
    </Empty>
  );
}

export function FindingsPage() {
  const { seesAll } = useMe();
  const filter = { q: useSearchText(), team: useParam('team'), severity: useChoiceParam('severity', severities) };
  const acknowledged = usePages(
    ...findingList({ ...filter, acknowledged: true }),
    ({ acknowledgement }) => acknowledgement?.expires_at,
  );
  const open = usePages(...findingList({ ...filter, acknowledged: false }));
  const warnings = open.query.data?.warnings;
  const filtered = Object.values(filter).some(Boolean);
  const setAside = Boolean(acknowledged.query.data?.items.length);
  return (
    <Page
      title="Findings"
      description={`What weakens isolation or will break under it, ${seesAll ? 'anywhere in the cluster' : 'in your teams’ namespaces'}, and what to do.`}
      actions={
        <Button icon={RefreshCw} disabled={open.query.isFetching} onClick={refreshRecords}>
          Look again
        </Button>
      }
    >
      <div className="filters">
        <SearchFilter label="Search findings" />
        <TeamFilter />
        <ChoiceFilter param="severity" label="Filter by severity" all="All severities" options={severities} />
      </div>
      <Warnings warnings={warnings} />
      <FindingPages
        pages={open}
        filtered={filtered && !setAside}
        empty={
          !acknowledged.query.isPending && (
            <NoneOpen
              incomplete={Boolean(warnings?.length) || acknowledged.query.isError}
              setAside={setAside}
              filtered={filtered}
            />
          )
        }
      />
      <AcknowledgedFindings pages={acknowledged} />
      <StoredAcknowledgements q={filter.q} />
    </Page>
  );
}
