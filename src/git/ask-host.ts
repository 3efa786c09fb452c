// What a host tells of a repository through git alone.
import { runGit, runGitApart } from './run.js';
import { repositoryAt } from './team.js';

/** A host keeps these for a repository's pull requests, and gives none of them to a fork. */
const REQUEST_REFS = ['refs/pull/*/head', 'refs/merge-requests/*/head', 'refs/pull-requests/*/from'];

export interface Hosted {
  /** As `host/path`, after any redirect. */
  repository: string;
  head: string | undefined;
  requests: string;
}

/** Null when it does not answer. */
export async function askHost(root: string, url: string, deadline: number): Promise<Hosted | null> {
  const question = ['ls-remote', '--end-of-options', url, 'HEAD', ...REQUEST_REFS];
  const env = { ...process.env, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never' };
  const { exitCode, stdout, stderr } = await runGitApart(root, question, { env, deadline });
  if (exitCode !== 0) return null;
  return {
    repository: repositoryAt(/^warning: redirecting to (\S+)/m.exec(stderr)?.[1] ?? url) ?? url,
    head: /^(\w+)\tHEAD$/m.exec(stdout)?.[1],
    requests: (stdout.match(/^\w+\trefs\/.*\d\/(?:head|from)$/gm) ?? []).join('\n'),
  };
}

/** A host goes on serving a repository under its old name. Equal branches prove nothing, since a new fork has those too. */
export function isSameRepository(one: Hosted, other: Hosted): boolean {
  return (
    one.repository.toLowerCase() === other.repository.toLowerCase() ||
    (one.requests !== '' && one.requests === other.requests)
  );
}

/** Fetches that repository's default branch, and moves no ref. */
export async function sharesHistory(root: string, url: string, head: string, silenceMs: number): Promise<boolean> {
  const flags = ['--progress', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--end-of-options'];
  await runGitApart(root, ['fetch', ...flags, url, 'HEAD'], { env: process.env, silenceMs });
  return (await runGit(root, ['merge-base', head, 'HEAD'], { accept: () => true })).exitCode === 0;
}

export async function addRemote(root: string, name: string, url: string, silenceMs: number): Promise<void> {
  await runGit(root, ['remote', 'add', '--', name, url]);
  // What a failure leaves out, the user's next fetch brings.
  await runGitApart(root, ['fetch', '--progress', '--no-recurse-submodules', name], { env: process.env, silenceMs });
}
