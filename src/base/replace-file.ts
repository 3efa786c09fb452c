import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsync,
  fsyncSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { mapInParallel } from './collections.js';
import { errorCode, fileError, ifPossible } from './errors.js';
import { makeFolder } from './folders.js';
import { randomHex } from './ids.js';

export interface WriteOptions {
  mode?: number;
  /** False skips the fsync, for state that can be rebuilt. */
  durable?: boolean;
}

/**
 * Beside the file, since a rename cannot leave its file system. Git sees nothing below a folder named `.git`,
 * so no `git add -A` can commit what a killed process leaves.
 */
const DRAFTS = join('.pkb-sync-drafts', '.git');
/** No write takes this long. Age is the test, since a process id means nothing in another container. */
const ABANDONED_MS = 60_000;
const TRIES = 10;

/** Replaces a file whole or not at all. It keeps its mode and owner, and a link to it stays a link. */
export function replaceFile(name: string, data: string | Buffer, { mode, durable = true }: WriteOptions): void {
  const path = existsSync(name) ? realpathSync.native(name) : name;
  const old = statSync(path, { throwIfNoEntry: false });
  const wantedMode = mode ?? old?.mode;
  const folder = join(dirname(path), DRAFTS);
  const draft = join(folder, `${process.pid}-${randomHex(12)}`);
  // A new file replaces nothing that a power cut could cost.
  const syncsLater = durable && batch !== undefined && !old;
  try {
    const file = openDraft(draft, wantedMode);
    try {
      writeFileSync(file, data);
      // Only root may give a file away, and some file systems have no modes.
      if (old) ifPossible(() => fchownSync(file, old.uid, old.gid));
      if (wantedMode !== undefined) ifPossible(() => fchmodSync(file, wantedMode));
      if (durable && !syncsLater) fsyncSync(file);
    } finally {
      closeSync(file);
    }
    renameOver(draft, path);
    if (syncsLater) batch?.unsynced.push(path);
  } catch (error) {
    ifPossible(() => unlinkSync(draft));
    throw error;
  } finally {
    if (batch) batch.folders.add(folder);
    else ifPossible(() => clearDrafts(folder));
  }
}

const BUSY_MS = 2000;

/** Windows refuses while an editor, an indexer or a virus scanner has either file open, which is mostly brief. */
export function renameOver(from: string, to: string): void {
  for (let [pause, end] = [5, Date.now() + BUSY_MS]; ; pause = Math.min(2 * pause, 100)) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const isBusy = process.platform === 'win32' && /^(?:EPERM|EACCES|EBUSY)$/.test(errorCode(error) ?? '');
      if (!isBusy || Date.now() > end) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** While `inOneGo` runs: the folders that it is to clear, and the new files that it is to sync. */
let batch: { folders: Set<string>; unsynced: string[] } | undefined;

/** For many writes in a row, which then share their drafts' folders, and wait for the disk together at the end. */
export async function inOneGo<T>(work: () => Promise<T>): Promise<T> {
  if (batch) return work();
  batch = { folders: new Set(), unsynced: [] };
  const { folders, unsynced } = batch;
  try {
    return await work();
  } finally {
    batch = undefined;
    for (const folder of folders) ifPossible(() => clearDrafts(folder));
    await mapInParallel(unsynced, syncFile);
  }
}

async function syncFile(path: string): Promise<void> {
  let file: number | undefined;
  try {
    file = openSync(path, 'r+');
    await promisify(fsync)(file);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw fileError('write', path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function openDraft(draft: string, mode: number | undefined): number {
  for (let tries = 1; ; tries++) {
    try {
      makeFolder(dirname(draft));
      return openSync(draft, 'wx', mode);
    } catch (error) {
      // Another writer has just cleared the folder away.
      if (errorCode(error) !== 'ENOENT' || tries === TRIES) throw error;
    }
  }
}

function clearDrafts(folder: string): void {
  for (const draft of readdirSync(folder).map((name) => join(folder, name)))
    if (Math.abs(Date.now() - statSync(draft).mtimeMs) > ABANDONED_MS) unlinkSync(draft);
  rmdirSync(folder);
  rmdirSync(dirname(folder));
}
