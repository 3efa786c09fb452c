import { debug } from '../../base/debug.js';
import type { Config } from '../../config/config.js';
import type { Ref } from '../../git/refs.js';
import type { Row } from '../../pkb/row.js';
import { lastTrunkCommit } from '../../plan/completion/receipt.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { chooseTrunk, type TrunkChoice } from '../../plan/trunk/choose-trunk.js';
import type { Files } from '../../store/files.js';
import { readRevisions } from '../files/revisions.js';
import type { Host } from '../host.js';
import { teamOf } from './team.js';

/** The branch that work lands on, at the team's own remote. Git is asked once, and only when it matters. */
export class Trunk {
  private listed: Promise<Ref[]> | undefined;
  private chosen: Promise<TrunkChoice> | undefined;

  constructor(
    private readonly context: Pick<Host, 'repo' | 'commits' | 'refs' | 'settings'> & {
      config: Config;
      files: Files;
    },
    private readonly read = new Map<string, Promise<Tree | undefined>>(),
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

  /** The trunk as it will be once this commit is pushed to it. */
  movedTo(tip: string): Trunk {
    const moved = new Trunk(this.context, this.read);
    moved.chosen = this.choice().then((choice) => ({ ...choice, tip }));
    return moved;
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
}
