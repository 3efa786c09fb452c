import { join, resolve } from 'node:path';
import { Disk } from '../base/disk.js';
import { attempt, SyncError } from '../base/errors.js';
import { runShell } from '../base/shell.js';
import { localDate } from '../base/time.js';
import { CONFIG_FILE, type Config, parseConfig } from '../config/config.js';
import { defaultFile } from '../config/task-files.js';
import { devlogPath } from '../devlog/path.js';
import { Commits } from '../git/commits.js';
import { Contents } from '../git/contents.js';
import { FileLog } from '../git/file-log.js';
import { Lineage } from '../git/lineage.js';
import { Objects } from '../git/objects.js';
import { Refs } from '../git/refs.js';
import { openRepo, type Repo, type RepoOptions } from '../git/repo.js';
import { hasRemotes, Settings } from '../git/settings.js';
import { type OpenOptions, openPkb } from '../pkb/open.js';
import type { Pkb } from '../pkb/pkb.js';
import { refusedPkb } from '../pkb/shared.js';
import { type Claimant, sessionId } from '../plan/claims/holders.js';
import type { Fix, ToolFix } from '../plan/drift/fix.js';
import { BindingStore } from '../store/bindings.js';
import { CheckRuns } from '../store/check-runs.js';
import { Checkout } from '../store/checkout.js';
import { Files } from '../store/files.js';
import { Journals } from '../store/journals.js';
import { LedgerStore } from '../store/ledger.js';
import { Outbox } from '../store/outbox.js';
import { PushNote } from '../store/push-note.js';
import { ResetNotes } from '../store/reset-notes.js';
import { SignsOfLife } from '../store/signs-of-life.js';
import { TitleStore } from '../store/titles.js';
import { frontPage } from './board/front-page.js';
import { choosePkb, locator, readSharedConfig } from './choose-pkb.js';
import type { Host, PkbChoice } from './host.js';
import { invocation } from './invocation.js';
import { followRename } from './trunk/team.js';
import { Trunk } from './trunk/trunk.js';

export interface RunOptions extends OpenOptions, RepoOptions {
  cwd?: string | undefined;
  pkb?: string | undefined;
  session?: string | undefined;
  /** The caller was promised that no row and no task file is written, as an agent is by a read-only tool. */
  onlyLooks?: boolean | undefined;
  /** The run is `check`, whose fixes are for the author of what it judges. */
  isCheck?: boolean | undefined;
  /** Starts the detached run in a worktree. Only git's hooks can. */
  startRun?: ((worktree: string, args: string[]) => void) | undefined;
  /** The host may be asked whether the team's repository was renamed. No commit waits for that. */
  asksHost?: boolean | undefined;
  /** The call came over MCP. */
  isAgent?: boolean | undefined;
  /** Only the rendered lines are wanted, so what they leave out need not be worked out. */
  isForText?: boolean | undefined;
  /** Renders a fix for an MCP client. */
  asTools?: ((fix: Fix) => ToolFix) | undefined;
  /** Gets a check's output as it comes. */
  onOutput?: ((chunk: string | Buffer) => void) | undefined;
}

export const NO_PKB =
  'This clone has no PKB, so no task is marked done. For one, run `pkb-sync init`, with --pkb to name yours.';

/** One worktree with its clone's state and its PKB, for one run. */
export class Context {
  readonly cwd: string;
  readonly repo: Repo;
  readonly disk: Disk;
  readonly commits: Commits;
  readonly fileLog: FileLog;
  readonly refs: Refs;
  readonly settings: Settings;
  readonly pkb: Pkb | null;
  readonly env: NodeJS.ProcessEnv;
  readonly now: () => Date;
  /** The folder of the state that the worktrees share. */
  readonly sharedState: string;
  readonly checkout: Checkout;
  readonly files: Files;
  readonly ledger: LedgerStore;
  readonly journals: Journals;
  readonly bindings: BindingStore;
  readonly titles: TitleStore;
  readonly signs: SignsOfLife;
  readonly outbox: Outbox;
  readonly pushNote: PushNote;
  readonly resetNotes: ResetNotes;
  readonly checkRuns: CheckRuns;
  readonly trunk: Trunk = new Trunk(this);
  /** The config's text, until `config` first parses it. */
  private configuration: Config | SyncError | string | null = null;

  private constructor(
    private readonly host: Host,
    readonly options: RunOptions,
    /** The task file that `at` chose. */
    private readonly chosenFile?: string,
  ) {
    const { repo, disk, objects, env, now } = host;
    [this.cwd, this.repo, this.disk, this.env, this.now] = [host.cwd, repo, disk, env, now];
    [this.commits, this.fileLog, this.refs] = [host.commits, host.fileLog, host.refs];
    [this.settings, this.pkb] = [host.settings, host.pkb];
    this.sharedState = join(repo.commonDir, 'pkb-sync');
    this.checkout = new Checkout(repo, disk, objects);
    this.files = new Files(
      { repo, disk, objects, commits: host.commits, checkout: this.checkout },
      () => this.config,
      // A commit's own config may name other files, so the choice holds only under ours.
      (config) => (config === this.configuration && chosenFile) || defaultFile(config),
    );
    this.ledger = new LedgerStore(disk, this.sharedState, repo.root, now);
    this.journals = new Journals(disk, join(repo.gitDir, 'pkb-sync'));
    this.signs = new SignsOfLife(disk, this.sharedState, repo.gitDir);
    const nameFile = join(repo.gitDir, 'pkb-sync', 'worktree-name');
    this.bindings = new BindingStore(disk, join(this.sharedState, 'bindings'), env, this.signs, nameFile);
    this.checkRuns = new CheckRuns(disk, this.sharedState);
    this.outbox = new Outbox(disk, this.sharedState, repo.root, this.now);
    this.pushNote = new PushNote(disk, this.sharedState);
    this.resetNotes = new ResetNotes(disk, join(repo.gitDir, 'pkb-sync'));
    this.titles = new TitleStore(disk, join(this.sharedState, 'titles'), join(repo.gitDir, 'pkb-sync'));
  }

  static async on(host: Host, options: RunOptions = {}): Promise<Context> {
    const context = new Context(host, options);
    if (!host.repo.isBare) context.configuration = await attempt(() => context.checkout.readText(CONFIG_FILE));
    return context;
  }

  /** The same, under another config, such as a commit's. That config's default file is at hand. */
  under(config: Config): Context {
    const context = new Context(this.host, this.options);
    context.configuration = config;
    return context;
  }

  /** The same, with its own connection to the PKB. If that fails, this context can still show its old copy of the rows. */
  apart(): Context {
    const { choice, pkb } = this.host;
    const host = { ...this.host, pkb: choice && !choice.refusal ? this.openPkb(choice.location) : pkb };
    return Object.assign(new Context(host, this.options, this.chosenFile), { configuration: this.configuration });
  }

  /** The same, with another task file at hand. */
  at(file: string): Context {
    if (file === this.file) return this;
    return Object.assign(new Context(this.host, this.options, file), { configuration: this.config });
  }

  /** The name of the task file at hand: the one that a command is about. */
  get file(): string {
    return this.files.todoName;
  }

  get lineage(): Lineage {
    return this.host.lineage;
  }

  get contents(): Contents {
    return this.host.contents;
  }

  get shell(): Host['shell'] {
    return this.host.shell;
  }

  get choice(): PkbChoice | null {
    return this.host.choice;
  }

  openPkb(location: string): Pkb {
    return this.host.openPkb(location);
  }

  get hasConfig(): boolean {
    return this.configuration !== null;
  }

  get hasSoundConfig(): boolean {
    try {
      return Boolean(this.config);
    } catch (error) {
      if (error instanceof SyncError) return false;
      throw error;
    }
  }

  /** Throws when it is missing or broken. Work that needs no config goes on without it. */
  get config(): Config {
    if (typeof this.configuration === 'string') this.configuration = parseConfig(this.configuration);
    if (this.configuration instanceof SyncError) throw this.configuration;
    if (this.configuration) return this.configuration;
    throw new SyncError('usage', `${this.repo.root} has no ${CONFIG_FILE}.`, 'Run `pkb-sync init` to set it up.');
  }

  get quietAfterMs(): number | undefined {
    return this.hasSoundConfig ? this.config.quietAfterMs : undefined;
  }

  get today(): string {
    return localDate(this.now());
  }

  get author(): string | null {
    return this.env.GIT_AUTHOR_NAME || this.repo.settings.get('user.name') || null;
  }

  /** The file that today's entries go to. It may still hold `{entry}`. */
  get devlog(): string {
    const { branch, settings } = this.repo;
    const owner = { user: settings.get('user.name') ?? this.author, branch, date: this.today };
    return this.files.locate('devlog', devlogPath(this.config.devlog, owner));
  }

  /** The words that start this program here. */
  get invocation(): string {
    return invocation(this.repo.root, this.disk, this.env);
  }

  /** Reads the bindings afresh. */
  claimant(): Claimant {
    const worktree = this.repo.root;
    let id: string | undefined;
    // A worktree's session is a hash, and most pushes need not load node:crypto for it.
    const session = (): string =>
      (id ??= sessionId(this.options.session, this.env, this.bindings.worktreeName, worktree));
    const bindings = this.bindings.all();
    return {
      get session() {
        return session();
      },
      isNamed: this.options.session !== undefined,
      worktree,
      branch: this.repo.branch,
      bindings,
      own: bindings.length > 0 ? this.bindings.ownAmong(bindings, session(), worktree) : undefined,
    };
  }

  requirePkb(): Pkb {
    if (this.pkb) return this.pkb;
    const next = 'Run `pkb-sync init` for the built-in one, or add `--pkb <location>` for yours.';
    if (this.repo.isAbsent)
      throw new SyncError(
        'usage',
        'There is no PKB to look in.',
        'Name yours with `--pkb <location>`, or with `git config --global pkb-sync.pkb <location>`.',
      );
    throw new SyncError('usage', 'This clone has no PKB.', next);
  }
}

export async function withContext<T>(options: RunOptions, work: (context: Context) => Promise<T>): Promise<T> {
  const cwd = resolve(options.cwd ?? '.');
  const repo = await openRepo(cwd, options);
  const ports = {
    cwd,
    repo,
    disk: new Disk(options.dryRun),
    objects: new Objects(repo, options.early),
    commits: new Commits(repo.root, options.early),
    fileLog: new FileLog(repo.root),
    refs: new Refs(repo.root, options.early),
    settings: new Settings(repo.root, options.early && !hasRemotes(repo.settings) ? undefined : repo.settings),
    contents: new Contents(repo.root),
    lineage: new Lineage(repo.root),
    shell: runShell,
    env: process.env,
    now: () => new Date(),
  };
  const opened: Pkb[] = [];
  let context: Context | undefined;
  const opening = { ...options, frontPage: frontPage(() => context?.quietAfterMs) };
  const open = ({ location, here = location, mayStayLocal, refusal }: PkbChoice): Pkb => {
    const pkb = refusal ? refusedPkb(location, refusal) : openPkb(here, repo, { ...opening, mayStayLocal });
    opened.push(pkb);
    return pkb;
  };
  try {
    const shared = await readSharedConfig(ports);
    const config = shared instanceof SyncError ? null : shared;
    if (options.asksHost)
      await followRename(ports, config, (options.patience ?? Infinity) / 2, !options.dryRun && !options.onlyLooks);
    const choice = await choosePkb(ports, shared, options.pkb);
    // No hook opens another PKB than the chosen one.
    const locate = options.early ? undefined : await locator(ports, config);
    const openOther = (location: string): Pkb =>
      open(location === choice?.location && !choice.refusal ? choice : (locate?.(location) ?? { location }));
    const host: Host = { ...ports, choice, pkb: choice && open(choice), openPkb: openOther };
    context = await Context.on(host, options);
    return await work(context);
  } finally {
    ports.objects.close();
    await Promise.all(opened.map((pkb) => pkb.close()));
  }
}
