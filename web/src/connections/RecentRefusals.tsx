import { useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleHelp } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { queryClient, recordKey } from '../api/cache';
import { api, read } from '../api/client';
import { pageSize } from '../api/records';
import { NoFeed, type Coverage } from '../traffic/Watched';
import { Badge } from '../ui/Badge';
import { Empty, Section } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { Warnings } from '../ui/Prose';
import { ConnectionTable, type OnSuggest } from './ConnectionTable';

const minutes = 15;

/** The query client stops asking while the tab is hidden, and asks at once when it shows again. */
function useRecentRefusals(team?: string) {
  const query = { team, verdict: 'refused', since: `${minutes}m`, limit: pageSize } as const;
  return useQuery({
    queryKey: recordKey('recent refusals', team),
    queryFn: () => read(api.GET('/network/connections', { params: { query } })),
    refetchInterval: ({ state }) => (state.data?.watched ? 1_000 : 5_000),
    staleTime: 0,
  });
}

/** The map and the list are read less often, and must not go on saying that nothing was refused. */
function useRefreshOnChange(refusals?: number) {
  const seen = useRef(refusals);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== refusals) {
      void queryClient.invalidateQueries({ queryKey: recordKey('connections') }, { cancelRefetch: false });
    }
    seen.current = refusals;
  }, [refusals]);
}

function NoRefusals({ watched }: { watched?: Coverage }) {
  if (!watched) {
    return (
      <Empty icon={CircleHelp} title="No feed has reported live traffic">
        So Bulkhead cannot see what is refused. <NoFeed /> If one is set up already, Bulkhead’s log says why it is
        silent.
      </Empty>
    );
  }
  if (!watched.live) {
    return (
      <Empty icon={CircleHelp} title="The feed is down">
        What is refused now is not known. Whoever runs Bulkhead can look for the cause in its log, or in the node
        agent’s.
      </Empty>
    );
  }
  if (!watched.sees_refusals) {
    return (
      <Empty icon={CircleHelp} title="This feed does not see refusals">
        The node agent sees only the connections that pass. Check says whether the policies allow a connection.
      </Empty>
    );
  }
  const delay = watched.feeds.includes('hubble') ? 'seconds' : 'about a minute';
  return (
    <Empty icon={watched.complete ? CircleCheck : CircleHelp} title="No refusal was seen">
      {watched.complete ? `A refused call shows here within ${delay}.` : 'The feed has gaps, so one may be missing.'}
    </Empty>
  );
}

export function RecentRefusals({ team, onSuggest }: { team?: string; onSuggest: OnSuggest }) {
  const query = useRecentRefusals(team);
  useRefreshOnChange(query.data?.items.length);
  const total = query.data?.items.length ?? 0;
  const more = Boolean(query.data?.next_cursor);
  return (
    <Section
      title="Refused just now"
      badge={total > 0 && <Badge>{more ? `${total}+` : total}</Badge>}
      description={`In the last ${minutes} minutes. It updates by itself.${more ? ' The list below has the rest.' : ''}`}
    >
      <Loaded query={query}>
        {({ items, watched, warnings }) => (
          <>
            {items.length > 0 && <Warnings warnings={warnings} />}
            <ConnectionTable
              label="Refused just now"
              connections={items}
              onSuggest={onSuggest}
              first={5}
              empty={<NoRefusals watched={watched} />}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}
