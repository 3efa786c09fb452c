import { posix } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { policyOf } from '../../config/task-files.js';
import { type Entry, ownPart } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { entryFor } from '../../plan/checkpoint/archive.js';
import { newTicks } from '../../plan/checkpoint/kept-ticks.js';
import { type CheckpointFacts, type Move, withFileNames } from '../../plan/checkpoint/moves.js';
import { originsOf } from '../../plan/checkpoint/origins.js';
import type { Tree } from '../../plan/files/tree.js';
import { itemWithout } from '../../todo/notes.js';
import type { Task, Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { isTickedAnew } from './past.js';

export interface KeptTicks {
  /** They take no line out. */
  moves: Move[];
  ticks: string[];
}

/** An entry for each task of a kept file that `tree` has ticked since `head`. `trees` hold the devlogs, the work tree's last. */
export async function planKeptTicks(
  context: Context,
  source: 'index' | 'work',
  head: Tree,
  trees: Tree[],
  facts: CheckpointFacts,
): Promise<KeptTicks> {
  const tree = trees[0] as Tree;
  const changed = tree.changedSince(head).filter((name) => !tree.faultOf(name) && tree.isLogged(name));
  if (!changed.some((name) => policyOf(context.config, name) === 'keep')) return { moves: [], ticks: [] };
  const before = changed.map((name) => head.at(name).todo);
  const listed = changed.map((name) => tree.at(name).todo).filter(({ isKept }) => isKept);
  const gone = before.filter(({ name, isKept, text }) => isKept && text !== '' && tree.at(name).files.todo === '');
  const after = [...(await withoutAdopted(context, head, listed)), ...(await putAway(context, source, gone))];

  const moves: Move[] = [];
  const ticks: string[] = [];
  const used = new Set<string>();
  const fresh = newTicks(before, after);
  const origins = new Map(
    [...groupBy(fresh, ({ file }) => file)].flatMap(([file, some]) => [
      ...originsOf(some, after.find(({ name }) => name === file) as Todo, head.at(file).todo, trees.at(-1) as Tree),
    ]),
  );
  for (const task of fresh) {
    if (task.pkbId !== null && (tree.link(task.pkbId)?.inTodo.length ?? 0) > 1) continue;
    const todo = after.find(({ name }) => name === task.file) as Todo;
    const earlier = trees
      .flatMap((each) => each.archivedAs(task).map((archived) => ({ ...archived, path: each.pathOf(archived.entry) })))
      .findLast(
        (each) => isSameTick(task, each) && !used.has(each.entry.meta.id) && !trees.at(-1)?.history.isReopened(each),
      );
    const isCommitted = earlier !== undefined && head.hasEntry(earlier.entry.meta.id);
    if (earlier) used.add(earlier.entry.meta.id);
    // A kept tick is seen as new only once, so in doubt it gets an entry: `log` counts a row once.
    if (isCommitted && (await isTickedAnew(context, task, earlier)) === false) continue;
    // A `checkpoint` by hand may have made its entry.
    const filed =
      earlier && !isCommitted
        ? { path: earlier.path, entry: ownPart(earlier.entry) }
        : { path: facts.devlog, entry: keptEntry(todo, task, { ...facts, origins }) };
    if (source === 'index' || !earlier || isCommitted) moves.push({ ...filed, key: '', keep: { index: 0, work: 0 } });
    if (task.pkbId !== null) ticks.push(task.pkbId);
  }
  return { moves: withFileNames(moves, facts.now), ticks };
}

/** The tasks below it have their own. */
export function keptEntry(todo: Todo, task: Task, facts: CheckpointFacts): Entry {
  const { receipts: _, closed, ...meta } = entryFor(todo, task, facts, [task]).meta;
  const own = closed?.filter((row) => row === task.pkbId) ?? [];
  return {
    meta: { ...meta, ...(own.length > 0 && { closed: own }), kept: true },
    text: itemWithout(todo, task, () => true),
  };
}

/** Features repeat each other's tasks, so with no link the file counts too. */
function isSameTick(task: Task, { entry, task: old }: ArchivedTask): boolean {
  return old.state === 'done' && (task.pkbId !== null || entry.meta.file === task.file);
}

/** A file that comes in with the config that first keeps it was ticked before we knew of it. */
async function withoutAdopted({ files, repo }: Context, head: Tree, todos: Todo[]): Promise<Todo[]> {
  const isNew = ({ name }: Todo): boolean => head.at(name).files.todo === '';
  if (!todos.some(isNew)) return todos;
  const [config] = repo.head ? await files.readConfigs([repo.head]) : [];
  return todos.filter(
    (todo) => !isNew(todo) || (config && !(config instanceof SyncError) && policyOf(config, todo.name)),
  );
}

/** The last ticks often come in the commit that moves their file out of sight. Such a file counts under its old name. */
async function putAway({ files }: Context, source: 'index' | 'work', gone: Todo[]): Promise<Todo[]> {
  const found: Todo[] = [];
  for (const old of gone) {
    const keys = new Set(old.tasks.map(({ key }) => key));
    const shared = ({ tasks }: Todo): number => tasks.filter(({ key }) => keys.has(key)).length;
    const arrivals = await attempt(() => files.readArrivals(source, posix.basename(old.name), old.name));
    const [best] = arrivals instanceof SyncError ? [] : arrivals.sort((a, b) => shared(b) - shared(a));
    if (!best || shared(best) * 2 < keys.size) continue;
    // In the work tree the new file may be untracked, so only the tasks that git knew count.
    found.push(source === 'index' ? best : { ...best, tasks: best.tasks.filter(({ key }) => keys.has(key)) });
  }
  return found;
}
