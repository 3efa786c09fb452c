import { attempt, SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { isDriftKind } from '../config/drift-kinds.js';
import { agreesWithRow, stateOfRow } from '../plan/completion/decide.js';
import { trailerFor } from '../plan/drift/trailers.js';
import { cancelRow } from '../run/completion/cancel.js';
import { reconcile } from '../run/completion/reconcile.js';
import { reopenRow } from '../run/completion/reopen-row.js';
import type { Context } from '../run/context.js';
import { waive } from '../run/drift/waive.js';
import { bringBack, deletedItem, markReopened } from '../run/files/bring-back.js';
import { editTodo, readRecovered, withFiles } from '../run/files/edit-files.js';
import { setState, unlinkTasks } from '../todo/edit.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task, Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { isResolved } from '../todo/states.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';

interface ResolveInput {
  key?: string | undefined;
  cancel?: boolean | undefined;
  by?: string | undefined;
  reopen?: boolean | undefined;
  accept?: boolean | undefined;
  waive?: boolean | undefined;
  reason?: string | undefined;
  all?: boolean | undefined;
}

export interface Changes {
  changes: string[];
  warnings?: string[];
}

export const resolve: Command<ResolveInput, Changes> = {
  name: 'resolve',
  summary: 'clear a problem that status or a push reports',
  params: {
    key: { type: 'text', positional: 'optional', help: "the task's id, or the kind of problem" },
    cancel: { type: 'flag', help: 'cancel the task in the PKB' },
    by: { type: 'text', value: 'id', anyRepository: true, help: 'with --cancel: the task that takes its place' },
    reopen: { type: 'flag', help: 'reopen the task in the PKB' },
    accept: { type: 'flag', help: "take the PKB's state into todo.md" },
    waive: { type: 'flag', help: 'let the problem pass in this clone' },
    reason: { type: 'text', help: 'with --waive: why' },
    all: { type: 'flag', help: 'with --waive: every problem that blocks' },
  },
  access: 'writes',
  tool: { description: 'Clear a problem that status, check or a push reports. Give a key and one action.' },
  needsNoConfig: true,
  prepare(input) {
    checkUsage(input);
    return { mayBeBare: !input.accept };
  },
  async run(context, { key, reason = '', ...input }) {
    if (input.waive || key === undefined) {
      const changes = await waive(context, key, reason);
      if (!context.hasSoundConfig || !(await context.trunk.defers()) || key === 'unreachable') return { changes };
      return {
        changes,
        warnings: [
          `CI does not see this waiver. For that, end a commit's message with "${trailerFor(key ?? '<id>', oneLine(reason))}".`,
        ],
      };
    }
    await checkIsRow(context, key);
    if (input.cancel) return { changes: [await cancelRow(context, key, input.by)] };
    return { changes: [await (input.reopen ? reopen : accept)(context, key)] };
  },
  render: ({ changes }, colors) => changeLines(changes, colors),
};

function checkUsage(input: ResolveInput): void {
  const { key, reason = '' } = input;
  const usage = (problem: string, next: string): SyncError => new SyncError('usage', problem, next);
  const actions = [input.cancel, input.reopen, input.accept, input.waive].filter(Boolean);
  if (actions.length !== 1)
    throw usage('resolve takes one action.', 'Give --cancel, --reopen, --accept, or --waive --reason <text>.');
  if (input.by !== undefined && !input.cancel) throw usage('--by goes with --cancel.', 'Leave it out.');
  if (input.all && (!input.waive || key !== undefined))
    throw usage('--all goes with --waive, in place of a key.', 'Give a key or --all.');
  if (key === undefined && !input.all)
    throw usage('resolve needs a key.', 'Give the id or kind that `pkb-sync status` shows.');
  if (input.waive && reason.trim() === '') throw usage('A waiver needs a reason.', 'Add --reason <text>.');
}

/** A row's id may also be the name of a kind of drift, such as `behind`. */
async function checkIsRow({ pkb, files, hasConfig }: Context, key: string): Promise<void> {
  if (!isDriftKind(key) || (await pkb?.get(key)) || (hasConfig && (await files.read('work')).link(key))) return;
  throw new SyncError('usage', `"${key}" is a kind, which can only be waived.`, "Give a task's id.");
}

async function reopen(context: Context, id: string): Promise<string> {
  const { wasShut } = await reopenRow(context, id, 'work-is-gone');
  const task = await attempt(async () => linkedTask(await context.files.readTodo(), id));
  // Without its receipt, a tick that is still in todo.md would close the row again at the next push.
  await context.ledger.record([
    { type: 'reopened', row: id, keepsTick: task instanceof SyncError || task?.state === 'done' },
  ]);
  return wasShut ? `Reopened ${id}` : `${id} was open already`;
}

/** The file that had the link before the others, which are then its copies. */
async function firstToLink(
  { commits, fileLog, repo, files }: Context,
  id: string,
  tasks: Task[],
): Promise<string | undefined> {
  let first: { file: string; commit: string } | undefined;
  let isTied = false;
  for (const file of repo.head ? new Set(tasks.map((task) => task.file)) : []) {
    const commit = await fileLog.lastTouching(files.locateOr(file), id);
    if (commit === first?.commit) isTied = true;
    else if (commit && (!first || (await commits.leadsTo(commit, first.commit))))
      [first, isTied] = [{ file, commit }, false];
  }
  return isTied ? undefined : first?.file;
}

async function accept(context: Context, id: string): Promise<string> {
  const name = context.file;
  const tree = await readRecovered(context);
  const link = tree.link(id);
  if (link && link.inTodo.length > 1) {
    // The link stays on an open line if there is one, so that nothing is completed by accident.
    const keeperOf = (tasks: Task[]): Task | undefined => tasks.find((task) => !isResolved(task.state)) ?? tasks[0];
    const home = (await firstToLink(context, id, link.inTodo)) ?? keeperOf(link.inTodo)?.file;
    for (const file of new Set(link.inTodo.map((task) => task.file)))
      await editTodo(context.at(file), (todo) => {
        const sharing = todo.tasks.filter((task) => task.pkbId === id);
        return unlinkTasks(
          todo,
          sharing.filter((task) => file !== home || task !== keeperOf(sharing)),
        );
      });
    return `Kept one link to ${id} in ${home}; the other lines are local notes now`;
  }

  const pkb = context.requirePkb();
  const row = link?.inTodo.length ? await pkb.get(id) : await pkb.require(id);
  const lines = (todo: Todo): Task[] => todo.tasks.filter((task) => task.pkbId === id);
  if (!row) {
    await editTodo(context, (todo) => unlinkTasks(todo, lines(todo)));
    return `Unlinked ${id} in ${name}, since the PKB has no such task`;
  }
  const state = tree.files.isKept && row.status === 'cancelled' ? 'active' : stateOfRow(row);
  if (link && agreesWithRow(link.task.state, row)) return `${name} agrees with ${id} already`;
  const { archived } = link ?? {};
  if (archived && !link?.inTodo.length) await withFiles(context, () => bringBack(context, archived, state));
  else {
    if (archived) await withFiles(context, () => markReopened(context, [archived]));
    const item = (link ? undefined : await deletedItem(context, id)) ?? newItem(id, row.title);
    await editTodo(context, (before) => {
      const todo = linkedTask(before, id) ? before : insertItem(before, item);
      return setState(todo, lines(todo), state);
    });
  }
  if (state === 'active') await context.ledger.record([{ type: 'reopened', row: id }]);
  // So that its entry can say that the row was done before this tick.
  if (state === 'done') await reconcile(context, await context.files.read('work'), { rows: [id] });
  return `Marked ${id} ${state} in ${name}, since it is ${row.status} in the PKB`;
}
