import { join } from 'node:path';
import { SyncError } from '../base/errors.js';
import { devlogsOf } from '../config/config.js';
import { policyOf } from '../config/task-files.js';
import { devlogFolder } from '../devlog/path.js';
import { todoOf } from '../plan/files/tree.js';
import type { Todo } from '../todo/parse.js';
import { NEW_TODO } from '../todo/states.js';
import { checkedEntry, type Swap } from './checkout.js';
import { TreeReader } from './trees.js';

/** New texts. Devlogs go by path. */
export interface Edits {
  /** For the task file at hand. */
  todo?: string | undefined;
  /** For any task file, by its name. */
  todos?: Map<string, string>;
  devlogs?: Map<string, string>;
  /** Paths that git is known to track, which spares asking whether it ignores them. */
  tracked?: string[];
}

export function noFileHere(): SyncError {
  return new SyncError(
    'usage',
    'No "todo" file is at or above this folder.',
    'Change to a folder that has one, or name one with --file.',
  );
}

/** The only writer of the task files and the devlog, in the work tree and the index. */
export class Files extends TreeReader {
  /** Null when there is no such file. */
  async readTodoText(): Promise<string | null> {
    const { checkout } = this.host;
    const [bytes] = await checkout.readWork([this.todoPath], this.todoPath);
    return bytes ? checkout.textOf(bytes, this.todoName, true) : null;
  }

  async readTodo(ifMissing = ''): Promise<Todo> {
    const name = this.todoName;
    return todoOf((await this.readTodoText()) ?? ifMissing, name, policyOf(this.config(), name) === 'keep');
  }

  /** For git: the files and folders that hold the devlog, the current one last. */
  get devlogPlaces(): string[] {
    return devlogsOf(this.config()).map((name) => devlogFolder(this.locateOr(name)) ?? this.locateOr(name));
  }

  get isTodoCheckedOut(): boolean {
    return this.host.disk.has(join(this.host.repo.root, this.locateOr(this.todoName)));
  }

  async readCommittedTodo(): Promise<string> {
    const { repo, checkout } = this.host;
    const [object] = await checkout.readStored([
      { object: `${repo.head ?? 'HEAD'}:${this.todoPath}`, path: this.todoPath },
    ]);
    return object?.bytes.toString() ?? '';
  }

  async isTodoStaged(): Promise<boolean> {
    const { repo, objects } = this.host;
    const path = this.todoPath;
    const [[entry], [committed]] = await Promise.all([
      objects.index([path]),
      objects.read([`${repo.head ?? 'HEAD'}:${path}`]),
    ]);
    return checkedEntry(entry) !== undefined && entry?.oid !== committed?.oid;
  }

  /** The text that a swap took out of the index, and the one that it put in. */
  async readSwap({ path, before, after }: Swap): Promise<(string | undefined)[]> {
    const found = await this.host.checkout.readStored([before, after].map((oid) => ({ object: oid ?? '', path })));
    return found.map((object) => object?.bytes.toString());
  }

  /** Whether HEAD holds just what these swaps put in the index. */
  async areCommitted(swaps: Swap[]): Promise<boolean> {
    const { repo, objects } = this.host;
    const found = await objects.read(swaps.map(({ path }) => `${repo.head ?? 'HEAD'}:${path}`));
    return swaps.every(({ after }, at) => found[at]?.oid === after);
  }

  /** HEAD is asked first, since a hook has that answer at hand. */
  async isDevlogIgnored(): Promise<boolean> {
    const { repo, objects } = this.host;
    const place = this.devlogPlaces.at(-1) as string;
    const [committed] = await objects.read([`${repo.head ?? 'HEAD'}:${place}`]);
    return !committed && (await objects.ignored([this.locateOr(this.config().devlog)])).length > 0;
  }

  ignoredAmong(paths: string[]): Promise<string[]> {
    return this.host.objects.ignored(paths);
  }

  /**
   * Changes the work tree. The devlog goes first, so that no task is ever in neither file. Needs the worktree lock.
   * Git does not see a todo.md outside the sparse cone, so that is staged. A devlog there is checked out: it must not be
   * committed without todo.md, and `git reset` would discard entries that only the index has.
   */
  async write({ devlogs = new Map(), tracked = [], ...edits }: Edits, followsCommit = false): Promise<void> {
    const { checkout } = this.host;
    const todos = this.locateTodos(edits);
    if (!followsCommit) await checkout.checkFilters([...devlogs.keys()], this.todoPath);
    for (const [path, text] of devlogs) await checkout.writeWork(this.locate('devlog', path), text, 'check out');
    await checkout.keepSpares(new Map([...devlogs].map(([path, text]) => [this.locateOr(path), text])), tracked);
    for (const [path, text] of todos) await checkout.writeWork(path, text, followsCommit ? 'skip' : 'stage');
  }

  /** Writes what `change` makes of todo.md, and gives that back. A missing file starts as a new one. */
  async editTodo(change: (todo: Todo) => Todo): Promise<Todo> {
    const before = await this.readTodo(NEW_TODO);
    const after = change(before);
    if (after.text !== before.text && !policyOf(this.config(), before.name)) throw noFileHere();
    if (after.text !== before.text) await this.write({ todo: after.text });
    return after;
  }

  /** The first half of a change to the index, so that a journal can be written before `swap` makes it. */
  async prepare({ devlogs = new Map(), ...edits }: Edits): Promise<Swap[]> {
    await this.host.checkout.checkFilters([...devlogs.keys()], this.todoPath);
    return this.host.checkout.prepare(new Map([...this.locateTodos(edits), ...devlogs]));
  }

  pending(swaps: Swap[]): Promise<Swap[]> {
    return this.host.checkout.pending(swaps);
  }

  swap(swaps: Swap[], refresh = false): Promise<boolean> {
    return this.host.checkout.swap(swaps, refresh);
  }

  private locateTodos({ todo, todos = new Map() }: Edits): [path: string, text: string][] {
    const all = [...todos, ...(todo === undefined ? [] : [[this.todoName, todo] as const])];
    return all.map(([name, text]) => [this.locate('todo', name), text]);
  }
}
