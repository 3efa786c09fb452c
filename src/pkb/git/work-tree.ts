import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { Disk } from '../../base/disk.js';
import { randomHex } from '../../base/ids.js';
import { isInside } from '../../base/paths.js';
import type { WriteOptions } from '../../base/replace-file.js';
import type { Store } from './store.js';

const IDLE = '.idle';
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
/** No run goes this long between two fetches. */
const ABANDONED_MS = 3_600_000;

/** Notes what is written, so that a commit holds that and nothing else. */
class NotingDisk extends Disk {
  readonly written = new Set<string>();

  override write(path: string, data: string | Buffer, options?: WriteOptions): void {
    super.write(path, data, { ...options, durable: false });
    this.written.add(realpathSync.native(path));
  }
}

/**
 * The files of one commit, for one run alone. A run takes an idle tree by renaming it, or else makes one, and
 * gives it back only when it is clean. So no run waits for a lock, or reads what another has not pushed.
 */
export class WorkTree {
  readonly disk = new NotingDisk();
  readonly files: string;
  readonly rowCache: string;
  /** Its own, so that two fetches never meet at one ref. */
  readonly ref: string;
  private readonly folder: string;
  /** The commit that the files are equal to. Null for none yet, and undefined when they may be anything. */
  private at: string | null | undefined;

  private constructor(
    private readonly store: Store,
    private readonly id: string,
  ) {
    this.folder = join(realpathSync.native(store.folder), 'trees', id);
    this.files = join(this.folder, 'files');
    this.rowCache = join(this.folder, 'rows');
    this.ref = `refs/trees/${id}`;
    this.at = this.disk.read(join(this.folder, 'at'))?.toString() || undefined;
  }

  static take(store: Store): WorkTree {
    const [disk, trees] = [new Disk(), join(store.folder, 'trees')];
    for (const name of disk.list(trees).filter((each) => each.endsWith(IDLE))) {
      const id = name.slice(0, -IDLE.length);
      if (tryRename(join(trees, name), join(trees, id))) return new WorkTree(store, id);
    }
    const tree = new WorkTree(store, randomHex(12));
    // The branch's .gitignore counts only in a repository, and a search must not find the project's.
    disk.write(join(tree.files, '.git'), 'gitdir: ../../../store\n', { durable: false });
    return tree;
  }

  get isChanged(): boolean {
    return this.disk.written.size > 0;
  }

  /** Drops what was written since. Null is a branch that does not exist yet. */
  async checkOut(commit: string | null): Promise<void> {
    if (this.at === commit && !this.isChanged) return;
    // Git removes only the new files that it knows of.
    await this.stage();
    this.at = undefined;
    await this.git(['read-tree', '--reset', '-u', commit ?? EMPTY_TREE]);
    if (commit === null) mkdirSync(join(this.files, 'tasks'), { recursive: true });
    else await this.removeLinksThatLeave();
    this.at = commit;
  }

  async commit(parent: string | null, message: string, identity: Record<string, string>): Promise<string> {
    await this.stage();
    const parents = parent === null ? [] : ['-p', parent];
    const args = ['commit-tree', '--no-gpg-sign', ...parents, await this.git(['write-tree'])];
    const commit = await this.store.text(args, { input: message, env: identity });
    this.at = commit;
    return commit;
  }

  giveBack(): void {
    if (this.at === undefined || this.isChanged || !existsSync(this.files)) {
      rmSync(this.folder, { recursive: true, force: true });
      rmSync(join(this.store.gitDir, this.ref), { force: true });
      return;
    }
    new Disk().write(join(this.folder, 'at'), this.at ?? '', { durable: false });
    tryRename(this.folder, this.folder + IDLE);
  }

  /** Removes the trees of runs that were killed, and spare ones. */
  async sweep(): Promise<void> {
    const trees = join(this.folder, '..');
    for (const name of this.disk.list(trees).filter((each) => each !== this.id)) {
      const [path, id] = [join(trees, name), name.replace(/\..*/, '')];
      const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      const gone = join(trees, `${id}.${randomHex(8)}`);
      if (age < ABANDONED_MS || !tryRename(path, gone)) continue;
      rmSync(join(this.store.gitDir, `refs/trees/${id}.lock`), { force: true });
      await this.store.git(['update-ref', '-d', `refs/trees/${id}`], { accept: () => true });
      rmSync(gone, { recursive: true, force: true });
    }
  }

  private async stage(): Promise<void> {
    if (!this.isChanged) return;
    const input = [...this.disk.written].map((path) => `${relative(this.files, path).replaceAll(sep, '/')}\0`).join('');
    this.at = undefined;
    await this.git(['update-index', '--add', '--replace', '-z', '--stdin'], input);
    this.disk.written.clear();
  }

  /** Rows are written through links, and whoever can push must not reach this machine's files by one. */
  private async removeLinksThatLeave(): Promise<void> {
    const entries = (await this.git(['ls-files', '-z', '--stage'])).split('\0');
    for (const entry of entries.filter((each) => each.startsWith('120000 '))) {
      const link = join(this.files, entry.slice(entry.indexOf('\t') + 1));
      const target = existsSync(link) ? realpathSync.native(link) : null;
      if (!target || !isInside(this.files, target) || target === join(this.files, '.git'))
        rmSync(link, { force: true });
    }
  }

  private git(args: string[], input?: string): Promise<string> {
    const env = { GIT_WORK_TREE: this.files, GIT_INDEX_FILE: join(this.folder, 'index') };
    return this.store.text(args, { env, input }, this.files);
  }
}

/** False when another run was first. It is dated first, so that no sweep takes it for abandoned. */
function tryRename(from: string, to: string): boolean {
  try {
    utimesSync(from, new Date(), new Date());
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
