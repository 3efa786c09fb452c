import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import { CONFIG_FILE } from '../../config/config.js';
import type { Repo } from '../../git/repo.js';
import { runGit } from '../../git/run.js';
import { FolderBackend } from '../folder/backend.js';
import { type Address, addressOf, badLocation, placeOf, withoutCredentials } from './address.js';
import { Remote } from './remote.js';
import { type Note, Store } from './store.js';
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
  /** What earlier runs saw. Read before any fetch, since another run may make the branch during ours. */
  readonly last: Note | null;

  private constructor(
    private readonly label: string,
    private readonly project: Project,
    private readonly address: Address,
    private readonly identity: Record<string, string>,
    readonly store: Store,
    readonly tree: WorkTree,
    readonly remote: Remote,
  ) {
    this.rows = new FolderBackend(tree.files, tree.disk, tree.rowCache);
    this.last = store.read('tip');
  }

  /** Contacts nothing. */
  static async open(location: string, project: Project): Promise<Copy> {
    const label = withoutCredentials(location);
    const config = await readConfig(project.root);
    const address = addressOf(location, project.root, config);
    if (address.isOwn && [null, 'main', 'master'].includes(address.branch)) throw holdsCode(label);
    const home = project.isAbsent ? process.env.XDG_CACHE_HOME || join(homedir(), '.cache') : project.commonDir;
    const store = new Store(join(home, 'pkb-sync', 'git', digest(`${placeOf(address.url)}#${address.branch ?? ''}`)));
    await store.create();
    const transport = transportConfig(config, await readConfig(store.folder, store.gitDir));
    const tree = WorkTree.take(store);
    const seconds = Number(project.settings.get('pkb-sync.timeout'));
    const silenceMs = (seconds > 0 ? seconds : DEFAULT_TIMEOUT_SECONDS) * 1000;
    const remote = new Remote(address, store, {
      label,
      cwd: project.root,
      config: transport,
      ref: tree.ref,
      silenceMs,
    });
    return new Copy(label, project, address, identityIn(config), store, tree, remote);
  }

  /** Moves to a tip that the remote has just given. */
  async follow(tip: string | null, deadline: number): Promise<void> {
    const last = this.tip ?? this.last?.text;
    if (tip === null) this.checkMayCreate(await this.remote.branch(deadline), last);
    else if (last === undefined && (await this.sharesHistory(tip))) throw holdsCode(this.label);
    await this.checkOut(tip);
    // A shallow clone has too little history to tell by.
    if (this.address.isOwn && existsSync(join(this.tree.files, CONFIG_FILE))) throw holdsCode(this.label);
    if (tip !== null) this.store.write('tip', tip);
  }

  async checkOut(tip: string | null): Promise<void> {
    await this.tree.checkOut(tip);
    this.tip = tip;
    this.rows = new FolderBackend(this.tree.files, this.tree.disk, this.tree.rowCache);
  }

  commit(message: string): Promise<string> {
    return this.tree.commit(this.tip, message, this.identity);
  }

  /** An empty PKB in place of a deleted one would make every link unknown. */
  private checkMayCreate(branch: string, last: string | undefined): void {
    if (this.address.isOwn && branch === this.project.branch) throw holdsCode(this.label);
    if (last === undefined) return;
    const restore = `git --git-dir '${this.store.gitDir}' push <url> ${last}:refs/heads/${branch}`;
    throw new SyncError(
      'unreachable',
      `The branch of the PKB at ${this.label} is gone.`,
      `Put back the last copy with \`${restore}\`, or delete ${this.store.folder} to start an empty PKB.`,
    );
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

function holdsCode(label: string): SyncError {
  const next = 'Give the PKB a branch of its own, as git:origin does, or a repository of its own.';
  return badLocation(label, "is a branch that holds this project's code", next);
}
