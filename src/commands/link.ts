import { posix } from 'node:path';
import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { goalOf, type Row } from '../pkb/row.js';
import type { Tree } from '../plan/tree.js';
import type { Context } from '../run/context.js';
import { findAnywhere, taskFileAt } from '../run/focus.js';
import { createRow, createRows, defaultParent, type Wanted } from '../run/new-row.js';
import { editTodo, readRecovered } from '../run/recover.js';
import { ancestorsOf } from '../run/relatives.js';
import { linkTasks } from '../todo/edit.js';
import { findAgain, keyOf } from '../todo/identity.js';
import type { Task, Todo } from '../todo/parse.js';
import { noSuchTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { changeLines, listLines } from '../view/tasks.js';
import { type Command, TASK } from './command.js';

interface LinkInput {
  tasks: string[];
  all?: boolean | undefined;
  parent?: string | undefined;
  epic?: boolean | undefined;
}

interface LinkResult {
  linked: TaskSummary[];
  epics?: { pkbId: string; title: string; file: string }[];
}

export const link: Command<LinkInput, LinkResult> = {
  name: 'link',
  summary: 'create rows for lines that have none',
  params: {
    tasks: {
      ...TASK,
      type: 'tasks',
      positional: 'optional',
      help: `${TASK.help}; or a task file, for all its open tasks`,
    },
    all: { type: 'flag', help: 'every open task with no link' },
    parent: { type: 'text', value: 'id', help: 'the parent of tasks with no linked task above them' },
    epic: { type: 'flag', help: "put each file's tasks under an epic of that file" },
  },
  access: 'writes',
  tool: { description: 'Create rows for lines that have none. Give tasks, or all.' },
  run,
  render: ({ linked, epics = [] }, colors) => [
    ...changeLines(
      epics.map(({ pkbId, title, file }) => `${file} is the epic ${pkbId}: ${title}`),
      colors,
    ),
    ...(linked.length > 0 ? listLines(linked, colors) : ['Nothing needed a link.']),
  ],
};

async function run(context: Context, input: LinkInput): Promise<LinkResult> {
  const { tasks: queries = [] } = input;
  if (queries.length > 0 === Boolean(input.all))
    throw new SyncError('usage', 'link takes tasks or --all.', 'Give one of the two.');
  const tree = await readRecovered(context);
  const wanted = tasksToLink(context, tree, queries);
  const epics = new Map<string, { pkbId: string; title: string; file: string }>();
  for (const file of new Set(input.epic ? wanted.map((task) => task.file) : []))
    epics.set(file, await epicOf(context, tree.at(file).todo, input.parent));
  const twins = groupBy(tree.tasks, ({ file, title }) => `${file}\n${title}`);
  const nameOf = (task: Task): string =>
    `${task.file}\n${task.title}\n${twins.get(`${task.file}\n${task.title}`)?.indexOf(task)}`;
  // An open row would hold its parent up, and an optional task must not.
  const rowAbove = ({ parent, isOptional }: Task, made: Map<string, Row>): string | undefined =>
    parent
      ? ((isOptional ? undefined : (parent.pkbId ?? made.get(nameOf(parent))?.id)) ?? rowAbove(parent, made))
      : undefined;
  const requests = wanted.map(
    (task): Wanted => ({
      name: nameOf(task),
      request: (made) => ({
        title: task.title,
        type: 'task',
        parent: rowAbove(task, made) ?? epics.get(task.file)?.pkbId ?? input.parent ?? defaultParent(context),
      }),
    }),
  );
  const linksOf = (made: Map<string, Row>): [Task, string][] =>
    wanted.flatMap((task) => (made.has(nameOf(task)) ? [[task, made.get(nameOf(task))?.id as string]] : []));
  const writeLines = async (made: Map<string, Row>): Promise<void> => {
    for (const [file, links] of groupBy(linksOf(made), ([task]) => task.file))
      await editTodo(context.at(file), (now) => withLinks(now, links));
  };
  const made = wanted.length > 0 ? await createRows(context, requests, writeLines) : new Map();
  const linked = linksOf(made).map(([task, pkbId]) => ({ ...summarize(task), pkbId }));
  return { linked, ...(input.epic && { epics: [...epics.values()] }) };
}

function tasksToLink(context: Context, tree: Tree, queries: string[]): Task[] {
  const files = new Set(queries.length === 0 ? tree.names : []);
  const named = new Set<Task>();
  for (const query of queries) {
    const file = taskFileAt(context, query);
    const found = file ?? findAnywhere(context, tree, query);
    if (!found || (file && tree.faultOf(file))) throw (file && tree.faultOf(file)) || noSuchTask(tree.todo, query);
    if (typeof found === 'string') files.add(found);
    else named.add(found);
  }
  // An unknown mark may be a legend rather than a task, so a whole file's are passed over.
  const isOpen = ({ state }: Task): boolean => state === 'active' || state === 'deferred';
  return tree.tasks.filter(
    (task) => task.pkbId === null && (named.has(task) || (files.has(task.file) && isOpen(task))),
  );
}

function withLinks(todo: Todo, links: [Task, string][]): Todo {
  const [byKey, ids] = [groupBy(todo.tasks, ({ key }) => key), new Map<Task, string>()];
  for (const [task, id] of links) {
    const target = findAgain({ tasks: byKey.get(task.key) ?? [] }, task);
    if (target) ids.set(target, id);
    else if (!byKey.has(keyOf(id, '')))
      throw new SyncError(
        'refused',
        `"${task.title}" was edited while its row was being made.`,
        'Run the command again.',
      );
  }
  return linkTasks(todo, ids);
}

/** The epic that the file's links are under already, or else a new one, named by its heading or its folder. */
async function epicOf(
  context: Context,
  todo: Todo,
  parent: string | undefined,
): Promise<{ pkbId: string; title: string; file: string }> {
  const pkb = context.requirePkb();
  const goal = `The tasks of ${todo.name}`;
  const linked = todo.tasks.find(({ pkbId }) => pkbId)?.pkbId;
  const first = linked ? await pkb.get(linked) : null;
  const heading = /^\ufeff?# +(?:(?:tasks|todo|implementation plan)\b[ \t:–—-]*)?(.*)/im.exec(todo.text)?.[1]?.trim();
  const title = heading || posix.basename(posix.dirname(todo.name)).replace(/^\.$/, todo.name);
  const epic =
    (first ? await ancestorsOf(pkb, first) : []).find((row) => goalOf(row) === goal) ??
    (await createRow(context, { title, type: 'epic', parent, goal }, async () => {}));
  return { pkbId: epic.id, title: epic.title, file: todo.name };
}
