import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { recordKey } from './cache';
import { read, type Reply, type Schema } from './client';
import { useRefreshAt, type Expiry } from './expiry';

export function useRecord<T>(key: unknown[], request: () => Promise<Reply<T>>, enabled = true) {
  return useQuery({ queryKey: recordKey(...key), queryFn: () => read(request()), enabled });
}

interface Page<T> {
  items: T[];
  next_cursor: string | null;
  warnings?: string[];
  /** Only the audit log has it. */
  pruned_before?: string;
  /** Only the lists that rest on live traffic have it. */
  watched?: Schema<'Watched'>;
}

export const pageSize = 50;

type PageRequest<P> = (page: { limit: number; cursor?: string }) => Promise<Reply<P>>;

export const pageQuery = <P>(key: unknown[], request: PageRequest<P>, cursor?: string) => ({
  queryKey: recordKey(...key, 'page', cursor),
  queryFn: () => read(request({ limit: pageSize, cursor })),
});

/**
 * One page of a list at a time. Cursors only lead forward, so the way back is remembered here.
 * `expiryOf` says when an item will change by itself. With `refetchInterval` the page is read again every so many milliseconds.
 */
export function usePages<T>(
  key: unknown[],
  request: PageRequest<Page<T>>,
  expiryOf?: (item: T) => Expiry,
  refetchInterval?: number,
) {
  const list = JSON.stringify(key);
  const [visited, setVisited] = useState({ list, cursors: [] as string[] });
  if (visited.list !== list) setVisited({ list, cursors: [] });
  const cursors = visited.list === list ? visited.cursors : [];
  const cursor = cursors.at(-1);
  const query = useQuery({ ...pageQuery(key, request, cursor), placeholderData: keepPreviousData, refetchInterval });
  useRefreshAt((expiryOf && query.data?.items.map(expiryOf)) ?? [], query.dataUpdatedAt);
  const next = query.data?.next_cursor;
  return {
    query,
    number: cursors.length + 1,
    previous: cursor ? () => setVisited({ list, cursors: cursors.slice(0, -1) }) : undefined,
    next: next && next !== cursor ? () => setVisited({ list, cursors: [...cursors, next] }) : undefined,
  };
}

export type Pages<T> = ReturnType<typeof usePages<T>>;
