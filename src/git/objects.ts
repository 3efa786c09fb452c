import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, SyncError } from '../base/errors.js';
import { withScratchFiles } from '../base/scratch.js';
import type { EarlyAnswers } from './early-answers.js';
import { type Filtered, FilterNames, throughFilter } from './filters.js';
import { Known } from './known.js';
import {
  endOfObject,
  type GitObject,
  type IndexEntry,
  parseBatch,
  parseIndexEntry,
  parseTree,
  parseTreeEntry,
  type TreeEntry,
} from './listings.js';
import { type Repo, readSettings } from './repo.js';
import { type GitOptions, gitList, gitText, NONE_FOUND, runGit } from './run.js';
import { Session } from './session.js';

/** A null `oid` takes the path out of the index. */
export type IndexChange = Omit<IndexEntry, 'oid'> & { oid: string | null };

const INDEX_ATTEMPTS = 10;
const READ_OBJECTS = ['cat-file', '--batch', '--follow-symlinks'];

/** Git's objects and index. What a hook script has asked already is not asked again. */
export class Objects {
  private readonly filters: FilterNames;
  private filterSettings: Promise<Map<string, string>> | undefined;
  private readonly known: Known;
  private readonly session: Session;

  constructor(
    private readonly repo: Repo,
    private readonly early?: EarlyAnswers,
  ) {
    this.filters = new FilterNames(repo.root, early?.filters ?? new Map());
    this.known = early?.known ?? new Known();
    this.session = new Session(repo.root, READ_OBJECTS, endOfObject);
  }

  close(): void {
    this.session.close();
    this.filters.close();
  }

  /** Reads objects by name (`HEAD:todo.md`, `:0:todo.md`, a hash), following links. A missing one is null. */
  async read(given: string[]): Promise<(GitObject | null)[]> {
    const { known } = this;
    const names = given.map((name) => known.resolve(name));
    // Git would take a name with a line feed for two.
    const missing = [...new Set(names.filter((name) => !known.objects.has(name) && !name.includes('\n')))];
    const questions = missing.map((name) => `${name}\n`);
    // A git that stays would go on seeing the index as it first was.
    const objects = missing.some((name) => name.startsWith(':'))
      ? parseBatch((await runGit(this.repo.root, READ_OBJECTS, { input: questions.join('') })).stdout, missing.length)
      : (await this.session.ask(questions)).flatMap((answer) => parseBatch(answer, 1));
    const found = new Map(missing.map((name, at) => [name, objects[at] ?? null]));
    for (const [name, object] of found) known.noteObject(name, object);
    return names.map((name) => found.get(name) ?? known.objects.get(name) ?? null);
  }

  /** The entries at or below these paths. `git commit <paths>` shows its hooks a temporary index; `lasting` looks past it. */
  async index(paths: string[], lasting = false): Promise<IndexEntry[]> {
    if (paths.length === 0) return [];
    const past = lasting ? this.pastTemporaryIndex : null;
    if (past) return this.listIndex(paths, past);
    return this.known.indexAt(paths) ?? this.noted(paths, await this.listIndex(paths));
  }

  async listTree(commit: string, ...folders: string[]): Promise<string[]> {
    const entries = (await gitList(this.repo.root, ['ls-tree', '-z', '-r', commit, '--', ...folders])).map(
      parseTreeEntry,
    );
    this.known.noteTree(commit, entries);
    return entries.map(({ path }) => path);
  }

  /** What lies directly in this folder of a commit. */
  async listFolder(commit: string, folder: string): Promise<TreeEntry[]> {
    const name = `${commit}:${folder}`;
    const [tree] = await this.read([name]);
    const entries = tree?.type === 'tree' ? parseTree(tree, folder) : [];
    this.known.noteTree(commit, entries);
    return entries;
  }

  /** The paths that differ from HEAD in the index or the work tree, ignored ones too. */
  async changedBelow(folder: string): Promise<string[]> {
    const status = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--ignored', '-uall'];
    const lines =
      this.early?.lines.get(`changes ${folder}`) ?? (await gitList(this.repo.root, [...status, '--', folder]));
    const past = this.pastTemporaryIndex;
    const staged = ['diff-index', '--cached', '--name-only', '-z', 'HEAD', '--', folder];
    return [...lines.map((line) => line.slice(3)), ...(past ? await gitList(this.repo.root, staged, past) : [])];
  }

  /** The paths in the index that match these globs, and with `untracked` the other files that git does not ignore. */
  async matching(globs: string[], untracked: boolean): Promise<string[]> {
    const list = ['--no-literal-pathspecs', 'ls-files', '-z'];
    const pathspecs = ['--', ...globs.map((glob) => `:(glob)${glob}`)];
    if (untracked)
      return gitList(this.repo.root, [...list, '--cached', '--others', '--exclude-standard', ...pathspecs]);
    const entries = (await gitList(this.repo.root, [...list, '-v', '--stage', ...pathspecs])).map(parseIndexEntry);
    const paths = entries.map(({ path }) => path);
    this.noted(paths, entries);
    return paths;
  }

  /** Those of the paths that are untracked and ignored, whether or not they exist. */
  async ignored(paths: string[]): Promise<string[]> {
    if (paths.length === 0 || this.repo.isBare) return [];
    const input = paths.map((path) => `./${path}\0`).join('');
    const args = ['--no-literal-pathspecs', 'check-ignore', '-z', '--stdin'];
    return (await gitList(this.repo.root, args, { ...NONE_FOUND, input })).map((path) => path.slice(2));
  }

  async filtered(paths: string[]): Promise<Filtered[]> {
    const filters = await this.filters.of(paths);
    if (!filters.some(Boolean)) return [];
    this.filterSettings ??= readSettings(this.repo.root, '^filter\\.');
    const settings = await this.filterSettings;
    return paths.flatMap((path, at) => {
      const filter = filters[at];
      const commands = ['clean', 'smudge', 'process'].filter((key) => settings.get(`filter.${filter}.${key}`));
      return filter ? { path, filter, commands } : [];
    });
  }

  /** A blob as a checkout would write it. */
  smudge(oid: string, file: Filtered): Promise<Buffer> {
    return throughFilter(this.repo.root, file, ['cat-file', '--filters', `--path=${file.path}`, oid]);
  }

  /** With `file`, as `git add` would store it. */
  async write(content: string | Buffer, file?: Filtered): Promise<string> {
    const { root } = this.repo;
    const args = ['hash-object', '-w', '--stdin'];
    if (file) return (await throughFilter(root, file, [...args, `--path=${file.path}`], content)).toString().trim();
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const oid = (await gitText(root, args, { input: bytes })).trim();
    this.known.noteObject(oid, { oid, type: 'blob', bytes });
    return oid;
  }

  /** As `write` with no filter, but git is started once, and needs no feeding. */
  async writeAll(texts: string[]): Promise<string[]> {
    if (texts.length < 2) return Promise.all(texts.map((text) => this.write(text)));
    const contents = texts.map((text) => Buffer.from(text));
    // Should we die, `git gc` removes files of such a name.
    const oids = await withScratchFiles(join(this.repo.commonDir, 'objects', 'tmp_pkb-sync'), contents, (paths) =>
      gitList(this.repo.root, ['hash-object', '-w', '--no-filters', '--', ...paths]),
    );
    for (const [at, oid] of oids.entries())
      this.known.noteObject(oid, { oid, type: 'blob', bytes: contents[at] as Buffer });
    return oids;
  }

  /** `refresh` records the files' stat data, without which plumbing takes them for modified. */
  async updateIndex(changes: IndexChange[], refresh = false): Promise<void> {
    if (changes.length === 0) return;
    this.known.forgetIndex();
    const under = (option: string, some: IndexChange[]): string[] =>
      some.length > 0 ? [option, ...some.map(({ path }) => `./${path}`)] : [];
    const kept = changes.filter(({ oid }) => oid);
    // A new entry has no flags, so the same call sets them again. Each option outranks those before it.
    const args = [
      ...['update-index', '--add', ...kept.flatMap(({ mode, oid, path }) => ['--cacheinfo', `${mode},${oid},${path}`])],
      ...(refresh ? ['-q', '--unmerged', '--refresh'] : []),
      ...under(
        '--force-remove',
        changes.filter(({ oid }) => !oid),
      ),
      ...under(
        '--skip-worktree',
        kept.filter((change) => change.skipWorktree),
      ),
      ...under(
        '--assume-unchanged',
        kept.filter((change) => change.assumeUnchanged),
      ),
    ];
    for (let tries = 1; ; tries++) {
      const failure = await attempt(() => runGit(this.repo.root, args));
      if (!(failure instanceof SyncError)) return;
      // An editor's background `git status` holds index.lock for a moment, and may be gone before we could look.
      if (tries === INDEX_ATTEMPTS) {
        const index = resolve(this.repo.root, process.env.GIT_INDEX_FILE || join(this.repo.gitDir, 'index'));
        if (!existsSync(`${index}.lock`)) throw failure;
        throw new SyncError(
          'refused',
          "Cannot write git's index.",
          'Remove a leftover index.lock if no git is running.',
        );
      }
      await sleep(50);
    }
  }

  /** Null unless git shows us one. */
  private get pastTemporaryIndex(): GitOptions | null {
    const { PATH = '', HOME = '', GIT_INDEX_FILE = '' } = process.env;
    if (!/next-index-\d+\.lock$/.test(GIT_INDEX_FILE)) return null;
    return { env: { PATH, HOME, GIT_INDEX_FILE: join(this.repo.gitDir, 'index') } };
  }

  private async listIndex(paths: string[], options?: GitOptions): Promise<IndexEntry[]> {
    const args = ['ls-files', '-z', '-v', '--stage', '--', ...paths];
    return (await gitList(this.repo.root, args, options)).map(parseIndexEntry);
  }

  /** A command may wait for a lock while the index changes, so only a hook goes by an earlier listing. */
  private noted(paths: string[], entries: IndexEntry[]): IndexEntry[] {
    if (this.early) this.known.noteIndex(paths, entries);
    return entries;
  }
}
