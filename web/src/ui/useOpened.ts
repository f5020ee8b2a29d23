import { useState, type ReactNode } from 'react';

/** Builds a dialog, given the way to close it. */
export type Opener = (close: () => void) => ReactNode;

/**
 * Keeps a dialog with the props that it was opened with. Records refresh behind it, and a newer
 * revision in If-Match would overwrite, or approve, a change that the user has not seen.
 */
export function useOpened(dialog: Opener) {
  const [opened, setOpened] = useState<ReactNode>();
  return [opened, () => setOpened(dialog(() => setOpened(undefined)))] as const;
}
