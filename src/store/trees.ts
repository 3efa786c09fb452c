import { attempt, SyncError } from '../base/errors.js';
import { type Config, pathFault } from '../config/config.js';
import { hasOneFile, namedFiles, policyOf } from '../config/task-files.js';
import { Devlogs } from '../devlog/devlogs.js';
import { staged } from '../git/known.js';
import { type TaskFile, Tree } from '../plan/files/tree.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { leadsOut } from './checkout.js';
import { readConfigs } from './configs.js';
import { DevlogFiles, type DevlogList } from './devlog-files.js';
import type { FilesHost } from './files-host.js';
import { textOf } from './long-texts.js';
import { findTaskFiles, type TreeSource, untrackedIn } from './task-files.js';

export interface Revision {
  commit: string;
  config: Config;
  branch?: string | null;
  /** See `Tree`. */
  lenient?: boolean;
  skipsDevlog?: boolean;
}

/** The files to read, where not all are needed. */
interface Only {
  todos?: string[];
  devlogs?: string[];
}

/** Reads the task files and devlogs of the work tree, the index or a commit as a `Tree`. */
export class TreeReader {
  private readonly devlogs: DevlogFiles;

  constructor(
    protected readonly host: FilesHost,
    protected readonly config: () => Config,
    private readonly fileAtHand: (config: Config) => string,
  ) {
    this.devlogs = new DevlogFiles(host, this, fileAtHand);
  }

  /** The task file at hand. */
  get todoName(): string {
    return this.fileAtHand(this.config());
  }

  /** Where git keeps the text of the file at hand. */
  get todoPath(): string {
    return this.locate('todo', this.todoName);
  }

  /** A link's target must pass the test that the config's own path passed. */
  locate(key: 'todo' | 'devlog', name: string): string {
    const path = this.host.checkout.locate(name);
    const fault = path === name ? null : pathFault(key, path);
    if (!fault) return path;
    throw new SyncError(
      'unreadable',
      `${name} is a link to ${path}, which ${fault}.`,
      'Put a plain file in its place.',
    );
  }

  /** `lenient` is for a version that is only compared with: all of it, or its task files alone. */
  async read(source: 'work' | 'index' | 'head', lenient: boolean | 'todo' = false, only: Only = {}): Promise<Tree> {
    const { repo, checkout } = this.host;
    const config = this.config();
    if (source === 'head') {
      const [tree] = repo.head
        ? await this.readCommits([{ commit: repo.head, config, branch: repo.branch, lenient: lenient === true }])
        : [];
      return tree ?? this.treeOf(config, namedFiles(config), { paths: [], packed: [] }, [], lenient);
    }
    const isOne = hasOneFile(config);
    const [names, { paths: tracked, packed }] = await Promise.all([
      (!isOne && only.todos) || this.taskFiles(config, source),
      only.devlogs ? { paths: only.devlogs, packed: [] } : this.devlogs.tracked(config, source),
    ]);
    const devlogs =
      source === 'work' && !only.devlogs
        ? [...new Set([...tracked, ...this.devlogs.onDisk(config, packed)])].sort()
        : tracked;
    const paths = [...(isOne ? [this.todoPath] : names.map((name) => this.locateOr(name))), ...devlogs];
    if (source === 'work') {
      const contents = await checkout.readWork(paths, isOne ? this.todoPath : undefined, devlogs);
      const tree = await this.treeOf(config, names, { paths: devlogs, packed }, contents, lenient);
      // Only planning a checkpoint needs `untracked`, and a caller that names the files has its plan already.
      if (!only.todos) tree.files.untracked = await untrackedIn(this.host, config, tree, (name) => this.locateOr(name));
      return tree;
    }
    const found = await checkout.readStored(paths.map((path) => ({ object: staged(path), path })));
    return this.treeOf(
      config,
      names,
      { paths: devlogs, packed },
      found.map((object) => object?.bytes),
      lenient,
    );
  }

  /** A devlog that git ignores is in no commit, so part of the work tree's copy stands in for it, except in a lenient tree. */
  async readCommits(revisions: Revision[]): Promise<Tree[]> {
    const { objects, checkout } = this.host;
    const listing = Promise.all(revisions.map(({ commit, config }) => this.taskFiles(config, { commit })));
    const listed = await Promise.all(
      revisions.map(({ commit, config, skipsDevlog }) =>
        skipsDevlog ? { paths: [], packed: [] } : this.devlogs.tracked(config, { commit }),
      ),
    );
    const lists = await listing;
    const wanted = revisions.flatMap(({ commit }, at) =>
      [...(lists[at] ?? []), ...(listed[at]?.paths ?? [])].map((name) => ({
        object: `${commit}:${name}`,
        path: this.locateOr(name),
      })),
    );
    const found = await checkout.readStored(wanted);
    const trees = revisions.map(async ({ commit, config, branch, lenient }, at) => {
      const { paths: names, packed } = listed[at] as DevlogList;
      const todos = lists[at] ?? [];
      const own = found.splice(0, todos.length + names.length);
      const outside = own.findIndex(
        (object, index) => object?.type === 'symlink' && (hasOneFile(config) || index >= todos.length),
      );
      if (outside >= 0 && !lenient) throw leadsOut([...todos, ...names][outside] as string);
      const contents = own.map((object) => (object?.type === 'blob' ? object.bytes : null));
      const paths = names.map((name) => this.locateOr(name));
      const held = new Set(paths.filter((_, index) => contents[todos.length + index]));
      const ignored = lenient
        ? []
        : await objects.ignored(this.devlogs.onDisk(config, packed).filter((path) => !held.has(path)));
      return this.treeOf(
        config,
        todos,
        { paths: [...paths, ...ignored], packed },
        [...contents, ...(await this.devlogs.readIgnored(ignored, commit, branch))],
        lenient,
      );
    });
    return Promise.all(trees);
  }

  readConfigs(commits: string[]): Promise<(Config | SyncError | null)[]> {
    return readConfigs(this.host, commits);
  }

  /** Files that git does not ignore. */
  matching(globs: string[]): Promise<string[]> {
    return this.host.objects.matching(globs, true);
  }

  /** The files of this name that HEAD lacks and no pattern matches, read as the kept file `as`. */
  async readArrivals(source: 'index' | 'work', basename: string, as: string): Promise<Todo[]> {
    const { objects, checkout, repo } = this.host;
    const named = await objects.matching([`**/${basename}`], source === 'work');
    const inHead = await objects.read(named.map((path) => `${repo.head}:${path}`));
    const paths = named.filter((path, at) => !inHead[at] && !policyOf(this.config(), path));
    const found =
      source === 'work'
        ? await checkout.readWork(paths)
        : (await checkout.readStored(paths.map((path) => ({ object: staged(path), path })))).map((each) => each?.bytes);
    return found.map((bytes) => readTodo(bytes?.toString() ?? '', as, { allowConflicts: true, isKept: true }));
  }

  /** The devlog's files that differ on disk from this commit's. Where each checkpoint has a file, only the new ones are read. */
  async readUncommittedDevlogs(commit: Tree): Promise<Map<string, string>> {
    const config = this.config();
    const { devlogs } = commit.files;
    const onDisk = this.devlogs.onDisk(config, commit.packed);
    const paths = config.devlog.includes('{entry}') ? onDisk.filter((path) => devlogs.get(path) === undefined) : onDisk;
    const texts = (await this.host.checkout.readWork(paths)).map((bytes) => (bytes ? textOf(bytes) : ''));
    const changed = paths.filter((path, at) => texts[at] !== devlogs.get(path));
    const ignored = new Set(await this.host.objects.ignored(changed));
    return new Map(
      changed.flatMap((path) => (ignored.has(path) ? [] : [[path, texts[paths.indexOf(path)] as string] as const])),
    );
  }

  private taskFiles(config: Config, source: TreeSource): Promise<string[]> {
    return findTaskFiles(this.host, config, source, (name) => this.locateOr(name));
  }

  private async treeOf(
    config: Config,
    names: string[],
    { paths, packed }: DevlogList,
    contents: (Buffer | null | undefined)[],
    lenient: boolean | 'todo' = false,
  ): Promise<Tree> {
    const texts = await Promise.all(
      [...names, ...paths].map((name, at) => {
        const [bytes, isTodo] = [contents[at], at < names.length];
        if (!bytes || lenient === true || (lenient === 'todo' && isTodo)) return bytes ? textOf(bytes) : undefined;
        const read = (): Promise<string> => this.host.checkout.checkText(bytes, name, isTodo).then(() => textOf(bytes));
        return isTodo && !hasOneFile(config) ? attempt(read) : read();
      }),
    );
    const files = names.map((name, at): [string, TaskFile] => {
      const [text = '', isKept] = [texts[at], policyOf(config, name) === 'keep'];
      return [name, text instanceof SyncError ? { text: String(contents[at]), isKept, fault: text } : { text, isKept }];
    });
    const logs = paths.map((path, at) => [path, texts[names.length + at]] as const);
    const devlogs = new Devlogs(logs.filter((pair): pair is [string, string] => pair[1] !== undefined));
    devlogs.packed = packed;
    return new Tree(
      { taskFiles: new Map(files), todoName: this.fileAtHand(config), hasOneFile: hasOneFile(config), devlogs },
      lenient !== false,
    );
  }

  /** As `locate`, but a bad symbolic link gives the name itself, since it must not stop a commit from being read. */
  locateOr(name: string): string {
    try {
      return this.host.checkout.locate(name);
    } catch (error) {
      if (error instanceof SyncError) return name;
      throw error;
    }
  }
}
