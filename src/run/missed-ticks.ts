// Ticks in kept files that were committed with no hook. Only history tells them from the ticks before adoption.
import { SyncError } from '../base/errors.js';
import { compareText } from '../base/text.js';
import { CONFIG_FILE, type Config } from '../config/config.js';
import { policyOf } from '../config/task-files.js';
import { type CheckpointFacts, withFileNames } from '../plan/checkpoint.js';
import { newTicks } from '../plan/kept-ticks.js';
import type { Tree } from '../plan/tree.js';
import { isReworded } from '../todo/identity.js';
import type { Task, Todo } from '../todo/parse.js';
import type { Context } from './context.js';
import { type KeptTicks, keptEntry } from './kept-ticks.js';
import { pastTicks } from './past.js';
import { readRevisions } from './revisions.js';

function keeps(config: Config | SyncError | null | undefined, name: string): boolean {
  return Boolean(config && !(config instanceof SyncError) && policyOf(config, name) === 'keep');
}

/** The kept files as they were when a config first kept them. */
async function atAdoption(context: Context, head: string, names: string[]): Promise<Todo[]> {
  const commits = (await context.commits.changes(head, CONFIG_FILE)).map(({ commit }) => commit);
  const configs = await context.files.readConfigs(commits);
  const adoptionOf = (name: string): string | undefined => commits.findLast((_, at) => keeps(configs[at], name));
  const adoptions = [...new Set(names.flatMap((name) => adoptionOf(name) ?? []))];
  const trees = await readRevisions(context, adoptions);
  return trees.flatMap(({ todos }, at) => todos.filter(({ name }) => adoptionOf(name) === adoptions[at]));
}

/** An entry for each, with the date and author of its commit. */
export async function planMissedTicks(
  context: Context,
  head: Tree,
  work: Tree,
  facts: CheckpointFacts,
): Promise<KeptTicks> {
  const tip = context.repo.head;
  const names = work.names.filter((name) => work.at(name).files.isKept && work.isLogged(name));
  if (!tip || names.length === 0) return { moves: [], ticks: [] };
  const todos = names.map((name) => work.at(name).todo);
  const logged = work.history
    .tasks()
    .map(({ task, entry }) => ({ ...task, file: entry.meta.file ?? '', date: entry.meta.date }));
  const rows = new Set(logged.flatMap(({ state, pkbId }) => (state === 'done' && pkbId) || []));
  const unlogged = newTicks([...(await atAdoption(context, tip, names)), { tasks: logged }], todos).filter(
    ({ pkbId }) => pkbId === null || (!rows.has(pkbId) && work.link(pkbId)?.inTodo.length === 1),
  );
  const past = await pastTicks(context, unlogged, head, tip);
  const before = await context.files.readConfigs([...past.values()].map(({ commit }) => `${commit}^`));
  // Its file was renamed and its words were changed, so the day has to tell.
  const strays = logged.filter(({ file }) => !work.has(file));
  const hasStray = (task: Task): boolean =>
    strays.some((old) => old.date === past.get(task)?.date && isReworded(old, task));
  const missed = [...past.keys()].filter((task, at) => keeps(before[at], task.file) && !hasStray(task));
  const moves = missed.map((task) => {
    const { todo } = work.at(task.file);
    const entry = keptEntry(todo, task, { ...facts, past });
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
