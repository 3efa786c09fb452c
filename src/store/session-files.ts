import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { DAY_MS } from '../base/time.js';

/** A session's files outlive it, since it may be resumed. */
const KEEP_MS = 30 * DAY_MS;

export function removeOldFiles(disk: Disk, folder: string): void {
  for (const path of disk.list(folder).map((name) => join(folder, name)))
    if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > KEEP_MS) disk.remove(path);
}
