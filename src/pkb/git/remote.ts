import { SyncError } from '../../base/errors.js';
import { oneLine, shellQuote, shorten } from '../../base/text.js';
import { DAY_MS } from '../../base/time.js';
import { type ApartResult, runGitApart } from '../../git/run.js';
import { ReadOnlyAccess } from '../local-claims.js';
import { outOfTime } from '../pkb.js';
import { type Address, type ConfigEntries, pushUrlNotice, withoutCredentials } from './address.js';
import type { Store } from './store.js';
import { remoteEnvironment } from './user-config.js';

const NAME = 'pkb-sync-remote';
const PROGRESS =
  /^(?:remote: *)?(?:$|Total |Delta compression|[A-Z][a-z]+ (?:objects|deltas):|To |From |hint:|Warning:)/;
const NO_LOGIN = /terminal prompts disabled|Authentication failed|Permission denied \(|Host key verification/;
const NO_RIGHT = /\[remote rejected\]|error: 403|[Pp]ermission to .* denied|read.only|not allowed to/;
/** To the whole repository, as GitHub, GitLab, Gitea and Forgejo put it. A rule on one branch reads otherwise. */
const ONLY_READS =
  /error: 403|[Pp]ermission to .* denied|permission denied for writing|not authorized to write|Write access to repository not granted|not allowed to (?:push code to this project|upload code)/;
const NO_CONNECTION = /Could not read from remote repository|unable to access '/;
const SENDING = /(?:Enumerating|Counting|Writing) objects/;
const LONGEST_REASON = 400;
/** Another push had the branch at that moment. */
const BUSY = /\[rejected\]|cannot lock ref|failed to (?:update ref|lock)|incorrect old value|reference already exists/;

export interface RemoteOptions {
  label: string;
  /** The project's root, where a relative path in its config starts. */
  cwd: string;
  config: ConfigEntries;
  /** Where a fetch puts the tip. */
  ref: string;
  /** How long git may show no sign of life. */
  silenceMs: number;
}

/** A call to the remote that failed. With `isOutage` it was not reached in time, so our copy is not to blame. */
export class Unreached extends SyncError {
  constructor(
    problem: string,
    next: string,
    readonly isOutage = true,
  ) {
    super('unreachable', problem, next);
  }
}

export interface PushFailure {
  /** `unknown`: the remote may have the commit all the same. */
  kind: 'busy' | 'refused' | 'unknown';
  error: SyncError;
  /** Git never got as far as packing the commit. */
  isUnsent?: boolean;
}

/** The calls that reach the remote. Each ends by its `deadline`. */
export class Remote {
  private defaultBranch: string | undefined;

  constructor(
    private readonly address: Address,
    private readonly store: Store,
    private readonly options: RemoteOptions,
  ) {}

  /** The default branch is asked for once a day, so that a tick needs no third connection. */
  async branch(deadline: number): Promise<string> {
    if (this.address.branch !== null) return this.address.branch;
    if (this.defaultBranch) return this.defaultBranch;
    const known = this.store.read('branch');
    const isRecent = known && Math.abs(Date.now() - known.at.getTime()) < DAY_MS;
    this.defaultBranch = isRecent ? known.text : await this.askForDefault(deadline);
    return this.defaultBranch;
  }

  /** Gives the tip, or null when there is no such branch. */
  async fetch(deadline: number): Promise<string | null> {
    const branch = await this.branch(deadline);
    const flags = ['--progress', '--no-tags', '--no-prune', '--no-recurse-submodules', '--no-write-fetch-head'];
    const result = await this.run(['fetch', ...flags, '--no-auto-gc', NAME], deadline, branch);
    if (result.exitCode === 0) return this.store.text(['rev-parse', '--verify', this.options.ref]);
    if (!result.stderr.includes("couldn't find remote ref")) throw this.failure(result, deadline);
    // The default branch may have been renamed.
    if (this.address.branch === null) this.defaultBranch = await this.askForDefault(deadline);
    return (await this.branch(deadline)) === branch ? null : this.fetch(deadline);
  }

  /** Succeeds only while the branch is at the commit's parent. The lease forces nothing: it refuses a rewound branch too. */
  async push(commit: string, parent: string | null, deadline: number): Promise<PushFailure | null> {
    const branch = await this.branch(deadline);
    if (!parent && this.address.isHome && (await this.isEmpty(deadline)))
      return { kind: 'refused', error: this.tooEarly(branch) };
    const flags = ['--progress', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
    if (parent) flags.push(`--force-with-lease=refs/heads/${branch}:${parent}`);
    const result = await this.run(['push', ...flags, NAME, `${commit}:refs/heads/${branch}`], deadline, branch);
    if (result.exitCode === 0) return null;
    const isBusy = BUSY.test(result.stderr);
    const notice = pushUrlNotice(this.address);
    if (!isBusy && !NO_RIGHT.test(result.stderr) && !ONLY_READS.test(result.stderr))
      return { kind: 'unknown', error: this.failure(result, deadline, notice), isUnsent: !SENDING.test(result.stderr) };
    const problem = `The PKB at ${this.options.label} did not take the change: ${refusalIn(result)}.`;
    if (isBusy) return { kind: 'busy', error: new SyncError('unreachable', problem, 'Try again in a moment.') };
    const next = `Check that you may push to ${branch} there.`;
    if (ONLY_READS.test(result.stderr))
      return { kind: 'refused', error: new ReadOnlyAccess(joined(problem, notice), next) };
    return { kind: 'refused', error: new SyncError('refused', joined(problem, notice), next) };
  }

  private async isEmpty(deadline: number): Promise<boolean> {
    const { exitCode, stdout } = await this.run(['ls-remote', '--heads', NAME], deadline);
    return exitCode === 0 && stdout === '';
  }

  private tooEarly(branch: string): SyncError {
    const name = this.address.name as string;
    return new SyncError(
      'refused',
      `${name} has no branch yet, and its host would make ${branch}, which holds the tasks, the default one.`,
      `Commit, run \`git push -u ${shellQuote(name)} HEAD\`, and try again.`,
    );
  }

  private async askForDefault(deadline: number): Promise<string> {
    const result = await this.run(['ls-remote', '--symref', NAME, 'HEAD', 'refs/heads/*'], deadline);
    if (result.exitCode !== 0) throw this.failure(result, deadline);
    const branches = [...result.stdout.matchAll(/^[0-9a-f]+\trefs\/heads\/(.+)$/gm)].map(([, name]) => name as string);
    // HEAD is not shown while the branch that it names has no commit.
    const branch =
      /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(result.stdout)?.[1] ??
      ['main', 'master'].find((name) => branches.includes(name)) ??
      'main';
    if (branches.includes(branch)) this.store.write('branch', branch);
    return branch;
  }

  private run(args: string[], deadline: number, branch?: string): Promise<ApartResult> {
    const { label, config, ref, silenceMs } = this.options;
    if (Date.now() >= deadline) throw tooLate(label);
    const own: ConfigEntries = [['url', this.address.url], ...this.address.options];
    if (branch) own.push(['fetch', `+refs/heads/${branch}:${ref}`]);
    const named: ConfigEntries = own.map(([key, value]) => [`remote.${NAME}.${key}`, value]);
    const env = remoteEnvironment(this.store.gitDir, [...config, ...named]);
    return runGitApart(this.options.cwd, args, { env, deadline, silenceMs });
  }

  private failure(result: ApartResult, deadline: number, notice: string | null = null): SyncError {
    const { label, silenceMs } = this.options;
    if (result.wasStopped)
      return Date.now() >= deadline - 5
        ? tooLate(label)
        : new Unreached(
            `The PKB at ${label} gave no answer in ${silenceMs / 1000} s.`,
            'Check the connection, or allow more seconds with `git config pkb-sync.timeout`.',
          );
    const problem = joined(`The PKB at ${label} cannot be reached: ${causeOf(result)}.`, notice);
    if (NO_LOGIN.test(result.stderr))
      return new Unreached(
        problem,
        'Git may not ask for a login here, so give it one through a credential helper or ssh-agent.',
      );
    const next = 'Check the connection and the location, then try again.';
    return new Unreached(problem, next, NO_CONNECTION.test(result.stderr));
  }
}

function tooLate(label: string): Unreached {
  const { problem, next } = outOfTime(label);
  return new Unreached(problem, next);
}

const joined = (problem: string, notice: string | null): string => (notice ? `${problem} ${notice}` : problem);

/** What git and the host said, without progress, labels such as `error:`, and the rules that hosts draw. */
function wordsIn(stderr: string, lines = /^/): string[] {
  return stderr
    .split(/[\r\n]+/)
    .filter((line) => lines.test(line) && !PROGRESS.test(line))
    .map((line) => oneLine(line).replace(/^(?:(?:remote|fatal|error)(?:: ?|\.?$)|[!*-] )+|[.:]$/gi, ''))
    .filter((words) => /[\p{L}\p{N}]/u.test(words))
    .map(withoutCredentials);
}

function causeOf({ stderr, exitCode }: ApartResult): string {
  return wordsIn(stderr)[0] ?? `git ended with ${exitCode}`;
}

/** A host may give a heading first, and the rule that was broken some lines later. */
function refusalIn(result: ApartResult): string {
  return shorten(wordsIn(result.stderr, /^remote:/).join('. '), LONGEST_REASON) || causeOf(result);
}
