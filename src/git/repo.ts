import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SyncError } from '../base/errors.js';
import { composed, followLinks, rootPath } from '../base/paths.js';
import type { EarlyAnswers } from './early-answers.js';
import { gitList, gitText, NONE_FOUND, runGit } from './run.js';

export interface Repo {
  /** The work tree, or the git directory where there is none. */
  root: string;
  isBare: boolean;
  /** Outside any repository. Then there is nothing to read at these paths. */
  isAbsent?: boolean;
  /** This worktree's git directory. */
  gitDir: string;
  /** The git directory that all worktrees share. */
  commonDir: string;
  /** Null before the first commit. */
  head: string | null;
  /** Null when HEAD is detached. */
  branch: string | null;
  /** `user.name`, `user.email` and our own keys from git config, in lower case. Outside a hook, the remotes' URLs too. */
  settings: Map<string, string>;
}

/** hooks/ask asks git the same two questions. */
const PLACES = ['--show-toplevel', '--absolute-git-dir', '--git-common-dir'];
const HEAD = ['--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD'];
const OUR_SETTINGS = '^(pkb-sync\\.|user\\.(name|email)$)';

export const REMOTE_URLS = '^remote\\..*\\.url$';

export interface RepoOptions {
  early?: EarlyAnswers;
  /** For work on commits alone: people push from the bare clone that their worktrees share. */
  mayBeBare?: boolean;
  /** For work on the PKB alone. */
  mayBeAbsent?: boolean;
}

export async function openRepo(cwd: string, options: RepoOptions = {}): Promise<Repo> {
  const { early } = options;
  const [facts, settings] =
    early && early.facts.length >= PLACES.length
      ? [early.facts, settingsOf(early.settings)]
      : await Promise.all([askFacts(cwd, options), readSettings(cwd, `${OUR_SETTINGS}|${REMOTE_URLS}`)]);
  if (facts.length === 0) {
    const gitDir = join(cwd, '.git');
    return { root: cwd, isBare: true, isAbsent: true, gitDir, commonDir: gitDir, head: null, branch: null, settings };
  }
  const [top = '', gitDir = '', commonDir = '', head = null, ref] = facts;
  const branch = branchOf(ref ?? (await gitText(cwd, ['symbolic-ref', 'HEAD'])).trim());
  const common = resolve(cwd, commonDir);
  return {
    root: rootPath(top || gitDir),
    isBare: top === '',
    gitDir: composed(gitDir),
    // On Windows `cwd` may have a short name or a small drive letter, which git's own paths never do.
    commonDir: join(followLinks(dirname(common)), composed(basename(common))),
    head,
    branch,
    settings,
  };
}

/** What decides whether git finds a repository. */
const DISCOVERY_VARIABLE =
  /^(?:PATH|HOME|XDG_CONFIG_HOME|GIT_(?:DIR|WORK_TREE|COMMON_DIR|(?:CEILING|DISCOVERY|CONFIG)_\w+))$/i;

function askFacts(cwd: string, { mayBeBare, mayBeAbsent }: RepoOptions): Promise<string[]> {
  const question = ['rev-parse', ...PLACES, ...HEAD];
  // Only git's message tells one failure from another, so a failure is asked for again in English.
  const askInEnglish = (): Promise<string[]> => {
    const kept = Object.entries(process.env).filter(([name]) => DISCOVERY_VARIABLE.test(name));
    return gitList(cwd, question, { env: { ...Object.fromEntries(kept), LC_ALL: 'C' } });
  };
  return gitList(cwd, question)
    .catch(askInEnglish)
    .catch(async (error) => {
      const isBare = error.message.includes('must be run in a work tree');
      if (isBare && mayBeBare) return ['', ...(await gitList(cwd, ['rev-parse', ...PLACES.slice(1), ...HEAD]))];
      if (!isBare && !error.message.includes('not a git repository')) throw error;
      if (!isBare && mayBeAbsent) return [];
      throw new SyncError(
        'usage',
        `${cwd} is not in a git work tree.`,
        `Change to one${isBare ? '' : ', or run `git init`'}.`,
      );
    });
}

export function branchOf(ref: string): string | null {
  return ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
}

export async function readSettings(cwd: string, pattern: string): Promise<Map<string, string>> {
  return settingsOf(await gitList(cwd, ['config', '-z', '--get-regexp', pattern], NONE_FOUND));
}

function settingsOf(pairs: string[]): Map<string, string> {
  return new Map(pairs.map((pair) => [pair.split('\n', 1)[0] as string, pair.replace(/^[^\n]*\n?/, '')]));
}

const KEY_WAS_NOT_SET = 5;

export async function writeSetting(
  root: string,
  key: string,
  value: string | null,
  scope: 'local' | 'worktree' = 'local',
): Promise<void> {
  const change = value === null ? ['--unset-all', key] : ['--replace-all', key, value];
  await runGit(root, ['config', `--${scope}`, ...change], { accept: (code) => code === KEY_WAS_NOT_SET });
}

export async function isSettingOn(root: string, key: string, byDefault = false): Promise<boolean> {
  const [value] = await gitList(root, ['config', '--bool', '--get', key], NONE_FOUND);
  return value === undefined ? byDefault : value === 'true';
}

export interface HooksPathSetting {
  /** `system`, `global`, `local`, `worktree`, or `command` for the environment and `git -c`. */
  scope: string;
  value: string;
}

export async function hooksPathSetting(root: string): Promise<HooksPathSetting | null> {
  const [scope, value = ''] = await gitList(
    root,
    ['config', '-z', '--show-scope', '--get', 'core.hooksPath'],
    NONE_FOUND,
  );
  return scope ? { scope, value } : null;
}

export async function hooksFolder(root: string): Promise<string> {
  return composed(resolve(root, (await gitText(root, ['rev-parse', '--git-path', 'hooks'])).trim()));
}

/** The work trees that exist, and whether they hang off a bare clone. */
export async function worktrees(repo: Repo): Promise<{ roots: string[]; hasBareClone: boolean }> {
  if (repo.commonDir === join(repo.root, '.git') && !existsSync(join(repo.commonDir, 'worktrees')))
    return { roots: [repo.root], hasBareClone: false };
  const lines = await gitList(repo.root, ['worktree', 'list', '--porcelain']);
  const listed = lines.flatMap((line, at) =>
    line.startsWith('worktree ') && lines[at + 1] !== 'bare' ? rootPath(line.slice('worktree '.length)) : [],
  );
  // For a submodule, git lists its git directory.
  const roots = [...new Set([repo.root, ...listed.filter((root) => existsSync(join(root, '.git')))])];
  return { roots, hasBareClone: lines.includes('bare') };
}

/** By path, for the index's entries at or below `paths`. */
export async function indexModes(
  root: string,
  paths: string[],
): Promise<Map<string, { mode: string; isSparse: boolean }>> {
  const lines = paths.length > 0 ? await gitList(root, ['ls-files', '-z', '-t', '--stage', '--', ...paths]) : [];
  return new Map(
    lines.map((line) => [line.slice(line.indexOf('\t') + 1), { mode: line.slice(2, 8), isSparse: line[0] === 'S' }]),
  );
}

export async function mergeAttribute(repo: Repo, path: string): Promise<string> {
  return (await gitList(repo.root, ['check-attr', '-z', 'merge', '--', path]))[2] ?? 'unspecified';
}
