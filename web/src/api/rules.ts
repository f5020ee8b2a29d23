import { useQuery } from '@tanstack/react-query';
import type { Write } from '../changes/write';
import { recordKey } from './cache';
import { api, ifMatch, read, type Schema } from './client';

// Without a team, these are about the system admins' rules, which hold in all teams.

export type Rule = Schema<'Rule'>;

/** A team has at most 20 rules, so one page holds them. */
export function useRules(team?: string) {
  const query = { limit: 100 };
  return useQuery({
    queryKey: recordKey('rules', team),
    queryFn: () =>
      read(
        team
          ? api.GET('/teams/{team}/rules', { params: { path: { team }, query } })
          : api.GET('/guardrails/rules', { params: { query } }),
      ),
    // The cluster's type warnings come some seconds after a change, with no new revision.
    refetchInterval: ({ state }) => (state.data?.items.length ? 3_000 : false),
  });
}

export const createRule =
  (team: string | undefined, body: Schema<'NewRule'>): Write<Rule> =>
  (query) =>
    team
      ? api.POST('/teams/{team}/rules', { params: { path: { team }, query }, body })
      : api.POST('/guardrails/rules', { params: { query }, body });

export const updateRule =
  ({ team, name, ...rule }: Rule, body: Schema<'RulePatch'>): Write<Rule> =>
  (query) =>
    team
      ? api.PATCH('/teams/{team}/rules/{name}', {
          params: { path: { team, name }, query, header: ifMatch(rule) },
          body,
        })
      : api.PATCH('/guardrails/rules/{name}', { params: { path: { name }, query, header: ifMatch(rule) }, body });

export const deleteRule =
  ({ team, name, ...rule }: Rule): Write<unknown> =>
  (query) =>
    team
      ? api.DELETE('/teams/{team}/rules/{name}', { params: { path: { team, name }, query, header: ifMatch(rule) } })
      : api.DELETE('/guardrails/rules/{name}', { params: { path: { name }, query, header: ifMatch(rule) } });
