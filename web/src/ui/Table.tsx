import { ChevronLeft, ChevronRight, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Pages } from '../api/records';
import { Button } from './Button';
import { Empty } from './Page';
import { Loaded } from './Problem';

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** `actions` hides the title, `tight` never wraps, and `prose` takes the width that is left. */
  kind?: 'actions' | 'tight' | 'prose';
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rowKey: (row: T) => string | number;
}

export function Table<T>({ label, columns, rowKey, rows }: Props<T> & { rows: T[] }) {
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ title, kind }) => (
            <th key={title} scope="col">
              <span className={kind === 'actions' ? 'unseen' : undefined}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)}>
            {columns.map(({ title, cell, kind }) => (
              <td key={title} className={kind} data-title={title}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface PagedProps<T> {
  pages: Pages<T>;
  empty: ReactNode;
  /** A filter is set, so an empty list does not mean that there is nothing. */
  filtered?: boolean;
}

export function Paged<T>({ pages, empty, filtered, children }: PagedProps<T> & { children: (rows: T[]) => ReactNode }) {
  const { query, number, previous, next } = pages;
  const nothing =
    filtered || previous || next ? (
      <Empty icon={SearchX} title="Nothing matches">
        Change the search or the filters.
      </Empty>
    ) : (
      empty
    );
  return (
    <div className="stack paged" aria-busy={query.isPlaceholderData}>
      <Loaded query={query}>{({ items }) => (items.length > 0 ? children(items) : nothing)}</Loaded>
      {(previous ?? next) && (
        <div className="pager">
          <span className="muted">Page {number}</span>
          <Button icon={ChevronLeft} aria-label="Previous page" disabled={!previous} onClick={previous} />
          <Button icon={ChevronRight} aria-label="Next page" disabled={!next} onClick={next} />
        </div>
      )}
    </div>
  );
}

export function PagedTable<T>({ label, columns, rowKey, ...paged }: Props<T> & PagedProps<T>) {
  return <Paged {...paged}>{(rows) => <Table label={label} columns={columns} rowKey={rowKey} rows={rows} />}</Paged>;
}
