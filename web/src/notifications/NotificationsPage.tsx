import { Bell } from 'lucide-react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { FromFile } from '../config/FromFile';
import { AddButton } from '../ui/AddButton';
import { Empty, Page } from '../ui/Page';
import { PagedTable, type Column } from '../ui/Table';
import { setParams, useParam } from '../ui/url';
import { ChannelForm } from './ChannelForm';
import { channelsPath, eventsOf, kinds, Origin, type Channel } from './labels';

const columns: Column<Channel>[] = [
  {
    title: 'Channel',
    cell: (channel) => (
      <>
        <Link href={`${channelsPath}/${channel.name}`} className="row-link name">
          {channel.name}
        </Link>{' '}
        <FromFile record={channel} />
      </>
    ),
  },
  { title: 'Kind', kind: 'tight', cell: ({ kind }) => kinds[kind] },
  { title: 'Sends to', cell: (channel) => <Origin channel={channel} /> },
  { title: 'Team', cell: ({ team }) => team ?? 'All teams' },
  { title: 'Events', kind: 'prose', cell: eventsOf },
];

/** `?new=channel` opens the form. */
export function NotificationsPage() {
  const { manages } = useMe();
  const adding = useParam('new') === 'channel';
  const pages = usePages(['channels'], (query) => api.GET('/notifications/channels', { params: { query } }));
  return (
    <Page
      title="Notifications"
      above="Settings"
      description="Where Bulkhead reports requests, expiring access, quarantines and refused connections."
      actions={manages && <AddButton params={{ new: 'channel' }}>Add channel</AddButton>}
    >
      <PagedTable
        label="Channels"
        pages={pages}
        columns={columns}
        rowKey={({ name }) => name}
        empty={
          <Empty icon={Bell} title="No channels yet">
            A channel is a webhook of your own, or one of Slack’s incoming webhooks.
          </Empty>
        }
      />
      {adding && manages && <ChannelForm onClose={() => setParams({ new: undefined })} />}
    </Page>
  );
}
