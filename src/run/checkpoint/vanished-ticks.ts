// Ticks that were committed with no hook, and whose lines then left the task files, as when a spec's folder is archived.
import { withEntryName } from '../../devlog/path.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { tasksIn } from '../../plan/checkpoint/past-ticks.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { newItem } from '../../todo/insert.js';
import type { Context } from '../context.js';
import { withFiles } from '../files/edit-files.js';

/** The row's tick, if its line was ticked when history last had it. For a row that the tree at `tip` lacks. */
async function vanishedTick({ fileLog }: Context, row: string, tip: string | null): Promise<Link | null> {
  const lines = tip === null ? [] : await fileLog.lastLinesWith(row, tip);
  const task = tasksIn(lines).find(({ pkbId }) => pkbId === row);
  return task?.state === 'done' ? { row, task, archived: null, receipt: null, receipts: [], inTodo: [] } : null;
}

/** The same, unless it once had an entry: one that was tidied away needs no second one. */
export async function unloggedTick(context: Context, row: string, tip: string | null): Promise<Link | null> {
  const link = await vanishedTick(context, row, tip);
  const wasLogged =
    link && tip && (await context.fileLog.everHeld([tip], context.files.devlogPlaces, row, new Date(0)));
  return wasLogged ? null : link;
}

/** Those of the rows that the bases had open, and of which the tree has neither line nor entry. */
export async function vanishedTicks(context: Context, tree: Tree, bases: Tree[], tip: string | null): Promise<Link[]> {
  const open = bases.flatMap(({ linked }) =>
    [...linked].flatMap(([row, [task]]) => (task?.state === 'done' || tree.linked.has(row) ? [] : row)),
  );
  const links: Link[] = [];
  for (const row of new Set(open)) {
    const link = tree.link(row) ? null : await vanishedTick(context, row, tip);
    if (link) links.push(link);
  }
  return links;
}

/** Gives each the devlog entry that it never got. */
export async function logVanishedTicks(context: Context, links: Link[]): Promise<void> {
  if (links.length === 0) return;
  const { files, ledger, author } = context;
  const filed = links.map(({ row, task }) => {
    const id = ledger.read().unarchived(row)?.receipt ?? newReceipt();
    const entry = {
      meta: { id, date: context.today, ...(author && { author }) },
      text: newItem(row, task.title).replace('[ ]', '[x]'),
    };
    return { path: withEntryName(context.devlog, id, context.now()), entry };
  });
  await withFiles(context, async () => {
    await files.write({ devlogs: devlogsWith(await files.read('work'), filed) });
    // Staged, since `git commit -a` would miss a new file.
    await files.swap(await files.prepare({ devlogs: devlogsWith(await files.read('index'), filed) }), true);
  });
}
