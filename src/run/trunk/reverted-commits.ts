// The commits that reverts undo, and the ticks in them.
import { isTitledRevert, namedAsReverted, onlyUndoesWork } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { isBookkeeping } from '../proof/content.js';
import { lineChanges, RECENT_CHANGES, tickedBy } from './line-history.js';
import { type Step, tidiedAgain, tracesOf } from './undoing.js';

export interface RevertedCommit {
  commit: string;
  row: string;
  tickedIn: string;
}

/** The commits that a revert undoes. A squash may drop their names, and a rebase outdates them. Then the code tells. */
async function targetsOf(context: Context, revert: Step, message: string): Promise<Step[]> {
  const { commits, fileLog } = context;
  const stepOf = async (commit: string): Promise<Step> => ({ commit, parent: await commits.resolve(`${commit}^`) });
  const named: Step[] = [];
  // A squash also names commits of its own branch.
  for (const commit of namedAsReverted(message))
    if (await commits.leadsTo(commit, revert.commit)) named.push(await stepOf(commit));
  if (named.length > 0 || revert.parent === null || !isTitledRevert(message)) return named;
  const isLeftOut = isBookkeeping(context);
  const path = (await fileLog.differing(revert.parent, revert.commit)).find((each) => !isLeftOut(each));
  const last = path && (await fileLog.lastChanging(path, revert.parent));
  const work = last && (await stepOf(last));
  return work && (await tracesOf(context, [[revert, work]])).some(onlyUndoesWork) ? [work] : [];
}

/** The ticks in commits that a revert undoes, unless that revert was reverted. Their lines may have gone long before. */
export async function revertedWithCommits(context: Context, tip: string, since: string[]): Promise<RevertedCommit[]> {
  const { commits } = context;
  // Each revert costs git processes, and those from before the oldest tick undo none.
  const ticks = since.length > 0 ? null : await lineChanges(context, { tip, isTicked: true, most: RECENT_CHANGES });
  const not = ticks?.slice(-1).map(({ commit }) => commit) ?? since;
  if (not.length === 0) return [];
  const [undone, found]: [Set<string>, RevertedCommit[]] = [new Set(), []];
  for (const { commit, message } of await commits.mentioning(tip, 'revert', RECENT_CHANGES, not)) {
    if (undone.has(commit) || (!isTitledRevert(message) && namedAsReverted(message).length === 0)) continue;
    const revert = { commit, parent: await commits.resolve(`${commit}^`) };
    for (const { commit: target, parent } of await targetsOf(context, revert, message)) {
      if (parent === null) continue;
      for (const each of (await commits.since(target, parent)).commits) undone.add(each);
      for (const change of await lineChanges(context, { tip: target, not: [parent], isTicked: true })) {
        const rows = tickedBy(change);
        const tidied = await tidiedAgain(context, revert, rows, change.commit);
        found.push(...rows.flatMap((row) => (tidied.includes(row) ? [] : { commit, row, tickedIn: change.commit })));
      }
    }
  }
  return found;
}
