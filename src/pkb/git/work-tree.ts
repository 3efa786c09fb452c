import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { Disk } from '../../base/disk.js';
import { randomHex } from '../../base/ids.js';
import { isInside } from '../../base/paths.js';
import type { WriteOptions } from '../../base/replace-file.js';
import { checksumOf, readIfPossible, readSealed, seal } from '../../base/sealed.js';
import { CopyFault, EMPTY_TREE, type FileChange, NO_OBJECT, type Store } from './store.js';

const IDLE = '.idle';
/** The branch's .gitignore counts only in a repository, and a search must not find the project's. */
const GIT_FILE = 'gitdir: ../../../store\n';
/** No run goes this long between two fetches. */
const ABANDONED_MS = 3_600_000;

/** How a run left a tree that it gave back. */
interface Idle {
  at: string | null;
  /** The checksum of git's index, which git itself does not check. */
  index: string;
  removedLinks: string[];
}

function blobId(content: string | Buffer | null): string {
  if (content === null) return NO_OBJECT;
  return createHash('sha1')
    .update(`blob ${Buffer.byteLength(content)}\0`)
    .update(content)
    .digest('hex');
}

/** Notes what is written, so that a commit holds that and nothing else. */
class NotingDisk extends Disk {
  /** By path, the ids of the blob that was there and of the one that is now. */
  readonly written = new Map<string, { before: string; after: string }>();

  override write(path: string, data: string | Buffer, options?: WriteOptions): void {
    const before = blobId(this.read(path));
    super.write(path, data, { ...options, durable: false });
    const real = realpathSync.native(path);
    this.written.set(real, { before: this.written.get(real)?.before ?? before, after: blobId(data) });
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
  private readonly index: string;
  /** On the branch, but not among the files. */
  removedLinks: string[] = [];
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
    this.index = join(this.folder, 'index');
  }

  static async take(store: Store): Promise<WorkTree> {
    const trees = join(store.folder, 'trees');
    for (const name of new Disk().list(trees).filter((each) => each.endsWith(IDLE))) {
      const id = name.slice(0, -IDLE.length);
      if (!tryRename(join(trees, name), join(trees, id))) continue;
      const tree = new WorkTree(store, id);
      if (!(await tree.resume())) tree.clear();
      return tree;
    }
    const tree = new WorkTree(store, randomHex(12));
    tree.clear();
    return tree;
  }

  /** Throws away every file, so that the next checkout believes none. */
  clear(): void {
    const disk = new Disk();
    for (const name of disk.list(this.folder)) disk.remove(join(this.folder, name));
    disk.write(join(this.files, '.git'), GIT_FILE, { durable: false });
    this.disk.written.clear();
    [this.at, this.removedLinks] = [undefined, []];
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
    this.removedLinks = [];
    await this.git(['read-tree', '--reset', '-u', commit ?? EMPTY_TREE]);
    if (commit === null) mkdirSync(join(this.files, 'tasks'), { recursive: true });
    else await this.removeLinksThatLeave();
    this.at = commit;
  }

  /** Refuses a commit that differs from its parent by anything but this run's writes, made on the parent's own text. */
  async commit(parent: string | null, message: string, identity: Record<string, string>): Promise<string> {
    const meant = [...this.disk.written.values()].filter(({ before, after }) => before !== after);
    await this.stage();
    const tree = await this.git(['write-tree']);
    const summary = (changes: typeof meant): string =>
      changes
        .map(({ before, after }) => before + after)
        .sort()
        .join();
    if (summary(await this.store.changes(parent, tree)) !== summary(meant))
      throw new CopyFault(this.store.folder, 'Its files are not those of the branch.');
    const args = ['commit-tree', '--no-gpg-sign', ...(parent === null ? [] : ['-p', parent]), tree];
    const commit = await this.store.text(args, { input: message, env: identity });
    this.at = commit;
    return commit;
  }

  /** A commit's tree with these changes. The files stay as they are. */
  async treeWith(commit: string, changes: FileChange[]): Promise<string> {
    const env = { GIT_INDEX_FILE: join(this.folder, 'merge-index') };
    const input = changes.map(({ mode, after, path }) => `${mode} ${after}\t${path}\0`).join('');
    try {
      await this.store.git(['read-tree', commit], { env });
      await this.store.git(['update-index', '-z', '--index-info'], { env, input });
      return await this.store.text(['write-tree'], { env });
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  giveBack(): void {
    if (this.at === undefined || this.isChanged || !existsSync(this.files)) {
      rmSync(this.folder, { recursive: true, force: true });
      rmSync(join(this.store.gitDir, this.ref), { force: true });
      return;
    }
    const idle: Idle = { at: this.at, index: checksumOf(this.disk, this.index), removedLinks: this.removedLinks };
    new Disk().write(join(this.folder, 'at'), seal(JSON.stringify(idle)), { durable: false });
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

  /** True if an idle tree is as it was left: the same index, and no file changed, gone or added. */
  private async resume(): Promise<boolean> {
    const idle: Idle | null = JSON.parse(readSealed(this.disk, join(this.folder, 'at'))?.toString() ?? 'null');
    if (!idle?.at || idle.index !== checksumOf(this.disk, this.index)) return false;
    if (readIfPossible(this.disk, join(this.files, '.git')).toString() !== GIT_FILE) return false;
    const differing = await this.git(['ls-files', '-z', '--modified', '--others']).catch(() => null);
    if (differing !== idle.removedLinks.map((path) => `${path}\0`).join('')) return false;
    [this.at, this.removedLinks] = [idle.at, idle.removedLinks];
    return true;
  }

  private async stage(): Promise<void> {
    if (!this.isChanged) return;
    const input = [...this.disk.written.keys()]
      .map((path) => `${relative(this.files, path).replaceAll(sep, '/')}\0`)
      .join('');
    this.at = undefined;
    await this.git(['update-index', '--add', '--replace', '-z', '--stdin'], input);
    this.disk.written.clear();
  }

  /** Rows are written through links, and whoever can push must not reach this machine's files by one. */
  private async removeLinksThatLeave(): Promise<void> {
    const entries = (await this.git(['ls-files', '-z', '--stage'])).split('\0');
    for (const entry of entries.filter((each) => each.startsWith('120000 '))) {
      const path = entry.slice(entry.indexOf('\t') + 1);
      const link = join(this.files, path);
      const target = existsSync(link) ? realpathSync.native(link) : null;
      if (target && isInside(this.files, target) && target !== join(this.files, '.git')) continue;
      rmSync(link, { force: true });
      this.removedLinks.push(path);
    }
  }

  private git(args: string[], input?: string): Promise<string> {
    const env = { GIT_WORK_TREE: this.files, GIT_INDEX_FILE: this.index };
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
