import type { ReactNode } from 'react';
import { createStore, useStore } from '../ui/store';
import type { Opener } from '../ui/useOpened';

const waiting = createStore<ReactNode[]>([]);

/** Shows a dialog above whichever view is open by then, after any that is shown already. `dialog` may return nothing. */
export function showOutcome(dialog: Opener) {
  const shown = dialog(() => waiting.set(waiting.get().slice(1)));
  if (shown) waiting.set([...waiting.get(), shown]);
}

export const OutcomeDialog = () => useStore(waiting)[0];
