import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { readStored, writeStored } from '../base/stored.js';
import type { Move } from '../plan/checkpoint/moves.js';
import type { Swap } from './checkout.js';

/** Written before a checkpoint changes anything, so that whoever comes next can finish it. */
export interface Journal {
  todo: string;
  moves: Move[];
  /** The ids of the entries to echo: those of the moves, and any that an earlier `checkpoint` made. */
  entries: string[];
  /** What pre-commit did to the index. */
  swaps: Swap[];
  /** The rows that the moves will echo to. Only a hint, so that the search for them can start at once. */
  ticks?: string[];
}

/** A command has its own, since it may run while a commit waits for its message. */
export type JournalKind = 'commit' | 'checkpoint';

const isWhole = ({ moves, entries, swaps }: Journal): boolean => [moves, entries, swaps].every(Array.isArray);

/** One worktree's checkpoints that are under way. */
export class Journals {
  private readonly undoPath: string;

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {
    this.undoPath = join(folder, 'undo');
  }

  /** Held by whoever reads todo.md in order to write it. */
  locked<T>(work: () => T | Promise<T>): Promise<T> {
    return this.disk.locked(join(this.folder, 'worktree'), work);
  }

  /** A damaged journal reads as an empty one: no file is changed before its journal is whole. */
  read(kind: JournalKind): Journal | null {
    const stored = readStored(this.disk, 'journal', this.pathOf(kind), isWhole);
    return stored === 'damaged' ? { todo: '', moves: [], entries: [], swaps: [] } : stored;
  }

  write(kind: JournalKind, journal: Journal): void {
    // If the machine dies during a commit, the commit or the work tree still has every task.
    writeStored(this.disk, 'journal', this.pathOf(kind), journal, kind === 'checkpoint');
    // The swaps again, in lines that the prepare-commit-msg script can undo without Node. Mode 0 removes a path.
    const lines = journal.swaps.map(
      ({ path, mode, before, after }) => `${after} ${before ? mode : 0} ${before ?? after} ${path}\n`,
    );
    if (lines.length > 0) this.disk.write(this.undoPath, lines.join(''), { durable: false });
  }

  remove(kind: JournalKind): void {
    if (kind === 'commit') this.removeUndo();
    this.disk.remove(this.pathOf(kind));
  }

  /** The script empties the file once it has undone the swaps. */
  hasUndo(): boolean {
    return Boolean(this.disk.read(this.undoPath)?.length);
  }

  /** False once a later commit has begun without a journal of its own. */
  isCurrent(): boolean {
    return this.disk.has(this.undoPath);
  }

  removeUndo(): void {
    this.disk.remove(this.undoPath);
  }

  private pathOf(kind: JournalKind): string {
    return join(this.folder, `${kind}.journal`);
  }
}
