import { attempt, SyncError } from '../../base/errors.js';
import { readableBelow } from '../../pkb/family.js';
import type { Row } from '../../pkb/row.js';
import { otherHolder } from '../../plan/claims/holders.js';
import { isQueued } from '../../plan/claims/readiness.js';
import type { Steering } from '../../plan/claims/steering.js';
import { rowsInTheWay } from '../../plan/completion/transition.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import type { Repositories } from '../rows/repository.js';
import { type Claimed, claimQuiet } from './claim-row.js';
import { type Queue, queueOf, readyIn } from './ready.js';
import { ancestorsOf, heldRelative } from './relatives.js';

interface Choice {
  tree: Tree;
  repositories: Repositories;
  steering: Steering;
}

/** What a bare `pull` claims, or else the queue, which says why nothing is ready. */
export async function claimNext(
  context: Context,
  { tree, repositories, steering }: Choice,
  claim: (row: Row) => Promise<Claimed>,
): Promise<Claimed | Queue> {
  const look = (): Promise<Queue> => queueOf(context, tree, repositories, steering);
  const first = await look();
  const claimed = await claimFirstFree(context, readyIn(first), claim);
  if (claimed) return claimed;
  const now = readyIn(first).next().done ? first : await look();
  const left = now.placed.filter((row) => now.rule.isLeftToTake(row.id) && now.rule.waitOf(row));
  return (await claimQuiet(context, left, claim)) ?? now;
}

/** Other pulls race for the same rows, so each is looked at again under its lock. */
async function claimFirstFree(
  context: Context,
  rows: Iterable<{ id: string }>,
  claim: (row: Row) => Promise<Claimed>,
): Promise<Claimed | null> {
  const pkb = context.requirePkb();
  for (const { id } of rows) {
    const candidate = await pkb.get(id);
    if (!candidate) continue;
    const claimIfFree = (): Promise<Claimed | null> =>
      pkb.withRow(id, async (row) => {
        const isFree = isQueued(row, context.today) && !otherHolder(context.claimant(), row);
        if (!isFree || (await heldRelative(context, pkb, row))) return null;
        const below = await readableBelow(pkb, row);
        return rowsInTheWay(below).length === 0 ? claim(row) : null;
      });
    // Pulls within one family take turns at its top.
    const top = (await ancestorsOf(pkb, candidate)).at(-1);
    const claimed = await attempt(() => (top ? pkb.withRow(top.id, claimIfFree) : claimIfFree()));
    if (claimed instanceof SyncError) {
      // Where a claim is not atomic, the store tells the loser of a race afterwards.
      if (claimed.kind === 'refused' && (await pkb.get(id))?.status === 'in_progress') continue;
      throw claimed;
    }
    if (claimed) return claimed;
  }
  return null;
}
