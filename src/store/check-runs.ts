import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { readStored, writeStored } from '../base/stored.js';
import { type CheckRun, withRun } from '../plan/proof/passes.js';

const isWhole = ({ runs }: { runs: CheckRun[] }): boolean =>
  Array.isArray(runs) && runs.every((run) => typeof run?.command === 'string' && run.changes && run.outputs);

/** The only writer of the checks' passes and failures, which the worktrees of a clone share. */
export class CheckRuns {
  private readonly path: string;

  constructor(
    private readonly disk: Disk,
    folder: string,
  ) {
    this.path = join(folder, 'checks.json');
  }

  /** Newest first. A damaged file holds none, which costs only another run. */
  all(): CheckRun[] {
    const stored = readStored(this.disk, 'checks', this.path, isWhole);
    return stored === null || stored === 'damaged' ? [] : stored.runs;
  }

  async add(run: CheckRun): Promise<void> {
    await this.disk.locked(this.path, () =>
      writeStored(this.disk, 'checks', this.path, { runs: withRun(this.all(), run) }),
    );
  }
}
