import { join } from 'node:path';
import { Disk } from '../../base/disk.js';
import { digest } from '../../base/ids.js';
import { readSealed, seal } from '../../base/sealed.js';
import type { Api } from './api.js';

/** Answers kept between runs. It only saves requests, so one that is damaged or cannot be written is done without. */
export class Memo<T> {
  private values: Map<string, T> | undefined;

  constructor(
    private readonly folder: string,
    private readonly api: Api,
    private readonly name: string,
  ) {}

  private get path(): string {
    return join(this.folder, 'github', `${this.name}-${digest(this.api.url)}`);
  }

  get known(): Map<string, T> {
    this.values ??= new Map(JSON.parse(readSealed(new Disk(), this.path)?.toString() ?? '[]'));
    return this.values;
  }

  save(): void {
    try {
      new Disk().write(this.path, seal(JSON.stringify([...this.known])));
    } catch {
      // The next run asks again.
    }
  }
}
