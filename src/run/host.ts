import type { Disk } from '../base/disk.js';
import type { SyncError } from '../base/errors.js';
import type { runShell } from '../base/shell.js';
import type { Commits } from '../git/commits.js';
import type { Contents } from '../git/contents.js';
import type { FileLog } from '../git/file-log.js';
import type { Lineage } from '../git/lineage.js';
import type { Objects } from '../git/objects.js';
import type { Refs } from '../git/refs.js';
import type { Repo } from '../git/repo.js';
import type { Settings } from '../git/settings.js';
import type { Pkb } from '../pkb/pkb.js';

export interface PkbChoice {
  location: string;
  /** The same in this clone's own names, as `git:upstream` for `git:origin` in a fork's. */
  here?: string;
  /** Claims that it denies for want of write access are kept in this clone. */
  mayStayLocal?: boolean;
  /** The tracked config chose it. */
  isShared?: boolean;
  /** Why it must not be contacted. */
  refusal?: SyncError;
}

/** All that a run knows of the world. `withContext` gives the real one. */
export interface Host {
  cwd: string;
  repo: Repo;
  disk: Disk;
  objects: Objects;
  commits: Commits;
  fileLog: FileLog;
  refs: Refs;
  contents: Contents;
  lineage: Lineage;
  /** Only `verify` may use it. */
  shell: typeof runShell;
  settings: Settings;
  choice: PkbChoice | null;
  pkb: Pkb | null;
  /** Another than the chosen one. It is closed with the run. */
  openPkb(location: string): Pkb;
  env: NodeJS.ProcessEnv;
  now(): Date;
}
