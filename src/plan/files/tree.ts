import { groupBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { type Remembered, remembered } from '../../base/memo.js';
import { isSameButForEol } from '../../base/text.js';
import { DevlogFile } from '../../devlog/devlog-file.js';
import type { Devlogs, PackedMonth } from '../../devlog/devlogs.js';
import { type Entry, entryIdsIn, hasEntry, itemOf, mayHaveConflict } from '../../devlog/entry.js';
import { type ArchivedTask, History } from '../../devlog/history.js';
import { keyOf } from '../../todo/key.js';
import { mayLink } from '../../todo/link.js';
import { ownNotes } from '../../todo/notes.js';
import { readTodo, type Task, type Todo } from '../../todo/parse.js';
import { isGivenUp, isResolved } from '../../todo/states.js';
import { archivedLink, followsRow, isTicked, type Link } from './link.js';

export interface TaskFile {
  text: string;
  isKept: boolean;
  /** Why its bytes are no text. `text` is then only fit to be compared. */
  fault?: SyncError;
}

export interface TreeFiles {
  /** By name, in the config's order. */
  taskFiles: Map<string, TaskFile>;
  /** The name of the task file at hand. */
  todoName: string;
  /** See `hasOneFile`. */
  hasOneFile?: boolean;
  /** In the work tree: the files with resolved tasks that git does not track, and whose text must stay out of the devlog. */
  untracked?: Set<string>;
  devlogs: Map<string, string> & Partial<Pick<Devlogs, 'packed'>>;
}

/** What the views of one tree share. */
interface Parsed {
  todos: Map<string, Todo | SyncError>;
  history?: History;
  tasks?: Task[];
  links?: Map<string, Task[]>;
  searches: number;
  /** The devlog file of each entry id, outside the packed months. */
  paths?: Map<string, string>;
  idSearches: number;
}

/** Past this many look-ups, parsing everything once is cheaper than searching each time. */
const SEARCHES_BEFORE_INDEX = 32;

/** Parsed files are cached across trees, since a run's trees mostly hold the same texts. */
const [TODOS, DEVLOGS] = [new Map<string, Remembered<Todo>>(), new Map<string, Remembered<DevlogFile>>()];

/** As `readTodo`, but a text is parsed once. */
export function todoOf(text: string, name: string, isKept: boolean, allowConflicts = false): Todo {
  const read = (): Todo => readTodo(text, name, { allowConflicts, isKept });
  return remembered(TODOS, `${name}\n${allowConflicts}${isKept}`, text, read);
}

function firstWith(id: string, devlogs: Iterable<[path: string, text: string]>): string | undefined {
  return [...devlogs].find(([, text]) => hasEntry(text, id))?.[0];
}

/** The task files and the devlog in one commit, or in the work tree. Each is parsed when it is first needed. */
export class Tree {
  /** With the text and the policy of the file at hand. */
  readonly files: TreeFiles & { todo: string; isKept: boolean };

  /** A lenient tree is only compared with: what cannot be read in it counts as absent. */
  constructor(
    files: TreeFiles,
    private readonly lenient = false,
    private readonly parsed: Parsed = { todos: new Map(), searches: 0, idSearches: 0 },
  ) {
    const { text = '', isKept = false } = files.taskFiles.get(files.todoName) ?? {};
    this.files = { ...files, todo: text, isKept };
  }

  get names(): string[] {
    return [...this.files.taskFiles.keys()];
  }

  has(name: string): boolean {
    return this.files.taskFiles.has(name);
  }

  /** Whether this file's resolved tasks may go to the devlog. */
  isLogged(name: string): boolean {
    return !this.files.untracked?.has(name);
  }

  /** The same tree, with another file at hand. One that it lacks is empty. */
  at(name: string): Tree {
    return name === this.files.todoName ? this : new Tree({ ...this.files, todoName: name }, this.lenient, this.parsed);
  }

  changedSince(older: Tree): string[] {
    const names = new Set([...this.names, ...older.names]);
    return [...names].filter((name) => !isSameButForEol(this.at(name).files.todo, older.at(name).files.todo));
  }

  /** The file at hand. Among several, one that cannot be read is empty, and hides no other. */
  get todo(): Todo {
    const todo = this.parse();
    if (!(todo instanceof SyncError)) return todo;
    if (!this.lenient && this.files.hasOneFile) throw todo;
    return readTodo('', this.files.todoName);
  }

  get todos(): Todo[] {
    return this.names.map((name) => this.at(name).todo);
  }

  get tasks(): Task[] {
    this.parsed.tasks ??= this.todos.flatMap(({ tasks }) => tasks);
    return this.parsed.tasks;
  }

  /** Null also for the only task file, whose fault is thrown. */
  faultOf(name: string): SyncError | null {
    const todo = this.files.hasOneFile ? null : this.at(name).parse();
    return todo instanceof SyncError ? todo : null;
  }

  /** For each task file, why it cannot be read, or else what is doubtful in it. */
  warnings(): string[] {
    return this.names.flatMap((name) => this.faultOf(name)?.message ?? this.at(name).todo.warnings);
  }

  get history(): History {
    const open = ([name, text]: [string, string]): DevlogFile[] =>
      this.orElse(
        () => [remembered(DEVLOGS, name, text, () => new DevlogFile(name, text))],
        () => [],
      );
    this.parsed.history ??= new History([...this.files.devlogs].flatMap(open), this.packed);
    return this.parsed.history;
  }

  get packed(): PackedMonth[] {
    return this.files.devlogs.packed ?? [];
  }

  /** Whether the devlog has this text anywhere. */
  mentions(text: string): boolean {
    return (
      [...this.files.devlogs.values()].some((each) => each.includes(text)) ||
      this.packed.some((month) => month.holding(text).length > 0)
    );
  }

  /** Throws now what reading either file would throw later. */
  checkReadable(): void {
    void [this.files.hasOneFile && this.todo, this.history];
  }

  /** The tasks in todo.md, by the row that they link. */
  get linked(): Map<string, Task[]> {
    this.parsed.links ??= groupBy(
      this.tasks.filter((task) => task.pkbId !== null),
      (task) => task.pkbId as string,
    );
    return this.parsed.links;
  }

  /** False when `link` would find nothing. It is quicker, for callers that go through every row. */
  mayHave(row: string): boolean {
    return this.linked.has(row) || this.history.mayLink(row);
  }

  link(row: string): Link | null {
    const inTodo = this.linesOf(row);
    const [task] = inTodo;
    const archived = task && !isResolved(task.state) ? undefined : this.archivedAs({ key: keyOf(row, '') }).at(-1);
    // A logged task's line may stay until the trunk takes it out. That line is the entry's task, not a new one.
    if (archived && (!task || this.isKept(task, archived)))
      return { ...archivedLink(row, archived), inTodo, ...(task && { task }) };
    return task ? { row, task, archived: null, receipt: null, receipts: [], inTodo } : null;
  }

  /**
   * The row's tick, also where a merge has put an open line beside its entry. In a kept file an open line outranks
   * the entry, since that is how a task is unticked there.
   */
  tickOf(row: string): Link | null {
    const link = this.link(row);
    if (!link || isResolved(link.task.state)) return link && isTicked(link) ? link : null;
    const archived = this.at(link.task.file).files.isKept ? undefined : this.archivedAs(link.task).at(-1);
    return archived?.task.state === 'done' ? archivedLink(row, archived) : null;
  }

  /** Whether a tick that stands for work is here. One that only followed its row does not outlast a revert of that work. */
  holdsWorkOf(row: string): boolean {
    const tick = this.tickOf(row);
    if (!tick || !followsRow(tick)) return tick !== null;
    return this.archivedAs(tick.task).some(
      (archived) => archived.task.state === 'done' && !followsRow({ row, archived }),
    );
  }

  notesOf({ inTodo: [task], archived }: Link): string[] {
    if (task) return ownNotes(this.at(task.file).todo, task);
    return archived ? ownNotes(itemOf(archived.entry).todo, archived.task) : [];
  }

  isKept(task: Task, archived: ArchivedTask | undefined = this.archivedAs(task).at(-1)): boolean {
    return archived?.entry.meta.kept === true && archived.task.state === task.state;
  }

  /** The decisions to cancel a row, but for those whose task is open or done again. */
  decisions(): { row: string; by?: string; entry: Entry }[] {
    return this.history.holding('"cancels"').flatMap((entry) => {
      const { cancels } = entry.meta;
      const link = cancels && this.link(cancels.row);
      return cancels && (!link || isGivenUp(link.task.state)) ? { ...cancels, entry } : [];
    });
  }

  /** The standing entries that hold this task, oldest first. Only those that may hold it are parsed. */
  archivedAs({ key }: Pick<Task, 'key'>): ArchivedTask[] {
    return this.history.archivedAs(key);
  }

  /** The devlog file that an entry of this tree is in. */
  pathOf({ meta }: Entry): string {
    return this.fileWith(meta.id) ?? firstWith(meta.id, this.monthWith(meta.id)?.files ?? []) ?? '';
  }

  /** Whether a query is the id of an archived task, which is then not looked for in titles. A number always means a line. */
  isArchivedId(word: string): boolean {
    return /\D/.test(word) && Boolean(this.link(word)?.archived);
  }

  wasReopened(row: string): boolean {
    return this.history.holding('"reopens"').some(({ meta }) => meta.reopens?.key === keyOf(row, ''));
  }

  hasEntry(id: string | undefined): boolean {
    return id !== undefined && (this.fileWith(id) ?? this.monthWith(id)) !== undefined;
  }

  links(rows: Iterable<string>): Link[] {
    return [...new Set(rows)].flatMap((row) => this.link(row) ?? []);
  }

  rowsIn(entries: Entry[]): string[] {
    return this.history.tasks(entries).flatMap(({ task }) => task.pkbId ?? []);
  }

  /** The links whose latest entry is one of these. */
  linksArchivedIn(entryIds: string[]): Link[] {
    if (entryIds.length === 0) return [];
    const ids = new Set(entryIds);
    const rows = this.rowsIn(this.history.withIds(entryIds));
    return this.links(rows).filter(({ archived }) => archived && ids.has(archived.entry.meta.id));
  }

  allLinks(): Link[] {
    return this.links([...this.rowsIn(this.history.entries), ...this.linked.keys()]);
  }

  private fileWith(id: string): string | undefined {
    const { parsed, files } = this;
    if (++parsed.idSearches <= SEARCHES_BEFORE_INDEX) return firstWith(id, files.devlogs);
    parsed.paths ??= new Map(
      [...files.devlogs].reverse().flatMap(([path, text]) => entryIdsIn(text).map((each) => [each, path] as const)),
    );
    return parsed.paths.get(id);
  }

  private monthWith(id: string): PackedMonth | undefined {
    return this.packed.find((month) => month.hasEntry(id));
  }

  private linesOf(row: string): Task[] {
    if (this.parsed.links || ++this.parsed.searches > SEARCHES_BEFORE_INDEX) return this.linked.get(row) ?? [];
    const views = this.names.map((name) => this.at(name)).filter(({ files }) => mayLink(files.todo, row));
    return views.flatMap(({ todo }) => todo.tasks.filter(({ pkbId }) => pkbId === row));
  }

  private parse(): Todo | SyncError {
    const { todo, todoName, isKept, taskFiles } = this.files;
    let found = this.parsed.todos.get(todoName) ?? taskFiles.get(todoName)?.fault;
    try {
      const allowConflicts = this.lenient && mayHaveConflict(todo);
      found ??= todoOf(todo, todoName, isKept, allowConflicts);
    } catch (error) {
      if (!(error instanceof SyncError)) throw error;
      found = error;
    }
    this.parsed.todos.set(todoName, found);
    return found;
  }

  private orElse<T>(read: () => T, absent: () => T): T {
    try {
      return read();
    } catch (error) {
      if (this.lenient) return absent();
      throw error;
    }
  }
}
