import { DAY_MS } from '../base/time.js';
import type { Row } from '../pkb/row.js';
import type { Whereabouts } from '../plan/row-drift.js';
import type { Tree } from '../plan/tree.js';
import { branchName } from '../plan/trunk.js';
import type { Context } from './context.js';
import { readRevisions } from './revisions.js';

/** Looks for the tick that closed or handed off a row. Branches are read only as far as needed, each once. */
export function tickFinder(context: Context): (row: Row, receipt: string) => Promise<Whereabouts> {
  const { trunk, commits, files, ledger, repo } = context;
  const trees = new Map<string, Promise<Tree | undefined>>();
  const treeAt = (sha: string): Promise<Tree | undefined> => {
    if (!trees.has(sha))
      trees.set(
        sha,
        readRevisions(context, [sha]).then(([tree]) => tree),
      );
    return trees.get(sha) as Promise<Tree | undefined>;
  };
  return async (row, receipt) => {
    const holdsTick = (tree: Tree | undefined): boolean => tree?.link(row.id)?.task.state === 'done';
    if ((await trunk.trees()).some(holdsTick)) return 'trunk';
    // Searching all of a long history would be slow, and no entry is much older than the word that it left in the row.
    const since = new Date(
      Date.parse(row.body.match(/(?<=^\*\*)\d{4}-\d\d-\d\d(?= )/m)?.[0] ?? '1970-02-01') - 30 * DAY_MS,
    );
    const tips = await trunk.tips();
    if (tips.length > 0 && (await commits.everHeld(tips, files.devlogPlaces, receipt, since))) return 'reverted';
    const named = row.branch ?? [...row.body.matchAll(/^Branch: (.*)/gm)].at(-1)?.[1];
    const branches = (await trunk.branches()).toSorted(
      (a, b) => Number(branchName(b.ref) === named) - Number(branchName(a.ref) === named),
    );
    for (const { sha } of branches) if (holdsTick(await treeAt(sha))) return 'branch';
    for (const sha of await commits.detachedHeads()) if (holdsTick(await treeAt(sha))) return 'branch';
    // A row arrives by itself, and a teammate's branch only with a fetch.
    const isOurs = ledger
      .read()
      .recordsOf(row.id)
      .some((record) => record.receipt === receipt);
    return isOurs || !commits.wasLastFetchedBefore(repo, Date.parse(row.modified ?? '')) ? 'nowhere' : 'branch';
  };
}
