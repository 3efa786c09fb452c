import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { policyOf } from '../config/task-files.js';
import { namesIn } from '../plan/claims/steering.js';
import { placerFor } from '../run/checkpoint/new-lines.js';
import type { Context } from '../run/context.js';
import { editTodo } from '../run/files/edit-files.js';
import { createRow, defaultParent } from '../run/rows/new-row.js';
import { checkOrder } from '../run/rows/order.js';
import { throwawayWarnings } from '../run/rows/wrong-pkb.js';
import { noFileHere } from '../store/files.js';
import { checkNote } from '../todo/checks.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task, Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { taskLine } from '../view/tasks.js';
import type { Command } from './command.js';
import { AFTER, CHECK, checkCommand, FILE, PRIORITY, refuseEmpty } from './params.js';
import { ASSIGN, TAG } from './steering.js';

const BODY = {
  type: 'text',
  help: 'a longer description; in a shell, - reads standard input',
  readsStdin: true,
} as const;

interface AddInput {
  title: string;
  parent?: string | undefined;
  epic?: boolean | undefined;
  priority?: number | undefined;
  after?: string[] | undefined;
  goal?: string | undefined;
  body?: string | undefined;
  tag?: string[] | undefined;
  assign?: string[] | undefined;
  verify?: string | undefined;
  noLine?: boolean | undefined;
  file?: string | undefined;
}

/** `line` is null when there is none. */
type AddResult = Omit<TaskSummary, 'line'> & { line: number | null; warnings?: string[] };

export const add: Command<AddInput, AddResult> = {
  name: 'add',
  summary: 'add a task to the PKB and to todo.md',
  params: {
    title: { type: 'text', positional: 'required' },
    parent: { type: 'text', value: 'id', help: 'the parent task (default: git config pkb-sync.parent)' },
    epic: { type: 'flag', help: 'make it an epic, which needs no parent' },
    priority: PRIORITY,
    after: AFTER,
    goal: { type: 'text', help: 'one line on what done means' },
    body: BODY,
    tag: TAG,
    assign: ASSIGN,
    verify: CHECK,
    file: FILE,
    noLine: { type: 'flag', help: 'leave it out of todo.md until it is pulled' },
  },
  access: 'writes',
  mustWrite: ({ noLine }) => (noLine ? 'state' : 'state-and-line'),
  tool: { effect: 'adds', description: 'Add a task to the PKB and to todo.md.' },
  prepare({ after, verify, noLine }) {
    checkCommand(verify);
    if (verify !== undefined && noLine)
      throw new SyncError('usage', "A check stands in the task's line, so --verify needs one.", 'Leave out --no-line.');
    refuseEmpty('--after', after);
    return undefined;
  },
  async run(context, input) {
    const warnings = throwawayWarnings(context);
    return { ...(await run(context, input)), ...(warnings.length > 0 && { warnings }) };
  },
  render: (task, colors) => [taskLine(task, colors)],
};

async function run(context: Context, input: AddInput): Promise<AddResult> {
  const title = oneLine(input.title);
  if (title === '') throw new SyncError('usage', 'The title is empty.', 'Give one, in quotes.');
  const goal = oneLine(input.goal ?? '') || undefined;
  const parent = input.parent ?? (input.epic ? undefined : defaultParent(context));
  const dependsOn = input.after?.length ? [...new Set(input.after)] : undefined;
  const request = {
    title,
    type: input.epic ? 'epic' : 'task',
    parent,
    priority: input.priority,
    goal,
    dependsOn,
    description: input.body,
    tags: namesIn('--tag', input.tag),
    assignees: namesIn('--assign', input.assign),
  } as const;
  for (const id of dependsOn ?? []) await context.requirePkb().require(id);
  if (dependsOn) await checkOrder(context.requirePkb(), { id: 'the new task', parent: parent ?? null, dependsOn });
  if (input.noLine)
    return {
      line: null,
      depth: 0,
      state: 'active',
      title,
      pkbId: (await createRow(context, request, async () => {})).id,
    };
  const check = input.verify === undefined ? '' : `  - ${checkNote(input.verify.trim())}\n`;
  const place = await placerFor(context);
  const withLine = (todo: Todo, id: string): Todo =>
    linkedTask(todo, id)
      ? todo
      : insertItem(todo, newItem(id, title, goal && `Goal: ${goal}`) + check, place(todo, linkedTask(todo, parent)));
  // A trial run, so that no row is made for a line that cannot be written.
  if (!policyOf(context.config, context.file)) throw noFileHere();
  let todo = withLine(await context.files.readTodo(), 'trial_00000000');
  const row = await createRow(context, request, async ({ id }) => {
    todo = await editTodo(context, (before) => withLine(before, id));
  });
  return summarize(linkedTask(todo, row.id) as Task);
}
