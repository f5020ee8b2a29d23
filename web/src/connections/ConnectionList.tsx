import { Waypoints, X } from 'lucide-react';
import { api } from '../api/client';
import { usePages } from '../api/records';
import { Watched } from '../traffic/Watched';
import { Select } from '../ui/fields';
import { Empty } from '../ui/Page';
import { Paged } from '../ui/Table';
import { setParams, useChoiceParam, useParam } from '../ui/url';
import { ConnectionTable, type OnSuggest } from './ConnectionTable';
import { shadows, useShadow } from './verdicts';

const seenVerdicts = { allowed: 'Allowed', refused: 'Refused' };

interface Props {
  team?: string;
  since?: string;
  onSuggest: OnSuggest;
}

export function ConnectionList({ team, since, onSuggest }: Props) {
  const verdict = useChoiceParam('verdict', seenVerdicts);
  const shadow = useShadow();
  const end = useParam('end');
  const filter = { team, since, end, verdict, would_be_refused_by: shadow };
  const pages = usePages(
    ['connections', filter],
    (page) => api.GET('/network/connections', { params: { query: { ...filter, ...page } } }),
    undefined,
    5_000,
  );
  const { data, isPlaceholderData } = pages.query;
  return (
    <>
      <div className="filters">
        {/* Only what is allowed now can be in the shadow, so one choice clears the other. */}
        <Select<string>
          aria-label="Filter by verdict"
          options={{ '': 'Any verdict', ...seenVerdicts }}
          value={verdict ?? ''}
          onChange={(value) => setParams({ verdict: value, shadow: undefined })}
        />
        <span>
          <Select<string>
            aria-label="Shadow mode"
            options={{ '': 'No shadow filter', ...shadows }}
            value={shadow ?? ''}
            onChange={(value) => setParams({ shadow: value, verdict: undefined })}
          />
        </span>
        {end && (
          <button type="button" className="chip chosen-end" onClick={() => setParams({ end: undefined })}>
            Only {end} <X role="img" aria-label="Remove this filter" />
          </button>
        )}
      </div>
      <Watched watched={data?.watched} />
      <Paged
        pages={pages}
        filtered={Boolean(verdict ?? shadow ?? end ?? since)}
        empty={
          <Empty icon={Waypoints} title="No connection is stored">
            {data?.watched ? 'No feed has reported one' : 'There is no live traffic'}, and no imported file holds one.
          </Empty>
        }
      >
        {(items) => (
          <ConnectionTable
            // Another list starts in the server's order.
            key={JSON.stringify([filter, pages.number, isPlaceholderData])}
            label="Connections"
            connections={items}
            onSuggest={onSuggest}
          />
        )}
      </Paged>
      {data?.items.length === 0 && pages.next && <p className="hint">The next page looks at older connections.</p>}
    </>
  );
}
