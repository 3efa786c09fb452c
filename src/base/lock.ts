import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, fileError, SyncError } from './errors.js';
import { sleep } from './time.js';

/** A holder renews its lock, so one this old was left by a killed process. */
const STALE_MS = 5000;
const PATIENCE_MS = 30_000;

export async function withLock<T>(path: string, work: () => T | Promise<T>, deadline = Infinity): Promise<T> {
  const release = await acquire(path, Math.min(deadline, Date.now() + PATIENCE_MS));
  try {
    return await work();
  } finally {
    // A lock that cannot be removed goes stale by itself.
    await release().catch(() => {});
  }
}

async function acquire(path: string, giveUpAt: number): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (;;) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      return await lockfile.lock(path, { realpath: false, stale: STALE_MS, onCompromised: () => {} });
    } catch (error) {
      if (errorCode(error) !== 'ELOCKED') throw fileError('write', dirname(path), error);
    }
    if (Date.now() >= giveUpAt) {
      throw new SyncError('refused', `Another pkb-sync holds ${path}.lock.`, 'Try again in a few seconds.');
    }
    await sleep(5 + Math.random() * 25);
  }
}
