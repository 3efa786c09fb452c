import { DAY_MS } from '../../base/time.js';
import type { LineChange } from '../../git/file-log.js';
import type { Row } from '../../pkb/row.js';
import { lastEnding } from '../../plan/completion/receipt.js';
import type { Whereabouts } from '../../plan/drift/judging.js';
import { branchName } from '../../plan/trunk/choose-trunk.js';
import { saysRevert } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { lastTicked, lineChanges, RECENT_CHANGES } from './line-history.js';

/** `status` asks after 200 ticks, and each may have taken several commits. */
const MOST_CHANGES = RECENT_CHANGES * 5;

/** Looks for the tick that closed or handed off a row. Branches are read only as far as needed, each once. */
export function tickFinder(context: Context): (row: Row, receipt: string) => Promise<Whereabouts> {
  const { trunk, commits, refs, fileLog, files, ledger, repo, disk } = context;
  const holdsUnlogged = unloggedFinder(context);
  return async (row, receipt) => {
    const holdsTick = async (commit: string | null): Promise<boolean> =>
      Boolean((await trunk.treeAt(commit))?.tickOf(row.id));
    const tip = await trunk.tip();
    if ((await holdsTick(tip)) || (await holdsUnlogged(row, tip))) return 'trunk';
    // Searching all of a long history would be slow, and no entry is much older than the word that it left in the row.
    const since = new Date(Date.parse(row.history.events[0]?.at ?? '1970-02-01') - 30 * DAY_MS);
    const wasOnTrunk = tip && (await fileLog.everHeld([tip], files.devlogPlaces, receipt, since));
    if (wasOnTrunk) return (await trunk.isAsNewAs(row)) ? 'reverted' : 'branch';
    const named = row.branch ?? lastEnding(row)?.branch;
    const branches = (await trunk.branches()).toSorted(
      (a, b) => Number(branchName(b.ref) === named) - Number(branchName(a.ref) === named),
    );
    for (const { sha } of branches) if (await holdsTick(sha)) return 'branch';
    for (const sha of await refs.detachedHeads()) if (await holdsTick(sha)) return 'branch';
    const likely = branches.filter(({ ref }) => [named, repo.branch].includes(branchName(ref)));
    for (const { sha } of likely) if (await holdsUnlogged(row, sha)) return 'branch';
    const own = ledger
      .read()
      .recordsOf(row.id)
      .find((record) => record.receipt === receipt);
    // Another worktree's tick may be waiting for its commit there.
    if (own) return !own.commit && own.worktree !== repo.root && disk.has(own.worktree) ? 'branch' : 'nowhere';
    // A row arrives by itself, and a teammate's branch only with a fetch.
    if (refs.wasLastFetchedBefore(repo, Date.parse(row.modified ?? ''))) return 'branch';
    const commit = lastEnding(row)?.commit;
    return commit && (await commits.resolve(commit)) ? 'nowhere' : 'unseen';
  };
}

/** Says whether a commit's history has a row's tick where no commit has its entry: no hook made one, or git ignores the devlog. */
function unloggedFinder(context: Context): (row: Row, tip: string | null) => Promise<boolean> {
  const { trunk, commits, files } = context;
  const ticked = new Map<string, Promise<Map<string, LineChange>>>();
  let isIgnored: Promise<boolean> | undefined;
  return async (row, tip) => {
    if (tip === null || (await trunk.treeAt(tip))?.linked.has(row.id)) return false;
    if (!ticked.has(tip)) ticked.set(tip, lineChanges(context, { tip, most: MOST_CHANGES }).then(lastTicked));
    const last = (await ticked.get(tip))?.get(row.id);
    if (last) return !saysRevert(last.message);
    isIgnored ??= files.isDevlogIgnored();
    const tickedIn = lastEnding(row)?.commit;
    return Boolean(tickedIn && (await isIgnored) && (await commits.leadsTo(tickedIn, tip)));
  };
}
