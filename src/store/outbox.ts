import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { randomHex } from '../base/ids.js';
import { isLocked, withLock } from '../base/lock.js';
import { readStored, writeStored } from '../base/stored.js';

/** What a run left for a detached or a later one to look at. The ticks that are owed are in the ledger, not here. */
export interface Errand {
  worktree: string;
  at: string;
  /** Send the ticks that wait in this commit. */
  sends?: { commit: string; branch: string | null } | undefined;
  /** Land what the trunk has gained since this commit. */
  landsSince?: string | null | undefined;
  /** Why its last run could not finish it. */
  failure?: string | undefined;
}

export type FiledErrand = Errand & { path: string };

/** Stands for one that a crash cut short, so that it is reported and cleared away. Hooks start Node while any is there. */
const LOST: Errand = { worktree: '', at: '1970-01-01T00:00:00Z' };

/** The errands of a clone. One run at a time works through them. */
export class Outbox {
  private readonly folder: string;

  constructor(
    private readonly disk: Disk,
    shared: string,
    private readonly worktree: string,
    private readonly now: () => Date,
  ) {
    this.folder = join(shared, 'outbox');
  }

  /** Oldest first. */
  all(): FiledErrand[] {
    return this.disk.list(this.folder).flatMap((name) => {
      const path = join(this.folder, name);
      const errand =
        name.endsWith('.json') &&
        readStored<Errand>(this.disk, 'errand', path, ({ worktree }) => typeof worktree === 'string');
      return errand ? { ...(errand === 'damaged' ? LOST : errand), path } : [];
    });
  }

  add(work: Omit<Errand, 'worktree' | 'at'>): void {
    const errand = { ...work, worktree: this.worktree, at: this.now().toISOString() };
    const name = `${Date.parse(errand.at)}-${randomHex(6)}.json`;
    writeStored(this.disk, 'errand', join(this.folder, name), errand, false);
  }

  finish({ path, ...errand }: FiledErrand, failure?: string): void {
    if (failure === undefined) this.disk.remove(path);
    else writeStored(this.disk, 'errand', path, { ...errand, failure }, false);
  }

  get isInHand(): boolean {
    return isLocked(this.folder);
  }

  /** Waits for the run that has them in hand. */
  inTurn<T>(work: () => Promise<T>, patienceMs: number): Promise<T> {
    return withLock(this.folder, work, Infinity, patienceMs);
  }
}
