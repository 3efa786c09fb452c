import type { EarlyAnswers } from './early-answers.js';
import { gitList, gitText, NONE_FOUND, runGit } from './run.js';

/** By itself, `git log` may list a commit before its child, where they were made in the same second. */
export const NEWEST_FIRST = '--date-order';

export interface Range {
  commits: Set<string>;
  /** The commits that the range is built on, none an ancestor of another. Empty for a whole history. */
  bases: string[];
}

/** Questions about commits: which there are, how they are related, and what they say. */
export class Commits {
  constructor(
    private readonly root: string,
    private readonly early?: EarlyAnswers,
  ) {}

  /** The commits of `tip` that no remote has. `remoteSha` may be unknown here, or all zeros. */
  unpushed(tip: string, remoteSha?: string): Promise<Range> {
    return this.range(tip, [...(remoteSha ? [remoteSha] : []), '--remotes'], `unpushed ${tip} ${remoteSha}`);
  }

  /** Whether the message of one of those holds one of these words, in any letter case. */
  async unpushedMention(words: string[], tip: string, remoteSha?: string): Promise<boolean> {
    const search = ['-1', '-i', '-F', ...words.map((word) => `--grep=${word}`), '--ignore-missing'];
    const args = ['rev-list', ...search, tip, '--not', ...(remoteSha ? [remoteSha] : []), '--remotes', '--'];
    const known = this.early?.lines.get(`mentions ${words.join(' ')} ${tip} ${remoteSha}`);
    return (known ?? (await gitList(this.root, args))).length > 0;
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

  /** The newest commits that lead from one commit to the tip, without that one. */
  after(commit: string, tip: string, most: number): Promise<string[]> {
    return gitList(this.root, ['rev-list', '--ancestry-path', `--max-count=${most}`, `${commit}..${tip}`, '--']);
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

  /** The newest commits whose messages hold one of these texts, in any letter case. */
  async mentioning(
    tip: string,
    texts: string[],
    most: number,
    not: string[] = [],
  ): Promise<{ commit: string; message: string }[]> {
    const search = ['-i', '--fixed-strings', ...texts.map((text) => `--grep=${text}`), `--max-count=${most}`];
    const args = [
      'log',
      ...search,
      NEWEST_FIRST,
      '--no-show-signature',
      '--no-notes',
      '--format=%x00%H%n%B',
      tip,
      '--not',
      ...not,
      '--',
    ];
    const logs = (await gitText(this.root, args)).split('\0').slice(1);
    return logs.map((log) => ({ commit: log.slice(0, log.indexOf('\n')), message: log }));
  }

  /** False also when this clone lacks `older`. */
  async leadsTo(older: string, tip: string): Promise<boolean> {
    const { exitCode } = await runGit(this.root, ['merge-base', '--is-ancestor', older, tip], { accept: () => true });
    return exitCode === 0;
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
