import { useMutation } from '@tanstack/react-query';
import { ClipboardCheck, Download } from 'lucide-react';
import { Link } from 'wouter';
import { api, read, type Reply, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { FromFile } from '../config/FromFile';
import { statuses } from '../exceptions/labels';
import { capitalize } from '../text/words';
import { NoFeed, Watched } from '../traffic/Watched';
import { Badge, type Tone } from '../ui/Badge';
import { Button } from '../ui/Button';
import { saveFile } from '../ui/files';
import { ChoiceFilter, SearchFilter, TeamFilter, useSearchText } from '../ui/filters';
import { Labels } from '../ui/Labels';
import { Notice } from '../ui/Notice';
import { Empty, Page } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { Sentence, Warnings } from '../ui/Prose';
import { PagedTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { useChoiceParam, useParam, withParams } from '../ui/url';

type Access = Schema<'Access'>;

const kinds: Record<Access['kind'], { title: string; tone?: Tone; hasLastUse?: boolean }> = {
  exception: { title: 'Exception', tone: 'info', hasLastUse: true },
  platform: { title: 'Platform', hasLastUse: true },
  'node-port': { title: 'Node port', hasLastUse: true },
  'not-isolated': { title: 'Not isolated', tone: 'bad' },
  'open-egress': { title: 'Open egress' },
  'other-policy': { title: 'Other policy', tone: 'warn' },
};

const usages = { unused: 'Unused for 30 days' };

function Route({ access: { id, kind, source, target, ports, status, status_reason } }: { access: Access }) {
  const route = `${capitalize(source)} to ${target}`;
  return (
    <>
      <p>
        <Badge tone={kinds[kind].tone}>{kinds[kind].title}</Badge>{' '}
        {status !== 'active' && <Badge tone="warn">{statuses[status]}</Badge>}{' '}
        {kind === 'exception' ? (
          <Link href={withParams({ exception: id })} className="row-link">
            {route}
          </Link>
        ) : (
          route
        )}
      </p>
      <p className="hint">
        Ports: {ports}. {status_reason && <Sentence text={status_reason} />}
      </p>
    </>
  );
}

function Approval({ access: { requested_by, approved_by, approved_at, expires_at } }: { access: Access }) {
  return (
    <>
      {requested_by.length > 0 && <p className="hint">Asked by {requested_by.join(', ')}</p>}
      {approved_by && (
        <p className="hint">
          Approved by {approved_by} {approved_at && <Time value={approved_at} />}
        </p>
      )}
      {expires_at && (
        <p className="hint">
          Expiry: <Time value={expires_at} />
        </p>
      )}
    </>
  );
}

function LastUse({
  access: { kind, last_used_at, usage, usage_reason },
  watched,
}: {
  access: Access;
  watched: boolean;
}) {
  if (!kinds[kind].hasLastUse) return <span className="muted">Not kept</span>;
  return (
    <>
      {last_used_at ? <Time value={last_used_at} /> : <span className="muted">Not seen</span>}{' '}
      {usage === 'unused' && <Badge tone="warn">Unused</Badge>}
      {watched && usage !== 'used' && <p className="hint">{usage_reason}</p>}
    </>
  );
}

const columns = (watched: boolean): Column<Access>[] => [
  {
    title: 'Owner',
    cell: (access) => (
      <>
        {access.owner || <span className="muted">System admins</span>} <FromFile record={access} />
      </>
    ),
  },
  { title: 'Access', cell: (access) => <Route access={access} /> },
  {
    title: 'Reason',
    cell: (access) => (
      <>
        <span className={access.kind === 'exception' ? 'muted clamp' : 'muted'}>{access.reason}</span>
        <Labels labels={access.labels} />
      </>
    ),
  },
  { title: 'Approval', kind: 'prose', cell: (access) => <Approval access={access} /> },
  { title: 'Last used', cell: (access) => <LastUse access={access} watched={watched} /> },
];

export function ReviewPage() {
  const unused = useChoiceParam('usage', usages) && true;
  const filter = { q: useSearchText(), team: useParam('team'), unused };
  const pages = usePages(['review', filter], (page) => {
    const reply = api.GET('/network/review', { params: { query: { ...filter, ...page } } });
    // Without `format` it is never the CSV file.
    return reply as Promise<Reply<Schema<'AccessReview'>>>;
  });
  // A link would save a refusal as if it were the file.
  const download = useMutation({
    mutationFn: () =>
      read(api.GET('/network/review', { params: { query: { ...filter, format: 'csv' } }, parseAs: 'blob' })),
    onSuccess: (content) => saveFile('access-review.csv', content),
  });
  const { data } = pages.query;
  return (
    <Page
      title="Access review"
      description="Every way into and out of the teams, with who asked, who approved and when it was last used."
      actions={
        <Button icon={Download} disabled={download.isPending} onClick={() => download.mutate()}>
          Download CSV
        </Button>
      }
    >
      <div className="stack">
        {download.error && <Problem error={download.error} />}
        <Warnings warnings={data?.warnings} />
        <Watched watched={data?.watched} />
        {data && !data.watched && (
          <Notice tone="neutral" title="Traffic is not watched">
            A last use comes only from imported files, and nothing can be called unused. <NoFeed />
          </Notice>
        )}
        <div className="filters">
          <SearchFilter label="Search access" />
          <TeamFilter />
          <ChoiceFilter param="usage" label="Filter by use" all="Used or not" options={usages} />
        </div>
        <PagedTable
          label="Access"
          pages={pages}
          columns={columns(Boolean(data?.watched))}
          rowKey={(access) => access.id}
          filtered={Boolean(filter.q)}
          empty={
            <Empty icon={ClipboardCheck} title={unused ? 'No access is known to be unused' : 'No access to review'}>
              {unused && 'That takes 30 days in which it was in force, traffic was watched, and no call was seen.'}
            </Empty>
          }
        />
      </div>
    </Page>
  );
}
