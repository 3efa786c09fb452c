import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import type { RowPatch } from '../pkb/backend.js';
import { goalOf, isClosed, type Row } from '../pkb/row.js';
import { changedNames, isAmong, namesIn, tagsIn, withoutTags } from '../plan/claims/steering.js';
import { alreadyClosed } from '../plan/completion/refusal.js';
import type { Context } from '../run/context.js';
import { editTodo, readRecovered } from '../run/files/edit-files.js';
import { idFor, localTask } from '../run/rows/find-row.js';
import { checkOrder, checkParent } from '../run/rows/order.js';
import { noteOwnRewording } from '../run/rows/sync-titles.js';
import { withCheck } from '../todo/checks.js';
import { retitleTask, withGoal } from '../todo/edit.js';
import { findAgain } from '../todo/identity.js';
import { moveUnder } from '../todo/move.js';
import { readTodo, type Task, type Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { plainLinesBelow, splitWording, withoutLines, wordingOf } from '../todo/wording.js';
import { changesOr } from '../view/tasks.js';
import type { Command } from './command.js';
import { AFTER, CHECK, checkCommand, PRIORITY, refuseEmpty, TASK } from './params.js';
import { ASSIGN, TAG } from './steering.js';

interface EditInput {
  task: string;
  title?: string | undefined;
  goal?: string | undefined;
  verify?: string | undefined;
  priority?: number | undefined;
  parent?: string | undefined;
  after?: string[] | undefined;
  notAfter?: string[] | undefined;
  tag?: string[] | undefined;
  untag?: string[] | undefined;
  assign?: string[] | undefined;
  unassign?: boolean | undefined;
}

export const edit: Command<EditInput, { pkbId: string | null; changes: string[] }> = {
  name: 'edit',
  summary: 'change a task, in the PKB and in todo.md',
  params: {
    task: TASK,
    title: { type: 'text', help: 'a new title' },
    goal: { type: 'text', help: 'one line on what done means' },
    verify: CHECK,
    priority: PRIORITY,
    parent: { type: 'text', value: 'id', help: 'a new parent' },
    after: AFTER,
    notAfter: { ...AFTER, help: 'a task that it no longer waits for' },
    tag: TAG,
    untag: { ...TAG, help: 'a tag to take off' },
    assign: ASSIGN,
    unassign: { type: 'flag', help: 'leave it to anyone' },
  },
  access: 'writes',
  mustWrite: () => 'state-and-line',
  // Not `changes-once`: a new title or parent can make the same words name another task.
  tool: {
    description: "Change a task's title, goal, check, priority, parent, dependencies, tags or assignee.",
  },
  prepare({ task: _, ...input }) {
    if (Object.values(input).every((value) => value === undefined))
      throw new SyncError(
        'usage',
        'edit was given nothing to change.',
        'Add --title, --goal, --verify, --priority, --parent, --after, --not-after, --tag, --untag, --assign or --unassign.',
      );
    for (const name of ['title', 'goal'] as const)
      if (input[name] !== undefined && oneLine(input[name]) === '')
        throw new SyncError('usage', `The ${name} is empty.`, 'Give one, in quotes.');
    if (input.assign && input.unassign)
      throw new SyncError(
        'usage',
        '--assign and --unassign were both given.',
        'Leave one out: --assign replaces the old names.',
      );
    if (isAmong(namesIn('--tag', input.tag), namesIn('--untag', input.untag)))
      throw new SyncError('usage', 'One tag is given to --tag and to --untag.', 'Leave one out.');
    checkCommand(input.verify);
    refuseEmpty('--after', input.after);
    refuseEmpty('--not-after', input.notAfter);
    return undefined;
  },
  run,
  render: changesOr('Nothing changed: it was so already.'),
};

async function run(context: Context, input: EditInput): Promise<{ pkbId: string | null; changes: string[] }> {
  const [title, goal] = [input.title && oneLine(input.title), input.goal && oneLine(input.goal)];
  const { todo } = await readRecovered(context);
  const isForRow = [
    input.goal,
    input.priority,
    input.parent,
    input.after,
    input.notAfter,
    input.tag,
    input.untag,
    input.assign,
    input.unassign,
  ].some((each) => each !== undefined);
  const local = isForRow ? undefined : await localTask(context, todo, input.task);
  const id = local ? null : await idFor(context, input.task);
  const find = (text: Todo): Task | undefined => (local ? findAgain(text, local) : linkedTask(text, id ?? undefined));
  const steps: ((text: Todo, task: Task) => Todo)[] = [
    (text, task) => (goal ? withGoal(text, task, goal) : text),
    (text, task) => (input.verify ? withCheck(text, task, input.verify.trim()) : text),
    (text, task) => (input.parent ? moveUnder(text, task, linkedTask(text, input.parent)) : text),
    (text, task) => (title ? retitleTask(text, task, title) : text),
    (text, task) => (input.untag ? untagLine(text, task, namesIn('--untag', input.untag)) : text),
  ];
  const withEdits = (before: Todo): Todo =>
    steps.reduce((text, step) => {
      const task = find(text);
      return task ? step(text, task) : text;
    }, before);

  if (input.verify && !find(todo))
    throw new SyncError(
      'usage',
      `${id} has no line here, and a check stands in the task's line.`,
      `Run \`pkb-sync pull ${id}\`, or \`pkb-sync reopen ${id}\` if it is in the devlog.`,
    );

  // The row is checked first, and the line is tried, so that a refusal of either changes nothing.
  const changes: string[] = [];
  if (id !== null) {
    const pkb = context.requirePkb();
    await pkb.withRow(id, async (row) => {
      const line = find(todo);
      const rowTitle = title && keepingLines(title, row, line ? plainLinesBelow(todo, line) : []);
      const patch = await patchFor(context, row, { ...input, title: rowTitle, goal });
      withEdits(todo);
      if (Object.keys(patch).length > 0) await pkb.patch(row, patch);
      await pkb.whenKept(() => changes.push(...describe(row, patch)));
      // Other branches still have the old wordings, and should follow the row.
      const old = [row.title, line?.title ?? row.title];
      if (rowTitle)
        await pkb.whenKept(() => context.titles.agree(id, ...[...old, rowTitle].map((each) => wordingOf(each, id))));
    });
  }
  if (withEdits(todo).text !== todo.text) {
    await editTodo(context, withEdits);
    if (title && id !== null) noteOwnRewording(context, [id]);
    changes.push(`Changed its line in ${todo.name}`);
  }
  return { pkbId: id, changes };
}

/** A tag that stayed on the line would come back to the row. */
function untagLine(todo: Todo, { textLine, textLines }: Task, tags: string[]): Todo {
  const lines = todo.lines.map((line, at) =>
    at >= textLine && at < textLine + textLines ? withoutTags(line, tags) : line,
  );
  const [old, now] = [todo.lines.join(''), lines.join('')];
  return readTodo(
    todo.text.replace(old, () => now),
    todo.name,
    { isKept: todo.isKept },
  );
}

/** Only a task's first line is reworded, so the row's title keeps what it has of the lines below that. */
function keepingLines(title: string, row: Row, below: string[]): string {
  const linesIn = (text: string): string => {
    const { words } = splitWording(text, row.id);
    return words.slice(withoutLines(words, below).length);
  };
  return linesIn(title) === '' ? title + linesIn(row.title) : title;
}

/** Only what differs from the row. */
async function patchFor(context: Context, row: Row, input: EditInput): Promise<RowPatch> {
  const pkb = context.requirePkb();
  const { goal, priority, parent, after = [], notAfter = [] } = input;
  const untag = namesIn('--untag', input.untag);
  const title = withoutTags(input.title ?? row.title, untag);
  const tags = changedNames(row.tags, [...namesIn('--tag', input.tag), ...tagsIn(input.title ?? '')], untag);
  const assignees = input.assign || input.unassign ? namesIn('--assign', input.assign) : row.assignees;
  const both = after.find((id) => notAfter.includes(id));
  if (both) throw new SyncError('usage', `${both} is given to --after and to --not-after.`, 'Leave one out.');
  const stray = notAfter.find((id) => !row.dependsOn.includes(id));
  if (stray)
    throw new SyncError(
      'usage',
      `${row.id} does not wait for ${stray}.`,
      `\`pkb-sync show ${row.id}\` lists what it waits for.`,
    );
  for (const id of after) await pkb.require(id);
  const isMoved = parent !== undefined && parent !== row.parent;
  if (isMoved) {
    const above = await pkb.require(parent);
    if (isClosed(above) && !isClosed(row)) throw alreadyClosed(above);
    await checkParent(pkb, row.id, above);
  }
  const dependsOn = [...new Set([...row.dependsOn, ...after])].filter((id) => !notAfter.includes(id));
  if (isMoved || after.length > 0) await checkOrder(pkb, { id: row.id, parent: parent ?? row.parent, dependsOn });
  return {
    ...(title && title !== row.title && { title }),
    ...(goal && goal !== goalOf(row) && { goal }),
    ...(priority !== undefined && (priority !== row.priority || !row.hasOwnPriority) && { priority }),
    ...(isMoved && { parent }),
    ...(dependsOn.join() !== row.dependsOn.join() && { dependsOn }),
    ...(tags.join() !== row.tags.join() && { tags }),
    ...(assignees.join() !== row.assignees.join() && { assignees }),
  };
}

function describe({ id }: Row, { title, goal, priority, parent, dependsOn, tags, assignees }: RowPatch): string[] {
  return [
    title && `${id} is now called "${title}"`,
    goal && `${id} has the goal "${goal}"`,
    priority !== undefined && `${id} has priority ${priority}`,
    parent && `${id} is under ${parent}`,
    dependsOn && `${id} waits for ${dependsOn.join(', ') || 'nothing'}`,
    tags && `${id} has ${tags.length > 0 ? `the tags ${tags.join(', ')}` : 'no tags'}`,
    assignees && `${id} is assigned to ${assignees.join(', ') || 'nobody'}`,
  ].filter((line) => typeof line === 'string');
}
