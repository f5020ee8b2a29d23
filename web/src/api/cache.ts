import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { ApiError } from './client';

export const sessionKey = ['session'];

/** Keys everything that a write can make stale. */
export const recordKey = (...parts: unknown[]) => ['records', ...parts];

function noticeSignOut(error: Error) {
  if (error instanceof ApiError && error.status === 401) void queryClient.invalidateQueries({ queryKey: sessionKey });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: {
      staleTime: 5_000,
      // The browser's idea of being offline says nothing about a server on loopback.
      networkMode: 'always',
      retry: (failures, error) => failures < 1 && error instanceof ApiError && [0, 502, 503].includes(error.status),
    },
    // Queueing a change to access until the network is back would surprise whoever made it.
    mutations: { networkMode: 'always' },
  },
});

/** Reads again what is on screen. The session is among it, since it holds the caller's roles. */
export function refreshRecords() {
  void queryClient.invalidateQueries({ queryKey: recordKey() });
  void queryClient.invalidateQueries({ queryKey: sessionKey });
}
