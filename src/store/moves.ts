import { dirname, join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { digest } from '../base/ids.js';
import { oneLine } from '../base/text.js';
import { builtInFolder } from '../pkb/location.js';

/** Rows that one clone copied out of a PKB. */
export interface Move {
  /** The new PKB's label. */
  to: string;
  worktree: string;
  ids: string[];
}

/**
 * The only writer of what `migrate` moved on this machine. It is kept beside the built-in PKB, since the old PKB
 * must stay as it is, and is also listed from outside the clone. A file's lines are `to`, `worktree`, and the ids.
 */
export class MoveStore {
  private readonly folder: string;

  constructor(
    private readonly disk: Disk,
    from: string,
  ) {
    this.folder = join(dirname(builtInFolder()), 'moved', digest(from));
  }

  all(): (Move & { file: string })[] {
    return this.disk
      .list(this.folder)
      .filter((name) => /^[0-9a-f]+$/.test(name))
      .map((name) => this.read(join(this.folder, name)));
  }

  /** Adds to what the clone moved before. */
  record(clone: string, { to, worktree, ids }: Move): void {
    const file = join(this.folder, digest(clone));
    const lines = [oneLine(to), oneLine(worktree), ...new Set([...this.read(file).ids, ...ids])];
    this.disk.write(file, `${lines.join('\n')}\n`);
  }

  forget(clone: string): void {
    this.disk.remove(join(this.folder, digest(clone)));
  }

  private read(file: string): Move & { file: string } {
    const [to = '', worktree = '', ...ids] = (this.disk.read(file)?.toString() ?? '').split(/\r?\n/);
    return { to, worktree, ids: ids.filter(Boolean), file };
  }
}
