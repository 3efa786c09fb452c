import { uniqueBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import type { ArchivedTask } from '../devlog/history.js';
import { nameOf } from '../plan/drift/finding.js';
import type { Tree } from '../plan/files/tree.js';
import { type Reopened, reopenRow } from '../run/completion/reopen-row.js';
import type { Context } from '../run/context.js';
import { bringBack, markReopened } from '../run/files/bring-back.js';
import { editTodo, readRecovered, withFiles } from '../run/files/edit-files.js';
import { setState } from '../todo/edit.js';
import { findAgain } from '../todo/identity.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task, Todo } from '../todo/parse.js';
import { findTask, linkedTask, matchTasks, noSuchTask, titledExactly } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { taskLine } from '../view/tasks.js';
import type { Command } from './command.js';
import { TASK } from './params.js';

export interface ReopenResult {
  /** `line` is null for work that went back to its author's branch. */
  task: Omit<TaskSummary, 'line'> & { line: number | null };
  fromDevlog: boolean;
  rowReopened: boolean;
  sentBackTo?: string;
}

export const reopen: Command<{ task: string }, ReopenResult> = {
  name: 'reopen',
  summary: 'open a task again, even from the devlog',
  params: { task: TASK },
  access: 'writes',
  mustWrite: () => 'state-and-line',
  reachesDevlog: true,
  // Not `changes-once`: a second call with the same title may find an older task of that name in the devlog.
  tool: { description: 'Open a task again, even from the devlog.' },
  run,
  render: ({ task, fromDevlog, rowReopened, sentBackTo }, colors) => [
    [
      taskLine(task, colors),
      fromDevlog && 'back from the devlog',
      sentBackTo ? `sent back to its author on ${printable(sentBackTo)}` : rowReopened && 'reopened in the PKB',
    ]
      .filter(Boolean)
      .join(', '),
  ],
};

async function run(context: Context, input: { task: string }): Promise<ReopenResult> {
  const tree = await readRecovered(context);
  const isArchived = tree.isArchivedId(input.task) || isArchivedTitle(tree, input.task);
  const inTodo = isArchived ? linkedTask(tree.todo, input.task) : findTask(tree.todo, input.task);
  // An open local task has nothing to reopen, so an archived one of that name is meant.
  const isMeant = inTodo && (inTodo.state !== 'active' || inTodo.pkbId !== null || /^\d+$/.test(input.task));
  const archived = isMeant ? archivedTwin(tree, inTodo) : findArchived(tree, input.task);
  const known = isMeant ? inTodo : (archived?.task ?? inTodo);
  const bareRow = known || /^\d+$/.test(input.task) ? null : await context.pkb?.get(input.task);
  if (!known && !bareRow) throw noSuchTask(tree.todo, input.task);

  // The row goes first: if the PKB fails, nothing has changed.
  const id = known ? known.pkbId : input.task;
  const { wasShut: rowReopened, sentBackTo } = await reopenItsRow(context, id);
  if (sentBackTo !== null) {
    // The work goes on in its author's files, so these stay as they are.
    const title = known?.title ?? bareRow?.title ?? '';
    const task = { file: context.file, line: null, depth: 0, state: 'active', title, pkbId: id } as const;
    return { task, fromDevlog: false, rowReopened, sentBackTo };
  }
  if (archived)
    await withFiles(context, () =>
      isMeant ? markReopened(context, [archived]) : bringBack(context, archived, 'active'),
    );
  const locate = (todo: Todo): Task | undefined =>
    inTodo && (isMeant || !archived)
      ? findAgain(todo, inTodo)
      : todo.tasks.findLast((task) => (known ? task.key === known.key : task.pkbId === id));
  const todo = await editTodo(context, (before) => {
    if (bareRow && !linkedTask(before, bareRow.id)) return insertItem(before, newItem(bareRow.id, bareRow.title));
    const task = locate(before);
    return task ? setState(before, [task], 'active') : before;
  });
  const task = locate(todo);
  if (!task) throw noSuchTask(todo, input.task);
  return { task: summarize(task), fromDevlog: archived !== undefined, rowReopened };
}

/** A whole title in the devlog beats a part of one in todo.md. */
function isArchivedTitle(tree: Tree, query: string): boolean {
  if (/^\d+$/.test(query) || titledExactly(tree.todo.tasks, query).length > 0) return false;
  const archived = tree.history.tasks().map(({ task }) => task);
  return titledExactly(archived, query).length > 0;
}

/** The devlog entry of a task that still has a line: one that was kept, or left by a merge or an interrupted run. */
function archivedTwin(tree: Tree, task: Task): ArchivedTask | undefined {
  return task.pkbId !== null || tree.isKept(task) ? tree.archivedAs(task).at(-1) : undefined;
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

async function reopenItsRow(context: Context, id: string | null): Promise<Reopened> {
  const hasRow = id !== null && (await context.pkb?.get(id));
  const reopened = hasRow ? await reopenRow(context, id, 'task') : { wasShut: false, sentBackTo: null };
  // The author's tick may be this clone's too, and still waits for its merge.
  const keepsTick = reopened.sentBackTo !== null;
  if (id !== null) await context.ledger.record([{ type: 'reopened', row: id, keepsTick }]);
  return reopened;
}
