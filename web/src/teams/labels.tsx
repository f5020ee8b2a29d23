import type { Schema } from '../api/client';
import { Badge } from '../ui/Badge';

export type Team = Schema<'Team'>;

export const nodePortModes: Record<Schema<'TeamNodePorts'>, string> = {
  inherit: 'As the cluster',
  open: 'Open',
  closed: 'Closed',
};

export function IsolationBadge({ team }: { team: Team }) {
  if (team.isolated) return <Badge tone="good">Isolated</Badge>;
  return <Badge tone="warn">{team.isolation === 'on' ? 'Not isolated: global switch off' : 'Not isolated'}</Badge>;
}
