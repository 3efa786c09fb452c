// Git runs no hook once a push has moved the trunk, so the gate prepares for its landing.
import { attempt, SyncError } from '../../base/errors.js';
import type { Range } from '../../git/commits.js';
import { tickedLines } from '../../plan/checkpoint/past-ticks.js';
import { isOnOfferAgain } from '../../plan/completion/receipt.js';
import { mayHaveLostTicks } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import { REVERT_WORDS } from '../../plan/trunk/reverts.js';
import { mayDetach } from '../completion/errands.js';
import { type EchoReport, reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';

export interface PushToTrunk {
  sha: string;
  /** The local branch that is pushed. */
  branch: string | null;
  remote?: string | undefined;
  remoteSha?: string | undefined;
  range: Range;
  tree: Tree;
  /** Its commits have a tick that only history holds. */
  hasVanished?: boolean | undefined;
}

/** Notes the push, unless all that it brings are its own ticks, whose rows are closed. Gives back what it hands off. */
export async function expectLanding(context: Context, push: PushToTrunk): Promise<EchoReport[]> {
  if (!context.pkb) return [];
  const { tree, range, sha } = push;
  const [over, before, ledger] = [await context.trunk.tip(), await context.trunk.tree(), context.ledger.read()];
  const fresh = tree.history.addedSince(before ? [before.history] : []);
  const isOver = (row: string): boolean => {
    const link = tree.tickOf(row);
    const record = link ? ledger.recordFor(link) : undefined;
    return !link || (record?.outcome === 'completed' && range.commits.has(record.commit ?? ''));
  };
  const newBare = tickedLines(tree).filter((row) => before?.link(row)?.task.state !== 'done');
  const coming = [...tree.rowsIn(fresh), ...newBare].filter((row) => !isOver(row));
  const bringsWork =
    coming.length > 0 ||
    push.hasVanished ||
    fresh.some(({ meta }) => meta.cancels) ||
    (before !== undefined && mayHaveLostTicks(before, tree)) ||
    (await context.commits.unpushedMention(REVERT_WORDS, sha, push.remoteSha));
  if (bringsWork) context.pushNote.write({ over, at: context.now() });
  // Another remote is a fork or a place to deploy to, and lands nothing.
  if (!before || coming.length === 0 || push.remote !== (await context.trunk.choice()).remote) return [];
  // A detached run lands the push within moments, and git need not wait for a far PKB.
  if (await mayDetach(context)) return [];
  const echoes = await attempt(() => handOffReturning(context, push, coming));
  return echoes instanceof SyncError ? [] : echoes;
}

/** Work that comes back after a revert would stay on offer until the landing, and be done twice. */
async function handOffReturning(
  context: Context,
  { tree, sha, branch }: PushToTrunk,
  coming: string[],
): Promise<EchoReport[]> {
  const rows = [...(await context.requirePkb().getMany(coming)).values()].filter(isOnOfferAgain).map(({ id }) => id);
  if (rows.length === 0) return [];
  return reconcile(context, tree, { landed: rows, doubted: new Set(rows) }, { commit: sha, branch, nextTip: sha });
}
