import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { usePages, useRecord } from '../api/records';
import { useSettings } from '../api/settings';
import { IsolationSwitch } from '../teams/teamDialogs';
import { IsolationBadge, type Team } from '../teams/labels';
import { NoTeams } from '../teams/NoTeams';
import { count } from '../text/words';
import { Notice } from '../ui/Notice';
import { Section, Setting } from '../ui/Page';
import { PagedTable, type Column } from '../ui/Table';

function describe({ isolated, isolation }: Team, { total_blocked: blocked, connections }: Schema<'Preview'>) {
  if (isolated)
    return blocked > 0
      ? 'It is isolated already, so what is listed here is blocked now.'
      : 'It admits only its own pods, the platform and its exceptions.';
  if (isolation === 'on') {
    return (
      <>
        Its own switch is on, and takes effect with the <Link href="/settings/network">global switch</Link>.
      </>
    );
  }
  if (connections === 0) return 'Import its traffic before you turn this on.';
  return blocked > 0 ? 'Accept the exceptions that its callers need, then turn this on.' : 'You can turn this on.';
}

export function TeamSwitch({ name, preview }: { name: string; preview: Schema<'Preview'> }) {
  const { data: team } = useRecord(['team', name], () =>
    api.GET('/teams/{team}', { params: { path: { team: name } } }),
  );
  if (!team) return null;
  return (
    <div className="card settings">
      <Setting
        title={`Isolation of ${name}`}
        value={<IsolationBadge team={team} />}
        description={describe(team, preview)}
        actions={<IsolationSwitch team={team} label={`Isolation of ${name}`} />}
      />
    </div>
  );
}

function columns({ blocked, total_blocked }: Schema<'Preview'>): Column<Team>[] {
  const whole = blocked.length === total_blocked;
  const wouldBlock = ({ name }: Team) => {
    const n = blocked.filter(({ target }) => target.team === name).length;
    if (whole && n === 0) return <span className="muted">Nothing that is stored</span>;
    return <Link href={`/preview?team=${name}`}>{whole ? count(n, 'connection') : 'Open its preview'}</Link>;
  };
  return [
    { title: 'Team', cell: ({ name }) => <span className="name">{name}</span> },
    { title: 'Would be blocked', cell: wouldBlock },
    { title: 'State', kind: 'tight', cell: (team) => <IsolationBadge team={team} /> },
    {
      title: 'Isolation',
      kind: 'tight',
      cell: (team) => <IsolationSwitch team={team} label={`Isolation of ${team.name}`} />,
    },
  ];
}

export function TeamSwitches({ preview }: { preview: Schema<'Preview'> }) {
  const pages = usePages(['teams', undefined], (query) => api.GET('/teams', { params: { query } }));
  const { data: settings } = useSettings();
  return (
    <Section
      title="Team by team"
      description="Turn one on, and watch it before the next. A team whose traffic was never imported has nothing to show here."
    >
      {settings?.isolation_enabled === false && (
        <Notice tone="warn">
          No team is isolated while the <Link href="/settings/network">global switch</Link> is off.
        </Notice>
      )}
      <PagedTable
        label="Teams"
        pages={pages}
        columns={columns(preview)}
        rowKey={({ name }) => name}
        empty={<NoTeams />}
      />
    </Section>
  );
}
