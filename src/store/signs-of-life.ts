import { basename, join } from 'node:path';
import type { Disk } from '../base/disk.js';

export interface Sign {
  at: string;
  /** The branch that the worktree was on. */
  branch: string | null;
  /** Its commit, where it was on no branch. */
  detachedAt: string | null;
}

/**
 * A file for each worktree that has claimed a task. Hooks rewrite it from sh, with git's HEAD line, so its time says
 * when anything last happened there. It is in the shared folder, and so outlasts its worktree.
 */
export class SignsOfLife {
  /** As the scripts work it out: the last part of the git directory. */
  readonly ownName: string;
  private readonly folder: string;

  constructor(
    private readonly disk: Disk,
    shared: string,
    gitDir: string,
  ) {
    this.folder = join(shared, 'alive');
    this.ownName = basename(gitDir);
  }

  of(name: string): Sign | null {
    const path = join(this.folder, name);
    const at = this.disk.modifiedAt(path);
    const line = this.disk.read(path)?.toString() ?? '';
    const branch = /^ref: refs\/heads\/([^.].*)/.exec(line)?.[1] ?? null;
    return at && { at: at.toISOString(), branch, detachedAt: /^[0-9a-f]{40,}$/m.exec(line)?.[0] ?? null };
  }

  /** From then on, the next hook starts a detached run that tells the rows. */
  tellRowsAt(time: Date): void {
    this.disk.stamp(join(this.folder, `${this.ownName}.due`), time);
  }

  show({ branch, head }: { branch: string | null; head: string | null }): void {
    this.disk.write(join(this.folder, this.ownName), `${branch ? `ref: refs/heads/${branch}` : (head ?? '')}\n`, {
      durable: false,
    });
  }
}
