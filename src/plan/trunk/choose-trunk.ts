interface Branch {
  ref: string;
  sha: string;
  /** Where a symbolic ref, such as `origin/HEAD`, points. */
  target?: string;
}

export interface TrunkChoice {
  name: string;
  /** The team's remote. Null in a repository that has none. */
  remote: string | null;
  /** The commit that lands ticks: the remote's, as last fetched or pushed, or the local one where there is no remote. */
  tip: string | null;
  local: string | null;
}

/** `refs/heads/a/b` and `refs/remotes/origin/a/b` are both `a/b`. */
export function branchName(ref: string): string {
  return ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '');
}

/** Other remotes are contributors' forks and places to deploy to. With no `origin`, a clone's source is the one with a HEAD. */
function teamRemote(remotes: string[], branches: Branch[]): string | null {
  const hasHead = (remote: string): boolean => branches.some(({ ref }) => ref === `refs/remotes/${remote}/HEAD`);
  const named = ['origin', 'upstream'].find((name) => remotes.includes(name));
  return named ?? remotes.find(hasHead) ?? remotes[0] ?? null;
}

/** The trunk is the configured branch, else the team's remote's default, else `main` or `master`. It may have no commit yet. */
export function chooseTrunk(branches: Branch[], remotes: string[], configured?: string): TrunkChoice {
  const remote = teamRemote(remotes, branches);
  const [local, shared] = ['refs/heads/', remote === null ? 'refs/heads/' : `refs/remotes/${remote}/`];
  const find = (ref: string): Branch | undefined => branches.find((each) => each.ref === ref);
  const usualIn = (folder: string): string | undefined => ['main', 'master'].find((name) => find(folder + name));
  const name =
    configured ?? find(`${shared}HEAD`)?.target?.slice(shared.length) ?? usualIn(shared) ?? usualIn(local) ?? 'main';
  return { name, remote, tip: find(shared + name)?.sha ?? null, local: find(local + name)?.sha ?? null };
}
