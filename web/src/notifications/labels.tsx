import type { Schema } from '../api/client';
import { Badge } from '../ui/Badge';
import { Facts } from '../ui/Page';

export type Channel = Schema<'Channel'>;

export const channelsPath = '/settings/notifications';

export const kinds: Record<Schema<'ChannelKind'>, string> = { webhook: 'Webhook', slack: 'Slack' };

export const eventTypes: Record<string, string> = {
  'exception.requested': 'Access requested',
  'exception.approved': 'Request approved',
  'exception.declined': 'Request declined',
  'exception.expiring': 'Exception expires soon',
  'exception.expired': 'Exception expired',
  'quarantine.started': 'Quarantine started',
  'sync.held': 'Writes on hold',
  'finding.critical': 'Critical finding',
  'connection.refused': 'Connections refused',
};

export const eventsOf = ({ events }: Channel) =>
  events.map((event) => eventTypes[event] ?? event).join(', ') || 'All events';

/** Only the scheme and the host, since the rest of a URL may be a secret and screens are shared. */
export const Origin = ({ channel }: { channel: Channel }) =>
  channel.needs_url ? <Badge tone="warn">Needs a URL</Badge> : <code>{channel.origin}</code>;

export const ChannelTerms = ({ channel }: { channel: Channel }) => (
  <Facts
    facts={{
      Kind: kinds[channel.kind],
      'Sends to': <Origin channel={channel} />,
      Team: channel.team ?? 'All teams',
      Events: eventsOf(channel),
    }}
  />
);
