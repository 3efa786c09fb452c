import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, fileError, SyncError } from './errors.js';
import { sleep } from './time.js';

/** A holder renews its lock, so one this old was left by a killed process. */
const STALE_MS = 5000;
const PATIENCE_MS = 30_000;
/** proper-lockfile copies the fs that it is given, and copying all of it loads Node's streams. */
const fs = { mkdirSync, rmdirSync, statSync, utimesSync };

export async function withLock<T>(path: string, work: () => T | Promise<T>, deadline = Infinity): Promise<T> {
  const release = await acquire(path, Math.min(deadline, Date.now() + PATIENCE_MS));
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

async function acquire(path: string, giveUpAt: number): Promise<() => void> {
  const { default: lockfile } = await import('proper-lockfile');
  for (;;) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      return lockfile.lockSync(path, { fs, realpath: false, stale: STALE_MS, onCompromised: () => {} });
    } catch (error) {
      if (errorCode(error) !== 'ELOCKED') throw fileError('write', dirname(path), error);
    }
    if (Date.now() >= giveUpAt) {
      throw new SyncError('refused', `Another pkb-sync holds ${path}.lock.`, 'Try again in a few seconds.');
    }
    await sleep(5 + Math.random() * 25);
  }
}
