import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt, ifPossible, SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import { CONFIG_FILE } from '../../config/config.js';
import type { Repo } from '../../git/repo.js';
import { runGit } from '../../git/run.js';
import { FolderBackend } from '../folder/backend.js';
import {
  type Address,
  addressOf,
  badLocation,
  hasFarHost,
  placeOf,
  pushUrlNotice,
  withoutCredentials,
} from './address.js';
import { type FrontPage, renewFrontPage } from './front-page.js';
import { LastTip } from './last-tip.js';
import { type Loss, lostHistory } from './lost-history.js';
import { rejoin } from './rejoin.js';
import { Remote, Unreached } from './remote.js';
import { CopyFault, type Note, Store } from './store.js';
import { identityIn, readConfig, transportConfig } from './user-config.js';
import { WorkTree } from './work-tree.js';

export type Project = Pick<Repo, 'root' | 'commonDir' | 'settings'> & Partial<Pick<Repo, 'isAbsent' | 'branch'>>;

const DEFAULT_TIMEOUT_SECONDS = 10;

/** One run's copy of the PKB's branch. */
export class Copy {
  /** Over the files of `tip`. It keeps what it has searched, so each checkout gets a new one. */
  rows: FolderBackend;
  /** Null while the branch does not exist. */
  tip: string | null = null;
  frontPage: FrontPage | undefined;
  /** `tip` is the last one seen, and the remote has yet to confirm it in this run. */
  isGuess = false;
  private wasMended = false;

  private constructor(
    private readonly label: string,
    private readonly project: Project,
    private readonly address: Address,
    private readonly identity: Record<string, string>,
    readonly store: Store,
    readonly tree: WorkTree,
    readonly remote: Remote,
    /** What earlier runs saw. Read before any fetch, since another run may move the branch on during ours. */
    readonly last: Note | null,
  ) {
    this.rows = rowsIn(tree);
  }

  /** Contacts nothing. */
  static async open(location: string, project: Project): Promise<Copy> {
    const label = withoutCredentials(location);
    const config = await readConfig(project.root);
    const address = addressOf(location, project.root, config);
    if (address.isOwn && [null, 'main', 'master'].includes(address.branch)) throw holdsCode(label);
    const home = project.isAbsent ? process.env.XDG_CACHE_HOME || join(homedir(), '.cache') : project.commonDir;
    const store = new Store(join(home, 'pkb-sync', 'git', digest(`${placeOf(address.url)}#${address.branch ?? ''}`)));
    await store.prepare();
    const transport = transportConfig(config, await readConfig(store.folder, store.gitDir));
    const tree = await WorkTree.take(store);
    const seconds = Number(project.settings.get('pkb-sync.timeout'));
    const silenceMs = (seconds > 0 ? seconds : DEFAULT_TIMEOUT_SECONDS) * 1000;
    const remote = new Remote(address, store, {
      label,
      cwd: project.root,
      config: transport,
      ref: tree.ref,
      silenceMs,
    });
    return new Copy(label, project, address, identityIn(config), store, tree, remote, await new LastTip(store).read());
  }

  /** Moves to the last tip seen, where that saves a connection to another machine. Says whether it did. */
  async guess(): Promise<boolean> {
    const last = hasFarHost(this.address.url) ? this.last : null;
    this.isGuess = last !== null && !((await attempt(() => this.checkOut(last.text))) instanceof SyncError);
    return this.isGuess;
  }

  /** Moves to the remote's tip, with a new copy if this one proves damaged. */
  async update(deadline: number): Promise<void> {
    const fetchAndFollow = async (): Promise<void> => this.follow(await this.remote.fetch(deadline), deadline);
    try {
      await fetchAndFollow();
    } catch (error) {
      if (!(await this.mend(error, deadline))) throw error;
      await fetchAndFollow();
    }
  }

  /** If the copy may have caused the failure, throws away what cannot be trusted, and says so. Once in a run. */
  async mend(failure: unknown, deadline: number): Promise<boolean> {
    const isOutage = failure instanceof Unreached && failure.isOutage;
    if (this.wasMended || isOutage || !(failure instanceof SyncError)) return false;
    this.wasMended = (await this.store.renewIfDamaged(deadline)) || failure instanceof CopyFault;
    if (this.wasMended) this.tree.clear();
    return this.wasMended;
  }

  /** Moves to a tip that the remote has just given, if that leads on from the last one. */
  private async follow(tip: string | null, deadline: number): Promise<void> {
    const last = this.tip ?? this.last?.text;
    if (last !== undefined && (tip === null || !(await this.store.isAncestor(last, tip))))
      throw lostHistory(await this.lossOf(last, tip, deadline));
    if (last === undefined && (await this.isForCode(tip, deadline))) throw holdsCode(this.label);
    await this.checkOut(tip);
    // A shallow clone has too little history to tell by.
    if (this.address.isOwn && existsSync(join(this.tree.files, CONFIG_FILE))) throw holdsCode(this.label);
    if (tip !== null) await new LastTip(this.store).advance(last, tip);
    this.store.dropDamaged();
    this.isGuess = false;
  }

  /** Moves to a commit of ours that the remote has just taken. */
  async followOwn(commit: string): Promise<void> {
    const last = this.tip ?? undefined;
    this.isGuess = false;
    await this.checkOut(commit);
    await new LastTip(this.store).advance(last, commit);
  }

  /** Null when no `pushurl` is passed over, or this clone has been told. */
  takePushUrlNotice(): string | null {
    const notice = pushUrlNotice(this.address);
    if (notice === null || this.store.read('pushurl')?.text === notice) return null;
    ifPossible(() => this.store.write('pushurl', notice));
    return notice;
  }

  async checkOut(tip: string | null): Promise<void> {
    await this.tree.checkOut(tip);
    this.tip = tip;
    this.rows = rowsIn(this.tree);
  }

  async commit(message: string): Promise<string> {
    if (this.frontPage) await renewFrontPage(this.tree, this.rows, this.frontPage);
    return this.tree.commit(this.tip, message, this.identity);
  }

  private async lossOf(last: string, tip: string | null, deadline: number): Promise<Loss> {
    const { label, address, store } = this;
    const [branch, record] = [await this.remote.branch(deadline), new LastTip(store)];
    if (!(await store.has(last))) await store.salvage(last, tip);
    let restore: Loss['restore'] = null;
    if (await store.has(last)) {
      record.holdOn(last);
      // Code that was pushed over the rows must not be merged with them.
      if (tip === null || (await this.sharesHistory(tip)))
        restore = { commit: last, unmerged: [], overwrites: tip !== null };
      else restore = await rejoin(store, this.tree, last, tip, this.identity);
    }
    const { root } = this.project;
    return { label, address, branch, root, gitDir: store.gitDir, last, tip, restore, records: record.files };
  }

  private async isForCode(tip: string | null, deadline: number): Promise<boolean> {
    if (tip !== null) return this.sharesHistory(tip);
    return this.address.isOwn && (await this.remote.branch(deadline)) === this.project.branch;
  }

  private async sharesHistory(tip: string): Promise<boolean> {
    if (this.project.isAbsent) return false;
    for (const root of (await this.store.text(['rev-list', '--max-parents=0', tip])).split('\n')) {
      // Unlike most commands, this one does not make a partial clone fetch a commit that it lacks.
      const question = ['rev-list', '--missing=allow-any', '--max-count=1', root, '^HEAD', '--'];
      const { exitCode, stdout } = await runGit(this.project.root, question, { accept: () => true });
      if (exitCode === 0 && stdout.length === 0) return true;
    }
    return false;
  }
}

function rowsIn({ files, disk, rowCache }: WorkTree): FolderBackend {
  return new FolderBackend(files, disk, rowCache, true);
}

function holdsCode(label: string): SyncError {
  const next = 'Give the PKB a branch of its own, as git:origin does, or a repository of its own.';
  return badLocation(label, "is a branch that holds this project's code", next);
}
