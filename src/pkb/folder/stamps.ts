import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from '../../base/disk.js';
import { makeFolder } from '../../base/folders.js';
import { type GitOptions, gitList, runGit } from '../../git/run.js';

/**
 * The times, sizes and inodes of any folder's files, kept in a git index of our own. Git compares them several
 * times faster than Node can, and does it while Node goes on. `home` stands in for a repository, with no config.
 */
export class Stamps {
  constructor(
    private readonly folder: string,
    private readonly home: string,
  ) {}

  /** The stamped files that have changed or gone. Null when that cannot be told. */
  async changedSince(name: string): Promise<Set<string> | null> {
    const changed = await gitList(this.folder, ['diff-files', '--name-only', '-z'], this.at(name)).catch(() => null);
    // To git a missing index is an empty one, in which nothing has changed.
    return changed && existsSync(join(this.home, name)) ? new Set(changed) : null;
  }

  /** Makes the stamps `name` out of those of `base`. Gives back the files that it holds. */
  async renew(
    disk: Disk,
    name: string,
    base: string | null,
    change: Record<'drop' | 'add', string[]>,
  ): Promise<Set<string>> {
    for (const each of ['objects', 'refs']) makeFolder(join(this.home, each));
    disk.write(join(this.home, 'HEAD'), 'ref: refs/heads/none\n', { durable: false });
    if (base !== null) copyFileSync(join(this.home, base), join(this.home, name));
    const update = (options: string[], paths: string[]): Promise<unknown> => {
      const input = paths.map((path) => `${path}\0`).join('');
      return runGit(this.folder, ['update-index', ...options, '-z', '--stdin'], { ...this.at(name), input });
    };
    if (change.drop.length > 0) await update(['--force-remove'], change.drop);
    await update(['--add', '--remove', '--replace', '--info-only'], change.add);
    // Git passes over some names.
    return new Set(await gitList(this.folder, ['ls-files', '-z'], this.at(name)));
  }

  private at(name: string): GitOptions {
    const { folder, home } = this;
    const places = { GIT_DIR: home, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(home, name) };
    return { env: { PATH: process.env.PATH ?? '', GIT_CONFIG_NOSYSTEM: '1', ...places } };
  }
}
