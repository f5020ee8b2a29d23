import { useState } from 'react';
import type { Value } from './fields';

/** A form's values, and a function that gives a control the props to edit one of them. */
export function useDraft<T extends object>(initial: T) {
  const [draft, setDraft] = useState(initial);
  const bind = <K extends keyof T>(key: K): Value<T[K]> => ({
    value: draft[key],
    onChange: (value) => setDraft((old) => ({ ...old, [key]: value })),
  });
  return [draft, bind] as const;
}
