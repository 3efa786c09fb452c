import { groupBy } from '../../base/collections.js';
import { isReworded } from '../../todo/identity.js';
import { LIST_MARKER } from '../../todo/lines.js';
import { readTodo, type Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import type { Tree } from '../files/tree.js';

/** The commit that resolved a task while no hook ran. */
export interface PastTick {
  commit: string;
  date: string;
  author: string;
  /** Its parent held the task open. Otherwise the line came in resolved. */
  wasOpen: boolean;
}

/** What one commit did to todo.md. */
type Change = Omit<PastTick, 'wasOpen'> & { added: string[]; removed: string[] };

const LEAD = `^[\\s>\\ufeff]*(?:${LIST_MARKER}\\s+)+`;
const [TASK_LINE, RESOLVED_LINE] = [new RegExp(LEAD), new RegExp(`${LIST_MARKER}\\s+\\\\?\\[[xX~>]`)];

/** Far cheaper than parsing. */
export function mayHoldResolved(text: string): boolean {
  return RESOLVED_LINE.test(text);
}

export function tickedRows(tasks: Task[]): string[] {
  return tasks.flatMap(({ state, pkbId }) => (state === 'done' && pkbId) || []);
}

/** The rows whose lines stand ticked in a tree's task files, as when no hook archived them. */
export function tickedLines(tree: Tree): string[] {
  const views = tree.names.map((name) => tree.at(name)).filter(({ files }) => mayHoldResolved(files.todo));
  return views.flatMap(({ todo }) => tickedRows(todo.tasks));
}

/** The tasks among some lines of a file, without their nesting. */
export function tasksIn(lines: string[]): Task[] {
  const items = lines.filter((line) => TASK_LINE.test(line)).map((line) => `${line.replace(TASK_LINE, '- ')}\n`);
  return readTodo(items.join(''), 'todo.md', { allowConflicts: true }).tasks;
}

/** Finds the commit that gave each task its mark, through later rewordings and moves. `changes` come newest first. */
export function findPastTicks(tasks: Task[], changes: Change[]): Map<Task, PastTick> {
  const found = new Map<Task, PastTick>();
  /** Each task that is still looked for, as it read at this point in history. */
  const sought = new Map(tasks.map((task) => [task, task]));
  for (const { added, removed, ...change } of changes) {
    if (sought.size === 0) break;
    const [before, after] = [new Set(tasksIn(removed)), groupBy(tasksIn(added), ({ state, key }) => state + key)];
    const take = (among: Task[] = [], matches: (old: Task) => boolean = () => true): Task | undefined => {
      const old = among.find((each) => before.has(each) && matches(each));
      if (old) before.delete(old);
      return old;
    };
    const keptKeys = new Set([...after.values()].flat().map(({ key }) => key));
    const byKey = groupBy(before, ({ key }) => key);
    const vanished = [...before].filter(({ key }) => !keptKeys.has(key));
    for (const [task, then] of sought) {
      if (!after.get(then.state + then.key)?.pop()) continue;
      const old =
        take(byKey.get(then.key), (each) => each.state === then.state) ??
        take(byKey.get(then.key)) ??
        take(vanished, (each) => isReworded(each, then));
      if (old?.state === then.state) sought.set(task, old);
      else {
        found.set(task, { ...change, wasOpen: old !== undefined && !isResolved(old.state) });
        sought.delete(task);
      }
    }
  }
  return found;
}
