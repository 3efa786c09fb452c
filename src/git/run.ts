import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { messageOf, SyncError, WAY_OUT_OF_SANDBOX } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { oldGitFault } from './version.js';

export interface GitOptions {
  input?: string | Buffer | undefined;
  /** Exit codes, besides 0, that are an answer and no failure. */
  accept?: (exitCode: number) => boolean;
  /** Replaces the environment, so that git sees nothing of the repository that our hook runs in. */
  env?: Record<string, string>;
}

export interface GitResult {
  stdout: Buffer;
  exitCode: number;
}

const UNKNOWN_OPTION = 129;
const NO_BYTES = Buffer.alloc(0);
/** Git front ends set these, and they would change what our paths mean. */
const PATHSPEC_VARIABLE = /^GIT_\w+_PATHSPECS$/;
const WRITE_DENIED =
  /Read-only file system|insufficient permission for adding|(?:create|lock|write).*: (?:Permission denied|Operation not permitted)/;

export async function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { input } = options;
  const passed = Object.entries(options.env ?? process.env).filter(([name]) => !PATHSPEC_VARIABLE.test(name));
  let result: GitResult & { stderr: string } = { stdout: NO_BYTES, stderr: '', exitCode: -1 };
  try {
    // Loaded late, since a hook whose script has asked everything starts no git.
    const { simpleGit } = await import('simple-git');
    const git = simpleGit({
      baseDir: cwd,
      // By default simple-git drops GIT_INDEX_FILE and GIT_DIR, and so reads the wrong index inside a hook.
      // And it refuses to run with a given environment that has EDITOR, PAGER or the like.
      allowEnvironment: passed.map(([name]) => name).filter((name) => options.env || name.startsWith('GIT_')),
      allowConfig: ['*'],
      unsafe: { allowUnsafeConfigEnvCount: true, allowUnsafeFilter: true, allowUnsafeConfigPaths: true },
      completion: { onClose: true, onExit: false },
      // Always a Buffer: simple-git hangs on an empty string.
      ...(input !== undefined && { input: () => (typeof input === 'string' ? Buffer.from(input) : input) }),
      // The only place that has the exit code and the bytes undecoded.
      errors: (_, { stdOut, stdErr, exitCode }) => {
        result = { stdout: Buffer.concat(stdOut.splice(0)), stderr: Buffer.concat(stdErr).toString(), exitCode };
        return undefined;
      },
    });
    // simple-git waits 50 ms after a command that printed nothing; an empty chunk counts as output.
    git.outputHandler((_, stdout) => stdout.once('end', () => stdout.emit('data', NO_BYTES)));
    await (options.env ? git.env(Object.fromEntries(passed)) : git).raw(['--literal-pathspecs', ...args]);
  } catch (error) {
    result.stderr = messageOf(error);
  }
  if (result.exitCode === 0 || (result.exitCode > 0 && options.accept?.(result.exitCode))) return result;
  throw (result.exitCode === UNKNOWN_OPTION && (await oldGitFault())) || gitFailure(args, result.stderr);
}

export function gitFailure(args: string[], stderr: string): SyncError {
  if (stderr.includes('spawn git ENOENT'))
    return new SyncError('refused', 'git is not on the PATH.', 'Install git, or add its folder to the PATH.');
  const cause = oneLine(stderr.split('\n', 1)[0] ?? '').replace(/\.$/, '');
  return new SyncError(
    'refused',
    `git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))} failed: ${cause}.`,
    WRITE_DENIED.test(stderr) ? WAY_OUT_OF_SANDBOX : 'Correct that, then try again.',
  );
}

export async function gitText(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(cwd, args, options)).stdout.toString();
}

export async function gitList(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  const text = await gitText(cwd, args, options);
  return text.split(args.includes('-z') ? '\0' : '\n').filter((line) => line !== '');
}

/** For commands that exit with 1 when they find nothing. */
export const NONE_FOUND: GitOptions = { accept: (exitCode) => exitCode === 1 };

/** What `git rev-parse --local-env-vars` lists, and the author of the commit under way. */
const REPOSITORY_VARIABLE =
  /^GIT_(?:DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|INTERNAL_SUPER_PREFIX|CONFIG|CONFIG_(?:PARAMETERS|COUNT|KEY_\d+|VALUE_\d+)|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|NAMESPACE|AUTHOR_\w+)$/;

/** The environment for a child that may run git in another repository. */
export function environmentWithoutRepository(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env as Record<string, string>).filter(([name]) => !REPOSITORY_VARIABLE.test(name)),
  );
}

export interface ApartOptions {
  env: NodeJS.ProcessEnv;
  /** As `Date.now()` counts. */
  deadline?: number;
  /** How long git may print nothing. */
  silenceMs?: number;
}

export interface ApartResult {
  stdout: string;
  stderr: string;
  exitCode: number;
  /** It ran out of time. */
  wasStopped: boolean;
}

/** Pipe 3 closes without a line only if we die, however that comes about. Git and its helpers then die too. */
const WATCHED_GIT = '(read -r _ <&3 || kill 0) >/dev/null 2>&1 & exec git "$@" 3<&-';
/** Time for git to remove its lock files, or for its last output to arrive. */
const GRACE_MS = 50;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Runs git in a session of its own, which simple-git cannot do. It has no terminal there, so not even ssh can
 * prompt, and all that it started can be stopped with it. The user's own ssh command and helpers are let through.
 */
export async function runGitApart(cwd: string, args: string[], options: ApartOptions): Promise<ApartResult> {
  const { env, deadline = Infinity, silenceMs = Infinity } = options;
  const hasGroups = process.platform !== 'win32';
  const child = hasGroups
    ? spawn('/bin/sh', ['-c', WATCHED_GIT, 'git', ...args], {
        cwd,
        env,
        detached: true,
        stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      })
    : spawn('git', args, { cwd, env, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const lifeline = child.stdio[3] as Writable | undefined;
  const result: ApartResult = { stdout: '', stderr: '', exitCode: -1, wasStopped: false };
  const signal = (name: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(hasGroups ? -child.pid : child.pid, name);
    } catch {
      // All of them have ended.
    }
  };
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    let isEnding = false;
    const after = (ms: number, next: () => void): void => {
      clearTimeout(timer);
      timer = setTimeout(next, Math.min(ms, LONGEST_TIMER_MS));
    };
    const finish = (): void => {
      clearTimeout(timer);
      if (result.wasStopped) signal('SIGKILL');
      for (const stream of child.stdio) stream?.destroy();
      resolve(result);
    };
    // A helper that stays, such as ssh's master, may hold the pipes open.
    const finishSoon = (): void => {
      isEnding = true;
      after(GRACE_MS, () => setImmediate(finish));
    };
    const watch = (): void => {
      if (isEnding) return;
      after(Math.min(silenceMs, deadline - Date.now()), () => {
        result.wasStopped = true;
        signal('SIGTERM');
        finishSoon();
      });
    };
    for (const name of ['stdout', 'stderr'] as const)
      child[name]?.setEncoding('utf8').on('data', (text: string) => {
        result[name] += text;
        watch();
      });
    lifeline?.on('error', () => {});
    child.on('error', (error) => {
      result.stderr = error.message;
      finish();
    });
    child.on('exit', (code) => {
      result.exitCode = code ?? -1;
      lifeline?.end('\n');
      finishSoon();
    });
    child.on('close', finish);
    watch();
  });
}
