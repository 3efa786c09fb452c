import { attempt, SyncError } from '../../base/errors.js';
import { receiptOf } from '../../devlog/entry.js';
import { withdrawalText } from '../../pkb/history/write.js';
import { closingReceipt, lastEnding } from '../../plan/completion/receipt.js';
import { lostEntries, saysRevert } from '../../plan/drift/concerns.js';
import { isResolved } from '../../todo/states.js';
import { changeRow } from '../completion/change-row.js';
import type { OpenRows } from '../completion/old-ticks.js';
import type { Context } from '../context.js';
import { isBookkeeping } from '../proof/content.js';
import type { Landed } from './landed.js';

/** How many of the trunk's last changes to the devlog are searched for a revert. */
const RECENT_CHANGES = 200;
/** A commit that takes out more ticks than this is tidying, unless it says otherwise. Tracing each costs git processes. */
const MOST_TRACED = 10;

interface Reverted {
  row: string;
  receipts: string[];
  commit: string;
  /** What that commit did, in words. */
  how: string;
}

/** The ticks that the trunk has had, and has lost `since` a commit. Entries that were only tidied away do not count. */
async function revertedTicks(context: Context, since: string | null): Promise<Reverted[]> {
  const { commits, fileLog, trunk, files } = context;
  const [tip, now] = [await trunk.tip(), await trunk.tree()];
  const reverted: Reverted[] = [];
  for (const commit of tip ? await fileLog.removing(tip, since, files.devlogPlaces, RECENT_CHANGES) : []) {
    const parent = await commits.resolve(`${commit}^`);
    const [before, after] = [await trunk.treeAt(parent), await trunk.treeAt(commit)];
    if (!parent || !before || !after) continue;
    const lost = before.history.tasks(lostEntries(before, after)).filter(({ task }) => task.state === 'done');
    const isRevert = lost.length > 0 && saysRevert(await commits.messages(await commits.since(commit, parent)));
    for (const { task, entry } of lost) {
      const row = task.pkbId;
      if (row === null || now?.holdsWorkOf(row)) continue;
      const isOpenAgain = after.linked.get(row)?.some(({ state }) => !isResolved(state));
      const isUndone = (): Promise<boolean> =>
        undoesCodeOf(context, commit, parent, before.pathOf(entry), entry.meta.id);
      if (isRevert || isOpenAgain || (lost.length <= MOST_TRACED && (await isUndone())))
        reverted.push({
          row,
          commit,
          receipts: [receiptOf(entry, row), ...(entry.meta.same ?? [])],
          how: 'reverted its work',
        });
    }
  }
  return reverted;
}

/** A squash may lose the word "Revert". Then it shows in the code: all that came with the entry is as it was before. */
async function undoesCodeOf(
  context: Context,
  commit: string,
  parent: string,
  path: string,
  entryId: string,
): Promise<boolean> {
  const { commits, fileLog, contents } = context;
  const isLeftOut = isBookkeeping(context);
  const codeChanged = async (from: string | null, to: string): Promise<string[]> =>
    Object.keys((await contents.ofCommits([[to, from]]))[0] ?? {}).filter((each) => !isLeftOut(each));
  const touched = await codeChanged(parent, commit);
  const work = touched.length > 0 && (await fileLog.lastTouching(path, `"${entryId}"`, parent));
  const start = work && (await commits.resolve(`${work}^`));
  if (!work || !start) return false;
  const [made, left] = [await codeChanged(start, work), new Set(await codeChanged(start, commit))];
  return made.some((each) => touched.includes(each)) && !made.some((each) => left.has(each));
}

/** A tick that no hook saw has no entry to lose. Its row names the commit, and the trunk has its line open since. */
async function untickedLines(context: Context, open: OpenRows): Promise<Reverted[]> {
  const { commits, trunk } = context;
  const [tip, now, pkb] = [await trunk.tip(), await trunk.tree(), context.requirePkb()];
  if (!tip || !now || open.mayLack) return [];
  const closed = [...now.linked].flatMap(([id, lines]) =>
    open.has(id) || lines.some(({ state }) => isResolved(state)) || now.history.mayLink(id) ? [] : id,
  );
  const reverted: Reverted[] = [];
  for (const row of await pkb.inParallel(closed, (id) => attempt(() => pkb.get(id)))) {
    if (!row || row instanceof SyncError) continue;
    const [receipt, tickedIn] = [closingReceipt(row, context.ledger.read()), lastEnding(row)?.commit];
    if (!receipt || !tickedIn || !(await commits.leadsTo(tickedIn, tip))) continue;
    const tick = (await trunk.treeAt(tickedIn))?.tickOf(row.id);
    if (tick && !tick.archived)
      reverted.push({ row: row.id, receipts: [receipt], commit: tip, how: 'has it unticked' });
  }
  return reverted;
}

/** Queues the rows whose work was reverted on the trunk `since` a commit. With the `open` rows, ticks with no entry count too. */
export async function queueReverted(
  context: Context,
  since: string | null,
  landed: Landed,
  open?: OpenRows,
): Promise<void> {
  const pkb = context.requirePkb();
  const all = [...(await revertedTicks(context, since)), ...(open ? await untickedLines(context, open) : [])];
  for (const { row: id, receipts, commit, how } of all) {
    const remark = (receipt: string): string =>
      withdrawalText(`Queued again, since the trunk's commit ${commit.slice(0, 12)} ${how}.`, receipt, commit);
    const failure = await attempt(async () => {
      if (!(await pkb.get(id))) return;
      // A clone that is behind must not undo what a later merge has brought back.
      const { row, hold } = await changeRow(context, id, async (fresh) => ({
        kind: 'revert',
        receipts: (await context.trunk.isAsNewAs(fresh)) ? receipts : [],
        remark,
      }));
      if (hold) return;
      await context.ledger.record([{ type: 'reopened', row: id }]);
      open?.add(id);
      landed.reverted.push({ pkbId: id, title: row.title });
    });
    if (failure instanceof SyncError)
      landed.warnings.push(
        `${id} was reverted, and is not queued yet. ${failure.problem} Run \`pkb-sync sync\` once that is mended.`,
      );
  }
}
