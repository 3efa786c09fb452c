import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileError, type SyncError } from '../../base/errors.js';
import { MAX_FILE_BYTES } from '../../base/text.js';
import { grepMarkdown } from '../../git/grep.js';
import { isHidden } from './ignored.js';

interface Found {
  files: string[];
  /** Those of the files that are links, and small enough to search. */
  links: string[];
  folders: string[];
  failure?: SyncError;
}

/** The `.md` files of a PKB, relative to its root. As on the server, links to files count, and links to folders do not. */
export class Listing {
  private found: Found | undefined;
  private links: Set<string> | undefined;

  constructor(readonly root: string) {}

  /** Throws when a folder cannot be read, since the row that is looked for may be in it. */
  all(): string[] {
    const { files, failure } = this.list();
    if (failure) throw failure;
    return files;
  }

  /** The files that can be seen. */
  visible(): string[] {
    return this.list().files;
  }

  /** Those with such a file at or below them. The root is the empty one. */
  folders(): string[] {
    return this.list().folders;
  }

  isLink(path: string): boolean {
    this.links ??= new Set(this.list().links);
    return this.links.has(path);
  }

  /** The files whose text may hold all the words. Git folds only ASCII, so a file with any other byte is one. */
  async mayHold(words: string[]): Promise<Set<string>> {
    const [first = '.', ...more] = words
      .flatMap((word) => word.match(/[a-z0-9]+/gi) ?? [])
      .map((part) => `${part}|[^[:print:][:space:]]`);
    const found = await grepMarkdown(this.root, first, [
      '-l',
      '-i',
      '--all-match',
      ...more.flatMap((each) => ['-e', each]),
    ]);
    return new Set([...found.split('\0'), ...this.list().links]);
  }

  private list(): Found {
    this.found ??= this.walk('', { files: [], links: [], folders: [] });
    return this.found;
  }

  private walk(folder: string, found: Found): Found {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(join(this.root, folder), { withFileTypes: true });
    } catch (error) {
      found.failure ??= fileError('read', join(this.root, folder), error);
    }
    const before = found.files.length;
    for (const entry of entries) {
      const { name } = entry;
      if (isHidden(name)) continue;
      if (entry.isDirectory()) this.walk(`${folder}${name}/`, found);
      else if (!name.endsWith('.md')) continue;
      else if (entry.isSymbolicLink()) this.addLink(folder + name, found);
      else found.files.push(folder + name);
    }
    if (found.files.length > before) found.folders.push(folder.slice(0, -1));
    return found;
  }

  private addLink(path: string, found: Found): void {
    try {
      const target = statSync(join(this.root, path));
      if (!target.isFile()) return;
      found.files.push(path);
      if (target.size <= MAX_FILE_BYTES) found.links.push(path);
    } catch {
      // A link that leads nowhere is no row.
    }
  }
}
