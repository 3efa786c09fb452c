// A mixed `git reset` keeps a commit's changes only in files that are checked out. With the devlog outside a sparse cone,
// todo.md then stays without its archived tasks, and only the commit that was reset away has their entries.
import { itemOf, ownPart } from '../devlog/entry.js';
import { entriesAdded, type FiledEntry } from '../plan/checkpoint.js';
import { devlogsWith } from '../plan/follow-moves.js';
import type { Tree } from '../plan/tree.js';
import { keyCounter } from '../todo/identity.js';
import type { Context } from './context.js';
import { readRevisions } from './revisions.js';

const RECENT_MOVES = 30;

/** The entries that a recent reset discarded while their tasks stayed out of the task files. */
export async function findDiscarded(context: Context): Promise<FiledEntry[]> {
  const { checkout, repo, files } = context;
  if (!repo.head || !checkout.mayBeSparse) return [];
  const moves = await context.commits.headMoves(RECENT_MOVES);
  // Any other move rewrote the work tree, so what came before it left no trace there.
  const end = moves.findIndex(({ to, action }, at) => !/^(?:commit|reset)$/.test(action) && to !== moves[at + 1]?.to);
  const visited = moves.slice(0, end < 0 ? undefined : end + 1).reverse();
  const isReset = (at: number): boolean =>
    at > 0 && visited[at]?.action === 'reset' && visited[at]?.to !== visited[at - 1]?.to;
  const first = visited.findIndex((_, at) => isReset(at));
  if (first < 0) return [];

  const [work, trees] = await Promise.all([
    files.read('work', true),
    readRevisions(
      context,
      visited.slice(first - 1).map(({ to }) => to),
    ),
  ]);
  const found = new Map<string, FiledEntry>();
  for (const [at, target] of trees.entries()) {
    if (at === 0 || !isReset(first - 1 + at)) continue;
    // The next commit that changed a task file shows what the reset left there, and so whether it was a hard one.
    const isNextVersion = (tree: Tree, later: number): boolean =>
      later > at &&
      visited[first - 1 + later]?.action === 'commit' &&
      tree.changedSince(trees[later - 1] as Tree).length > 0;
    for (const filed of lostInReset(trees[at - 1] as Tree, target, trees.find(isNextVersion) ?? work, work))
      if (!checkout.isOnDisk(filed.path)) found.set(filed.entry.meta.id, filed);
  }
  return [...found.values()];
}

/** `left` has the task files as the reset from `undone` to `target` left them, with any edits since. */
function lostInReset(undone: Tree, target: Tree, left: Tree, work: Tree): FiledEntry[] {
  const [inUndone, inTarget, inLeft, inWork] = [undone, target, left, work].map(({ tasks }) =>
    keyCounter(tasks),
  ) as Four;
  const archivedSince = work.history.tasks(work.history.addedSince([target.history]));
  const logged = keyCounter(archivedSince.map(({ task }) => task));
  const missing = entriesAdded(undone, [target]).flatMap(({ path, entry }) => {
    const key = itemOf(entry).tasks[0]?.key;
    const isMissing = key && !entry.meta.kept && !work.hasEntry(entry.meta.id) && logged(key) === 0;
    return isMissing && Math.max(inLeft(key), inWork(key)) <= inUndone(key) ? { path, entry: ownPart(entry), key } : [];
  });
  // A hard reset brings the lines back. A task that `target` never had shows nothing either way.
  const wasMixed =
    missing.some(({ key }) => inTarget(key) > inUndone(key)) ||
    (left.changedSince(undone).length === 0 && left.changedSince(target).length > 0);
  return wasMixed ? missing.map(({ path, entry }) => ({ path, entry })) : [];
}

type Counter = ReturnType<typeof keyCounter>;
type Four = [Counter, Counter, Counter, Counter];

/** Puts them in the work tree's devlog, as the reset would have left it inside the cone. Needs the worktree lock. */
export async function restoreDiscarded(context: Context): Promise<void> {
  const filed = await findDiscarded(context);
  if (filed.length > 0)
    await context.files.write({ devlogs: devlogsWith(await context.files.read('work', 'todo'), filed) });
}
