// From commits to their tasks. Each commit is read under its own config, so it does not matter where entries went since.
import { mapInParallel, uniqueBy } from '../../base/collections.js';
import { DAY_MS } from '../../base/time.js';
import type { Config } from '../../config/config.js';
import type { ArchivedTask } from '../../devlog/history.js';
import type { CommitFacts, CommitNode } from '../../git/lineage.js';
import type { Tree } from '../../plan/files/tree.js';
import { type Arrival, arrivalsIn, isUpdate } from '../../plan/provenance/arrivals.js';
import {
  byNamedCommit,
  type FoundTask,
  keyOfFound,
  statesIn,
  unloggedTicks,
} from '../../plan/provenance/resolutions.js';
import { looksLikeId } from '../../todo/link.js';
import type { Context } from '../context.js';
import { lenientRevisions } from '../files/revisions.js';
import { isBookkeeping } from '../proof/content.js';

/** What ties a commit to its tasks: it resolved them, its message names them, or its merge or its unmerged branch resolved them. */
export type Evidence = 'commit' | 'message' | 'merge' | 'branch';

export interface Trace {
  commit: CommitFacts;
  /** Null when no task is known. */
  via: Evidence | null;
  merge: CommitFacts | null;
  tasks: FoundTask[];
}

/** An entry's date is on its author's calendar, which may be a day off ours. */
export function daysFrom(date: string, days: number): Date {
  return new Date((Date.parse(date) || 0) + days * DAY_MS);
}

export class Tracer {
  private readonly spans = new Map<string, Promise<FoundTask[]>>();
  private readonly named: Map<string, ArchivedTask[]>;

  constructor(
    private readonly context: Context,
    private readonly work: Tree,
  ) {
    this.named = byNamedCommit(work);
  }

  /** Newest first. */
  async trace(shas: string[]): Promise<Trace[]> {
    const { lineage, trunk } = this.context;
    const { newestFirst, arrivals } = await this.place(shas);
    const commits = await lineage.describe(newestFirst);
    const mergeOf = (sha: string): string | null => arrivals.get(sha)?.merge ?? null;
    const merges = await lineage.describe([...new Set(shas.flatMap((sha) => mergeOf(sha) ?? []))]);
    const [own, trunkName] = await Promise.all([this.resolvedIn(commits), trunk.name()]);
    return mapInParallel(commits, async (commit): Promise<Trace> => {
      const isMerge = commit.parents.length > 1 && !isUpdate(commit, trunkName);
      const merge = isMerge ? commit : (merges.find(({ sha }) => sha === mergeOf(commit.sha)) ?? null);
      const ways: [Evidence, () => FoundTask[] | Promise<FoundTask[]>][] = [
        ['commit', () => own.get(commit.sha) ?? []],
        ['message', () => (isMerge ? [] : this.namedInMessage(commit))],
        ['merge', () => (merge ? this.broughtBy(merge) : [])],
        ['branch', () => (merge ? [] : this.onOpenBranch(arrivals.get(commit.sha)))],
      ];
      for (const [via, find] of commit.isCutOff ? [] : ways) {
        const tasks = await find();
        if (tasks.length > 0) return { commit, via, merge, tasks };
      }
      return { commit, via: null, merge, tasks: [] };
    });
  }

  /** By commit: the tasks that it resolved itself. */
  async resolvedIn(commits: CommitFacts[]): Promise<Map<string, FoundTask[]>> {
    const { context } = this;
    const whole = commits.filter(({ isCutOff }) => !isCutOff);
    const [configs, changes] = await Promise.all([
      this.configsOf(whole.map(({ sha }) => sha)),
      whole.length > 0 ? context.contents.ofCommits(whole.map(({ sha, parents }) => [sha, parents[0] ?? null])) : [],
    ]);
    const found = await mapInParallel([...whole.entries()], async ([at, { sha, parents }]) => {
      // Most commits touch no task file, and their trees need not be read.
      const mayResolve = Object.keys(changes[at] ?? {}).some(isBookkeeping(context.under(configs[at] as Config)));
      const tasks = mayResolve ? await this.resolvedBetween(sha, parents, [sha]) : this.namingAny([sha]);
      return [sha, tasks] as const;
    });
    return new Map(found);
  }

  /** The tasks that were resolved on the merged branch. */
  broughtBy({ sha, parents }: CommitNode): Promise<FoundTask[]> {
    return this.resolvedSince(sha, parents[0] as string);
  }

  /** How the commits came into the trunk or the branch at hand, and their order. One that is in neither comes first. */
  private async place(shas: string[]): Promise<{ newestFirst: string[]; arrivals: Map<string, Arrival> }> {
    const { lineage, repo, trunk } = this.context;
    const { tip, local, name } = await trunk.choice();
    const tips = [...new Set([tip, local, repo.head])].filter((each) => each !== null);
    const graph = shas.length === 0 || tips.length === 0 ? [] : await lineage.graph(tips, shas);
    const places = new Map(graph.map(({ sha }, at) => [sha, at]));
    return {
      newestFirst: shas.toSorted((a, b) => (places.get(a) ?? -1) - (places.get(b) ?? -1)),
      arrivals: arrivalsIn(graph, tips, name),
    };
  }

  /** What the merge of the branch at hand will bring, for a commit that only this branch has. */
  private async onOpenBranch(arrival: Arrival | undefined): Promise<FoundTask[]> {
    const { tip, local } = await this.context.trunk.choice();
    const trunks = [tip, local].filter((each) => each !== null);
    return arrival && trunks.length > 0 && !trunks.includes(arrival.tip)
      ? this.resolvedSince(arrival.tip, ...new Set(trunks))
      : [];
  }

  /** Against the commits that the tip is built on, since the others may have tidied entries away meanwhile. */
  private resolvedSince(tip: string, ...others: string[]): Promise<FoundTask[]> {
    const find = async (): Promise<FoundTask[]> => {
      const ranges = await Promise.all(others.map((other) => this.context.commits.since(tip, other)));
      const own = [...(ranges[0]?.commits ?? [])].filter((sha) => ranges.every(({ commits }) => commits.has(sha)));
      return this.resolvedBetween(tip, [...new Set(ranges.flatMap(({ bases }) => bases))], own);
    };
    if (!this.spans.has(tip)) this.spans.set(tip, find());
    return this.spans.get(tip) as Promise<FoundTask[]>;
  }

  /** `own` are the commits from `bases` to `tip`. */
  private async resolvedBetween(tip: string, bases: string[], own: string[]): Promise<FoundTask[]> {
    const { commits, fileLog, files } = this.context;
    const [config, ...olderConfigs] = (await this.configsOf([tip, ...bases])) as [Config, ...Config[]];
    // A commit that changes the config may bring old files into sight, or move them.
    const revisions = bases.flatMap((commit, at) =>
      uniqueBy([olderConfigs[at] as Config, config], JSON.stringify).map((each) => ({ commit, config: each })),
    );
    const [tree, ...older] = (await files.readCommits(
      [{ commit: tip, config }, ...revisions].map((revision) => ({ ...revision, lenient: true })),
    )) as [Tree, ...Tree[]];
    const stateBefore = statesIn(older);
    const isOlder = async (archived: ArchivedTask): Promise<boolean> => {
      const { id, date, commit } = archived.entry.meta;
      const state = stateBefore(archived);
      if (state === 'resolved') return true;
      // An entry names the commit of its top task, and a squash takes that commit in.
      if (commit && (archived.index === 0 || state === 'absent'))
        return (await Promise.all(bases.map((base) => commits.leadsTo(commit, base)))).includes(true);
      if (state === 'open' || bases.length === 0) return false;
      // The task was added and resolved at once, or else its entry was tidied away and is put back.
      return fileLog.everHeld(bases, this.context.under(config).files.devlogPlaces, `"${id}"`, daysFrom(date, -2));
    };
    const added = tree.history.tasks(tree.history.addedSince(older.map(({ history }) => history)));
    const areOlder = await mapInParallel(added, isOlder);
    const stateAfter = statesIn([tree]);
    // A nested task may have been resolved before the top one, or after it.
    const named = this.namingAny(own).filter(
      ({ archived }) => !archived?.index || (stateBefore(archived) !== 'resolved' && stateAfter(archived) !== 'open'),
    );
    const logged = uniqueBy(
      [...named, ...added.flatMap((each, at) => (areOlder[at] ? [] : this.asItIsNow(each, tree, tip)))],
      keyOfFound,
    );
    const bare = unloggedTicks(tree, older, logged);
    return [...logged, ...bare.map((task) => ({ task, archived: null, tree, commit: tip }))];
  }

  /** An entry may have gained notes since. */
  private asItIsNow(archived: ArchivedTask, tree: Tree, commit: string): FoundTask {
    const { work } = this;
    const now = work.history
      .tasks(work.history.withIds([archived.entry.meta.id]))
      .find(({ index, task }) => index === archived.index && task.key === archived.task.key);
    return now
      ? { task: now.task, archived: now, tree: work, commit: null }
      : { task: archived.task, archived, tree, commit };
  }

  private namingAny(shas: string[]): FoundTask[] {
    const all = shas.flatMap((sha) => this.named.get(sha) ?? []);
    return all.map((archived) => ({ task: archived.task, archived, tree: this.work, commit: null }));
  }

  private namedInMessage({ message }: CommitFacts): FoundTask[] {
    const ids = (message.match(/\w[\w-]*\w/g) ?? []).filter(looksLikeId);
    return this.work.links(ids).map(({ task, archived }) => ({
      task: archived?.task ?? task,
      archived,
      tree: this.work,
      commit: null,
    }));
  }

  private async configsOf(commits: string[]): Promise<Config[]> {
    const { files, config } = this.context;
    return lenientRevisions(commits, await files.readConfigs(commits), config).map((revision) => revision.config);
  }
}
