import { useState } from 'react';

/**
 * Keeps rows in their places as a list refreshes, so that none moves from under the reader. New ones come first.
 * The row `held` stays even if the list no longer has it.
 */
export function useSteadyRows<T extends { id: string }>(items: T[], held?: string) {
  const [shown, setShown] = useState({ items, rows: items });
  if (shown.items === items) return shown.rows;
  const latest = new Map(items.map((item) => [item.id, item]));
  const known = new Set(shown.rows.map(({ id }) => id));
  const rows = [
    ...items.filter(({ id }) => !known.has(id)),
    ...shown.rows.flatMap((row) => latest.get(row.id) ?? (row.id === held ? row : [])),
  ];
  setShown({ items, rows });
  return rows;
}
