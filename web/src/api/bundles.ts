import { useQuery } from '@tanstack/react-query';
import type { Write } from '../changes/write';
import { recordKey } from './cache';
import { api, ifMatch, read, type Schema } from './client';

// Without a team, these are about the cluster bundles.

export type Bundle = Schema<'Bundle'>;

/** A team, or the cluster, has at most 100 bundles, so one page holds them. */
export function useBundles(team?: string, enabled = true) {
  const query = { limit: 100 };
  return useQuery({
    queryKey: recordKey('bundles', team),
    queryFn: () =>
      read(
        team
          ? api.GET('/teams/{team}/bundles', { params: { path: { team }, query } })
          : api.GET('/bundles', { params: { query } }),
      ),
    enabled,
    // A source is mended in the cluster, with no new revision.
    refetchInterval: ({ state }) => (state.data?.items.some(({ status }) => status === 'invalid') ? 3_000 : false),
  });
}

export const createBundle =
  (team: string | undefined, body: Schema<'NewBundle'>): Write<Bundle> =>
  (query) =>
    team
      ? api.POST('/teams/{team}/bundles', { params: { path: { team }, query }, body })
      : api.POST('/bundles', { params: { query }, body });

export const updateBundle =
  ({ team, name, ...bundle }: Bundle, body: Schema<'BundlePatch'>): Write<Bundle> =>
  (query) =>
    team
      ? api.PATCH('/teams/{team}/bundles/{name}', {
          params: { path: { team, name }, query, header: ifMatch(bundle) },
          body,
        })
      : api.PATCH('/bundles/{name}', { params: { path: { name }, query, header: ifMatch(bundle) }, body });

export const deleteBundle =
  ({ team, name, ...bundle }: Bundle): Write<unknown> =>
  (query) =>
    team
      ? api.DELETE('/teams/{team}/bundles/{name}', { params: { path: { team, name }, query, header: ifMatch(bundle) } })
      : api.DELETE('/bundles/{name}', { params: { path: { name }, query, header: ifMatch(bundle) } });
