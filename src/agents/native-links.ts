import { statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../base/ids.js';
import { readStored, writeStored } from '../base/stored.js';
import { DAY_MS } from '../base/time.js';
import type { Clone } from '../sync/clone.js';

const KEEP_MS = 30 * DAY_MS;

/** Which of Claude Code's tasks links which row. Its completion events carry only the native id. */
export class NativeLinks {
  private readonly folder: string;

  constructor(
    private readonly clone: Clone,
    private readonly list: string,
  ) {
    this.folder = join(clone.sharedState, 'native-tasks');
  }

  get(task: string): string | null {
    const stored = readStored<{ row: string }>(
      this.clone.disk,
      this.pathOf(task),
      ({ row }) => typeof row === 'string',
    );
    return stored === null || stored === 'damaged' ? null : stored.row;
  }

  set(task: string, row: string | null): void {
    if (row === null) this.clone.disk.remove(this.pathOf(task));
    else writeStored(this.clone.disk, this.pathOf(task), { row }, false);
  }

  /** Links outlive their session, which may be resumed. */
  forgetOld(): void {
    for (const path of this.clone.disk.list(this.folder).map((name) => join(this.folder, name))) {
      if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > KEEP_MS)
        this.clone.disk.remove(path);
    }
  }

  /** A file for each, since the agent creates tasks in parallel. */
  private pathOf(task: string): string {
    return join(this.folder, `${digest(`${this.list}\n${task}`)}.json`);
  }
}
