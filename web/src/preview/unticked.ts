import type { Schema } from '../api/client';
import { createStore, useStore } from '../ui/store';

type Suggestion = Schema<'NewException'>;

/** For each pair of ends, the ports that were left out. */
type Unticked = Record<string, string[] | undefined>;

const storageKey = 'unticked suggestions';
const allPorts = 'all';

function load() {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey) ?? '{}') as Unticked;
  } catch {
    return {};
  }
}

const store = createStore(load());

function keep(unticked: Unticked) {
  store.set(unticked);
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(unticked));
  } catch {
    // A browser may deny storage. The choice then lasts until the page is loaded again.
  }
}

export const forgetUnticked = () => keep({});

const endsOf = ({ source, target }: Suggestion) => JSON.stringify([source, target]);

const portsOf = ({ ports = [] }: Suggestion) =>
  ports.length > 0 ? ports.map(({ port, name, protocol = 'TCP' }) => `${port ?? name}/${protocol}`) : [allPorts];

/** A suggestion gains and loses ports as traffic comes and goes, and stays unticked while it holds one that was left out. */
function holds(suggestion: Suggestion, port: string) {
  const ports = portsOf(suggestion);
  return port === allPorts || ports.includes(allPorts) || ports.includes(port);
}

/** Which suggestions to accept. The choice outlives tabs, filters and reloads, since forgetting it would open what was refused. */
export function useUnticked() {
  const unticked = useStore(store);
  return {
    isTicked: (suggestion: Suggestion) => !unticked[endsOf(suggestion)]?.some((port) => holds(suggestion, port)),
    setTicked: (suggestions: Suggestion[], ticked: boolean) => {
      const next = { ...unticked };
      for (const suggestion of suggestions) {
        const ends = endsOf(suggestion);
        const others = next[ends]?.filter((port) => !holds(suggestion, port)) ?? [];
        next[ends] = ticked ? others : [...others, ...portsOf(suggestion)];
      }
      keep(next);
    },
  };
}
