import { badInput } from '../api/client';
import { splitList } from './words';

export const formatLabels = (labels: Record<string, string> = {}) =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(', ');

/** Reads `a=b, c=d`, or nothing from an empty text. No entry is ever dropped, since fewer labels select more. */
export function parseLabels(field: string, text: string, example: string) {
  if (!text.trim()) return undefined;
  const labels = new Map<string, string>();
  for (const entry of splitList(text)) {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(entry) ?? [];
    if (!key || value === undefined) throw badInput(field, `“${entry}” is not a label. Write it as ${example}.`);
    if (labels.has(key)) throw badInput(field, `The label “${key}” is given twice. It can have only one value.`);
    labels.set(key, value);
  }
  if (labels.size === 0) throw badInput(field, `Write a label, such as ${example}, or leave this empty.`);
  return Object.fromEntries(labels);
}
