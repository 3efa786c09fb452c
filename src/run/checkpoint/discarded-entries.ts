// A mixed `git reset` keeps a commit's changes only in files that are checked out. With the devlog outside a sparse cone,
// todo.md then stays without its archived tasks, and only the commit that was reset away has their entries.
// A hook restores them at once. Where it could not be wired, they are found in the reflog.
import { uniqueBy } from '../../base/collections.js';
import { itemOf, ownPart } from '../../devlog/entry.js';
import type { HeadMove } from '../../git/commits.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { entriesAdded, type FiledEntry } from '../../plan/checkpoint/moves.js';
import type { Tree } from '../../plan/files/tree.js';
import { keyCounter } from '../../todo/identity.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';

const RECENT_MOVES = 30;

/** A commit that HEAD was at, and how it got there. */
interface Visit extends HeadMove {
  tree: Tree;
}

/** The entries that a recent reset discarded while their tasks stayed out of the task files. */
export async function findDiscarded(context: Context): Promise<FiledEntry[]> {
  const { checkout, repo, files } = context;
  const visits = repo.head && checkout.mayBeSparse ? await visitsSinceReset(context) : [];
  if (visits.length === 0) return [];
  const work = await files.read('work', true);
  const found: FiledEntry[] = [];
  for (const [at, target] of visits.entries()) {
    const undone = visits[at - 1];
    if (!undone || !isReset(target, undone)) continue;
    const nextCommit = (changes: (tree: Tree, before: Tree) => boolean): Visit | undefined =>
      visits.find(
        ({ action, tree }, later) =>
          later > at && action === 'commit' && changes(tree, (visits[later - 1] as Visit).tree),
      );
    // The devlog was checked out for that commit, with whatever had to be restored.
    if (nextCommit((tree, before) => entriesAdded(tree, [before]).length > 0)) continue;
    const next = nextCommit((tree, before) => tree.changedSince(before).length > 0);
    const missing = missingEntries(undone.tree, target.tree, next?.tree ?? work, work).filter(
      ({ path }) => !checkout.isOnDisk(path),
    );
    if (missing.length > 0 && (await wasMixed(context, missing, undone, target, next))) found.push(...missing);
  }
  return uniqueBy(found, ({ entry }) => entry.meta.id);
}

function isReset(move: HeadMove, before: HeadMove | undefined): boolean {
  return before !== undefined && move.action === 'reset' && move.to !== before.to;
}

/** Oldest first, from the commit that the first recent reset left. Empty when there was none. */
async function visitsSinceReset(context: Context): Promise<Visit[]> {
  const moves = await context.commits.headMoves(RECENT_MOVES);
  // Any other move rewrote the work tree, so what came before it left no trace there.
  const end = moves.findIndex(({ to, action }, at) => !/^(?:commit|reset)$/.test(action) && to !== moves[at + 1]?.to);
  const recent = moves.slice(0, end < 0 ? undefined : end + 1).reverse();
  const first = recent.findIndex((move, at) => isReset(move, recent[at - 1]));
  const since = first < 0 ? [] : recent.slice(first - 1);
  const trees = await readRevisions(
    context,
    since.map(({ to }) => to),
  );
  return since.map((move, at) => ({ ...move, tree: trees[at] as Tree }));
}

const keyIn = ({ entry }: FiledEntry): string => itemOf(entry).tasks[0]?.key ?? '';

/** The undone entries whose tasks have neither a line nor another entry. `left` has the task files as they were after the reset. */
function missingEntries(undone: Tree, target: Tree, left: Tree, work: Tree): FiledEntry[] {
  const [inUndone, inLeft, inWork] = [keyCounter(undone.tasks), keyCounter(left.tasks), keyCounter(work.tasks)];
  const archivedSince = work.history.tasks(work.history.addedSince([target.history]));
  const logged = keyCounter(archivedSince.map(({ task }) => task));
  return entriesAdded(undone, [target]).flatMap((filed) => {
    const [key, { meta }] = [keyIn(filed), filed.entry];
    const hasLine = meta.kept || Math.max(inLeft(key), inWork(key)) > inUndone(key);
    return key === '' || hasLine || logged(key) > 0 || work.hasEntry(meta.id)
      ? []
      : { ...filed, entry: ownPart(filed.entry) };
  });
}

/** The reflog does not say. A hard reset would have brought a task's line back, and undone the changes to other files. */
async function wasMixed(
  { commits, checkout }: Context,
  missing: FiledEntry[],
  undone: Visit,
  target: Visit,
  next: Visit | undefined,
): Promise<boolean> {
  const [inUndone, inTarget] = [keyCounter(undone.tree.tasks), keyCounter(target.tree.tasks)];
  if (missing.map(keyIn).some((key) => inTarget(key) > inUndone(key))) return true;
  const [changed, changedAgain] = await Promise.all([
    commits.differing(undone.to, target.to),
    commits.differing(undone.to, next?.to),
  ]);
  return changed.some((path) => !changedAgain.includes(path) && checkout.isOnDisk(path));
}

/** Puts them in the work tree's devlog, as the reset would have left it inside the cone. Needs the worktree lock. */
export async function restoreDiscarded(context: Context): Promise<void> {
  const filed = await findDiscarded(context);
  if (filed.length > 0)
    await context.files.write({ devlogs: devlogsWith(await context.files.read('work', 'todo'), filed) });
}

/** The same, during a mixed reset. `staged` is the tree that the index held until then. */
export function restoreUnstaged(context: Context, staged: string): Promise<void> {
  const { checkout, files, journals } = context;
  return journals.locked(async () => {
    const [[before], work] = await Promise.all([readRevisions(context, [staged]), files.read('work')]);
    const filed = missingEntries(before as Tree, work, work, work).filter(({ path }) => !checkout.isOnDisk(path));
    if (filed.length > 0) await files.write({ devlogs: devlogsWith(work, filed) });
  });
}
