// How far a tick has come on its way to the trunk.
import { parseRemote } from '../../git/remote.js';
import { pathIn } from '../../git/team.js';
import type { Row } from '../../pkb/row.js';
import { isReadyToMerge, lastRelease } from '../../plan/completion/hand-off.js';
import type { Stage } from '../../plan/completion/intent.js';
import { closes, revertedIn } from '../../plan/completion/receipt.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import { revertedCommits } from './reverted-commits.js';
import type { Trunk } from './trunk.js';

/** Where a tick was read. */
export interface Place {
  tree: Tree;
  branch: string | null;
  /** A person named the task to `done`. */
  isAsked?: boolean | undefined;
  /** The commit that is being pushed to the trunk. */
  nextTip?: string | undefined;
}

/** The stage of work on this branch that the trunk does not hold. */
export async function unmergedStage({ config, trunk }: Context, { tree, branch }: Place): Promise<Stage> {
  if (config.done !== 'merge') return {};
  if ((await trunk.choice()).remote === null && (await trunk.is(branch))) return {};
  return { waitsForMerge: true, toBeCancelled: new Set(tree.decisions().map(({ row }) => row)) };
}

/** `row` is null when it cannot be read. */
export async function stageOf(context: Context, link: Link, row: Row | null, place: Place): Promise<Stage> {
  const { commits, config, trunk } = context;
  const { tip, name } = await trunk.choice();
  // What the trunk itself handed off waits for its push, however often `done` is run.
  const waitsForPush = row && isReadyToMerge(row) && row.branch === name && !lastRelease(row)?.pr;
  const isAsked = place.isAsked && place.branch === name && !(waitsForPush && config.done === 'merge');
  const standingOn = async (on: Trunk): Promise<'missing' | 'reverted' | 'landed'> => {
    if (!(await on.holds(link))) return 'missing';
    if (!row) return 'landed';
    if (!(await on.isAsNewAs(row)) || (await isForkOf(context, row))) return 'missing';
    return !isAsked && (await outlastedRevert(context, on, link, row)) ? 'reverted' : 'landed';
  };
  const standing = await standingOn(trunk);
  if (standing !== 'landed') {
    const unmerged = await unmergedStage(context, place);
    return place.nextTip && (await standingOn(trunk.movedTo(place.nextTip))) === 'landed'
      ? { ...unmerged, waitsForMerge: true, isOnItsWay: true }
      : { ...unmerged, isAsked, isReverted: standing === 'reverted' };
  }
  const [revert, tick] = [row && revertedIn(row), link.vanished?.tickedIn];
  const followsRevert = Boolean(revert && tick && (await commits.leadsTo(revert, tick)));
  return { landedIn: tip ?? undefined, endsClaim: endsClaim(context, link, row, name), followsRevert, isAsked };
}

/** An entry that was made after its work outlasts that work's revert. It counts again once its line or its work is back. */
async function outlastedRevert(context: Context, trunk: Trunk, { archived }: Link, row: Row): Promise<boolean> {
  const { id, commit } = archived?.entry.meta ?? {};
  const tip = await trunk.tip();
  if (!commit || !tip || !(await trunk.treeAt(revertedIn(row)))?.hasEntry(id)) return false;
  if ((await trunk.tree())?.linked.get(row.id)?.[0]?.state === 'done') return false;
  return !(await revertedCommits(context, tip)).restored.some(({ tickedIn }) => tickedIn === commit);
}

function endsClaim({ config, ledger }: Context, link: Link, row: Row | null, trunk: string): boolean {
  // A tick with no entry has no receipt, so it may be the one that closed the row before.
  if (!link.archived && row?.history.events.some(closes)) return false;
  // Work that is committed straight on the trunk has had no merge, so its session goes on to release it.
  return config.done === 'merge' || ledger.read().recordFor(link)?.branch !== trunk;
}

/** A pull request from a branch with the trunk's name comes from a fork, whose own trunk proves nothing. */
async function isForkOf({ config, settings, trunk }: Context, row: Row): Promise<boolean> {
  const [{ name, remote }, request] = [await trunk.choice(), lastRelease(row)?.pr];
  if (!request || row.branch !== name) return false;
  const own = parseRemote((await settings.remotes()).get(remote ?? '') ?? '');
  const paths = [...(own ? [own.path] : []), ...(config.repository ?? []).map(pathIn)];
  return !paths.some((path) => parseRemote(request)?.path.toLowerCase().startsWith(`${path.toLowerCase()}/`));
}
