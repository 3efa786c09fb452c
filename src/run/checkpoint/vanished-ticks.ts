// Ticks that were committed with no hook, and whose lines then left the task files, as when a spec's folder is archived.
import { mapInParallel } from '../../base/collections.js';
import { withEntryName } from '../../devlog/path.js';
import type { Range } from '../../git/commits.js';
import type { LineChange } from '../../git/file-log.js';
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
import { lineChanges, RECENT_CHANGES, revertsLine, tickedBy, untickedBy } from '../trunk/line-history.js';

/** The ticks whose lines these changes, newest first, last had as ticked, of the rows that are `isSought`. A revert leaves none. */
async function vanishedIn(
  context: Context,
  changes: LineChange[],
  isSought: (row: string) => boolean,
): Promise<Link[]> {
  const [seen, links]: [Set<string>, Link[]] = [new Set(), []];
  const tickedIn = new Map(changes.toReversed().flatMap((each) => tickedBy(each).map((row) => [row, each.commit])));
  for (const change of changes) {
    const deleted = new Set(untickedBy(change));
    let isRevert: boolean | undefined;
    for (const task of tasksIn([...change.added, ...change.removed])) {
      const row = task.pkbId;
      if (row === null || seen.has(row)) continue;
      seen.add(row);
      if (task.state !== 'done' || !isSought(row)) continue;
      if (deleted.has(row)) isRevert ??= await revertsLine(context, change.commit, row);
      if (deleted.has(row) && isRevert) continue;
      links.push({
        row,
        task,
        archived: null,
        receipt: null,
        receipts: [],
        inTodo: [],
        vanished: { commit: change.commit, tickedIn: tickedIn.get(row) },
      });
    }
  }
  return links;
}

/** A tick that once had an entry needs no second one when that is tidied away. */
async function unloggedAmong({ fileLog, files }: Context, links: Link[], tip: string): Promise<Link[]> {
  const logged = await mapInParallel(links, ({ row }) => fileLog.everHeld([tip], files.devlogPlaces, row, new Date(0)));
  return links.filter((_, at) => !logged[at]);
}

/** The row's tick, if only history has it. For a row that the tree at `tip` lacks. */
export async function unloggedTick(context: Context, row: string, tip: string | null): Promise<Link | null> {
  if (tip === null) return null;
  const links = await vanishedIn(context, await lineChanges(context, { tip, row, most: 1 }), (each) => each === row);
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
  return mayHaveOne ? vanishedIn(context, await lineChanges(context, { tip, not: range.bases }), isSought) : [];
}

/** Those of the trunk `since` a commit, for the rows that `mayBeOpen`. */
export async function vanishedOnTrunk(
  context: Context,
  since: string | null,
  mayBeOpen: (row: string) => boolean,
): Promise<Link[]> {
  const [tip, tree] = [await context.trunk.tip(), await context.trunk.tree()];
  if (!tip || !tree) return [];
  const changes = await lineChanges(context, { tip, not: since ? [since] : [], most: RECENT_CHANGES });
  const links = await vanishedIn(context, changes, (row) => mayBeOpen(row) && !tree.mayHave(row));
  return unloggedAmong(context, links, tip);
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
