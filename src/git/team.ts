// Which of a clone's remotes is the team's. The trunk and a shared PKB both follow this.
import { parseRemote } from './remote.js';

/**
 * The team's repository as the config named it, and then as this clone's remote does. It outlasts a rename, and holds
 * on a branch with an older config.
 */
export const TEAM_SETTING = 'pkb-sync.team';

export interface Team {
  /** The team's repository as `host/path`, and then the names that it had before. */
  names: string[];
  remote: string;
  /** No remote is known to be the team's. `remote` is then a name that is free for it. */
  isMissing: boolean;
}

/** As `host/path`. Null for a folder, which has another path on each machine. */
export function repositoryAt(url: string): string | null {
  const remote = parseRemote(url.replace(/[?#].*/, ''));
  return remote?.host ? `${remote.host}/${remote.path}` : null;
}

export function pathIn(repository: string): string {
  return repository.slice(repository.indexOf('/') + 1);
}

const hostIn = (repository: string): string => repository.split('/', 1)[0] as string;

/** Bitbucket Server and Azure DevOps give one repository two paths, for https and for ssh. */
const plainPath = (repository: string): string =>
  `/${pathIn(repository).toLowerCase()}`.replace(/^\/(?:scm|v3)(?=\/.+\/)|\/_git(?=\/)/, '');

/** The remotes that are on a host, as `[name, repository]`. Those on the host of `near` come first, and `origin` among them. */
export function hostedRemotes(remotes: Map<string, string>, near: string): [string, string][] {
  const rank = ([name, repository]: [string, string]): number =>
    2 * Number(hostIn(repository) !== hostIn(near).toLowerCase()) + Number(name !== 'origin');
  return [...remotes]
    .flatMap(([name, url]): [string, string][] => [repositoryAt(url) ?? []].flat().map((each) => [name, each]))
    .sort((a, b) => rank(a) - rank(b));
}

/** Another host's name may be an ssh alias, CI's own name for the host, or a proxy, which puts its own path in front. */
export function remoteFor(repository: string, remotes: Map<string, string>): string | undefined {
  const [hosted, path] = [hostedRemotes(remotes, repository), plainPath(repository)];
  const isProxy = (other: string): boolean =>
    /^(?:127\.|localhost\/)/.test(other) && hostIn(other) !== hostIn(repository);
  return (hosted.find(([, other]) => plainPath(other) === path) ??
    hosted.find(([, other]) => isProxy(other) && plainPath(other).endsWith(path)))?.[0];
}

/** Null where nothing names the team's repository. A former name finds no remote, since a fork often takes it over. */
export function findTeam(names: string[] = [], remotes: Map<string, string>, setting = ''): Team | null {
  const [named = '', own] = setting.split(' ');
  // The team may have moved on from there, and left the old repository behind.
  const isOutdated = names.indexOf(named) > 0;
  const [remote] = [names[0], !isOutdated && own].flatMap((name) => (name && remoteFor(name, remotes)) || []);
  if (remote !== undefined) return { names, remote, isMissing: false };
  if (names.length === 0) return null;
  let free = remotes.has('upstream') ? 'team' : 'upstream';
  while (remotes.has(free)) free += '2';
  return { names, remote: free, isMissing: true };
}

/** The URL of another repository on the same host, by the same protocol and login. */
export function siblingUrl(url: string, repository: string): string {
  const path = pathIn(repositoryAt(url) ?? '');
  const at = url.replace(/[?#].*/, '').lastIndexOf(path);
  return url.slice(0, at) + pathIn(repository) + url.slice(at + path.length);
}
