import { attempt, SyncError } from '../base/errors.js';
import { isDriftKind } from '../config/drift-kinds.js';
import { bringBack, deletedItem } from '../sync/bring-back.js';
import { editTodo, withFiles } from '../sync/checkpoint.js';
import { type Clone, type CloneOptions, withClone } from '../sync/clone.js';
import { readWorkTree } from '../sync/trees.js';
import { waive } from '../sync/waive.js';
import { readWorkTodo, requirePkb, type Workspace, workspaceOf } from '../sync/workspace.js';
import { setState, unlinkTasks } from '../todo/edit.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task, Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { isResolved, type KnownState } from '../todo/states.js';

export interface ResolveOptions extends CloneOptions {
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
}

export async function resolve(options: ResolveOptions): Promise<Changes> {
  const { key, reason = '' } = options;
  const usage = (problem: string, next: string): SyncError => new SyncError('usage', problem, next);
  const actions = [options.cancel, options.reopen, options.accept, options.waive].filter(Boolean);
  if (actions.length !== 1)
    throw usage('resolve takes one action.', 'Give --cancel, --reopen, --accept, or --waive --reason <text>.');
  if (options.by !== undefined && !options.cancel) throw usage('--by goes with --cancel.', 'Leave it out.');
  if (options.all && (!options.waive || key !== undefined))
    throw usage('--all goes with --waive, in place of a key.', 'Give a key or --all.');
  if (key === undefined && !options.all)
    throw usage('resolve needs a key.', 'Give the id or kind that `pkb-sync status` shows.');
  if (options.waive && reason.trim() === '') throw usage('A waiver needs a reason.', 'Add --reason <text>.');
  if (!options.waive && isDriftKind(key ?? ''))
    throw usage(`"${key}" is a kind, which can only be waived.`, "Give a row's id.");

  return withClone({ ...options, mayBeBare: !options.accept }, async (clone) => {
    if (options.waive || key === undefined) return { changes: await waive(clone, key, reason) };
    if (options.cancel) return { changes: [await cancel(clone, key, options.by)] };
    return { changes: [options.reopen ? await reopenRow(clone, key) : await accept(workspaceOf(clone), key)] };
  });
}

async function cancel(clone: Clone, id: string, by: string | undefined): Promise<string> {
  const pkb = requirePkb(clone);
  if (by !== undefined) await pkb.require(by);
  return pkb.withRow(id, async (row) => {
    if (row.status === 'cancelled') return `${id} was cancelled already`;
    await pkb.cancel(row, by);
    return `Cancelled ${id}${by ? `, superseded by ${by}` : ''}`;
  });
}

async function reopenRow(clone: Clone, id: string): Promise<string> {
  const wasShut = await requirePkb(clone).reopen(id);
  const task = await attempt(() => linkedTask(readWorkTodo(workspaceOf(clone)), id));
  // A tick that is still in todo.md keeps its receipt, or the next push would close the row again.
  const mayBeTicked = task instanceof SyncError || task?.state === 'done';
  await clone.ledger.update((ledger) => {
    if (!mayBeTicked) ledger.withdraw(id);
    for (const record of ledger.recordsOf(id)) record.closedRow = false;
  });
  return wasShut ? `Reopened ${id}` : `${id} was open already`;
}

async function accept(workspace: Workspace, id: string): Promise<string> {
  const name = workspace.config.todo;
  const tree = await withFiles(workspace, () => readWorkTree(workspace));
  const link = tree.link(id);
  if (link && link.inTodo.length > 1) {
    // The link stays on an open line if there is one, so that nothing is completed by accident.
    await editTodo(workspace, (todo) => {
      const sharing = todo.tasks.filter((task) => task.pkbId === id);
      const keeper = sharing.find((task) => !isResolved(task.state)) ?? sharing[0];
      const others = sharing.filter((task) => task !== keeper);
      return unlinkTasks(todo, others);
    });
    return `Kept one link to ${id} in ${name}; the other lines are local notes now`;
  }

  const pkb = requirePkb(workspace);
  const row = link && !link.archived ? await pkb.get(id) : await pkb.require(id);
  const lines = (todo: Todo): Task[] => todo.tasks.filter((task) => task.pkbId === id);
  if (!row) {
    await editTodo(workspace, (todo) => unlinkTasks(todo, lines(todo)));
    return `Unlinked ${id} in ${name}, since the PKB has no such row`;
  }
  const state: KnownState = row.status === 'done' ? 'done' : row.status === 'cancelled' ? 'superseded' : 'active';
  const current = link?.task.state;
  const agrees =
    current &&
    (state === 'active'
      ? !isResolved(current)
      : current === state || (state === 'superseded' && current === 'absorbed'));
  if (agrees) return `${name} agrees with ${id} already`;
  const { archived } = link ?? {};
  if (archived) await withFiles(workspace, () => bringBack(workspace, archived, state));
  else {
    const item = (link ? undefined : await deletedItem(workspace, id)) ?? newItem(id, row.title);
    await editTodo(workspace, (before) => {
      const todo = linkedTask(before, id) ? before : insertItem(before, item);
      return setState(todo, lines(todo), state);
    });
  }
  if (state === 'active') await workspace.ledger.update((ledger) => ledger.withdraw(id));
  return `Marked ${id} ${state} in ${name}, since its row is ${row.status}`;
}
