import { uniqueBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import type { ArchivedTask } from '../devlog/history.js';
import { nameOf } from '../plan/finding.js';
import type { Tree } from '../plan/tree.js';
import { bringBack } from '../sync/bring-back.js';
import { editTodo, withFiles } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { readWorkTree } from '../sync/trees.js';
import { type Workspace, withWorkspace } from '../sync/workspace.js';
import { setState } from '../todo/edit.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task } from '../todo/parse.js';
import { findTask, linkedTask, matchTasks, noSuchTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';

export interface ReopenResult {
  task: TaskSummary;
  fromDevlog: boolean;
  rowReopened: boolean;
}

export function reopen(options: CloneOptions & { task: string }): Promise<ReopenResult> {
  return withWorkspace(options, async (workspace) => {
    const tree = await withFiles(workspace, () => readWorkTree(workspace));
    const inTodo = tree.isArchivedId(options.task) ? undefined : findTask(tree.todo, options.task);
    // An open local task has nothing to reopen, so an archived one of that name is meant.
    const isMeant = inTodo && (inTodo.state !== 'active' || inTodo.pkbId !== null || /^\d+$/.test(options.task));
    const archived = isMeant ? archivedTwin(tree, inTodo) : findArchived(tree, options.task);
    const known = isMeant ? inTodo : (archived?.task ?? inTodo);
    const bareRow = known || /^\d+$/.test(options.task) ? null : await workspace.pkb?.get(options.task);
    if (!known && !bareRow) throw noSuchTask(tree.todo, options.task);

    // The row goes first: if the PKB fails, nothing has changed.
    const id = known ? known.pkbId : options.task;
    const rowReopened = id !== null && (await reopenRow(workspace, id));
    if (archived) await withFiles(workspace, () => bringBack(workspace, archived, 'active'));
    const locate = (tasks: Task[]): Task | undefined => {
      const same = tasks.filter((task) => (known ? task.key === known.key : task.pkbId === id));
      return same.find((task) => !archived && task.start === inTodo?.start) ?? same.at(-1);
    };
    const todo = await editTodo(workspace, (before) => {
      if (bareRow && !linkedTask(before, bareRow.id)) return insertItem(before, newItem(bareRow.id, bareRow.title));
      const task = locate(before.tasks);
      return task ? setState(before, [task], 'active') : before;
    });
    const task = locate(todo.tasks);
    if (!task) throw noSuchTask(todo, options.task);
    return { task: summarize(task), fromDevlog: archived !== undefined, rowReopened };
  });
}

/** A run that was cut short leaves the task back in todo.md and its entry unmarked. */
function archivedTwin(tree: Tree, task: Task): ArchivedTask | undefined {
  return task.pkbId !== null && task.state === 'active' ? findArchived(tree, task.pkbId) : undefined;
}

/** The latest entry, when one task was resolved more than once. */
function findArchived(tree: Tree, query: string): ArchivedTask | undefined {
  if (/^\d+$/.test(query)) return undefined;
  const newestFirst = tree.history.tasks().reverse();
  const matches = matchTasks(
    newestFirst.map((archived) => ({ ...archived.task, archived })),
    query,
  );
  const distinct = uniqueBy(matches, ({ key }) => key);
  if (distinct.length <= 1) return distinct[0]?.archived;
  const list = distinct
    .map(({ archived, pkbId, title }) => `\n  ${archived.entry.meta.date}: ${nameOf(pkbId, title)}`)
    .join('');
  throw new SyncError(
    'usage',
    `"${query}" matches ${distinct.length} archived tasks:${list}\n`,
    'Give the id or the whole title of one.',
  );
}

async function reopenRow(workspace: Workspace, id: string): Promise<boolean> {
  const { pkb } = workspace;
  const reopened = pkb !== null && (await pkb.get(id)) !== null && (await pkb.reopen(id));
  await workspace.ledger.update((ledger) => ledger.withdraw(id));
  return reopened;
}
