import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { digest } from '../base/ids.js';
import { readStored, writeStored } from '../base/stored.js';
import { removeOldFiles } from './session-files.js';

/** The row that each of a native task's fields names. */
interface LinkedFields {
  description?: string | null;
  subject?: string | null;
}

/** Which of Claude Code's tasks links which row. Its completion events carry only the native id. */
export class NativeLinks {
  private readonly folder: string;

  constructor(
    private readonly disk: Disk,
    sharedState: string,
    private readonly list: string,
  ) {
    this.folder = join(sharedState, 'native-tasks');
  }

  get(task: string): string | null {
    const { description, subject } = this.read(task);
    return description ?? subject ?? null;
  }

  /** Changes the fields that are given, and keeps the other. */
  set(task: string, fields: LinkedFields): void {
    const { description, subject } = { ...this.read(task), ...fields };
    if (description || subject)
      writeStored(this.disk, 'nativeTask', this.pathOf(task), { description, subject }, false);
    else this.disk.remove(this.pathOf(task));
  }

  /** Settings do not show whether the hooks run: Cowork has the same folder, and runs none. */
  markFollowed(): void {
    this.disk.write(this.followedPath(), '', { durable: false });
  }

  isFollowed(): boolean {
    return this.disk.has(this.followedPath());
  }

  forgetOld(): void {
    removeOldFiles(this.disk, this.folder);
  }

  private read(task: string): LinkedFields {
    const isWhole = ({ description, subject }: LinkedFields): boolean => typeof (description ?? subject) === 'string';
    const stored = readStored(this.disk, 'nativeTask', this.pathOf(task), isWhole);
    return stored === null || stored === 'damaged' ? {} : stored;
  }

  private followedPath(): string {
    return join(this.folder, `${digest(this.list)}.followed`);
  }

  /** A file for each, since the agent creates tasks in parallel. */
  private pathOf(task: string): string {
    return join(this.folder, `${digest(`${this.list}\n${task}`)}.json`);
  }
}
