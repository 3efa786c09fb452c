// A dependency is met where its code is. This finds out where that is.
import { attempt, SyncError } from '../../base/errors.js';
import { DAY_MS } from '../../base/time.js';
import { isHandedOff, type Row } from '../../pkb/row.js';
import { isEpic } from '../../plan/claims/readiness.js';
import { isReadyToMerge } from '../../plan/completion/hand-off.js';
import { lastEnding } from '../../plan/completion/receipt.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import { Repositories } from '../rows/repository.js';
import { tickFinder } from '../trunk/whereabouts.js';

export type Code = 'here' | 'unwritten' | { branch: string };

export function codeFinder(context: Context, tree: Tree | null): (row: Row) => Promise<Code> {
  const pkb = context.requirePkb();
  const findTick = tickFinder(context);
  let repositories: Promise<Repositories> | undefined;

  const ofTask = async (row: Row): Promise<Code> => {
    const isFinished = row.status === 'done' || isReadyToMerge(row);
    if (isFinished && tree?.tickOf(row.id)) return 'here';
    const ending = lastEnding(row);
    const branch = ending?.branch ?? row.branch;
    if (row.status !== 'done') return isFinished && branch ? { branch } : 'unwritten';
    if (!tree || !ending?.receipt) return 'here';
    // Another repository's code never comes here.
    repositories ??= Repositories.seenFrom(context);
    if ((await (await repositories).inSight([row])).length === 0) return 'here';
    if (await isInHistory(context, row, ending.receipt)) return 'here';
    const place = await findTick(row, ending.receipt);
    if (place === 'trunk') return { branch: await context.trunk.name() };
    // A release may have had no tick, so only one that is found counts. The finder also allows for a missing fetch.
    const mayBeUnfetched = ending.kind === 'completion' && ending.commit !== null;
    const isAway = place === 'branch' || place === 'unseen';
    return isAway && branch && (mayBeUnfetched || (await isOnABranch(context, row))) ? { branch } : 'here';
  };

  const find = async (row: Row, above: string[]): Promise<Code> => {
    if (row.status === 'cancelled' || above.includes(row.id)) return 'here';
    if (!isEpic(row) || isHandedOff(row)) return ofTask(row);
    // An epic's code is its children's, so nothing waits for a person to close it.
    const ids = await pkb.childIds(row);
    if (row.status !== 'done' && (ids.length === 0 || row.status !== 'queued')) return 'unwritten';
    let code = row.status === 'done' ? await ofTask(row) : 'here';
    for (const id of ids) {
      const child = await attempt(() => pkb.get(id));
      if (child instanceof SyncError) return 'unwritten';
      const own = child && child.type !== 'subtask' ? await find(child, [...above, row.id]) : 'here';
      if (own === 'unwritten' && row.status !== 'done') return own;
      if (typeof own === 'object') code = own;
    }
    return code;
  };
  return (row) => find(row, []);
}

const SEARCH_MARGIN_MS = 30 * DAY_MS;

/** Its entry may have been tidied out of the devlog since. */
async function isInHistory({ repo, fileLog, files }: Context, row: Row, receipt: string): Promise<boolean> {
  const since = new Date(Date.parse(row.history.events[0]?.at ?? '1970-02-01') - SEARCH_MARGIN_MS);
  return repo.head !== null && fileLog.everHeld([repo.head], files.devlogPlaces, receipt, since);
}

async function isOnABranch({ trunk }: Context, { id }: Row): Promise<boolean> {
  for (const { sha } of await trunk.branches()) if ((await trunk.treeAt(sha))?.tickOf(id)) return true;
  return false;
}
