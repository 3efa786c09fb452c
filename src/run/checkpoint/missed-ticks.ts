// Ticks in kept files that were committed with no hook. Only history tells them from the ticks before adoption.
import { posix } from 'node:path';
import { attempt, SyncError } from '../../base/errors.js';
import { compareText, decode } from '../../base/text.js';
import { CONFIG_FILE, type Config } from '../../config/config.js';
import { policyOf } from '../../config/task-files.js';
import { standingTasks } from '../../devlog/history.js';
import { departuresIn } from '../../plan/checkpoint/departures.js';
import { newTicks } from '../../plan/checkpoint/kept-ticks.js';
import { type CheckpointFacts, withFileNames } from '../../plan/checkpoint/moves.js';
import { findPastTicks } from '../../plan/checkpoint/past-ticks.js';
import { type Tree, todoOf } from '../../plan/files/tree.js';
import { isReworded } from '../../todo/identity.js';
import type { Task, Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { revertsAmong } from '../trunk/undoing.js';
import { type KeptTicks, keptEntry } from './kept-ticks.js';
import { pastTicks } from './past.js';

function keeps(config: Config | SyncError | null | undefined, name: string): boolean {
  return Boolean(config && !(config instanceof SyncError) && policyOf(config, name) === 'keep');
}

/** The kept files as they were when a config first kept them. `commits` changed the config, newest first. */
async function atAdoption(context: Context, commits: string[], names: string[]): Promise<Todo[]> {
  const configs = await context.files.readConfigs(commits);
  const adoptionOf = (name: string): string | undefined => commits.findLast((_, at) => keeps(configs[at], name));
  const adoptions = [...new Set(names.flatMap((name) => adoptionOf(name) ?? []))];
  const trees = await readRevisions(context, adoptions);
  return trees.flatMap(({ todos }, at) => todos.filter(({ name }) => adoptionOf(name) === adoptions[at]));
}

/** A kept file that has left, as it last read. `path` is where `commit` has that text. */
interface Departed {
  todo: Todo;
  commit: string;
  path: string;
  deletedIn: string | undefined;
}

/** The kept files that commits `since` one deleted or put away, as `openspec archive` does. */
async function departedFiles(context: Context, tip: string, since: string, work: Tree): Promise<Departed[]> {
  const { fileLog, config, checkout } = context;
  const globs = config.patterns.keep.map((pattern) => `**/${posix.basename(pattern)}`);
  const left = departuresIn(await fileLog.moves(tip, since, globs))
    .filter(({ from, to }) => keeps(config, from) && work.at(from).files.todo === '' && !(to && policyOf(config, to)))
    .map(({ commit, from, to }) => ({
      name: from,
      path: to ?? from,
      commit: to ? commit : `${commit}^`,
      deletedIn: to ? undefined : commit,
    }));
  const found = await checkout.readStored(left.map(({ commit, path }) => ({ object: `${commit}:${path}`, path })));
  const read = left.map(async ({ name, ...place }, at) => {
    const todo = await attempt(() => todoOf(decode(found[at]?.bytes ?? Buffer.alloc(0), name), name, true));
    return todo instanceof SyncError ? [] : { todo, ...place };
  });
  return (await Promise.all(read)).flat();
}

async function isRevert(context: Context, commit: string, row: string): Promise<boolean> {
  const { commits } = context;
  const [parent, message] = [
    await commits.resolve(`${commit}^`),
    await commits.messages({ commits: new Set([commit]), bases: [] }),
  ];
  return (await revertsAmong(context, [[{ commit, parent, message }, row]])).size > 0;
}

/** An entry for each, with the date and author of its commit. */
export async function planMissedTicks(
  context: Context,
  head: Tree,
  work: Tree,
  facts: CheckpointFacts,
): Promise<KeptTicks> {
  const tip = context.repo.head;
  if (!tip || context.config.patterns.keep.length === 0) return { moves: [], ticks: [] };
  const configured = (await context.fileLog.changes(tip, CONFIG_FILE)).map(({ commit }) => commit);
  const departed = await departedFiles(context, tip, configured.at(-1) ?? tip, work);
  const present = work.names
    .filter((name) => work.at(name).files.isKept && work.isLogged(name))
    .map((name) => work.at(name).todo);
  const todos = new Map([...present, ...departed.map(({ todo }) => todo)].map((todo) => [todo.name, todo]));
  if (todos.size === 0) return { moves: [], ticks: [] };
  const hasLeft = (file = ''): boolean => departed.some(({ todo }) => todo.name === file);
  const { history } = work;
  // In a file that has left, a task that was reopened keeps its tick.
  const logged = standingTasks(history.entries, new Set())
    .filter((archived) => !history.isReopened(archived) || hasLeft(archived.entry.meta.file))
    .map(({ task, entry }) => ({ ...task, file: entry.meta.file ?? '', date: entry.meta.date }));
  const rows = new Set(logged.flatMap(({ state, pkbId }) => (state === 'done' && pkbId) || []));
  const unlogged = newTicks(
    [...(await atAdoption(context, configured, [...todos.keys()])), { tasks: logged }],
    [...todos.values()],
  ).filter(
    ({ pkbId, file }) =>
      pkbId === null || (!rows.has(pkbId) && (work.link(pkbId)?.inTodo.length ?? 0) === (hasLeft(file) ? 0 : 1)),
  );
  const past = await pastTicks(
    context,
    unlogged.filter(({ file }) => !hasLeft(file)),
    head,
    tip,
  );
  for (const { todo, commit, path, deletedIn } of departed) {
    const own = unlogged.filter(({ file }) => file === todo.name);
    if (own.length === 0 || (deletedIn && (await isRevert(context, deletedIn, own[0]?.pkbId ?? '')))) continue;
    for (const found of findPastTicks(own, await context.fileLog.changes(commit, path))) past.set(...found);
  }
  const before = await context.files.readConfigs([...past.values()].map(({ commit }) => `${commit}^`));
  // Its file was renamed and its words were changed, so the day has to tell.
  const strays = logged.filter(({ file }) => !work.has(file) && !hasLeft(file));
  const hasStray = (task: Task): boolean =>
    strays.some((old) => old.date === past.get(task)?.date && isReworded(old, task));
  const missed = [...past.keys()].filter((task, at) => keeps(before[at], task.file) && !hasStray(task));
  const moves = missed.map((task) => {
    const entry = keptEntry(todos.get(task.file) as Todo, task, { ...facts, past });
    return { path: facts.devlog, entry, key: '', keep: { index: 0, work: 0 } };
  });
  return {
    moves: withFileNames(
      moves.sort((a, b) => compareText(a.entry.meta.date, b.entry.meta.date)),
      facts.now,
    ),
    ticks: missed.flatMap(({ pkbId }) => pkbId ?? []),
  };
}
