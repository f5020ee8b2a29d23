import { useMutation } from '@tanstack/react-query';
import { Send } from 'lucide-react';
import { useEffect } from 'react';
import { api, read, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { Badge, type Tone } from '../ui/Badge';
import { Button } from '../ui/Button';
import { Notice } from '../ui/Notice';
import { Empty, Section } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { PagedTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { eventTypes, type Channel } from './labels';

type Delivery = Schema<'Delivery'>;

const states: Record<Schema<'DeliveryState'>, [Tone, string]> = {
  pending: ['info', 'Pending'],
  retrying: ['warn', 'Retrying'],
  delivered: ['good', 'Delivered'],
  failed: ['bad', 'Failed'],
  dropped: ['neutral', 'Dropped'],
};

const columns: Column<Delivery>[] = [
  { title: 'When', kind: 'tight', cell: ({ created_at }) => <Time value={created_at} /> },
  {
    title: 'Event',
    kind: 'wide',
    cell: ({ type, summary }) => (
      <>
        <span className="name">{type === 'channel.test' ? 'Test' : (eventTypes[type] ?? type)}</span>
        <p className="hint">{summary}</p>
      </>
    ),
  },
  {
    title: 'State',
    kind: 'tight',
    cell: ({ state, next_attempt_at }) => (
      <>
        <Badge tone={states[state][0]}>{states[state][1]}</Badge>
        {next_attempt_at && (
          <p className="hint">
            Next <Time value={next_attempt_at} ahead />
          </p>
        )}
      </>
    ),
  },
  { title: 'Attempts', kind: 'tight', cell: ({ attempts }) => attempts },
  { title: 'Last error', kind: 'prose', cell: ({ error }) => error },
];

function TestOutcome({ delivery: { state, error } }: { delivery: Delivery }) {
  if (state === 'delivered') return <Notice tone="good">The receiver took the test.</Notice>;
  if (!error) return <Notice tone="info">The test is still on its way. The list shows how it ends.</Notice>;
  return (
    <Notice tone="bad" title="The test was not delivered">
      {error}
    </Notice>
  );
}

export function Deliveries({ channel }: { channel: Channel }) {
  const { manages } = useMe();
  const path = { name: channel.name };
  const pages = usePages(['deliveries', channel.name], (query) =>
    api.GET('/notifications/channels/{name}/deliveries', { params: { path, query } }),
  );
  // A delivery makes no new revision, so poll for it.
  const { refetch } = pages.query;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || void refetch({ cancelRefetch: false }), 5_000);
    return () => clearInterval(timer);
  }, [refetch]);
  const test = useMutation({
    mutationFn: () => read(api.POST('/notifications/channels/{name}/test', { params: { path } })),
    onSettled: () => void refetch(),
  });
  const send = manages && !channel.needs_url && (
    <Button icon={Send} disabled={test.isPending} onClick={() => test.mutate()}>
      {test.isPending ? 'Sending…' : 'Send a test'}
    </Button>
  );
  return (
    <Section title="Deliveries" description="Those of the last 7 days, newest first." actions={send}>
      {test.error && <Problem error={test.error} />}
      {test.data && <TestOutcome delivery={test.data} />}
      <PagedTable
        label="Deliveries"
        pages={pages}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<Empty icon={Send} title="No deliveries" />}
      />
    </Section>
  );
}
