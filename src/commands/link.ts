import { posix, resolve } from 'node:path';
import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { oneLine, shellQuote } from '../base/text.js';
import { CONFIG_FILE } from '../config/config.js';
import { isGlob } from '../config/task-files.js';
import { staged } from '../git/known.js';
import { goalOf, OPEN_STATUSES, type Row } from '../pkb/row.js';
import type { Tree } from '../plan/files/tree.js';
import { ancestorsOf } from '../run/claims/relatives.js';
import type { Context } from '../run/context.js';
import { editTodo, readRecovered } from '../run/files/edit-files.js';
import { findAnywhere, taskFileAt } from '../run/files/focus.js';
import { LinkOrder } from '../run/import/link-order.js';
import { betterThanPart, idOf } from '../run/rows/find-row.js';
import { createRow, createRows, defaultParent, type Wanted } from '../run/rows/new-row.js';
import { Repositories } from '../run/rows/repository.js';
import { linkTasks } from '../todo/edit.js';
import { findAgain } from '../todo/identity.js';
import { keyOf } from '../todo/key.js';
import type { Task, Todo } from '../todo/parse.js';
import { noSuchTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { changeLines, listLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { TASK } from './params.js';

interface LinkInput {
  tasks: string[];
  all?: boolean | undefined;
  parent?: string | undefined;
  epic?: boolean | undefined;
}

interface LinkResult {
  linked: TaskSummary[];
  epics?: { pkbId: string; title: string; file: string }[];
  warnings?: string[];
}

export const link: Command<LinkInput, LinkResult> = {
  name: 'link',
  summary: 'add tasks that are only in todo.md to the PKB',
  params: {
    tasks: {
      ...TASK,
      type: 'tasks',
      positional: 'optional',
      help: `${TASK.help}; or a task file, for all its open tasks`,
    },
    all: { type: 'flag', help: 'every open task with no link, in the files that git tracks' },
    parent: { type: 'text', value: 'id', help: 'the parent of tasks with no linked task above them' },
    epic: { type: 'flag', help: "put each file's tasks under an epic of that file" },
  },
  access: 'writes',
  mustWrite: () => 'state-and-line',
  tool: { effect: 'adds-once', description: 'Add tasks that are only in a task file to the PKB. Give tasks, or all.' },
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
  const { wanted, warnings } = input.all
    ? await allToLink(context, tree)
    : { wanted: await namedToLink(context, tree, queries), warnings: [] as string[] };
  const order = await LinkOrder.of(context, tree, wanted);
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
  const idIn = (made: Map<string, Row>) => (task: Task) => task.pkbId ?? made.get(nameOf(task))?.id;
  const requests = order.sorted(wanted).map(
    (task): Wanted => ({
      name: nameOf(task),
      request: (made) => ({
        title: order.titleOf(task),
        dependsOn: order.dependenciesOf(task, idIn(made)),
        type: 'task',
        parent: rowAbove(task, made) ?? epics.get(task.file)?.pkbId ?? input.parent ?? defaultParent(context),
      }),
    }),
  );
  const linksOf = (made: Map<string, Row>): [Task, string][] =>
    wanted.flatMap((task) => (made.has(nameOf(task)) ? [[task, made.get(nameOf(task))?.id as string]] : []));
  const writeLines = async (made: Map<string, Row>): Promise<void> => {
    await order.complete(context, idIn(made), (task) => made.get(nameOf(task))?.dependsOn ?? []);
    for (const [file, links] of groupBy(linksOf(made), ([task]) => task.file))
      await editTodo(context.at(file), (now) => withLinks(now, links));
  };
  const made = wanted.length > 0 ? await createRows(context, requests, writeLines) : new Map();
  warnings.push(...order.warnings);
  const linked = linksOf(made).map(([task, pkbId]) => ({ ...summarize(task), pkbId }));
  return { linked, ...(input.epic && { epics: [...epics.values()] }), ...(warnings.length > 0 && { warnings }) };
}

/** An unknown mark may be a legend rather than a task, so a whole file's are passed over. */
const needsLink = ({ state, pkbId }: Task): boolean => pkbId === null && (state === 'active' || state === 'deferred');

/** A PKB may be shared, so a file that its owner keeps out of git goes there only when it is named. */
async function allToLink(context: Context, tree: Tree): Promise<{ wanted: Task[]; warnings: string[] }> {
  const { config, files, checkout } = context;
  const open = tree.tasks.filter(needsLink);
  const names = [...new Set(open.map(({ file }) => file))];
  const paths = names.map((name) => files.locateOr(name));
  const inIndex = await checkout.readStored(paths.map((path) => ({ object: staged(path), path })));
  const ignored = await files.ignoredAmong(paths);
  // The repository's one todo.md is untracked between `init` and the first commit.
  const [only, second] = config.patterns.todo;
  const isTheTodo = (name: string): boolean => !second && name === only && !isGlob(only);
  const skipped = new Map<string, string>();
  for (const [at, name] of names.entries()) {
    if (ignored.includes(paths[at] as string)) skipped.set(name, 'git ignores it');
    else if (!inIndex[at] && !isTheTodo(name)) skipped.set(name, 'git does not track it');
  }
  return {
    wanted: open.filter(({ file }) => !skipped.has(file)),
    warnings: [...skipped].map(
      ([name, why]) =>
        `${name} was passed over, since ${why}. To send its tasks to the PKB, run \`pkb-sync link ${name.startsWith('-') ? '-- ' : ''}${shellQuote(name)}\`.`,
    ),
  };
}

async function namedToLink(context: Context, tree: Tree, queries: string[]): Promise<Task[]> {
  const [files, named] = [new Set<string>(), new Set<Task>()];
  for (const query of queries) {
    const file = taskFileAt(context, query);
    if (file) {
      const fault = tree.has(file) ? tree.faultOf(file) : skippedByGlobs(file);
      if (fault) throw fault;
      files.add(file);
      continue;
    }
    const whole = await betterThanPart(context, query);
    // It has its row already, or else is in the devlog, which `idOf` refuses.
    if (whole && idOf(whole)) continue;
    const task = findAnywhere(context, tree, query);
    if (!task) throw noTaskFile(context, query) ?? noSuchTask(tree.todo, query);
    named.add(task);
  }
  return tree.tasks.filter((task) => (named.has(task) ? task.pkbId === null : files.has(task.file) && needsLink(task)));
}

function skippedByGlobs(file: string): SyncError {
  return new SyncError(
    'usage',
    `${file} is no task file here, since a glob skips ignored files and symbolic links.`,
    `Add its path under "todo" or "keep" in ${CONFIG_FILE}.`,
  );
}

/** For a `path` or `path:line` of a file that the config does not name. */
function noTaskFile({ cwd, repo, disk }: Context, query: string): SyncError | null {
  const path = query.replace(/:\d+$/, '');
  const isFile = (place: string): boolean => disk.has(place) && disk.list(place).length === 0;
  if (![cwd, repo.root].some((folder) => isFile(resolve(folder, path)))) return null;
  return new SyncError(
    'usage',
    `${path} is no task file here, since ${CONFIG_FILE} does not name it.`,
    'Add it there, under "keep" if its lines must stay or else under "todo", and run `pkb-sync install`.',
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
        `"${task.title}" was edited while it was being added to the PKB.`,
        'Run the command again.',
      );
  }
  return linkTasks(todo, ids);
}

/** The file's epic where it has one, or else a new one, named by its heading or its folder. */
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
    (await openRowWith(context, title, goal)) ??
    (await createRow(context, { title, type: 'epic', parent, goal }, async () => {}));
  return { pkbId: epic.id, title: epic.title, file: todo.name };
}

/** A run that was cut short may have made the epic and no link, so only the PKB knows of it. */
async function openRowWith(context: Context, title: string, goal: string): Promise<Row | undefined> {
  const pkb = context.requirePkb();
  const namesakes = (await pkb.list({ statuses: OPEN_STATUSES })).rows.filter((row) => row.title === oneLine(title));
  for (const { id } of await (await Repositories.seenFrom(context)).inSight(namesakes)) {
    const row = await pkb.get(id);
    if (row && goalOf(row) === goal) return row;
  }
  return undefined;
}
