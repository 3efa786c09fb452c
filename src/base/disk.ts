import {
  appendFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
} from 'node:fs';
import { basename, dirname, relative, sep } from 'node:path';
import { errorCode, fileError } from './errors.js';
import { probeFolder } from './folders.js';
import { withLock } from './lock.js';
import { isInside } from './paths.js';
import { replaceFile, type WriteOptions } from './replace-file.js';
import { checkSize, decode } from './text.js';

/** All file access. In a dry run writes stay in memory, where later reads see them. */
export class Disk {
  private readonly unwritten = new Map<string, Buffer | null>();

  constructor(readonly dryRun = false) {}

  read(path: string, name = path, limited = false): Buffer | null {
    const pending = this.unwritten.get(path);
    if (pending !== undefined) return pending;
    try {
      if (limited) checkSize(statSync(path).size, name);
      return readFileSync(path);
    } catch (error) {
      if (isAbsent(error)) return null;
      throw fileError('read', name, error);
    }
  }

  readText(path: string, name = path, limited = false): string | null {
    const bytes = this.read(path, name, limited);
    return bytes && decode(bytes, name);
  }

  has(path: string): boolean {
    const pending = this.unwritten.get(path);
    return pending === undefined ? existsSync(path) : pending !== null;
  }

  /** An empty file with this time, for a script to compare another's with. */
  stamp(path: string, time: Date): void {
    this.write(path, '', { durable: false });
    if (!this.dryRun) utimesSync(path, time, time);
  }

  modifiedAt(path: string): Date | null {
    return statSync(path, { throwIfNoEntry: false })?.mtime ?? null;
  }

  /** Changes whenever a file that only grows does. */
  versionOf(path: string): string {
    const stats = statSync(path, { throwIfNoEntry: false });
    return `${this.unwritten.get(path)?.length ?? stats?.size}@${stats?.mtimeMs}`;
  }

  list(folder: string): string[] {
    const names = new Set(listFolder(folder));
    for (const [path, bytes] of this.unwritten) {
      if (bytes && isInside(folder, path)) names.add(relative(folder, path).split(sep, 1)[0] as string);
      else if (dirname(path) === folder) names.delete(basename(path));
    }
    return [...names].sort();
  }

  write(path: string, data: string | Buffer, options: WriteOptions = {}): void {
    if (this.dryRun) {
      this.unwritten.set(path, Buffer.from(data));
      return;
    }
    try {
      replaceFile(path, data, options);
    } catch (error) {
      throw fileError('write', path, error);
    }
  }

  /** For work that must not begin unless it can write in this folder later. */
  checkWritable(folder: string): void {
    try {
      if (!this.dryRun) probeFolder(folder);
    } catch (error) {
      throw fileError('write', folder, error);
    }
  }

  /** For a file that another program collects, such as CI's summary. */
  append(path: string, text: string): void {
    try {
      if (!this.dryRun) appendFileSync(path, text);
    } catch (error) {
      throw fileError('write', path, error);
    }
  }

  remove(path: string): void {
    if (this.dryRun) {
      this.unwritten.set(path, null);
      return;
    }
    try {
      const found = lstatSync(path, { throwIfNoEntry: false });
      if (found?.isDirectory()) rmSync(path, { force: true, recursive: true });
      else if (found) unlinkSync(path);
    } catch (error) {
      if (!isAbsent(error)) throw fileError('write', path, error);
    }
  }

  removeWithEmptyFolders(path: string): void {
    this.remove(path);
    for (let folder = dirname(path); !this.dryRun && this.list(folder).length === 0; folder = dirname(folder))
      rmdirSync(folder);
  }

  async locked<T>(path: string, work: () => T | Promise<T>): Promise<T> {
    return this.dryRun ? work() : withLock(path, work);
  }
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isAbsent(error)) return [];
    throw fileError('read', folder, error);
  }
}

function isAbsent(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
}
