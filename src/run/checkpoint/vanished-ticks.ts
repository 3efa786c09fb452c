// Ticks that were committed with no hook, and whose lines then left the task files, as when a spec's folder is archived.
import { mapInParallel, uniqueBy } from '../../base/collections.js';
import { withEntryName } from '../../devlog/path.js';
import type { Range } from '../../git/commits.js';
import { taskThatLeft } from '../../plan/checkpoint/departures.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { tasksIn } from '../../plan/checkpoint/past-ticks.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { setState } from '../../todo/edit.js';
import { newItem } from '../../todo/insert.js';
import { itemWithout } from '../../todo/notes.js';
import { readTodo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { withFiles } from '../files/edit-files.js';
import {
  lastTicked,
  lineChanges,
  type Search,
  span,
  taskFilesAt,
  tickedBy,
  untickedBy,
} from '../trunk/line-history.js';
import { revertedCommits } from '../trunk/reverted-commits.js';
import { type Removal, revertsAmong } from '../trunk/undoing.js';

/** The ticks of these rows whose lines a search last saw ticked, and that no revert took back. */
async function vanishedIn(context: Context, search: Search, isSought: (row: string) => boolean): Promise<Link[]> {
  const changes = await lineChanges(context, search);
  const last = [...lastTicked(changes)].filter(([row, change]) => isSought(row) && change.parent !== null);
  const trees = await taskFilesAt(
    context,
    last.flatMap(([, { commit, parent }]) => [commit, parent ?? commit]),
  );
  const left = last.flatMap(([row, change]) => {
    const [before, after] = [change.parent ?? '', change.commit].map((commit) => trees.get(commit) as Tree);
    const task = taskThatLeft(row, before as Tree, after as Tree, change);
    return task ? { row, change, task } : [];
  });
  if (left.length === 0) return [];
  const deleted = left.flatMap(({ row, change }): Removal[] =>
    untickedBy(change).includes(row) ? [[change, row]] : [],
  );
  const [reverts, { reverted: named }] = await Promise.all([
    revertsAmong(
      context,
      uniqueBy(deleted, ([{ commit }]) => commit),
      changes,
    ),
    revertedCommits(context, search.tip, search.not),
  ]);
  const ticks = new Map(changes.toReversed().flatMap((each) => tickedBy(each).map((row) => [row, each.commit])));
  return left.flatMap(({ row, change: { commit }, task }) => {
    const tickedIn = ticks.get(row);
    const isNamed = named.some((each) => each.row === row && each.tickedIn === (tickedIn ?? each.tickedIn));
    if (isNamed || (reverts.has(commit) && deleted.some((each) => each[1] === row))) return [];
    return { row, task, archived: null, receipt: null, receipts: [], inTodo: [], vanished: { commit, tickedIn } };
  });
}

/** A tick that once had an entry needs no second one when that is tidied away. */
async function unloggedAmong({ fileLog, files }: Context, links: Link[], tip: string): Promise<Link[]> {
  const logged = await mapInParallel(links, ({ row }) => fileLog.everHeld([tip], files.devlogPlaces, row, new Date(0)));
  return links.filter((_, at) => !logged[at]);
}

/** The row's tick, if only history has it. For a row that the tree at `tip` lacks. */
export async function unloggedTick(context: Context, row: string, tip: string | null): Promise<Link | null> {
  if (tip === null) return null;
  const links = await vanishedIn(context, { tip, row, most: 1 }, (each) => each === row);
  return (await unloggedAmong(context, links, tip))[0] ?? null;
}

/** Those that the commits of a range made, and of which its tree has neither line nor entry. */
export async function vanishedTicks(
  context: Context,
  tree: Tree,
  bases: Tree[],
  range: Range,
  tip: string,
): Promise<Link[]> {
  const isSought = (row: string): boolean =>
    !tree.link(row) && !bases.some((base) => base.linked.get(row)?.[0]?.state === 'done');
  // One commit cannot both add a line and delete it.
  const mayHaveOne =
    range.commits.size > 1 ||
    bases.some(({ linked }) => [...linked.keys()].some((row) => !tree.linked.has(row) && isSought(row)));
  return mayHaveOne ? vanishedIn(context, { tip, not: range.bases }, isSought) : [];
}

/** Those of the trunk `since` a commit, for the rows that `mayBeOpen`. */
export async function vanishedOnTrunk(
  context: Context,
  since: string | null,
  mayBeOpen: (row: string) => boolean,
): Promise<Link[]> {
  const [tip, tree] = [await context.trunk.tip(), await context.trunk.tree()];
  if (!tip || !tree) return [];
  const search = span(tip, since);
  // A line that came and went within one merge would show no revert of that merge.
  const own = await lineChanges(context, { ...search, isOwnLine: true });
  const gone = own.flatMap(({ removed }) => tasksIn(removed).flatMap(({ pkbId }) => pkbId ?? []));
  const rows = new Set(gone.filter((row) => !tree.mayHave(row) && mayBeOpen(row)));
  return rows.size > 0 ? unloggedAmong(context, await vanishedIn(context, search, (row) => rows.has(row)), tip) : [];
}

/** The task as it last stood, with its notes, and so with its checks. */
async function itemOf({ trunk, commits }: Context, { row, task, vanished }: Link): Promise<string> {
  const before = await trunk.treeAt(await commits.resolve(`${vanished?.commit}^`));
  const [last] = before?.linked.get(row) ?? [];
  const item = before && last ? itemWithout(before.at(last.file).todo, last, () => true) : newItem(row, task.title);
  const todo = readTodo(item, task.file);
  return setState(todo, todo.tasks.slice(0, 1), 'done').text;
}

/** Gives each the devlog entry that it never got. */
export async function logVanishedTicks(context: Context, links: Link[]): Promise<void> {
  if (links.length === 0) return;
  const { files, ledger, author } = context;
  const filed = await mapInParallel(links, async (link) => {
    const id = ledger.read().unarchived(link.row)?.receipt ?? newReceipt();
    const entry = { meta: { id, date: context.today, ...(author && { author }) }, text: await itemOf(context, link) };
    return { path: withEntryName(context.devlog, id, context.now()), entry };
  });
  await withFiles(context, async () => {
    await files.write({ devlogs: devlogsWith(await files.read('work'), filed) });
    // Staged, since `git commit -a` would miss a new file.
    await files.swap(await files.prepare({ devlogs: devlogsWith(await files.read('index'), filed) }), true);
  });
}
