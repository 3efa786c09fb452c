import { mkdirSync, rmdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, fileError, SyncError } from './errors.js';
import { makeFolder } from './folders.js';

export const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A holder renews its lock, so one this old was left by a killed process. */
const STALE_MS = 5000;
const PATIENCE_MS = 30_000;
/** proper-lockfile copies the fs that it is given, and copying all of it loads Node's streams. */
const fs = { mkdirSync, rmdirSync: removeLock, statSync, utimesSync };

/** A file manager or a sync tool may have put a file in the lock's folder, or in its place. */
function removeLock(lock: string): void {
  try {
    rmdirSync(lock);
  } catch (error) {
    if (errorCode(error) !== 'ENOTEMPTY' && errorCode(error) !== 'ENOTDIR') throw error;
    rmSync(lock, { recursive: true, force: true });
  }
}

/** A lock from the future, as after the clock was set back, would never grow old. Dated now, it does. */
function bringToPresent(lock: string): void {
  try {
    if (statSync(lock).mtimeMs > Date.now() + STALE_MS) utimesSync(lock, new Date(), new Date());
  } catch {
    // Its holder has just released it.
  }
}

/** Late, since many runs take no lock. */
export async function loadLocks(): Promise<typeof import('proper-lockfile')> {
  const before = new Set(ENDING_SIGNALS.flatMap((signal) => process.listeners(signal)));
  const locks = (await import('proper-lockfile')).default;
  // Its handlers would hold Ctrl-C back until the work at hand is done. A lock that a signal leaves goes stale.
  for (const signal of ENDING_SIGNALS)
    for (const listener of process.listeners(signal)) if (!before.has(listener)) process.off(signal, listener);
  return locks;
}

export async function withLock<T>(
  path: string,
  work: () => T | Promise<T>,
  deadline = Infinity,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const release = await acquire(path, Math.min(deadline, Date.now() + patienceMs));
  try {
    return await work();
  } finally {
    try {
      release();
    } catch {
      // A lock that cannot be removed goes stale by itself.
    }
  }
}

export function isLocked(path: string): boolean {
  return (statSync(`${path}.lock`, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - STALE_MS;
}

async function acquire(path: string, giveUpAt: number): Promise<() => void> {
  const lockfile = await loadLocks();
  for (;;) {
    try {
      makeFolder(dirname(path));
      return lockfile.lockSync(path, { fs, realpath: false, stale: STALE_MS, onCompromised: () => {} });
    } catch (error) {
      if (errorCode(error) !== 'ELOCKED') throw fileError('write', dirname(path), error);
    }
    bringToPresent(`${path}.lock`);
    if (Date.now() >= giveUpAt) {
      throw new SyncError('refused', `Another pkb-sync holds ${path}.lock.`, 'Try again in a few seconds.');
    }
    await sleep(5 + Math.random() * 25);
  }
}
