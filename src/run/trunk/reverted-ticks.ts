// The ticks that the trunk has had, and has lost since. Those that were only tidied away do not count.
import { patternsOf } from '../../config/task-files.js';
import { receiptOf } from '../../devlog/entry.js';
import type { Row } from '../../pkb/row.js';
import { tasksIn, tickedRows } from '../../plan/checkpoint/past-ticks.js';
import { closes, closingReceipt, lastEnding } from '../../plan/completion/receipt.js';
import { lostEntries, saysRevert } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { isBookkeeping } from '../proof/content.js';

/** How many of the trunk's last changes to the devlog, and to ticked lines, are searched for a revert. */
const RECENT_CHANGES = 200;
/** A commit that takes out more ticks than this is tidying, unless it says otherwise. Tracing each costs git processes. */
const MOST_TRACED = 10;

interface LostTick {
  row: string;
  /** The file that held it, and a text that came into that file with it. */
  path: string;
  text: string;
  /** Those under which the row may have had it. */
  receipts: (row: Row) => Promise<string[]>;
}

export interface RevertedTick extends LostTick {
  commit: string;
}

/** One commit of the trunk, with the trees on both sides of it. */
interface Step {
  commit: string;
  parent: string;
  before: Tree;
  after: Tree;
}

export async function revertedTicks(context: Context, since: string | null): Promise<RevertedTick[]> {
  const { commits, fileLog, trunk, files, config } = context;
  const [tip, now] = [await trunk.tip(), await trunk.tree()];
  if (!tip || !now) return [];
  const [ofEntries, ofLines] = await Promise.all([
    fileLog.removing(tip, since, files.devlogPlaces, RECENT_CHANGES),
    fileLog.linesTakenOut(tip, since, patternsOf(config), '\\[[xX]', RECENT_CHANGES),
  ]);
  const isLost = (row: string): boolean => !now.holdsWorkOf(row);
  const unticked = new Map(ofLines.map(({ commit, lines }) => [commit, tickedRows(tasksIn(lines)).filter(isLost)]));
  const reverted: RevertedTick[] = [];
  for (const commit of new Set([...ofEntries, ...[...unticked].flatMap(([each, rows]) => (rows[0] ? each : []))])) {
    const parent = await commits.resolve(`${commit}^`);
    const [before, after] = [await trunk.treeAt(parent), await trunk.treeAt(commit)];
    if (!parent || !before || !after) continue;
    const step = { commit, parent, before, after };
    const lost = [...lostWithEntries(step), ...lostWithLines(context, step, unticked.get(commit) ?? [])];
    const isRevert = lost.length > 0 && saysRevert(await commits.messages(await commits.since(commit, parent)));
    for (const tick of lost.filter(({ row }) => isLost(row))) {
      const isOpenAgain = after.linked.get(tick.row)?.some(({ state }) => !isResolved(state));
      if (isRevert || isOpenAgain || (lost.length <= MOST_TRACED && (await undoesCodeOf(context, step, tick))))
        reverted.push({ ...tick, commit });
    }
  }
  return reverted;
}

function lostWithEntries({ before, after }: Step): LostTick[] {
  return before.history.tasks(lostEntries(before, after)).flatMap(({ task: { state, pkbId: row }, entry }) => {
    if (state !== 'done' || row === null) return [];
    const receipts = [receiptOf(entry, row), ...(entry.meta.same ?? [])];
    return { row, path: before.pathOf(entry), text: `"${entry.meta.id}"`, receipts: async () => receipts };
  });
}

/** A tick that no hook saw has only its line to lose. */
function lostWithLines(context: Context, { parent, before, after }: Step, rows: string[]): LostTick[] {
  return rows.flatMap((row) => {
    const tick = before.tickOf(row);
    if (!tick || tick.archived || after.tickOf(row)) return [];
    return { row, path: tick.task.file, text: row, receipts: (fresh) => receiptsBefore(context, fresh, parent) };
  });
}

/** A line has no receipt, so the row's own counts, unless that is of work which was done after this commit. */
async function receiptsBefore({ commits, ledger }: Context, row: Row, commit: string): Promise<string[]> {
  const [receipt, tickedIn] = [closingReceipt(row, ledger.read()), lastEnding(row)?.commit];
  if (!receipt || !tickedIn) return [];
  // A squash keeps no commit of the branch. A row that was only ever closed once has no other work to stand on.
  const isOnlyWork = async (): Promise<boolean> =>
    row.history.events.filter(closes).length === 1 && !(await commits.leadsTo(commit, tickedIn));
  return (await commits.leadsTo(tickedIn, commit)) || (await isOnlyWork()) ? [receipt] : [];
}

/** A squash may lose the word "Revert". Then it shows in the code: all that came with the tick is as it was before. */
async function undoesCodeOf(context: Context, { commit, parent }: Step, { path, text }: LostTick): Promise<boolean> {
  const { commits, fileLog, contents } = context;
  const isLeftOut = isBookkeeping(context);
  const codeChanged = async (from: string | null, to: string): Promise<string[]> =>
    Object.keys((await contents.ofCommits([[to, from]]))[0] ?? {}).filter((each) => !isLeftOut(each));
  const touched = await codeChanged(parent, commit);
  const work = touched.length > 0 && (await fileLog.lastTouching(path, text, parent));
  const start = work && (await commits.resolve(`${work}^`));
  if (!work || !start) return false;
  const [made, left] = [await codeChanged(start, work), new Set(await codeChanged(start, commit))];
  return made.some((each) => touched.includes(each)) && !made.some((each) => left.has(each));
}
