import { Users } from 'lucide-react';
import { Redirect, Route, Switch } from 'wouter';
import { useMe } from '../api/session';
import { useLiveRecords } from '../api/sync';
import { AuditPage } from '../audit/AuditPage';
import { BundlesPage } from '../bundles/BundlesPage';
import { CheckPage } from '../check/CheckPage';
import { ConfigPage } from '../config/ConfigPage';
import { ConnectionsPage } from '../connections/ConnectionsPage';
import { OpenedException } from '../exceptions/OpenedException';
import { RequestsPage } from '../exceptions/RequestsPage';
import { FindingsPage } from '../findings/FindingsPage';
import { GuardrailsPage } from '../guardrails/GuardrailsPage';
import { ImagesPage } from '../images/ImagesPage';
import { MatrixPage } from '../matrix/MatrixPage';
import { NamespacesPage } from '../namespaces/NamespacesPage';
import { NetworkPage } from '../network/NetworkPage';
import { ChannelPage } from '../notifications/ChannelPage';
import { NotificationsPage } from '../notifications/NotificationsPage';
import { PreviewPage } from '../preview/PreviewPage';
import { ReferencePage } from '../reference/ReferencePage';
import { ReviewPage } from '../review/ReviewPage';
import { TeamPage } from '../teams/TeamPage';
import { TeamsPage } from '../teams/TeamsPage';
import { TokensPage } from '../tokens/TokensPage';
import { NotFound } from '../ui/NotFound';
import { Empty, Page } from '../ui/Page';

function ClusterViews() {
  const me = useMe();
  useLiveRecords();
  return (
    <>
      <Switch>
        <Route path="/settings/network" component={NetworkPage} />
        <Route path="/settings/guardrails" component={GuardrailsPage} />
        {me.seesAll && <Route path="/settings/notifications" component={NotificationsPage} />}
        {me.seesAll && (
          <Route path="/settings/notifications/:name">{({ name }) => <ChannelPage key={name} name={name} />}</Route>
        )}
        <Route path="/teams" component={TeamsPage} />
        <Route path="/teams/:team/:tab?">{({ team, tab }) => <TeamPage key={team} name={team} tab={tab} />}</Route>
        <Route path="/matrix" component={MatrixPage} />
        <Route path="/requests" component={RequestsPage} />
        <Route path="/review" component={ReviewPage} />
        {me.seesAll && <Route path="/namespaces" component={NamespacesPage} />}
        <Route path="/images" component={ImagesPage} />
        {me.seesAll && <Route path="/bundles" component={BundlesPage} />}
        <Route path="/audit" component={AuditPage} />
        <Route path="/connections" component={ConnectionsPage} />
        <Route path="/check" component={CheckPage} />
        <Route path="/findings" component={FindingsPage} />
        <Route path="/preview/:tab?">{({ tab }) => <PreviewPage tab={tab} />}</Route>
        {me.seesAll && <Route path="/settings/config" component={ConfigPage} />}
        <Route path={/^\/(settings\/?)?$/}>
          <Redirect to="/settings/network" replace />
        </Route>
        <Route component={NotFound} />
      </Switch>
      <OpenedException />
    </>
  );
}

function NoTeam() {
  const { name, groups, warnings } = useMe();
  return (
    <Page title="Welcome">
      <Empty icon={Users} title={warnings ? 'Your teams are not known' : 'You are in no team yet'}>
        Ask a team’s admin to add the user {name}
        {groups.length > 0 && `, or one of your groups: ${groups.join(', ')}`}.
      </Empty>
    </Page>
  );
}

function ApproverViews() {
  return (
    <Switch>
      <Route path="/images" component={ImagesPage} />
      <Route path="/">
        <Redirect to="/images" replace />
      </Route>
      <Route component={NoTeam} />
    </Switch>
  );
}

export function Views() {
  const me = useMe();
  return (
    <Switch>
      <Route path="/settings/tokens" component={TokensPage} />
      <Route path="/reference/:tag?" component={ReferencePage} />
      {me.onlyApproves && <Route component={ApproverViews} />}
      <Route component={me.hasAccess ? ClusterViews : NoTeam} />
    </Switch>
  );
}
