// A cache's bytes behind their checksum, so that damage reads as a miss.
import type { Disk } from './disk.js';
import { digest } from './ids.js';

export function seal(content: string | Buffer): Buffer {
  return Buffer.concat([
    Buffer.from(`${digest(content)}\n`),
    typeof content === 'string' ? Buffer.from(content) : content,
  ]);
}

/** Null for a file that is missing, unreadable, or not as `seal` made it. */
export function readSealed(disk: Disk, path: string): Buffer | null {
  const bytes = readIfPossible(disk, path);
  const start = bytes.indexOf(10) + 1;
  const content = bytes.subarray(start);
  return start > 0 && bytes.toString('latin1', 0, start - 1) === digest(content) ? content : null;
}

/** For a file that git writes, whose checksum has to be kept in another. A missing file counts as empty. */
export function checksumOf(disk: Disk, path: string): string {
  return digest(readIfPossible(disk, path));
}

export function readIfPossible(disk: Disk, path: string): Buffer {
  try {
    return disk.read(path) ?? Buffer.alloc(0);
  } catch {
    return Buffer.alloc(0);
  }
}
