import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { EarlyAnswers } from './early-answers.js';
import type { Repo } from './repo.js';
import { environmentWithoutRepository, gitList, gitText, NONE_FOUND, runGit, runGitApart } from './run.js';

export interface Ref {
  ref: string;
  sha: string;
  /** Where a symbolic ref points. */
  target?: string;
}

/** One line of HEAD's reflog. */
export interface HeadMove {
  to: string;
  /** Such as `commit`, `reset` or `checkout`. */
  action: string;
  /** The commit and the time, as hooks/post-index-change writes them. */
  stamp: string;
}

const REMOTE_PATIENCE_MS = 15_000;

/** Where branches, worktrees and remotes stand. */
export class Refs {
  constructor(
    private readonly root: string,
    private readonly early?: EarlyAnswers,
  ) {}

  /** Newest first. */
  async headMoves(): Promise<HeadMove[]> {
    const args = ['log', '--walk-reflogs', '--no-show-signature', '--date=unix', '--format=%H %gd %gs', 'HEAD', '--'];
    return (await gitList(this.root, args)).map((line) => {
      const [to = '', time = '', action = ''] = line.split(/[ :]/, 3);
      return { to, action, stamp: `${to} ${time}` };
    });
  }

  /** Before any fetch, the clone or the first push counts. False where there is no telling. */
  wasLastFetchedBefore({ gitDir, commonDir }: Repo, time: number): boolean {
    const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const fetched = Math.max(timeOf(join(gitDir, 'FETCH_HEAD')), timeOf(join(commonDir, 'FETCH_HEAD')));
    const last = fetched || timeOf(join(commonDir, 'packed-refs')) || timeOf(join(commonDir, 'refs', 'remotes'));
    return last > 0 && last < time;
  }

  /** Whether this repository is a submodule of another. */
  async hasSuperproject(): Promise<boolean> {
    return (await gitText(this.root, ['rev-parse', '--show-superproject-working-tree'])).trim() !== '';
  }

  async branches(withRemotes = false): Promise<Ref[]> {
    const places = ['refs/heads', ...(withRemotes ? ['refs/remotes'] : [])];
    const args = ['for-each-ref', '--format=%(objectname) %(refname) %(symref)', ...places];
    const lines = (withRemotes && this.early?.lines.get('branches')) || (await gitList(this.root, args));
    return lines.map((line) => {
      const [sha = '', ref = '', target] = line.split(' ');
      return { sha, ref, ...(target && { target }) };
    });
  }

  /** The commits of the worktrees that are on no branch. */
  async detachedHeads(): Promise<string[]> {
    return (
      (await gitText(this.root, ['worktree', 'list', '--porcelain'])).match(/(?<=^HEAD )\w+(?=\ndetached)/gm) ?? []
    );
  }

  /** Asks the remote itself for its default branch, and whether it has this one. One that is away names none. */
  async remoteHeads(remote: string, branch: string): Promise<{ byDefault: string | null; hasBranch: boolean }> {
    const args = ['ls-remote', '--symref', '--end-of-options', remote, 'HEAD', `refs/heads/${branch}`];
    const { stdout } = await runGitApart(this.root, args, {
      env: process.env,
      deadline: Date.now() + REMOTE_PATIENCE_MS,
    });
    const lines = stdout.split('\n');
    return {
      byDefault: /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(lines.join('\n'))?.[1] ?? null,
      hasBranch: lines.some((line) => line.endsWith(`\trefs/heads/${branch}`)),
    };
  }

  async followDefault(remote: string, branch: string): Promise<void> {
    const tracking = `refs/remotes/${remote}/${branch}`;
    await runGit(this.root, ['fetch', '--quiet', '--end-of-options', remote, `+refs/heads/${branch}:${tracking}`]);
    await runGit(this.root, ['symbolic-ref', `refs/remotes/${remote}/HEAD`, tracking]);
  }

  /** It takes no lock there, so it may be another's. */
  async stateOfWorktree(folder: string): Promise<{ head: string | null; branch: string | null; changed: string[] }> {
    const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal'];
    const ask = (more: string[]): Promise<string> =>
      gitText(folder, more, { env: environmentWithoutRepository(), ...NONE_FOUND });
    const [status, head, branch] = await Promise.all([
      ask(args),
      ask(['rev-parse', '--quiet', '--verify', 'HEAD']),
      ask(['branch', '--show-current']),
    ]);
    const changed = status.split('\0').flatMap((line) => line.slice(3) || []);
    return { head: head.trim() || null, branch: branch.trim() || null, changed };
  }
}
