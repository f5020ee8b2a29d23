import type { Bundle } from '../api/bundles';
import { codes } from '../guardrails/labels';
import { capitalize } from '../text/words';
import { Badge } from '../ui/Badge';
import { Facts } from '../ui/Page';

const tones = { valid: 'good', invalid: 'bad', inactive: 'neutral' } as const;

export const StatusBadge = ({ bundle }: { bundle: Bundle }) => (
  <Badge tone={tones[bundle.status]}>{capitalize(bundle.status)}</Badge>
);

/** The sources of a team's bundle are all in its namespace, so their names are enough. */
export const shortSources = ({ team }: Pick<Bundle, 'team'>, sources: string[]) =>
  team ? sources.map((source) => source.replace(/^.*\//, '')) : sources;

type Terms = Pick<Bundle, 'team' | 'namespace' | 'entitlements' | 'yum_repositories' | 'teams' | 'always_inject'>;

/** Members are not told a cluster bundle's sources, so those facts may be absent. */
export function BundleTerms({ bundle }: { bundle: Terms }) {
  return (
    <Facts
      facts={{
        Namespace: bundle.namespace && codes([bundle.namespace]),
        Entitlements: codes(shortSources(bundle, bundle.entitlements)),
        Repositories: codes(shortSources(bundle, bundle.yum_repositories)),
        'Granted to': !bundle.team && (codes(bundle.teams) ?? 'No team'),
        Injected: bundle.always_inject ? 'Always, unless a pod opts out' : 'Into pods that ask for it',
      }}
    />
  );
}
