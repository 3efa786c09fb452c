import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { EarlyAnswers } from './early-answers.js';
import type { Repo } from './repo.js';
import { environmentWithoutRepository, gitList, gitText, NONE_FOUND, runGit, runGitApart } from './run.js';

export interface Range {
  commits: Set<string>;
  /** The commits that the range is built on, none an ancestor of another. Empty for a whole history. */
  bases: string[];
}

export interface Ref {
  ref: string;
  sha: string;
  /** Where a symbolic ref points. */
  target?: string;
}

/** A file that a commit deleted, or renamed `to` another path. */
export interface Departure {
  commit: string;
  path: string;
  to?: string | undefined;
}

/** One line of HEAD's reflog. */
export interface HeadMove {
  to: string;
  /** Such as `commit`, `reset` or `checkout`. */
  action: string;
  /** The commit and the time, as hooks/post-index-change writes them. */
  stamp: string;
}

/** What one commit did to one file. */
export interface FileChange {
  commit: string;
  date: string;
  author: string;
  added: string[];
  removed: string[];
}

const REMOTE_PATIENCE_MS = 15_000;

/** Questions about the repository's history. */
export class Commits {
  constructor(
    private readonly root: string,
    private readonly early?: EarlyAnswers,
  ) {}

  /** The commits of `tip` that no remote has. `remoteSha` may be unknown here, or all zeros. */
  unpushed(tip: string, remoteSha?: string): Promise<Range> {
    return this.range(tip, [...(remoteSha ? [remoteSha] : []), '--remotes'], `unpushed ${tip} ${remoteSha}`);
  }

  async since(tip: string, base: string): Promise<Range> {
    const range = await this.range(tip, [base]);
    // A shallow clone may hold no common ancestor; the base's own files are then the best comparison.
    return range.bases.length === 0 ? { ...range, bases: [base] } : range;
  }

  async ancestry(tip: string): Promise<Set<string>> {
    return (await this.range(tip, [])).commits;
  }

  async resolve(revision: string): Promise<string | null> {
    const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`];
    return (await gitText(this.root, args, NONE_FOUND)).trim() || null;
  }

  /** The commit that each object leads to. Null for a tag of a blob or a tree. */
  async peel(objects: string[]): Promise<(string | null)[]> {
    const input = objects.map((object) => `${object}^{commit}\n`).join('');
    const lines = await gitList(this.root, ['cat-file', '--batch-check=%(objectname)'], { input });
    return lines.map((line) => (/^[0-9a-f]+$/.test(line) ? line : null));
  }

  /** Those that no other of them leads on from. */
  async independent(commits: string[]): Promise<string[]> {
    return commits.length < 2 ? commits : gitList(this.root, ['merge-base', '--independent', ...commits]);
  }

  /** The last commit that added this text to a file or took it out. */
  async lastTouching(path: string, text: string, from = 'HEAD'): Promise<string | null> {
    const args = ['log', '-1', '--format=%H', '--no-show-signature', '--no-patch', `-S${text}`, from, '--', path];
    return (await gitText(this.root, args)).trim() || null;
  }

  /** The lines that each commit added to a file and took out, newest first, following renames. */
  async changes(from: string, path: string, most = -1): Promise<FileChange[]> {
    const plain = [
      '--no-color',
      '--no-ext-diff',
      '--no-show-signature',
      '--no-notes',
      '--root',
      '--text',
      '--unified=0',
      '--date=short',
    ];
    const args = ['log', ...plain, '--follow', `--max-count=${most}`, '--format=%x00%H %ad %aN', from, '--', path];
    return (await gitText(this.root, args))
      .split(/(?:^|\n)\0/)
      .slice(1)
      .map((text) => {
        const [header = '', ...diff] = text.split('\n');
        const [commit = '', date = '', ...name] = header.split(' ');
        const lines = diff.slice(diff.findIndex((line) => line.startsWith('@@')));
        const signed = (sign: string): string[] =>
          lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
        return { commit, date, author: name.join(' '), added: signed('+'), removed: signed('-') };
      });
  }

  /** Of the files that match these globs, in the last `most` commits that have any. Newest first. */
  async departures(from: string, globs: string[], most: number): Promise<Departure[]> {
    const log = [
      '--no-literal-pathspecs',
      'log',
      '-z',
      '--no-show-signature',
      '--no-notes',
      '--format=%H',
      '--name-status',
    ];
    const filter = ['--find-renames', '--diff-filter=DR', `--max-count=${most}`];
    const words = await gitList(this.root, [...log, ...filter, from, '--', ...globs.map((glob) => `:(glob)${glob}`)]);
    const found: Departure[] = [];
    for (let at = 0, commit = ''; at < words.length; ) {
      const word = (words[at++] as string).trim();
      if (!/^[DR]/.test(word)) commit = word;
      else found.push({ commit, path: words[at++] as string, to: word === 'D' ? undefined : words[at++] });
    }
    return found;
  }

  /** The paths that differ between a commit and another, or else the work tree. */
  differing(commit: string, other?: string): Promise<string[]> {
    const args = ['--no-optional-locks', 'diff', '--name-only', '--no-renames', '--no-ext-diff', '-z'];
    return gitList(this.root, [...args, commit, ...(other ? [other] : []), '--']);
  }

  /** Newest first. */
  async headMoves(): Promise<HeadMove[]> {
    const args = ['log', '--walk-reflogs', '--no-show-signature', '--date=unix', '--format=%H %gd %gs', 'HEAD', '--'];
    return (await gitList(this.root, args)).map((line) => {
      const [to = '', time = '', action = ''] = line.split(/[ :]/, 3);
      return { to, action, stamp: `${to} ${time}` };
    });
  }

  /** For each commit, a text that differs where these files or folders do. */
  async idsAt(commits: string[], paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const input = commits.flatMap((commit) => paths.map((path) => `${commit}:${path}\n`)).join('');
    const lines = await gitList(this.root, ['cat-file', '--batch-check=%(objectname)'], { input });
    const ids = lines.map((line) => (/^[0-9a-f]+$/.test(line) ? line : ''));
    return commits.map((_, at) => ids.slice(at * paths.length, (at + 1) * paths.length).join());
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

  /** Whether a commit since that time added this text below those paths, or took it out. */
  async everHeld(tips: string[], paths: string[], text: string, since: Date): Promise<boolean> {
    const search = ['--full-history', `--since=${since.toISOString()}`, `-S${text}`];
    const args = ['log', '-1', '--format=%H', '--no-show-signature', '--no-patch', ...search, ...tips, '--', ...paths];
    return (await gitText(this.root, args)).trim() !== '';
  }

  /** The lines with this text in the last commit that changed one: those that it added, then those that it took out. */
  async lastLinesWith(text: string, from: string): Promise<string[]> {
    const form = ['--format=', '--no-color', '--no-ext-diff', '--no-renames', '--no-show-signature', '--unified=0'];
    const pattern = text.replace(/[^\w-]/g, '.');
    const lines = (await gitText(this.root, ['log', '-1', '--patch', ...form, `-G${pattern}`, from, '--'])).split('\n');
    const signed = (sign: string): string[] =>
      lines.flatMap((line) => (line.startsWith(sign) && line.includes(text) ? line.slice(1) : []));
    return [...signed('+'), ...signed('-')];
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

  /** The newest commits that lead from one commit to the tip, without that one. */
  after(commit: string, tip: string, most: number): Promise<string[]> {
    return gitList(this.root, ['rev-list', '--ancestry-path', `--max-count=${most}`, `${commit}..${tip}`, '--']);
  }

  /** Whether one of these commits added or took out a line that matches, in any letter case. */
  async changesLine({ commits }: Range, paths: string[], pattern: string): Promise<boolean> {
    const args = [
      'log',
      '--no-walk',
      '--stdin',
      '--format=%H',
      '--no-patch',
      '--no-show-signature',
      '-i',
      `-G${pattern}`,
    ];
    const input = `${[...commits, '--', ...paths].join('\n')}\n`;
    return commits.size > 0 && (await gitText(this.root, args, { input })).trim() !== '';
  }

  /** The short id and subject of each commit that none of `merged` has, newest first. */
  subjects(tip: string, merged: string[]): Promise<string[]> {
    return gitList(this.root, [
      'log',
      '--format=%h %s',
      '--no-show-signature',
      '--max-count=100',
      tip,
      '--not',
      ...merged,
      '--',
    ]);
  }

  /** Of another worktree. It takes no lock there. */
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

  /** The newest commits whose messages hold this text, in any letter case. */
  async mentioning(tip: string, text: string, most: number): Promise<{ commit: string; message: string }[]> {
    const search = ['-i', '--fixed-strings', `--grep=${text}`, `--max-count=${most}`];
    const args = ['log', ...search, '--no-show-signature', '--no-notes', '--format=%x00%H%n%B', tip, '--'];
    const logs = (await gitText(this.root, args)).split('\0').slice(1);
    return logs.map((log) => ({ commit: log.slice(0, log.indexOf('\n')), message: log }));
  }

  /** False also when this clone lacks `older`. */
  async leadsTo(older: string, tip: string): Promise<boolean> {
    const { exitCode } = await runGit(this.root, ['merge-base', '--is-ancestor', older, tip], { accept: () => true });
    return exitCode === 0;
  }

  /** The commits on the tip's own line that took lines out below these paths, among the last `most` to change them. */
  async removing(tip: string, since: string | null, paths: string[], most: number): Promise<string[]> {
    const form = ['--first-parent', '-m', '--numstat', '--no-renames', '--no-show-signature', '--format=%x00%H'];
    const args = ['log', ...form, `--max-count=${most}`, tip, ...(since ? [`^${since}`] : []), '--', ...paths];
    const logs = (await gitText(this.root, args)).split('\0');
    return logs.flatMap((log) => (/^\d+\t[1-9]/m.test(log) ? log.slice(0, log.indexOf('\n')) : []));
  }

  async messages({ commits }: Range): Promise<string> {
    const args = ['log', '--no-walk', '--stdin', '--no-show-signature', '--no-notes', '--format=%B'];
    return commits.size === 0 ? '' : gitText(this.root, args, { input: `${[...commits].join('\n')}\n` });
  }

  private async range(tip: string, excluded: string[], question = ''): Promise<Range> {
    const { root } = this;
    const args = ['rev-list', '--boundary', '--ignore-missing', tip, '--not', ...excluded, '--'];
    const lines = this.early?.lines.get(question) ?? (await gitList(root, args));
    const commits = new Set(lines.filter((line) => !line.startsWith('-')));
    if (commits.size === 0) return { commits, bases: [tip] };
    const boundary = lines.filter((line) => line.startsWith('-')).map((line) => line.slice(1));
    const bases = boundary.length > 1 ? await gitList(root, ['merge-base', '--independent', ...boundary]) : boundary;
    return { commits, bases };
  }
}
