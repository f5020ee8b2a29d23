import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { usePages } from '../api/records';
import type { operations } from '../api/schema.gen';
import { FromFile } from '../config/FromFile';
import { Labels } from '../ui/Labels';
import { PagedTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { withParams } from '../ui/url';
import { comingExpiry, End, portsText, Status, type Exception } from './labels';

export type ExceptionFilter = NonNullable<operations['listExceptions']['parameters']['query']>;

export const endColumns: Column<Exception>[] = [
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
];

const termColumns: Column<Exception>[] = [
  {
    title: 'Ports',
    cell: (e) => <span className={e.ports.length > 0 ? '' : 'muted nowrap'}>{portsText(e.ports, e.target)}</span>,
  },
  {
    title: 'Reason',
    kind: 'prose',
    cell: (e) => (
      <>
        <span className="muted clamp">{e.reason}</span>
        <FromFile record={e} />
        <Labels labels={e.labels} />
      </>
    ),
  },
  { title: 'Expires', kind: 'tight', cell: (e) => <Time value={e.expires_at} ahead={Boolean(comingExpiry(e))} /> },
];

const columns: Column<Exception>[] = [
  ...endColumns,
  ...termColumns,
  {
    title: 'Status',
    kind: 'tight',
    cell: (e) => (
      <>
        <Status exception={e} />
        {e.last_used_at && (
          <p className="hint">
            Used <Time value={e.last_used_at} />
          </p>
        )}
      </>
    ),
  },
];

/** In a list of requests, the terms that matter are those that were asked for. */
export const askedFor = (termsOf: (e: Exception) => Schema<'PendingEdit'> | undefined) =>
  termColumns.map((column) => ({
    ...column,
    cell: (e: Exception) => column.cell({ ...e, ...termsOf(e), status: 'requested', in_cluster: undefined }),
  }));

const requestColumns: Column<Exception>[] = [
  ...endColumns,
  ...askedFor((e) => e.pending),
  {
    title: 'Status',
    cell: (e) => (
      <>
        <Status exception={e} />
        <p className="hint">by {e.requested_by?.join(', ')}</p>
      </>
    ),
  },
];

export const useExceptions = (filter: ExceptionFilter) =>
  usePages(
    ['exceptions', filter],
    (page) =>
      api.GET('/network/exceptions', {
        params: { query: { ...filter, ...page } },
        querySerializer: { array: { style: 'form', explode: false } },
      }),
    comingExpiry,
  );

interface Props {
  filter: ExceptionFilter;
  filtered?: boolean;
  empty: ReactNode;
}

export function ExceptionTable({ filter, ...rest }: Props) {
  const pages = useExceptions(filter);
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
