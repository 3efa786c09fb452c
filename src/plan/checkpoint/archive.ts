import { groupBy } from '../../base/collections.js';
import { digest } from '../../base/ids.js';
import { type Entry, type EntryMeta, NO_ORIGIN } from '../../devlog/entry.js';
import { itemText, standsAlone } from '../../todo/item-text.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { removeTasks } from '../../todo/remove.js';
import { isResolved } from '../../todo/states.js';
import type { PastTick } from './past-ticks.js';

/** The outermost tasks that are resolved with all below them, and share their row with no other task. */
export function finishedTasks(todo: Todo): Task[] {
  if (!todo.tasks.some((task) => isResolved(task.state))) return [];
  const isFinished = (task: Task): boolean =>
    isResolved(task.state) &&
    (task.pkbId === null || twinsOf(todo, task).length === 1) &&
    task.children.every(isFinished);
  const outermost = (tasks: Task[]): Task[] =>
    tasks.flatMap((task) => (isFinished(task) ? [task] : outermost(task.children)));
  return outermost(todo.tasks.filter((task) => !task.parent));
}

export interface Archive {
  /** todo.md without the archived tasks. */
  remaining: string;
  archived: Task[];
  /** The items whose lines go: those, or where one is kept, the tasks below it that are not. */
  removed: Task[];
  warnings: string[];
}

export interface Holding {
  /** It is not archived now. */
  waits?(task: Task): boolean;
  /** It gets its entry, and keeps its line. */
  keeps?: ((task: Task) => boolean) | undefined;
}

export function planArchive(todo: Todo, { waits, keeps }: Holding = {}): Archive {
  const finished = finishedTasks(todo).filter((task) => !waits?.(task));
  const movable = finished.filter((task) => standsAlone(todo, task));
  const isKept = (task: Task): boolean => keeps !== undefined && subtree(task).some(keeps);
  const leaving = (tasks: Task[]): Task[] => tasks.flatMap((task) => (isKept(task) ? leaving(task.children) : task));
  const { text: remaining, removed } = removeTasks(todo, leaving(movable));
  const gone = new Set([...removed, ...movable.filter(isKept)]);
  const stuck = finished
    .filter((task) => !gone.has(task))
    .map(
      (task) =>
        `${todo.name}:${task.start + 1} stays: moving it would change how its lines are read. Even out the indentation there.`,
    );
  return {
    remaining,
    archived: movable.filter((task) => gone.has(task)),
    removed,
    warnings: [...todo.warnings, ...stuck],
  };
}

export interface EntryContext {
  date: string;
  author: string | null;
  /** There are several task files. */
  namesFile?: boolean;
  /** The receipt that the task's row was echoed with before now, if it was. */
  earlierReceipt(row: string): string | undefined;
  wasClosed(row: string): boolean;
  /** The id that an aborted commit gave this task, or else a new one. */
  idFor(task: Task): string;
  /** The tasks that an earlier commit resolved. */
  past?: Map<Task, PastTick>;
  /** See `originsOf`. */
  origins?: Map<Task, string>;
}

const TWINS = new WeakMap<Todo, Map<string, Task[]>>();

/** The tasks with this one's key, itself among them. */
export function twinsOf(todo: Todo, { key }: Task): Task[] {
  const byKey = TWINS.get(todo) ?? groupBy(todo.tasks, (task) => task.key);
  TWINS.set(todo, byKey);
  return byKey.get(key) ?? [];
}

/** `held` are the tasks that the entry's text will have, where some below the task are left out. */
export function entryFor(todo: Todo, task: Task, context: EntryContext, held: Task[] = subtree(task)): Entry {
  const receipt = (each: Task): string | undefined =>
    each.pkbId !== null && each.state === 'done' ? context.earlierReceipt(each.pkbId) : undefined;
  const past = context.past?.get(task);
  // Every clone that archives a committed tick makes the same entry of it.
  const pastId = ({ commit }: PastTick): string => {
    const twins = twinsOf(todo, task).filter((each) => context.past?.get(each)?.commit === commit);
    return digest([commit, task.key, twins.indexOf(task), ...(context.namesFile ? [task.file] : [])].join()).slice(
      0,
      12,
    );
  };
  const id = receipt(task) ?? (past ? pastId(past) : context.idFor(task));
  const meta: EntryMeta = { id, date: past?.date ?? context.date };
  const author = past?.author ?? context.author;
  if (author) meta.author = author;
  if (past) meta.commit = past.commit;
  if (context.namesFile) meta.file = task.file;
  if (task.parent) meta.parent = task.parent.title;
  else if (task.heading) meta.heading = task.heading;
  const nested = subtree(task)
    .slice(1)
    .map((each) => [each.pkbId, receipt(each)])
    .filter(([, id]) => id);
  if (nested.length > 0) meta.receipts = Object.fromEntries(nested);
  const closed = subtree(task).flatMap(({ pkbId, state }) =>
    pkbId && state === 'done' && context.wasClosed(pkbId) ? pkbId : [],
  );
  if (closed.length > 0) meta.closed = closed;
  if (held.some((each) => context.origins?.has(each)))
    meta.origins = held.map((each) => context.origins?.get(each) ?? NO_ORIGIN).join(' ');
  return { meta, text: itemText(todo, task) };
}
