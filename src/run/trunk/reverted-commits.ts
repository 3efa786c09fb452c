// The ticks in commits that were reverted. Their lines may have gone long before, so that the revert changes only code.
import { groupBy } from '../../base/collections.js';
import { type Revert, RevertChains } from '../../plan/trunk/revert-chains.js';
import { namedAsReverted, REVERT_WORDS } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { lineChanges, RECENT_CHANGES, taskFilesAt, tickedBy } from './line-history.js';
import { type Step, tidiedAgain, tracesOf } from './undoing.js';

/** How many commits with the same title are compared with a revert that quotes it. */
const MOST_NAMESAKES = 10;

export interface RevertedCommit {
  /** The revert. */
  commit: string;
  row: string;
  tickedIn: string;
}

export interface RevertedCommits {
  reverted: RevertedCommit[];
  /** Ticks whose reverts were reverted. */
  restored: Omit<RevertedCommit, 'commit'>[];
}

const NONE: RevertedCommits = { reverted: [], restored: [] };

const stepIn = (chains: RevertChains, commit: string): Step => ({
  commit,
  parent: chains.node(commit)?.parents[0] ?? null,
});

/** A squash may drop the name of a revert's target, and a rebase outdates it. Then its title tells, with its files. */
async function withTargets(
  context: Context,
  chains: RevertChains,
  said: { commit: string; message: string }[],
): Promise<Revert[]> {
  const reverts = said.map(({ commit, message }) => ({
    commit,
    targets: namedAsReverted(message).filter((target) => chains.isOlder(target, commit)),
  }));
  const guesses = reverts.flatMap((revert) =>
    (revert.targets.length > 0 ? [] : chains.quotedBy(revert.commit))
      .slice(0, MOST_NAMESAKES)
      .map((target) => ({ revert, target })),
  );
  const traces = await tracesOf(
    context,
    guesses.map(({ revert, target }) => [stepIn(chains, revert.commit), stepIn(chains, target)]),
  );
  for (const [at, { revert, target }] of guesses.entries()) {
    const { touched = [], made = [] } = traces[at] ?? {};
    if (revert.targets.length === 0 && touched.length > 0 && touched.every((path) => made.includes(path)))
      revert.targets.push(target);
  }
  return reverts;
}

async function search(context: Context, tip: string): Promise<RevertedCommits> {
  const { commits, lineage } = context;
  const changes = await lineChanges(context, { tip, isTicked: true, most: RECENT_CHANGES });
  const ticks = changes.flatMap((change) => tickedBy(change).map((row) => ({ row, tickedIn: change.commit })));
  const oldest = ticks.at(-1)?.tickedIn;
  if (!oldest) return NONE;

  const [nodes, said] = await Promise.all([
    lineage.graph([tip], [oldest]),
    commits.mentioning(tip, REVERT_WORDS, RECENT_CHANGES, [oldest]),
  ]);
  const chains = new RevertChains(nodes);
  const { undone, restored } = chains.outcome(await withTargets(context, chains, said));
  const trees = await taskFilesAt(
    context,
    ticks.flatMap(({ tickedIn }) => undone.get(tickedIn)?.last ?? []),
  );
  const newest = new Map(ticks.toReversed().map(({ row, tickedIn }) => [row, tickedIn]));
  const reverted: RevertedCommit[] = [];
  for (const [tickedIn, some] of groupBy(ticks, (tick) => tick.tickedIn)) {
    const { first, last } = undone.get(tickedIn) ?? {};
    if (!first || !last) continue;
    // Whoever reverts a part of the work, and leaves its line ticked, says that it is still done.
    const isKept = (row: string): boolean => trees.get(last)?.linked.get(row)?.[0]?.state === 'done';
    const rows = some.flatMap(({ row }) => (isKept(row) || chains.isOlder(last, newest.get(row) ?? '') ? [] : row));
    const tidied = await tidiedAgain(context, stepIn(chains, first), rows, { tip: tickedIn });
    reverted.push(...rows.flatMap((row) => (tidied.includes(row) ? [] : { commit: last, row, tickedIn })));
  }
  return { reverted, restored: ticks.filter(({ tickedIn }) => restored.has(tickedIn)) };
}

/** By run, and then by commit: several steps of a landing ask the same. */
const searched = new WeakMap<Context, Map<string, Promise<RevertedCommits>>>();

/** Over the recent past of `tip`, if a commit that is `not` in those histories may be a revert. */
export async function revertedCommits(context: Context, tip: string, not: string[] = []): Promise<RevertedCommits> {
  if ((await context.commits.mentioning(tip, REVERT_WORDS, 1, not)).length === 0) return NONE;
  const byTip = searched.get(context) ?? new Map<string, Promise<RevertedCommits>>();
  const found = byTip.get(tip) ?? search(context, tip);
  searched.set(context, byTip.set(tip, found));
  return found;
}
