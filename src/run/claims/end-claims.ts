// The merge of a claimed task's tick ends the claim, in whichever clone that merge is seen.
import { attempt, SyncError } from '../../base/errors.js';
import { closingReceipt } from '../../plan/completion/receipt.js';
import type { Context } from '../context.js';

/** The session may still be there, and its `release` must find the row. */
export function endClaims({ bindings }: Context, rows: string[]): void {
  for (const binding of rows.length > 0 ? bindings.all() : []) {
    if (binding.row === null || !rows.includes(binding.row)) continue;
    if (binding.worktree && !binding.worktreeIsGone)
      bindings.remind(binding.session, binding.worktree, { row: binding.row, why: 'landed' });
    bindings.remove(binding);
  }
}

/** Until this clone fetches, only the row tells of a merge that another clone has seen. Gives back the rows that are done so. */
export async function endClaimsMergedElsewhere(context: Context): Promise<string[]> {
  const ledger = context.ledger.read();
  const ended: string[] = [];
  for (const tick of ledger.waiting().filter(({ outcome, commit }) => outcome === 'claimed' && commit)) {
    const row = await attempt(() => context.pkb?.get(tick.row));
    if (!row || row instanceof SyncError || closingReceipt(row, ledger) !== tick.receipt) continue;
    endClaims(context, [tick.row]);
    await context.ledger.record([{ type: 'landed', tick, decision: { outcome: 'completed', closedRow: true } }]);
    ended.push(tick.row);
  }
  return ended;
}
