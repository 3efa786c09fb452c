import { attempt, SyncError } from '../../base/errors.js';
import { receiptText, withdrawalText } from '../../pkb/history/write.js';
import type { Row } from '../../pkb/row.js';
import { isReadyToMerge } from '../../plan/completion/hand-off.js';
import type { ReopenIntent } from '../../plan/completion/intent.js';
import { lastReceipt } from '../../plan/completion/receipt.js';
import type { Context } from '../context.js';
import { tickFinder } from '../trunk/whereabouts.js';
import { changeRow } from './change-row.js';

export interface Reopened {
  wasShut: boolean;
  /** The branch of the author who has it again. */
  sentBackTo: string | null;
}

/** `task`: there is more to do. `work-is-gone`: what was ticked has been reverted or abandoned, and may yet come back. */
export async function reopenRow(context: Context, id: string, why: 'task' | 'work-is-gone'): Promise<Reopened> {
  const { hold, intent, status } = await changeRow(context, id, async (row) => {
    const found = context.hasSoundConfig ? await attempt(() => intentFor(context, row, why)) : undefined;
    return found === undefined || found instanceof SyncError ? { kind: 'reopen' } : found;
  });
  const branch = status === 'in_progress' && !hold ? (intent as ReopenIntent).claim?.branch : null;
  return { wasShut: !hold, sentBackTo: branch ?? null };
}

async function intentFor(context: Context, row: Row, why: 'task' | 'work-is-gone'): Promise<ReopenIntent> {
  const { trunk, repo, files } = context;
  const receipt = lastReceipt(row);
  if (receipt === undefined) return { kind: 'reopen' };
  const isOnTrunk = Boolean((await trunk.tree())?.tickOf(row.id));
  if (why === 'work-is-gone' && repo.head && !(await trunk.treeAt(repo.head))?.tickOf(row.id)) {
    const isTickedHere = !repo.isBare && (await files.read('work')).tickOf(row.id);
    const lacksIt = isOnTrunk ? repo.head : await trunk.tip();
    const remark = withdrawalText('Queued again, since the work that ticked it is gone.', receipt, lacksIt);
    if (!isTickedHere) return { kind: 'reopen', remark };
  }
  if (!isReadyToMerge(row)) return { kind: 'reopen' };
  // Its merge has come, and must not close it once someone notices.
  if (isOnTrunk) return { kind: 'reopen', remark: receiptText('Reopened after its merge.', receipt) };
  const isOwnWork = row.branch === repo.branch && context.ledger.read().recordsOf(row.id).length > 0;
  if (why !== 'task' || isOwnWork || row.branch === null || (await tickFinder(context)(row, receipt)) !== 'branch')
    return { kind: 'reopen' };
  return {
    kind: 'reopen',
    remark: `Sent back to its author, on ${row.branch}. The merge of that branch closes it.`,
    claim: {
      at: context.now().toISOString(),
      by: row.claim?.by ?? null,
      branch: row.branch,
      isAgent: row.claim?.isAgent === true,
      seen: null,
    },
  };
}
