import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const names = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** The browser that is installed. The tests never download one. */
export function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  const found = process.env.BULKHEAD_CHROMIUM || onPath;
  if (!found) throw new Error('Chromium is not on PATH: install it, or set BULKHEAD_CHROMIUM to its program');
  return found;
}
