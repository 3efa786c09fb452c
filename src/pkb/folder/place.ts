import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { SyncError } from '../../base/errors.js';

/** What a tracker's export or database is called. Whoever names one that is missing does not want a folder made. */
const DATA_FILE = /\.(?:jsonl?|ndjson|[ct]sv|md|txt|ya?ml|db|sqlite3?)$/i;

export function checkFolder(location: string): void {
  let nearest = location;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const problem =
    statSync(nearest, { throwIfNoEntry: false })?.isDirectory() === false
      ? `${nearest} is a file`
      : nearest !== location && DATA_FILE.test(location) && `${location} is the name of a file`;
  const next = 'Give a folder, git:<url or remote>, github:<owner>/<repo> or a server.';
  if (problem) throw new SyncError('usage', `${problem}, and a PKB cannot be kept in one.`, next);
}

/**
 * Not `slug`, whose Unicode pattern every hook would have to compile. Two folders may get one name, and then only
 * spoil each other's cache.
 */
export const cacheName = (folder: string): string =>
  folder
    .slice(-80)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
