import { ShieldBan, Waypoints } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { useBundlesOffered } from '../api/offered';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { TeamBundles } from '../bundles/BundlesPage';
import { FromFileNotice } from '../config/FromFile';
import { ExceptionsSection } from '../exceptions/ExceptionsSection';
import { NotEnforced } from '../network/NotEnforced';
import { QuarantineDialog } from '../quarantine/dialogs';
import { QuarantineNotices } from '../quarantine/QuarantineNotices';
import { TeamRules } from '../rules/RulesSection';
import { capitalize } from '../text/words';
import { DialogButton } from '../ui/DialogButton';
import { NotFound } from '../ui/NotFound';
import { Page, Tabs } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { EgressBadge, IsolationBadge, quarantineOf, type Team } from './labels';
import { Members } from './Members';
import { Overview } from './Overview';
import { Policies } from './Policies';
import { Services } from './Services';

const views = new Map<string, (team: Team) => ReactNode>([
  ['', (team) => <Overview team={team} />],
  ['services', (team) => <Services team={team} />],
  ['exceptions', (team) => <ExceptionsSection team={team.name} />],
  ['rules', (team) => <TeamRules team={team.name} />],
  ['bundles', (team) => <TeamBundles team={team} />],
  ['members', (team) => <Members team={team.name} />],
  ['policies', (team) => <Policies team={team.name} />],
]);

function TeamTabs({ name, tab }: { name: string; tab: string }) {
  const withBundles = useBundlesOffered(name) || tab === 'bundles';
  const tabs = [...views.keys()]
    .filter((key) => key !== 'bundles' || withBundles)
    .map((key) => ({ href: `/teams/${name}${key && `/${key}`}`, title: capitalize(key || 'overview') }));
  return <Tabs label="Team" tabs={tabs} />;
}

function QuarantineButton({ team }: { team: Team }) {
  if (!useMe().writesAs('admin', team.name) || quarantineOf(team)) return null;
  return (
    <DialogButton
      icon={ShieldBan}
      dialog={(close) => <QuarantineDialog subject={{ team: team.name }} onClose={close} />}
    >
      Quarantine team
    </DialogButton>
  );
}

export function TeamPage({ name, tab = '' }: { name: string; tab?: string }) {
  const query = useRecord(['team', name], () => api.GET('/teams/{team}', { params: { path: { team: name } } }));
  const view = views.get(tab);
  if (!view) return <NotFound />;
  const team = query.data;
  return (
    <Page
      title={name}
      above={<Link href="/teams">Teams</Link>}
      badge={
        team && (
          <>
            <IsolationBadge team={team} />
            {team.egress === 'restricted' && !quarantineOf(team) && <EgressBadge team={team} named />}
          </>
        )
      }
      description={team?.display_name !== name && team?.display_name}
      actions={
        team && (
          <>
            <Link href={`/connections?team=${name}`} className="button plain">
              <Waypoints aria-hidden />
              Its connections
            </Link>
            <QuarantineButton team={team} />
          </>
        )
      }
    >
      <NotEnforced />
      <Loaded query={query}>
        {(loaded) => (
          <>
            <QuarantineNotices quarantines={loaded.quarantines} open={!tab} />
            <TeamTabs name={name} tab={tab} />
            {!tab && <FromFileNotice record={loaded} />}
            {view(loaded)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
