import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { SyncError } from '../base/errors.js';
import { packageRoot } from '../base/paths.js';

/** How a page of ours is known. */
export const GENERATOR = '<meta name="generator" content="pkb-sync board"';

export interface PageAssets {
  script: string;
  style: string;
}

/** They are text to us, so no command loads the page's libraries. */
export function pageAssets(): PageAssets {
  const read = (name: string): string => readFileSync(join(packageRoot(), 'dist', name), 'utf8');
  return { script: read('page.js'), style: read('page.css') };
}

/** A slip such as `--html todo.md` must cost no file. */
export function checkPageCanGo(disk: Disk, file: string): void {
  if (!disk.has(file)) return;
  const found = statSync(file);
  if (found.isFile() && (found.size === 0 || disk.read(file)?.subarray(0, 1000).includes(GENERATOR))) return;
  throw new SyncError(
    'usage',
    `${file} exists, and is not a board that pkb-sync wrote.`,
    'Give --html another name, such as board.html.',
  );
}

export function writePage(disk: Disk, file: string, html: string): void {
  disk.write(file, html, { durable: false });
}
