import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { useMe } from '../api/session';
import { PhaseBadge } from '../namespaces/labels';
import { Badge } from '../ui/Badge';
import { DialogButton } from '../ui/DialogButton';
import { Labels } from '../ui/Labels';
import { Name } from '../ui/Name';
import { Section, Setting } from '../ui/Page';
import { Table, type Column } from '../ui/Table';
import { admissionPreview, admissions, AdmissionSwitch, allAdmissions, type Admission } from './admitting';
import { DnsProblem, EgressSwitch, notInForce } from './egress';
import { EgressBadge, egressPreview, nodePortsText, notApplied, overridden, quarantineOf, type Team } from './labels';
import {
  DeleteTeamDialog,
  DisplayNameDialog,
  IsolationSwitch,
  LabelsDialog,
  NamespacesDialog,
  NodePortsDialog,
} from './teamDialogs';

const origins: Record<Schema<'Origin'>, string> = {
  created: 'Created by Bulkhead',
  adopted: 'Adopted',
  matched: 'Matched by a pattern',
};

const columns: Column<Schema<'TeamNamespace'>>[] = [
  { title: 'Namespace', cell: ({ name }) => <Name>{name}</Name> },
  { title: 'Origin', cell: ({ origin }) => <span className="muted">{origins[origin]}</span> },
  { title: 'In the cluster', kind: 'tight', cell: ({ phase }) => <PhaseBadge phase={phase} /> },
];

function describeIsolation(team: Team) {
  const { name, isolated, isolation, applied } = team;
  if (quarantineOf(team)) return overridden;
  if (!applied) return notApplied;
  if (isolated) {
    const admitted = `${team.admit_own_team ? 'each other' : 'their own namespace'}${team.admit_platform ? ', the platform' : ''}`;
    return `Its pods admit ${admitted} and its exceptions, and whatever other NetworkPolicies add. A strict service admits only its own exceptions.`;
  }
  if (isolation === 'on') {
    return (
      <>
        Bulkhead does not limit who reaches it while the <Link href="/settings/network">global switch</Link> is off.
      </>
    );
  }
  return (
    <>
      Bulkhead does not limit who reaches it. Add the <Link href={`/teams/${name}/exceptions`}>exceptions</Link> that
      its callers need, then turn this on.
    </>
  );
}

function describeAdmission(team: Team, admission: Admission) {
  if (quarantineOf(team)) return overridden;
  const { on, off } = admissions[admission];
  return (
    <>
      {team.isolated && team.applied ? 'While' : 'Once'} it is isolated, {team[admission] ? on : off}.{' '}
      <Link href={admissionPreview(team.name, admission)}>
        {team[admission] ? 'See what turning this off would block' : 'See what that blocks'}
      </Link>
      .
    </>
  );
}

function describeEgress(team: Team) {
  if (quarantineOf(team)) return overridden;
  const preview = (words: string) => <Link href={egressPreview(team.name)}>{words}</Link>;
  if (!team.applied) return 'What was in force before may still be, until the cluster holds the team’s policies.';
  if (team.restricted) {
    return (
      <>
        Its pods reach cluster DNS, each other and the targets of its exceptions, and whatever other policies add.{' '}
        {preview('See what that blocks')}.
      </>
    );
  }
  if (team.egress === 'restricted') {
    return (
      <>
        {notInForce(team)} {preview('See what it would block')}.
      </>
    );
  }
  return (
    <>
      Bulkhead does not limit where its pods connect to, apart from any blocked ranges.{' '}
      {preview('See what restricting it would block')}.
    </>
  );
}

export function Overview({ team }: { team: Team }) {
  const me = useMe();
  const opens = (Dialog: typeof NodePortsDialog) => (close: () => void) => <Dialog team={team} onClose={close} />;
  const edit = (what: string, Dialog: typeof NodePortsDialog, allowed = me.manages) =>
    allowed && (
      <DialogButton aria-label={`Edit ${what}`} dialog={opens(Dialog)}>
        Edit
      </DialogButton>
    );
  const patterns = team.namespace_patterns.join(', ');
  return (
    <>
      {team.egress === 'restricted' && <DnsProblem />}
      <div className="card settings">
        <Setting
          title="Isolation"
          description={describeIsolation(team)}
          actions={<IsolationSwitch team={team} label="Isolation" />}
        />
        {allAdmissions.map((admission) => (
          <Setting
            key={admission}
            title={admissions[admission].title}
            description={describeAdmission(team, admission)}
            actions={<AdmissionSwitch team={team} admission={admission} />}
          />
        ))}
        <Setting
          title="Restrict egress"
          value={<EgressBadge team={team} />}
          description={describeEgress(team)}
          actions={<EgressSwitch team={team} label="Restrict egress" />}
        />
        <Setting
          title="Node ports"
          value={<Badge>{nodePortsText(team)}</Badge>}
          description="Whether isolation allows everyone on the ports of its NodePort and LoadBalancer Services."
          actions={edit('node ports', NodePortsDialog)}
        />
        <Setting
          title="Labels"
          value={<Labels labels={team.labels} />}
          description="An exception for many teams can choose them by their labels."
          actions={edit('labels', LabelsDialog)}
        />
        <Setting
          title="Display name"
          description={team.display_name || 'None'}
          actions={edit('display name', DisplayNameDialog, me.writesAs('admin', team.name))}
        />
      </div>
      <Section
        title="Namespaces"
        description={patterns && `Those that match ${patterns} join automatically.`}
        actions={edit('namespaces', NamespacesDialog)}
      >
        <Table label="Namespaces" columns={columns} rows={team.namespace_details} rowKey={({ name }) => name} />
      </Section>
      {me.manages && (
        <div className="card settings">
          <Setting
            title="Delete this team"
            description="Its services, members, exceptions and rules go with it. You choose what becomes of its namespaces."
            actions={<DialogButton dialog={opens(DeleteTeamDialog)}>Delete team</DialogButton>}
          />
        </div>
      )}
    </>
  );
}
