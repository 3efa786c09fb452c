import { receiptOf } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { subtree, type Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';

/** What one tree says of one row: its task in todo.md, or else its latest in the devlog. */
export interface Link {
  row: string;
  task: Task;
  /** Null until the task has its entry. */
  archived: ArchivedTask | null;
  /** Fixed once the task is in the devlog. */
  receipt: string | null;
  /** `receipt`, and those of the entries that a merge folded into its entry. */
  receipts: string[];
  /** Every task in todo.md with this link. */
  inTodo: Task[];
  /** Of a tick that only history holds: the commit that took its line out, and the one that made it, where known. */
  vanished?: { commit: string; tickedIn: string | undefined };
}

export function archivedLink(row: string, archived: ArchivedTask): Link {
  const receipt = receiptOf(archived.entry, row);
  return {
    row,
    task: archived.task,
    archived,
    receipt,
    receipts: [receipt, ...(archived.entry.meta.same ?? [])],
    inTodo: [],
  };
}

/** Only a `[x]` marks a row done, and not while two tasks link that row. */
export function isTicked(link: Link): boolean {
  return link.task.state === 'done' && link.inTodo.length <= 1;
}

/** The row was done before this tick, as when `resolve --accept` made it. So the tick stands for no work of its own. */
export function followsRow({ row, archived }: Pick<Link, 'row' | 'archived'>): boolean {
  return archived?.entry.meta.closed?.includes(row) === true;
}

export function openTasksBelow(link: Link): Task[] {
  return link.inTodo.length === 0
    ? []
    : subtree(link.task).filter(
        (task) => task !== link.task && !isResolved(task.state) && !isOptionalIn(link.task, task),
      );
}

function isOptionalIn(top: Task, task: Task | null): boolean {
  return task !== null && task !== top && (task.isOptional || isOptionalIn(top, task.parent));
}
