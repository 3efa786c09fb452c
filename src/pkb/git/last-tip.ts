import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from '../../base/disk.js';
import { readIfPossible } from '../../base/sealed.js';
import type { Note, Store } from './store.js';

/**
 * The newest commit of the branch that this clone has seen. The remote cannot give that back, so it is kept twice:
 * in a note, which outlives a damaged history, and in a ref, which also keeps git from pruning it.
 */
export class LastTip {
  readonly files: [note: string, ref: string];
  private readonly disk = new Disk();

  constructor(private readonly store: Store) {
    this.files = [join(store.folder, 'tip'), join(store.gitDir, 'refs', 'last-tip')];
  }

  async read(): Promise<Note | null> {
    const note = this.store.read('tip');
    if (note) return note;
    // A commit's id with no checksum is believed only if the history has that commit.
    for (const path of this.files) {
      const text = /^[0-9a-f]{40}/.exec(readIfPossible(this.disk, path).toString())?.[0];
      if (text && (await this.store.has(text))) return { text, at: statSync(path).mtime };
    }
    return null;
  }

  /** `tip` is known to lead on from `from`. Another run may have got further meanwhile, and is not set back. */
  async advance(from: string | undefined, tip: string): Promise<void> {
    for (let passed = from; ; ) {
      const noted = this.store.read('tip')?.text;
      if (noted === undefined || noted === passed) break;
      if (!(await this.store.isAncestor(noted, tip))) return;
      passed = noted;
    }
    this.store.write('tip', tip);
    this.holdOn(tip);
  }

  holdOn(commit: string): void {
    this.disk.write(this.files[1], `${commit}\n`, { durable: false });
  }
}
