import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { recordKey } from '../api/cache';
import { api, read, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { ExceptionForm } from '../exceptions/ExceptionForm';
import { NotEnforced } from '../network/NotEnforced';
import { Select } from '../ui/fields';
import { ChoiceFilter, TeamFilter } from '../ui/filters';
import { Page, Section } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { setParams, useChoiceParam, useParam } from '../ui/url';
import { ConnectionList } from './ConnectionList';
import { RecentRefusals } from './RecentRefusals';
import { ShadowMode } from './ShadowMode';
import { TeamMap } from './TeamMap';

const periods = { '15m': 'Last 15 minutes', '1h': 'Last hour', '24h': 'Last 24 hours', '7d': 'Last 7 days' };

function MapOf({ team, since }: { team: string; since?: string }) {
  const query = useQuery({
    queryKey: recordKey('connections', 'map', team, since),
    queryFn: () => read(api.GET('/network/connections/map', { params: { query: { team, since } } })),
    refetchInterval: 10_000,
  });
  return <Loaded query={query}>{(map) => map.edges.length > 0 && <TeamMap team={team} map={map} />}</Loaded>;
}

function TeamChoice({ team, own }: { team?: string; own: string[] }) {
  if (useMe().seesAll) return <TeamFilter clears="end" />;
  if (own.length < 2) return null;
  return (
    <Select<string>
      aria-label="Filter by team"
      options={{ '': 'All your teams', ...Object.fromEntries(own.map((name) => [name, name])) }}
      value={team ?? ''}
      onChange={(name) => setParams({ team: name, end: undefined })}
    />
  );
}

export function ConnectionsPage() {
  const { seesAll, teams } = useMe();
  const own = teams.map(({ team }) => team);
  const team = useParam('team') ?? (!seesAll && own.length === 1 ? own[0] : undefined);
  const since = useChoiceParam('since', periods);
  const [suggestion, setSuggestion] = useState<Schema<'NewException'>>();
  return (
    <Page
      title="Connections"
      description={`The calls that were seen ${team ? `into and out of ${team}` : seesAll ? 'in the cluster' : 'into and out of your teams'}, and those that were refused.`}
      actions={<TeamChoice team={team} own={own} />}
    >
      <NotEnforced />
      <RecentRefusals key={team} team={team} onSuggest={setSuggestion} />
      <Section
        title="Who calls whom"
        description={!team && 'Choose a team to see its map.'}
        actions={<ChoiceFilter param="since" label="Filter by time" all="Any time" options={periods} />}
      >
        {team && <ShadowMode name={team} />}
        {team && <MapOf team={team} since={since} />}
        <ConnectionList team={team} since={since} onSuggest={setSuggestion} />
      </Section>
      {suggestion && <ExceptionForm suggestion={suggestion} onClose={() => setSuggestion(undefined)} />}
    </Page>
  );
}
