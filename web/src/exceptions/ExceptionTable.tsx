import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { usePages } from '../api/records';
import type { operations } from '../api/schema.gen';
import { FromFile } from '../config/FromFile';
import { PagedTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { withParams } from '../ui/url';
import { End, portsText, Status, type Exception } from './labels';

export type ExceptionFilter = NonNullable<operations['listExceptions']['parameters']['query']>;

const columns: Column<Exception>[] = [
  {
    title: 'From',
    cell: (e) => (
      <Link href={withParams({ exception: e.id })} className="row-link">
        <End end={e.source} />
        <span className="unseen">
          {' '}
          to <End end={e.target} />
        </span>
      </Link>
    ),
  },
  { title: 'To', cell: (e) => <End end={e.target} /> },
  {
    title: 'Ports',
    cell: (e) => <span className={e.ports.length > 0 ? '' : 'muted nowrap'}>{portsText(e.ports)}</span>,
  },
  {
    title: 'Reason',
    kind: 'prose',
    cell: (e) => (
      <>
        <span className="muted clamp">{e.reason}</span>
        <FromFile record={e} />
      </>
    ),
  },
  { title: 'Expires', kind: 'tight', cell: (e) => <Time value={e.expires_at} /> },
  { title: 'Status', kind: 'tight', cell: (e) => <Status exception={e} /> },
];

const requester: Column<Exception> = { title: 'Requested by', cell: (e) => e.requested_by?.join(', ') };

/** In the list of requests, the terms that matter are those that are asked for. */
const requestColumns = columns
  .map((column) => ({ ...column, cell: (e: Exception) => column.cell({ ...e, ...e.pending }) }))
  .toSpliced(-1, 0, requester);

interface Props {
  filter: ExceptionFilter;
  filtered?: boolean;
  empty: ReactNode;
}

export function ExceptionTable({ filter, ...rest }: Props) {
  const pages = usePages(['exceptions', filter], (page) =>
    api.GET('/network/exceptions', { params: { query: { ...filter, ...page } } }),
  );
  return (
    <PagedTable
      label="Exceptions"
      pages={pages}
      columns={filter.awaiting_approval ? requestColumns : columns}
      rowKey={(e) => e.id}
      {...rest}
    />
  );
}
