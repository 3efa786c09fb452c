import { join, resolve } from 'node:path';
import { Disk } from '../base/disk.js';
import { openRepo, type Repo, type RepoOptions } from '../git/repo.js';
import { findLocation } from '../pkb/location.js';
import { type OpenOptions, openPkb } from '../pkb/open.js';
import type { Pkb } from '../pkb/pkb.js';
import { BindingStore } from '../session/store.js';
import { LedgerStore } from './ledger-store.js';

export interface CloneOptions extends OpenOptions, RepoOptions {
  cwd?: string | undefined;
  pkb?: string | undefined;
  session?: string | undefined;
}

/** A worktree with its clone's state and PKB. It needs no config, so it also serves when that is broken. */
export interface Clone {
  options: CloneOptions;
  cwd: string;
  repo: Repo;
  disk: Disk;
  /** State that the worktrees share. */
  sharedState: string;
  /** State of this worktree alone. */
  localState: string;
  ledger: LedgerStore;
  bindings: BindingStore;
  pkb: Pkb | null;
}

export async function withClone<T>(options: CloneOptions, work: (clone: Clone) => Promise<T>): Promise<T> {
  const cwd = resolve(options.cwd ?? '.');
  const repo = await openRepo(cwd, options);
  const disk = new Disk(options.dryRun);
  const sharedState = join(repo.commonDir, 'pkb-sync');
  const location = findLocation(repo, cwd, options.pkb);
  const pkb = location === null ? null : openPkb(location, repo, options);
  const ledger = new LedgerStore(disk, sharedState, repo.root);
  const bindings = new BindingStore(disk, join(sharedState, 'bindings'));
  try {
    return await work({
      options,
      cwd,
      repo,
      disk,
      sharedState,
      localState: join(repo.gitDir, 'pkb-sync'),
      ledger,
      bindings,
      pkb,
    });
  } finally {
    await pkb?.close();
  }
}
