import { join } from 'node:path';
import type { Disk } from '../base/disk.js';

/** What a sparse worktree's resets no longer need repaired. Without it a discarded task may return, and none is lost. */
export class ResetNotes {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  /** The stamps of the commits that HEAD left with the work tree rewritten. hooks/post-index-change writes them. */
  hardMoves(): Set<string> {
    return this.read('hard-moves');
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
