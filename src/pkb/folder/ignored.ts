import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Disk } from '../../base/disk.js';

/** Folders and files that the server never enters, whatever any ignore file says. */
export function isHidden(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules' || name === '__pycache__';
}

/** Tells which paths, relative to the PKB's root, the server would skip. */
export class IgnoreRules {
  private names: string[] | undefined;
  private readonly texts = new Map<string, string>();
  private readonly rules = new Map<string, Ignore>();

  constructor(
    private readonly disk: Disk,
    private readonly root: string,
  ) {}

  ignores(path: string): boolean {
    const parts = path.split('/');
    if (parts.some(isHidden)) return true;
    // The nearest file with an opinion decides.
    for (let depth = parts.length - 1; depth >= 0; depth--) {
      const verdict = this.rulesIn(parts.slice(0, depth).join('/'))?.test(parts.slice(depth).join('/'));
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  /** While this stays the same, so does the answer for each file in these folders. */
  summary(folders: string[]): string {
    return JSON.stringify(folders.map((folder) => [folder, this.textIn(folder)]).filter(([, text]) => text !== ''));
  }

  private rulesIn(folder: string): Ignore | undefined {
    const text = this.textIn(folder);
    if (text !== '' && !this.rules.has(folder)) this.rules.set(folder, ignore({ ignorecase: false }).add(text));
    return this.rules.get(folder);
  }

  private textIn(folder: string): string {
    if (!this.texts.has(folder)) {
      this.names ??= isInRepository(this.root) ? ['.git/info/exclude', '.gitignore', '.ignore'] : ['.ignore'];
      const text = this.names.map((name) => this.disk.read(join(this.root, folder, name))?.toString() ?? '').join('\n');
      this.texts.set(folder, text.trim() === '' ? '' : text);
    }
    return this.texts.get(folder) as string;
  }
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
