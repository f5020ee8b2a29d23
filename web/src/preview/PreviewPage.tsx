import { ArrowUpFromLine } from 'lucide-react';
import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { Watched } from '../traffic/Watched';
import { FileButton, FileDrop } from '../ui/files';
import { Select } from '../ui/fields';
import { TeamFilter } from '../ui/filters';
import { NotFound } from '../ui/NotFound';
import { Empty, Page, Tabs } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { Warnings } from '../ui/Prose';
import { Steps } from '../ui/Steps';
import { setParams, useParam } from '../ui/url';
import { ImportStatus, ScanButton, useImport } from './importing';
import { Allowed, Blocked } from './results';
import { StrictChoices, strictQuery, useStrictness } from './strict';
import { TeamEgressSwitch, TeamSwitch, TeamSwitches } from './switches';
import { Sources, Traffic } from './Traffic';

const titles = { '': 'Blocked', allowed: 'Newly allowed', teams: 'Switch on', egress: 'Egress', traffic: 'Traffic' };
type Tab = keyof typeof titles;

const rollout = {
  'Adopt everyone': (
    <>
      Put each running namespace in a <Link href="/teams">team</Link>. Its isolation starts off.
    </>
  ),
  'Bring in traffic': 'Watch live traffic, import flow logs, or scan the workloads’ configuration.',
  'Accept exceptions': 'See what would be blocked, and keep what is needed.',
  'Switch on': 'One team at a time, once nothing that it needs would be blocked.',
};

const isEmpty = ({ observed, inferred, live = 0, imports }: Schema<'FlowSummary'>) =>
  observed + inferred + live + imports.length === 0;

function usePreview(team?: string, direction?: Schema<'Direction'>, enabled = true) {
  const strictness = useStrictness();
  const query = { team, direction, ...(team && !direction && strictQuery(strictness)) };
  return useRecord(['preview', query], () => api.GET('/network/preview', { params: { query } }), enabled);
}

function EgressResults({ team }: { team: string }) {
  return (
    <Loaded query={usePreview(team, 'egress')} waiting="Working out what restricting it would do…">
      {(preview) => (
        <>
          <Warnings warnings={preview.warnings} />
          <Watched watched={preview.watched} />
          <TeamEgressSwitch name={team} preview={preview} />
          <Blocked preview={preview} team={team} egress />
          <Allowed preview={preview} egress />
        </>
      )}
    </Loaded>
  );
}

function Results({ tab, team }: { tab: Tab; team?: string }) {
  if (tab !== 'egress')
    return (
      <>
        {team && <StrictChoices name={team} />}
        <IngressResults tab={tab} team={team} />
      </>
    );
  if (team) return <EgressResults team={team} />;
  return (
    <Empty icon={ArrowUpFromLine} title="Choose a team">
      You get the outgoing connections that restricting it would block, and the exceptions that would keep them.
    </Empty>
  );
}

function IngressResults({ tab, team }: { tab: Tab; team?: string }) {
  return (
    <Loaded query={usePreview(team)} waiting="Working out what isolation would do…">
      {(preview) => (
        <>
          <Warnings warnings={preview.warnings} />
          <Watched watched={preview.watched} />
          {team && <TeamSwitch name={team} preview={preview} />}
          {tab === '' && <Blocked preview={preview} team={team} />}
          {tab === 'allowed' && <Allowed preview={preview} />}
          {tab === 'teams' && <TeamSwitches preview={preview} />}
        </>
      )}
    </Loaded>
  );
}

function PreviewTabs({ shown, tab, team }: { shown: Tab[]; tab: Tab; team?: string }) {
  const chosen = { team: useParam('team'), ...useStrictness() };
  const kept = new URLSearchParams(Object.entries(chosen).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  // Beside the connections that go out, a count of those that come in would be misread.
  const counted = tab !== 'egress';
  const { data: loaded } = usePreview(team, undefined, counted);
  const data = counted ? loaded : undefined;
  const counts: Partial<Record<Tab, number>> = {
    '': data?.total_blocked,
    allowed: data && data.newly_allowed.length + data.widened_policies.length,
  };
  const tabs = shown.map((key) => ({
    title: titles[key],
    count: counts[key],
    href: `/preview${key && `/${key}`}${kept.size > 0 ? `?${kept.toString()}` : ''}`,
  }));
  return <Tabs label="Preview" tabs={tabs} />;
}

interface ViewsProps {
  tab: Tab;
  summary: Schema<'FlowSummary'>;
  onReplace: (file: File, id: string) => void;
}

function Views({ tab, summary, onReplace }: ViewsProps) {
  const chosen = useParam('team');
  const team = tab === 'teams' ? undefined : chosen;
  // What isolation would newly allow, and what a team's own policies carry, is known without any traffic.
  if (isEmpty(summary) && ((tab === '' && !team) || tab === 'traffic')) {
    return (
      <>
        <Steps title="Turn isolation on without an outage" description="No traffic is stored yet." steps={rollout} />
        <Watched watched={summary.watched} />
        <Sources />
      </>
    );
  }
  return (
    <>
      <PreviewTabs shown={['', 'allowed', 'teams', 'egress', 'traffic']} tab={tab} team={team} />
      {tab !== 'teams' && tab !== 'traffic' && (
        <div className="filters">
          <TeamFilter all={tab === 'egress' ? 'Choose a team' : undefined} />
        </div>
      )}
      {tab === 'traffic' ? <Traffic summary={summary} onReplace={onReplace} /> : <Results tab={tab} team={team} />}
    </>
  );
}

function AdminPreview({ tab }: { tab: Tab }) {
  const { manages } = useMe();
  const stored = useRecord(['flows'], () => api.GET('/network/flows'));
  const { start, ...status } = useImport();
  const actions = manages && (
    <>
      <ScanButton />
      <FileButton
        variant={stored.data && isEmpty(stored.data) ? 'primary' : 'plain'}
        disabled={status.mutation.isPending}
        onFile={start}
      >
        Import a file
      </FileButton>
      <FileDrop onFile={start}>Drop the file to import its traffic</FileDrop>
    </>
  );
  return (
    <Page
      title="Preview"
      description={`What ${tab === 'egress' ? 'restricting a team’s egress' : 'isolation'} would do to the traffic that Bulkhead knows of.`}
      actions={actions}
    >
      <ImportStatus {...status} />
      <Loaded query={stored}>{(summary) => <Views tab={tab} summary={summary} onReplace={start} />}</Loaded>
    </Page>
  );
}

const memberTabs: Tab[] = ['', 'allowed', 'egress'];

/** A member previews one of their own teams at a time. The stored traffic is the system admins' business. */
function MemberPreview({ tab }: { tab: Tab }) {
  const own = useMe().teams.map(({ team }) => team);
  const chosen = useParam('team');
  const team = own.find((name) => name === chosen) ?? own[0];
  if (!team || !memberTabs.includes(tab)) return <NotFound />;
  const choice = own.length > 1 && (
    <Select
      aria-label="Team"
      options={Object.fromEntries(own.map((name) => [name, name]))}
      value={team}
      onChange={(name) => setParams({ team: name, strict: undefined })}
    />
  );
  return (
    <Page
      title="Preview"
      description={`What ${tab === 'egress' ? 'restricting the egress of' : 'isolating'} ${team} would do to the traffic that Bulkhead knows of.`}
      actions={choice}
    >
      <PreviewTabs shown={memberTabs} tab={tab} team={team} />
      <Results tab={tab} team={team} />
    </Page>
  );
}

export function PreviewPage({ tab = '' }: { tab?: string }) {
  const View = useMe().seesAll ? AdminPreview : MemberPreview;
  return Object.hasOwn(titles, tab) ? <View tab={tab as Tab} /> : <NotFound />;
}
