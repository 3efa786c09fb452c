import { debug } from '../../base/debug.js';
import type { Config } from '../../config/config.js';
import type { Ref } from '../../git/refs.js';
import { parseRemote } from '../../git/remote.js';
import { pathIn } from '../../git/team.js';
import type { Row } from '../../pkb/row.js';
import { isReadyToMerge, lastRelease } from '../../plan/completion/hand-off.js';
import type { Stage } from '../../plan/completion/intent.js';
import { closes, lastTrunkCommit, revertedIn } from '../../plan/completion/receipt.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { chooseTrunk, type TrunkChoice } from '../../plan/trunk/choose-trunk.js';
import type { Files } from '../../store/files.js';
import type { LedgerStore } from '../../store/ledger.js';
import { readRevisions } from '../files/revisions.js';
import type { Host } from '../host.js';
import { teamOf } from './team.js';

/** Where a tick was read. */
export interface Place {
  tree: Tree;
  branch: string | null;
  /** A person named the task to `done`. */
  isAsked?: boolean | undefined;
  /** The revert of the tick's commit was reverted. */
  isRestored?: boolean | undefined;
}

/** The branch that work lands on, at the team's own remote. Git is asked once, and only when it matters. */
export class Trunk {
  private listed: Promise<Ref[]> | undefined;
  private chosen: Promise<TrunkChoice> | undefined;
  private readonly read = new Map<string, Promise<Tree | undefined>>();

  constructor(
    private readonly context: Pick<Host, 'repo' | 'commits' | 'refs' | 'settings'> & {
      config: Config;
      files: Files;
      ledger: LedgerStore;
    },
  ) {}

  /** Every branch, local or remote-tracking. */
  branches(): Promise<Ref[]> {
    this.listed ??= this.context.refs.branches(true);
    return this.listed;
  }

  choice(): Promise<TrunkChoice> {
    this.chosen ??= Promise.all([this.branches(), this.context.settings.remotes()]).then(
      async ([branches, remotes]) => {
        const team = await teamOf(this.context, this.context.config);
        const choice = chooseTrunk(branches, team ? [team.remote] : [...remotes.keys()], this.context.config.trunk);
        debug(`the trunk is ${choice.name} of ${choice.remote ?? 'this clone'}, at ${choice.tip ?? 'no commit'}`);
        return choice;
      },
    );
    return this.chosen;
  }

  async name(): Promise<string> {
    return this.context.config.trunk ?? (await this.choice()).name;
  }

  async is(branch: string | null): Promise<boolean> {
    return branch !== null && branch === (await this.name());
  }

  /** Whether this branch keeps its resolved lines, and its decisions to cancel, for a merge. */
  async defers(branch: string | null = this.context.repo.branch): Promise<boolean> {
    return this.context.config.done === 'merge' && !(await this.is(branch));
  }

  async tip(): Promise<string | null> {
    return (await this.choice()).tip;
  }

  async tree(): Promise<Tree | undefined> {
    return this.treeAt(await this.tip());
  }

  /** The team's trunk and the local one: what a branch may be merged into. */
  async trees(): Promise<Tree[]> {
    const { tip, local } = await this.choice();
    const trees = await Promise.all([...new Set([tip, local])].map((commit) => this.treeAt(commit)));
    return trees.filter((tree) => tree !== undefined);
  }

  async treeAt(commit: string | null): Promise<Tree | undefined> {
    if (commit !== null && !this.read.has(commit))
      this.read.set(
        commit,
        readRevisions(this.context, [commit]).then(([tree]) => tree),
      );
    return this.read.get(commit ?? '');
  }

  /** A squash keeps no commit, so the entry is what tells. A tick that no hook archived counts too. */
  async holds(link: Link): Promise<boolean> {
    const [tip, tree] = [await this.tip(), await this.tree()];
    if (link.vanished) return tip !== null && this.context.commits.leadsTo(link.vanished.commit, tip);
    if (link.archived) return link.receipts.some((receipt) => tree?.hasEntry(receipt));
    const there = tree?.link(link.row);
    return there?.task.state === 'done' && !there.archived;
  }

  /** Whether this clone has fetched as much of the trunk as the row has seen. */
  async isAsNewAs(row: Row): Promise<boolean> {
    const [seen, tip] = [lastTrunkCommit(row), await this.tip()];
    return tip !== null && (seen === null || seen === tip || (await this.context.commits.leadsTo(seen, tip)));
  }

  /** The stage of work on this branch that the trunk does not hold. */
  async unmerged({ tree, branch }: Place): Promise<Stage> {
    if (this.context.config.done !== 'merge') return {};
    if ((await this.choice()).remote === null && (await this.is(branch))) return {};
    return { waitsForMerge: true, toBeCancelled: new Set(tree.decisions().map(({ row }) => row)) };
  }

  /** How far a tick has come. `row` is null when it cannot be read. */
  async stageOf(link: Link, row: Row | null, place: Place): Promise<Stage> {
    const { tip, name } = await this.choice();
    // What the trunk itself handed off waits for its push, however often `done` is run.
    const waitsForPush = row && isReadyToMerge(row) && row.branch === name && !lastRelease(row)?.pr;
    const isAsked = place.isAsked && place.branch === name && !(waitsForPush && this.context.config.done === 'merge');
    const isHeld = (await this.holds(link)) && (!row || (await this.countsFor(row)));
    const isReverted =
      isHeld && row !== null && !isAsked && !place.isRestored && (await this.outlastedRevert(link, row));
    if (!isHeld || isReverted) return { ...(await this.unmerged(place)), isAsked, isReverted };
    const [revert, tick] = [row && revertedIn(row), link.vanished?.tickedIn];
    const followsRevert = Boolean(revert && tick && (await this.context.commits.leadsTo(revert, tick)));
    return { landedIn: tip ?? undefined, endsClaim: this.endsClaim(link, row, name), followsRevert, isAsked };
  }

  private async countsFor(row: Row): Promise<boolean> {
    return (await this.isAsNewAs(row)) && !(await this.isForkOf(row));
  }

  /** An entry that was made after its work stays when that is reverted. It counts again with its ticked line. */
  private async outlastedRevert({ archived }: Link, row: Row): Promise<boolean> {
    if (!archived?.entry.meta.commit) return false;
    const [then, now] = [await this.treeAt(revertedIn(row)), await this.tree()];
    return then?.hasEntry(archived.entry.meta.id) === true && now?.linked.get(row.id)?.[0]?.state !== 'done';
  }

  private endsClaim(link: Link, row: Row | null, trunk: string): boolean {
    // A tick with no entry has no receipt, so it may be the one that closed the row before.
    if (!link.archived && row?.history.events.some(closes)) return false;
    // Work that is committed straight on the trunk has had no merge, so its session goes on to release it.
    const record = this.context.ledger.read().recordFor(link);
    return this.context.config.done === 'merge' || record?.branch !== trunk;
  }

  /** A pull request from a branch with the trunk's name comes from a fork, whose own trunk proves nothing. */
  private async isForkOf(row: Row): Promise<boolean> {
    const [{ name, remote }, request] = [await this.choice(), lastRelease(row)?.pr];
    if (!request || row.branch !== name) return false;
    const own = parseRemote((await this.context.settings.remotes()).get(remote ?? '') ?? '');
    const paths = [...(own ? [own.path] : []), ...(this.context.config.repository ?? []).map(pathIn)];
    return !paths.some((path) => parseRemote(request)?.path.toLowerCase().startsWith(`${path.toLowerCase()}/`));
  }
}
