import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { digest } from '../base/ids.js';
import { removeOldFiles } from './session-files.js';

/** What a session was told when it tried to stop: an empty file for each matter. */
export class StopNotices {
  private readonly folder: string;

  constructor(
    private readonly disk: Disk,
    gitDir: string,
    private readonly session: string,
  ) {
    this.folder = join(gitDir, 'pkb-sync', 'stop-notices');
  }

  has(matter: string): boolean {
    return this.disk.has(this.pathOf(matter));
  }

  add(matters: string[]): void {
    removeOldFiles(this.disk, this.folder);
    for (const matter of matters) this.disk.write(this.pathOf(matter), '', { durable: false });
  }

  private pathOf(matter: string): string {
    return join(this.folder, digest(`${this.session}\n${matter}`));
  }
}
