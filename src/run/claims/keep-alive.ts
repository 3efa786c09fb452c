import { attempt, ifPossible, SyncError } from '../../base/errors.js';
import { isClaimed, isClosed, type Row } from '../../pkb/row.js';
import type { Binding } from '../../plan/claims/binding.js';
import { holderOnRow } from '../../plan/claims/holders.js';
import { ROW_HEARS_EVERY_MS } from '../../plan/claims/quiet.js';
import type { Context } from '../context.js';

const RETRY_MS = 10 * 60_000;

function claimsHere({ bindings, repo }: Context): Binding[] {
  return bindings.all().filter(({ worktree, row, unfinished }) => worktree === repo.root && row && !unfinished);
}

/** What the scripts do for a hook. A sandbox may forbid it, and then the command goes on. */
export function showLife(context: Context): void {
  if (claimsHere(context).length > 0) ifPossible(() => context.signs.show(context.repo));
}

function isRowDueToHear(context: Context, binding: Binding): boolean {
  return context.now().getTime() - Date.parse(binding.heardAt ?? binding.since) >= ROW_HEARS_EVERY_MS;
}

/**
 * Tells the rows of this worktree's claims that those are alive, once an hour, and ends a claim that has been taken.
 * With `looksAnyway`, each row is read however lately it heard. Never call this while a commit waits.
 */
export async function keepAlive(context: Context, looksAnyway = false): Promise<void> {
  const { pkb, bindings } = context;
  for (const binding of pkb ? claimsHere(context) : []) {
    const [id, isDue] = [binding.row as string, isRowDueToHear(context, binding)];
    const check = async (row: Row | null | undefined): Promise<boolean> => {
      if (row && isTaken(row, binding)) {
        bindings.remind(binding.session, context.repo.root, { row: id, why: 'taken', by: holderOnRow(row) });
        bindings.remove(binding);
      }
      return Boolean(row && isClaimed(row) && row.sessionId === binding.session);
    };
    await attempt(async () => {
      if (!(isDue || looksAnyway) || !(await check(await pkb?.get(id))) || !isDue) return;
      const at = context.now().toISOString();
      await pkb?.withRow(id, async (row) => {
        if (row.sessionId === binding.session) await pkb.patch(row, { claimSeen: at });
      });
      bindings.noteHeard(binding, at);
    });
  }
}

/** The scripts took the last reminder away when they started this run. */
export function planNextHearing(context: Context): void {
  const times = claimsHere(context).map(({ heardAt, since }) => Date.parse(heardAt ?? since) + ROW_HEARS_EVERY_MS);
  if (times.length > 0)
    context.signs.tellRowsAt(new Date(Math.max(Math.min(...times), context.now().getTime() + RETRY_MS)));
}

/** A tick or a person that closes the row leaves its session as it was. */
function isTaken(row: Row, { session }: Binding): boolean {
  return (
    row.sessionId !== null && row.sessionId !== session && (isClaimed(row) || isClosed(row) || row.releasedAt !== null)
  );
}

/** Null unless this session's claim was taken over. */
export function takenOver(context: Context): SyncError | null {
  const { session, worktree } = context.claimant();
  const reminder = context.bindings.reminder(session, worktree);
  if (reminder?.why !== 'taken') return null;
  return new SyncError(
    'refused',
    `Your claim on ${reminder.row} was taken over by ${reminder.by}.`,
    `Stop work on it: your commits and files are untouched. Say where they are with \`pkb-sync note ${reminder.row} <text>\`, and run \`pkb-sync pull\` for another task.`,
  );
}
