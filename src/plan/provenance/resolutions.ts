// The tasks that were resolved between some versions of a repository and a later one.
import { groupBy } from '../../base/collections.js';
import { itemOf } from '../../devlog/entry.js';
import { type ArchivedTask, standingTasks } from '../../devlog/history.js';
import { ownNotes } from '../../todo/notes.js';
import type { Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { newTicks } from '../checkpoint/kept-ticks.js';
import type { Tree } from '../files/tree.js';

/** A task, and the version that it was read in. */
export interface FoundTask {
  task: Task;
  /** Null while it has no entry. */
  archived: ArchivedTask | null;
  tree: Tree;
  /** Null for the work tree. */
  commit: string | null;
}

/** Tells one resolution from another. */
export function keyOfFound({ task, archived, commit }: FoundTask): string {
  return archived ? `${archived.entry.meta.id}/${archived.index}` : `${commit}:${task.file}:${task.start}`;
}

export function notesOfFound({ task, archived, tree }: FoundTask): string[] {
  return ownNotes(archived ? itemOf(archived.entry).todo : tree.at(task.file).todo, task);
}

/** Tells what the task files of these versions say of an entry's task. */
export function statesIn(bases: Tree[]): (archived: ArchivedTask) => 'open' | 'resolved' | 'absent' {
  let byKey: Map<string, Task[]>[] | undefined;
  return ({ task, entry: { meta } }) => {
    byKey ??= bases.map(({ tasks }) => groupBy(tasks, ({ key }) => key));
    // Features repeat each other's tasks, so with no link the file counts too.
    const isSame = ({ file }: Task): boolean => task.pkbId !== null || file === (meta.file ?? file);
    const held = byKey.map((each) => each.get(task.key)?.filter(isSame) ?? []).filter((lines) => lines.length > 0);
    if (held.length === 0) return 'absent';
    return held.some((lines) => lines.every(({ state }) => isResolved(state))) ? 'resolved' : 'open';
  };
}

/** The ticks that are new in the task files and have no entry, as when no hook ran. */
export function unloggedTicks(tree: Tree, bases: Tree[], logged: FoundTask[]): Task[] {
  const entries = groupBy(logged, ({ task }) => task.key);
  // A line that a stale editor brought back has its entry already.
  const isCopy = (task: Task): boolean =>
    bases.some((base) => base.archivedAs(task).some(({ entry }) => task.file === (entry.meta.file ?? task.file)));
  // A file that arrives with its ticks, as at adoption, does not say when they were made.
  const isDated = ({ file, key }: Task): boolean =>
    bases.some((base) => base.at(file).todo.text !== '' || base.tasks.some((each) => each.key === key));
  return newTicks(bases, [tree]).filter((task) => isDated(task) && !entries.get(task.key)?.pop() && !isCopy(task));
}

/** The tasks of the entries that name their commit, by that commit. Those that were reopened since are among them. */
export function byNamedCommit({ history }: Tree): Map<string, ArchivedTask[]> {
  const naming = history.holding('"commit":').filter(({ meta }) => meta.commit);
  return groupBy(standingTasks(naming, new Set()), ({ entry }) => entry.meta.commit as string);
}
