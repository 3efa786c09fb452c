// When two tasks are the same task. `match.ts` builds on these to pair two whole versions of a file.
import { groupBy } from '../base/collections.js';
import type { Task, Todo } from './parse.js';

/** Equal for two lists of the same tasks in the same states. */
export function outlineOf(tasks: Task[]): string {
  return tasks.map(({ state, key }) => state + key).join('\n');
}

export function keyCounter(tasks: Task[]): (key: string) => number {
  const groups = groupBy(tasks, (task) => task.key);
  return (key) => groups.get(key)?.length ?? 0;
}

/** The task in a later reading of its file. Among twins only its line tells which. */
export function findAgain(todo: Pick<Todo, 'tasks'>, task: Task): Task | undefined {
  const twins = todo.tasks.filter((each) => each.key === task.key);
  return twins.length === 1 ? twins[0] : twins.find((each) => each.start === task.start);
}

/** For an entry's parent, of which only the title was kept. People may have added to it since. */
export function findByTitle(todo: Todo, title: string | undefined): Task | undefined {
  if (title === undefined) return undefined;
  const extended = todo.tasks.filter((task) => isExtended({ title }, task));
  return extended.find((task) => task.title === title) ?? (extended.length === 1 ? extended[0] : undefined);
}

/** People add a date or a link to a title as they tick it. */
export function isExtended(old: Pick<Task, 'title'>, task: Task): boolean {
  return task.title.startsWith(old.title);
}

/** How many vanished tasks at one place are tried for each new one, which keeps a wholly rewritten file linear. */
const MOST_CANDIDATES = 20;

/** For each task with no link whose title is new, the vanished task at the same place that it rewords. */
export function findRewordings(before: Task[], after: Task[]): Map<Task, Task> {
  const [oldKeys, newKeys] = [before, after].map((tasks) => new Set(tasks.map(({ key }) => key))) as [
    Set<string>,
    Set<string>,
  ];
  /** The tasks that the other version lacks, by the shared task that they follow. */
  const gapsOf = (tasks: Task[], shared: Set<string>): Map<string, Task[]> => {
    let above = '';
    const gaps = groupBy(tasks, ({ key, pkbId }) => {
      if (shared.has(key)) above = key;
      return shared.has(key) || pkbId ? 'none' : above;
    });
    gaps.delete('none');
    return gaps;
  };
  const vanished = gapsOf(before, newKeys);
  const found = new Map<Task, Task>();
  for (const [above, tasks] of vanished.size > 0 ? gapsOf(after, oldKeys) : []) {
    const olds = vanished.get(above) ?? [];
    let next = 0;
    for (const task of tasks) {
      const near = olds.slice(next, next + MOST_CANDIDATES);
      const old = near.find((each) => isExtended(each, task)) ?? near.find((each) => isReworded(each, task));
      if (!old) continue;
      found.set(task, old);
      next += near.indexOf(old) + 1;
    }
  }
  return found;
}

/** Half the words of the shorter title are in the other. A wrong guess can cost a conflict, never text. */
export function isReworded(old: Task, task: Task): boolean {
  if (old.pkbId && task.pkbId) return old.title === task.title;
  const [a = [], b = []] = [old, task].map(
    ({ title }) => title.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]+/gu) ?? [],
  );
  const words = new Set<string>(b);
  const shared = a.filter((word) => words.has(word)).length;
  return shared > 0 && shared * 2 >= Math.min(a.length, b.length);
}
