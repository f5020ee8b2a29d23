import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { quarantineOver } from '../api/quarantines';
import { QuarantineBadge } from '../quarantine/labels';
import { count } from '../text/words';
import { Badge } from '../ui/Badge';

export type Team = Schema<'Team'>;

export const nodePortModes: Record<Schema<'TeamNodePorts'>, string> = {
  inherit: 'As the cluster',
  open: 'Open',
  closed: 'Closed',
};

/** The quarantine of the whole team, which overrides its switches. */
export const quarantineOf = ({ name, quarantines }: Team) => quarantineOver(quarantines, { team: name });

export const overridden = 'The quarantine overrides this switch until it is lifted.';

export const nodePortsText = (team: Team) => (quarantineOf(team) ? 'Overridden' : nodePortModes[team.node_ports]);

export function IsolationBadge({ team }: { team: Team }) {
  const quarantine = quarantineOf(team);
  if (quarantine) return <QuarantineBadge quarantine={quarantine} />;
  const services = team.quarantines?.length ?? 0;
  return (
    <span className="badges">
      <SwitchBadge team={team} />
      {services > 0 && <Badge tone="bad">{count(services, 'service')} quarantined</Badge>}
    </span>
  );
}

function SwitchBadge({ team }: { team: Team }) {
  if (!team.applied) return <Badge tone="warn">{team.isolated ? 'On' : 'Off'}, not applied yet</Badge>;
  if (team.isolated)
    return <Badge tone="good">{team.admit_platform && team.admit_own_team ? 'Isolated' : 'Isolated, strict'}</Badge>;
  return <Badge tone="warn">{team.isolation === 'on' ? 'Not isolated: global switch off' : 'Not isolated'}</Badge>;
}

export const egressModes: Record<Schema<'Egress'>, string> = { open: 'Open', restricted: 'Restricted' };

/** Without a label beside it, `named` makes it say what is restricted. */
export function EgressBadge({ team, named }: { team: Team; named?: boolean }) {
  const quarantine = quarantineOf(team);
  if (quarantine) return <QuarantineBadge quarantine={quarantine} />;
  const mode = named ? `Egress ${team.egress}` : egressModes[team.egress];
  if (!team.applied) return <Badge tone="warn">{mode}, not applied yet</Badge>;
  if (team.egress === 'open') return <Badge>{mode}</Badge>;
  return team.restricted ? <Badge tone="good">{mode}</Badge> : <Badge tone="warn">{mode}, not in force</Badge>;
}

export const egressPreview = (team: string) => `/preview/egress?team=${team}`;

export const notApplied = (
  <>
    The cluster does not hold its policies as they are stored, so what was in force before may still be. The{' '}
    <Link href="/settings/network">sync status</Link> says why.
  </>
);
