import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { queryClient, recordKey, refreshRecords } from './cache';
import { api, read } from './client';

export function useSync() {
  return useQuery({
    queryKey: recordKey('sync'),
    queryFn: () => read(api.GET('/network/sync')),
    refetchInterval: ({ state }) => (state.data?.in_sync === false ? 2_000 : 5_000),
  });
}

/** Shows other people's changes. A sweep counts too, since expiry and the cluster's Services have no revision. */
export function useLiveRecords() {
  const { data } = useSync();
  const mark = data && `${data.revision} ${data.last_sweep_at}`;
  const seen = useRef(mark);
  useEffect(() => {
    // A write of ours refreshes when it ends. Sooner, we would read what it is deleting.
    if (seen.current && seen.current !== mark && !queryClient.isMutating()) refreshRecords();
    seen.current = mark;
  }, [mark]);
}
