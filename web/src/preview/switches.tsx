import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { useSettings } from '../api/settings';
import { admissions, AdmissionSwitch, allAdmissions } from '../teams/admitting';
import { IsolationSwitch } from '../teams/teamDialogs';
import { EgressSwitch, notInForce } from '../teams/egress';
import {
  EgressBadge,
  egressPreview,
  IsolationBadge,
  notApplied,
  overridden,
  quarantineOf,
  type Team,
} from '../teams/labels';
import { NoTeams } from '../teams/NoTeams';
import { useTeam } from '../teams/useTeam';
import { count } from '../text/words';
import { Name } from '../ui/Name';
import { Notice } from '../ui/Notice';
import { Section, Setting } from '../ui/Page';
import { PagedTable, type Column } from '../ui/Table';
import { useStrictness } from './strict';

/** `assumed` says that the preview is of a stricter team than the stored one. */
function describe(team: Team, preview: Schema<'Preview'>, assumed: boolean) {
  const { isolated, isolation, applied } = team;
  const { total_blocked: blocked, total_unresolvable: unresolvable, total_carried: carried = 0, connections } = preview;
  if (quarantineOf(team)) return overridden;
  if (!applied) return notApplied;
  if (isolated && assumed)
    return 'It is isolated already. Below is what would be blocked if it were as strict as ticked above.';
  if (isolated && blocked > unresolvable)
    return 'It is isolated already, so the connections that need an exception are blocked now.';
  if (isolated) return carried > 0 ? 'It is isolated, but other policies let more in.' : 'It is isolated already.';
  if (isolation === 'on') {
    return (
      <>
        Its own switch is on, and takes effect with the <Link href="/settings/network">global switch</Link>.
      </>
    );
  }
  if (blocked > unresolvable) return 'Its callers need the suggested exceptions before this is turned on.';
  if (unresolvable > 0) return 'Look into the unresolvable connections before this is turned on.';
  if (connections === 0) return 'Its traffic should be watched or imported before this is turned on.';
  if (carried > 0) return 'Once this is on, other policies will still let more in than its exceptions.';
  return 'Turning this on blocks none of the stored connections into it.';
}

function describeEgress(team: Team, preview: Schema<'Preview'>) {
  const { total_blocked: blocked, total_unresolvable: unresolvable, total_carried: carried = 0, connections } = preview;
  if (quarantineOf(team)) return overridden;
  if (!team.applied) return notApplied;
  if (team.restricted && blocked > unresolvable)
    return 'It is restricted already, so the connections that need an exception are blocked now.';
  if (team.restricted)
    return carried > 0 ? 'It is restricted, but other policies let more out.' : 'It is restricted already.';
  if (team.egress === 'restricted') return notInForce(team);
  if (blocked > unresolvable) return 'It needs the suggested exceptions before this is turned on.';
  if (unresolvable > 0) return 'Look into the unresolvable connections before this is turned on.';
  if (connections === 0 || preview.incomplete)
    return 'Its outgoing traffic should be watched or imported before this is turned on.';
  if (carried > 0) return 'Once this is on, other policies will still let more out than its exceptions.';
  return 'Turning this on blocks none of the stored connections.';
}

interface Props {
  name: string;
  preview: Schema<'Preview'>;
}

export function TeamEgressSwitch({ name, preview }: Props) {
  const team = useTeam(name);
  if (!team) return null;
  const title = `Restrict the egress of ${name}`;
  return (
    <div className="card settings">
      <Setting
        title={title}
        value={<EgressBadge team={team} />}
        description={describeEgress(team, preview)}
        actions={<EgressSwitch team={team} label={title} />}
      />
    </div>
  );
}

/** Isolating such a team also restricts it, which the preview of what comes in does not show. */
const startsRestriction = ({ egress, restricted }: Team) => egress === 'restricted' && !restricted;

export function TeamSwitch({ name, preview }: Props) {
  const team = useTeam(name);
  const asked = useStrictness();
  if (!team) return null;
  const previewed = allAdmissions.filter((admission) => asked[admission]);
  const assumed = Boolean(asked.strict) || previewed.some((admission) => team[admission]);
  return (
    <div className="card settings">
      <Setting
        title={`Isolation of ${name}`}
        value={<IsolationBadge team={team} />}
        description={
          <>
            {describe(team, preview, assumed)}{' '}
            {startsRestriction(team) && (
              <>
                Isolation will also restrict <Link href={egressPreview(name)}>its outgoing connections</Link>, which are
                not counted here.
              </>
            )}
          </>
        }
        actions={<IsolationSwitch team={team} label={`Isolation of ${name}`} />}
      />
      {previewed.map((admission) => (
        <Setting
          key={admission}
          title={admissions[admission].title}
          description={
            team[admission] ? 'Turn this off once it has the exceptions that it needs.' : 'It is off already.'
          }
          actions={<AdmissionSwitch team={team} admission={admission} />}
        />
      ))}
    </div>
  );
}

function columns({ blocked, total_blocked, carried = [], total_carried = 0 }: Schema<'Preview'>): Column<Team>[] {
  const whole = blocked.length === total_blocked && carried.length === total_carried;
  const wouldBlock = ({ name }: Team) => {
    const n = blocked.filter(({ target }) => target.team === name).length;
    const carriedInto = carried.some(({ target }) => target.team === name);
    if (whole && n === 0 && carriedInto) return <Link href={`/preview?team=${name}`}>Depends on other policies</Link>;
    if (whole && n === 0) return <span className="muted">Nothing that is stored</span>;
    return <Link href={`/preview?team=${name}`}>{whole ? count(n, 'connection') : 'Open its preview'}</Link>;
  };
  return [
    { title: 'Team', cell: ({ name }) => <Name>{name}</Name> },
    {
      title: 'Blocked, or not certain',
      cell: (team) => (
        <>
          {wouldBlock(team)}
          {startsRestriction(team) && (
            <p className="hint">
              Not counting <Link href={egressPreview(team.name)}>its restricted egress</Link>
            </p>
          )}
        </>
      ),
    },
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
  const unplaced = preview.blocked.filter(({ target }) => !target.team).length;
  return (
    <Section
      title="Team by team"
      description="Turn one on, and watch it before the next. A team whose traffic was never watched or imported has nothing to show here."
    >
      {settings?.isolation_enabled === false && (
        <Notice tone="warn">
          No team is isolated while the <Link href="/settings/network">global switch</Link> is off.
        </Notice>
      )}
      {unplaced > 0 && (
        <Notice tone="warn">
          The counts leave out <Link href="/preview">{count(unplaced, 'unresolvable connection')}</Link> whose target is
          in no known team.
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
