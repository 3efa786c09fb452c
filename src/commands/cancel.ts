import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { noteText } from '../pkb/history/write.js';
import { cancelRow } from '../run/completion/cancel.js';
import { checkChange } from '../run/completion/change-row.js';
import type { Context } from '../run/context.js';
import { editTodo, readRecovered } from '../run/files/edit-files.js';
import { idFor, localTask } from '../run/rows/find-row.js';
import { unmergedStage } from '../run/trunk/stage.js';
import { setState, withNote } from '../todo/edit.js';
import { findAgain } from '../todo/identity.js';
import type { Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { TASK } from './params.js';

interface CancelInput {
  task: string;
  reason?: string | undefined;
  force?: boolean | undefined;
}

export const cancel: Command<CancelInput, { pkbId: string | null; changes: string[] }> = {
  name: 'cancel',
  summary: 'give a task up, in todo.md and in the PKB',
  params: {
    task: TASK,
    reason: { type: 'text', help: 'why it will not be done (required)' },
    force: { type: 'flag', help: "cancel another session's task" },
  },
  access: 'writes',
  tool: { description: 'Give a task up, in todo.md and in the PKB. It needs a reason.', takesSession: true },
  prepare({ reason = '' }) {
    if (oneLine(reason) === '') throw new SyncError('usage', 'cancel needs a reason.', 'Add --reason <text>.');
    return undefined;
  },
  run,
  render: ({ changes }, colors) => changeLines(changes, colors),
};

async function run(context: Context, input: CancelInput): Promise<{ pkbId: string | null; changes: string[] }> {
  const reason = oneLine(input.reason ?? '');
  const tree = await readRecovered(context);
  const local = await localTask(context, tree.todo, input.task);
  const id = local ? null : await idFor(context, input.task);
  const row = id === null ? null : await context.requirePkb().require(id);
  if (row) {
    const stage = (await context.trunk.defers())
      ? await unmergedStage(context, { tree, branch: context.repo.branch })
      : {};
    await checkChange(context, row, { kind: 'cancel', stage, isForced: input.force === true });
  }

  const changes: string[] = [];
  const marked = (todo: Todo): Todo => {
    const task = local ? findAgain(todo, local) : linkedTask(todo, id ?? undefined);
    if (!task || task.state === 'superseded' || (todo.isKept && row)) return todo;
    changes.push(`Marked "${task.title}" [~] in ${todo.name}`);
    const after = setState(todo, [task], 'superseded');
    return withNote(after, findAgain(after, task) ?? task, `Cancelled: ${reason}`);
  };
  // Where the row cannot be locked, as in a read-only PKB, its line stays as it is.
  if (row) await context.requirePkb().withRow(row.id, async () => {});
  await editTodo(context, marked);
  if (!row) return { pkbId: null, changes: changes.length > 0 ? changes : ['It was marked [~] already'] };
  const pkb = context.requirePkb();
  changes.push(await cancelRow(context, row.id, undefined));
  const words = (await context.trunk.defers()) ? 'To be cancelled when that is merged' : 'Cancelled';
  if (row.status !== 'cancelled')
    await pkb.withRow(row.id, (fresh) => pkb.note(fresh, noteText(`${words}: ${reason}`)));
  if ((await pkb.require(row.id)).status === 'cancelled')
    for (const binding of context.bindings.all().filter((each) => each.row === row.id))
      context.bindings.remove(binding);
  return { pkbId: row.id, changes };
}
