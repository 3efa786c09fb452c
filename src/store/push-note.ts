import { join } from 'node:path';
import type { Disk } from '../base/disk.js';

export interface NotedPush {
  /** The commit that the team's trunk was at before it. Null when it had none. */
  over: string | null;
  at: Date;
}

/**
 * Git runs no hook once a remote has taken a push. So the gate notes that the trunk is about to move, and the next
 * hook or command looks at what it brought. The scripts start Node while this file exists.
 */
export class PushNote {
  private readonly path: string;

  constructor(
    private readonly disk: Disk,
    folder: string,
  ) {
    this.path = join(folder, 'pushed');
  }

  read(): NotedPush | null {
    const [at, over = ''] = this.disk.read(this.path)?.toString().trim().split(' ') ?? [];
    return at === undefined ? null : { at: new Date(at), over: /^[0-9a-f]{40,}$/.test(over) ? over : null };
  }

  write({ at, over }: NotedPush): void {
    this.disk.write(this.path, `${at.toISOString()} ${over ?? ''}\n`, { durable: false });
  }

  remove(): void {
    this.disk.remove(this.path);
  }
}
