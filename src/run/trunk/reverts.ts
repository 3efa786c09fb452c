import { attempt, SyncError } from '../../base/errors.js';
import { withdrawalText } from '../../pkb/history/write.js';
import { changeRow } from '../completion/change-row.js';
import type { Context } from '../context.js';
import { type Landed, noteFailure } from './landed.js';
import { revertedTicks } from './reverted-ticks.js';

/** Queues the rows whose work was reverted on the trunk `since` a commit. */
export async function queueReverted(context: Context, since: string | null, landed: Landed): Promise<void> {
  const pkb = context.requirePkb();
  for (const { row: id, receipts, commit, seenIn = commit } of await revertedTicks(context, since)) {
    const remark = (receipt: string): string =>
      withdrawalText(
        `Queued again, since the trunk's commit ${commit.slice(0, 12)} reverted its work.`,
        receipt,
        seenIn,
      );
    const failure = await attempt(async () => {
      if (!(await pkb.get(id))) return;
      // A clone that is behind must not undo what a later merge has brought back.
      const { row, hold } = await changeRow(context, id, async (fresh) => ({
        kind: 'revert',
        receipts: (await context.trunk.isAsNewAs(fresh)) ? await receipts(fresh) : [],
        remark,
      }));
      if (hold) return;
      await context.ledger.record([{ type: 'reopened', row: id }]);
      landed.reverted.push({ pkbId: id, title: row.title });
    });
    if (failure instanceof SyncError) noteFailure(landed, `${id} was reverted, and is not queued yet.`, failure);
  }
}
