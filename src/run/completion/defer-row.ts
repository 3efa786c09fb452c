import { attempt, SyncError } from '../../base/errors.js';
import type { Context } from '../context.js';
import { changeRow, orRefuse } from './change-row.js';

/** Puts a row off for every worktree and clone. Gives back warnings. `hasLine`: a line here can carry it meanwhile. */
export async function deferRow(
  context: Context,
  id: string,
  until: string | null,
  hasLine: boolean,
): Promise<string[]> {
  const changed = await attempt(() => changeRow(context, id, { kind: 'defer', until }));
  // A line cannot hold a date.
  const isEnough = hasLine && until === null;
  if (changed instanceof SyncError) {
    if (!isEnough) throw changed;
    return [`${id} is deferred only here. ${changed.problem} Run \`pkb-sync defer ${id}\` again later.`];
  }
  const { hold, status } = changed;
  if (hold?.reason === 'claimed' || !isEnough) orRefuse(changed);
  if (hold && hold.reason !== 'unchanged') {
    const problem = `${id} is ${status}, so it was not deferred in the PKB.`;
    if (isEnough) return [problem];
    throw new SyncError('refused', problem, `Run \`pkb-sync reopen ${id}\` first.`);
  }
  for (const claim of context.bindings.all()) if (claim.row === id) context.bindings.remove(claim);
  return [];
}
