import { uniqueBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import type { Tree } from '../../plan/files/tree.js';
import type { NeededCheck } from '../../plan/proof/proof.js';
import { checksIn, ownChecks, type Work } from '../../plan/proof/work.js';
import { pastTicks } from '../checkpoint/past.js';
import type { Context } from '../context.js';

interface Version {
  tree: Tree;
  config: Config | null;
}

/** Finds the checks that the ticks of one tree need. Each commit is read once, and without its devlog. */
export class NeededChecks {
  private readonly versions = new Map<string, Promise<Version | null>>();
  private readonly commits = new Map<object, Promise<string | null>>();

  /** `commit` is null for the work tree. `trunks` stand in for the trunk's commits, as `--base` does. */
  constructor(
    private readonly context: Context,
    readonly tree: Tree,
    readonly commit: string | null,
    private readonly trunks?: string[],
  ) {}

  get tip(): string | null {
    return this.commit ?? this.context.repo.head;
  }

  /** `tickedIn` is null for a tick that is in no commit. Once the trunk holds a tick, it has no say in what that needs. */
  async of(work: Work, tickedIn: string | null, hasLanded = false): Promise<NeededCheck[]> {
    const before = tickedIn === null ? this.tip : `${tickedIn}^`;
    const isAtHand = tickedIn === null || tickedIn === this.commit;
    const [own, parent, trunks] = await Promise.all([
      isAtHand ? this.context.config : this.versionAt(tickedIn).then((version) => version?.config),
      this.checksAt([before ?? [], work.deletedIn ? `${work.deletedIn}^` : []].flat(), work),
      hasLanded ? [] : this.ofTrunk(work),
    ]);
    const all: NeededCheck[] = [
      ...ownChecks(this.tree, work),
      ...(own?.verify ? [{ command: own.verify }] : []),
      ...trunks.map((command) => ({ command, keptBy: 'the trunk' as const })),
      ...parent.map((command) => ({ command, keptBy: 'the commit before' as const })),
    ];
    return uniqueBy(all, ({ command }) => command).map((check) =>
      check.command === this.context.config.verify ? { command: check.command } : check,
    );
  }

  async ofTrunk(work: Work): Promise<string[]> {
    const choice = this.trunks ? null : await this.context.trunk.choice();
    const commits = this.trunks ?? [choice?.tip, choice?.local].flatMap((commit) => commit ?? []);
    // On the trunk itself, the tick's own commit has nothing to add.
    return this.checksAt(
      commits.filter((commit) => commit !== this.commit),
      work,
    );
  }

  /** The commit that holds the tick first, as history stands now. */
  tickCommit({ task, archived }: Work): Promise<string | null> {
    const { context, tip } = this;
    const find = async (): Promise<string | null> => {
      if (tip === null || task?.state !== 'done') return null;
      if (!archived) {
        const committed = this.commit === null ? await context.files.read('head', true) : this.tree;
        return (await pastTicks(context, [task], committed, tip)).get(task)?.commit ?? null;
      }
      const { commit, id } = archived.entry.meta;
      if (commit && (await context.commits.leadsTo(commit, tip))) return commit;
      return context.fileLog.lastTouching(this.tree.pathOf(archived.entry), `"${id}"`, tip);
    };
    const key = archived?.entry ?? task ?? this;
    if (!this.commits.has(key)) this.commits.set(key, find());
    return this.commits.get(key) as Promise<string | null>;
  }

  private async checksAt(commits: string[], work: Work): Promise<string[]> {
    const versions = await Promise.all(commits.map((commit) => this.versionAt(commit)));
    return versions.flatMap((version) => (version ? checksIn(version, work) : []));
  }

  private versionAt(commit: string): Promise<Version | null> {
    const { files, commits, config: fallback } = this.context;
    const read = async (): Promise<Version | null> => {
      const [found] = await files.readConfigs([commit]);
      // A first commit has no parent.
      if (!found && !(await commits.resolve(commit))) return null;
      const config = found instanceof SyncError ? null : (found ?? null);
      const [tree] = await files.readCommits([
        { commit, config: config ?? fallback, lenient: true, skipsDevlog: true },
      ]);
      return { tree: tree as Tree, config };
    };
    if (!this.versions.has(commit)) this.versions.set(commit, read());
    return this.versions.get(commit) as Promise<Version | null>;
  }
}
