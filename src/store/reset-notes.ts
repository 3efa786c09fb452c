import { join } from 'node:path';
import type { Disk } from '../base/disk.js';

/** What a sparse worktree's resets no longer need repaired. Without it a discarded task may return, and none is lost. */
export class ResetNotes {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  /** What hooks/post-index-change saw: `hard` or `mixed`, and the stamp of HEAD's last move before it. */
  seen(): Set<string> {
    return this.read('seen-resets');
  }

  /** The ids of the entries whose tasks were put back as open lines. */
  putBack(): Set<string> {
    return this.read('put-back');
  }

  notePutBack(id: string): void {
    this.disk.write(join(this.folder, 'put-back'), [...this.putBack(), id].join('\n'));
  }

  private read(name: string): Set<string> {
    return new Set(this.disk.read(join(this.folder, name))?.toString().split('\n'));
  }
}
