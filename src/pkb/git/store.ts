import { existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from '../../base/disk.js';
import { attempt, fileError, ifPossible, SyncError } from '../../base/errors.js';
import { randomHex } from '../../base/ids.js';
import { renameOver } from '../../base/replace-file.js';
import { checksumOf, readIfPossible, readSealed, seal } from '../../base/sealed.js';
import { type GitOptions, type GitResult, runGit, runGitApart } from '../../git/run.js';
import { oldGitFault } from '../../git/version.js';

/**
 * These outrank the user's own config: no hook, signature or background job comes of our work. Git believes its
 * commit graphs, bitmaps and extra pack indexes unchecked, so it is to use none.
 */
const CONFIG = `[core]
hooksPath = /dev/null
fsmonitor = false
autocrlf = false
sparseCheckout = false
splitIndex = false
logAllRefUpdates = false
commitGraph = false
multiPackIndex = false
[gc]
autoDetach = false
packRefs = false
writeCommitGraph = false
[pack]
useBitmaps = false
readReverseIndex = false
[repack]
writeBitmaps = false
[maintenance]
auto = false
[fetch]
writeCommitGraph = false
[uploadpack]
allowAnySHA1InWant = true
[push]
gpgSign = false
negotiate = false
pushOption =
`;
/** Rows are read and written byte for byte, whatever the branch's own attributes say. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding\n';
const SETTINGS = ['HEAD', 'config', 'info/attributes'];
const SETTINGS_CHECKSUM = 'settings-checksum';

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
export const NO_OBJECT: string = '0'.repeat(40);

export interface Note {
  text: string;
  at: Date;
}
type NoteName = 'tip' | 'branch' | 'pushurl';

/** One file's difference between two trees. An absent side is `NO_OBJECT`. */
export interface FileChange {
  path: string;
  mode: string;
  before: string;
  after: string;
}

/** A fault in our copy, which a new one would not have. */
export class CopyFault extends SyncError {
  constructor(folder: string, cause: string) {
    const next = `Check that ${folder} can be written and that its disk has room, then try again.`;
    super('unreachable', `The copy of the PKB cannot be used. ${cause}`, next);
  }
}

/** The history of the PKB's branch, which all runs share, and notes on what they last saw. */
export class Store {
  readonly gitDir: string;
  /** Where a damaged history waits, in case it has commits that the remote has lost. */
  private readonly setAside: string;
  private readonly disk = new Disk();
  /** Tells this history from one that another run has put in its place. */
  private inode: number | undefined;

  constructor(readonly folder: string) {
    this.gitDir = join(folder, 'store');
    this.setAside = join(folder, 'damaged');
  }

  /** Makes the repository, which appears whole or not at all, or puts its settings right. */
  async prepare(): Promise<void> {
    const recorded = readIfPossible(this.disk, join(this.gitDir, SETTINGS_CHECKSUM)).toString();
    const hasFolders = ['objects', 'refs'].every((name) => existsSync(join(this.gitDir, name)));
    if (!hasFolders || recorded !== this.checksumOfSettings(this.gitDir)) await this.create();
    this.inode = this.currentInode();
  }

  /** Starts an empty history if this one fails git's full check. True when it is no longer the one that we had. */
  async renewIfDamaged(deadline: number): Promise<boolean> {
    const options = { env: this.environment(), deadline };
    const { exitCode, wasStopped } = await runGitApart(this.folder, ['fsck', '--no-dangling'], options);
    if (this.inode === this.currentInode()) {
      if (exitCode <= 0 || wasStopped) return false;
      this.dropDamaged();
      ifPossible(() => renameSync(this.gitDir, this.setAside));
    }
    await this.prepare();
    return true;
  }

  /** Takes over a commit from the history that was set aside, as far as its objects are sound. */
  async salvage(commit: string, known: string | null): Promise<void> {
    if (!existsSync(this.setAside)) return;
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.setAside, 'objects')) };
    const input = known === null ? `${commit}\n` : `${commit}\n^${known}\n`;
    await attempt(async () => {
      const pack = await this.git(['pack-objects', '--quiet', '--revs', '--stdout'], { env, input });
      await this.git(['index-pack', '--stdin'], { input: pack.stdout });
    });
  }

  dropDamaged(): void {
    ifPossible(() => this.disk.remove(this.setAside));
  }

  async git(args: string[], options: GitOptions = {}, cwd = this.folder): Promise<GitResult> {
    try {
      return await runGit(cwd, args, { ...options, env: { ...this.environment(), ...options.env } });
    } catch (error) {
      throw error instanceof SyncError ? new CopyFault(this.folder, error.problem) : error;
    }
  }

  async text(args: string[], options?: GitOptions, cwd?: string): Promise<string> {
    return (await this.git(args, options, cwd)).stdout.toString().trim();
  }

  /** False too for a commit that is not here. */
  async isAncestor(commit: string, of: string): Promise<boolean> {
    const question = ['merge-base', '--is-ancestor', commit, of];
    return commit === of || (await this.git(question, { accept: () => true })).exitCode === 0;
  }

  async has(commit: string): Promise<boolean> {
    return (await this.git(['cat-file', '-e', `${commit}^{commit}`], { accept: () => true })).exitCode === 0;
  }

  async changes(from: string | null, to: string): Promise<FileChange[]> {
    const { stdout } = await this.git(['diff-tree', '-r', '-z', '--no-renames', from ?? EMPTY_TREE, to]);
    return [...stdout.toString().matchAll(/:\d+ (\d+) (\w+) (\w+) \w\0([^\0]*)\0/g)].map(
      ([, mode = '', before = '', after = '', path = '']) => ({ path, mode, before, after }),
    );
  }

  read(name: NoteName): Note | null {
    const path = join(this.folder, name);
    const text = readSealed(this.disk, path)?.toString();
    return text ? { text, at: statSync(path, { throwIfNoEntry: false })?.mtime ?? new Date() } : null;
  }

  write(name: NoteName, text: string): void {
    this.disk.write(join(this.folder, name), seal(text), { durable: false });
  }

  private async create(): Promise<void> {
    const fault = await oldGitFault();
    if (fault) throw fault;
    const draft = join(this.folder, 'trees', `${randomHex(12)}.new`);
    try {
      mkdirSync(draft, { recursive: true });
      const env = { GIT_DIR: draft, GIT_DEFAULT_REF_FORMAT: 'files' };
      await this.git(['init', '--quiet', '--bare'], { env });
      this.disk.append(join(draft, 'config'), CONFIG);
      this.disk.write(join(draft, 'info', 'attributes'), ATTRIBUTES, { durable: false });
      this.disk.write(join(draft, SETTINGS_CHECKSUM), this.checksumOfSettings(draft), { durable: false });
      // That fails where there is a history already, or another run was first.
      ifPossible(() => renameSync(draft, this.gitDir));
      if (!existsSync(draft)) return;
      for (const name of ['objects', 'refs', 'info']) mkdirSync(join(this.gitDir, name), { recursive: true });
      for (const name of [...SETTINGS, SETTINGS_CHECKSUM]) renameOver(join(draft, name), join(this.gitDir, name));
    } catch (error) {
      throw fileError('write', this.folder, error);
    } finally {
      ifPossible(() => rmSync(draft, { recursive: true, force: true }));
    }
  }

  private checksumOfSettings(gitDir: string): string {
    return SETTINGS.map((name) => checksumOf(this.disk, join(gitDir, name))).join();
  }

  private currentInode(): number | undefined {
    return statSync(this.gitDir, { throwIfNoEntry: false })?.ino;
  }

  /** With no HOME and none of a hook's variables, git sees neither the user's config nor their repository. */
  private environment(): Record<string, string> {
    return { PATH: process.env.PATH ?? '', LC_ALL: 'C', GIT_DIR: this.gitDir };
  }
}
