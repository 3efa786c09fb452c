import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { SyncError } from '../../base/errors.js';
import { isLoopback } from '../../base/loopback.js';
import { parseRemote } from '../../git/remote.js';

/** Git's config in the order that git reads it. A key may come several times. */
export type ConfigEntries = [key: string, value: string][];

export interface Address {
  url: string;
  /** Of the project's remote, where the location gives one by name. */
  name?: string;
  /** Null for the remote's default branch. */
  branch: string | null;
  /** More of `remote.<name>.*`, by the key's last part. */
  options: ConfigEntries;
  /** The remote's push URLs that we do not push to. */
  passedOver: string[];
  /** It is one of the project's remotes. */
  isOwn: boolean;
  /** It is the project's `origin` or its only remote, and on a host. */
  isHome?: boolean;
}

const DEFAULT_BRANCH = 'pkb';
/** What `git check-ref-format --branch` refuses. */
const BAD_BRANCH = /^$|^-|^HEAD$|^@$|[\0- \x7f~^:?*[\\]|\.\.|@\{|(?:^|\/)[./]|\.lock(?:\/|$)|[./]$/;
const REMOTE_OPTIONS = ['proxy', 'proxyauthmethod', 'uploadpack', 'receivepack', 'vcs'];

export function withoutCredentials(text: string): string {
  return text.replace(/\/\/[^/\s]*@/g, '//').replace(/(\/\/[^\s?'"]*)\?[^\s#'"]*/g, '$1');
}

/** As with an outage, echoes wait until it is mended. */
export function badLocation(label: string, problem: string, next: string): SyncError {
  return new SyncError('unreachable', `The PKB location ${label} ${problem}.`, next);
}

/** Reads `git:<url or remote name>[#branch]`. A relative path starts at `root`, as a remote's does. */
export function addressOf(location: string, root: string, config: ConfigEntries): Address {
  const label = withoutCredentials(location);
  const [, target = '', branch] = /^git:(?!\/\/)\s*([^#]*)(?:#(.*))?$/is.exec(location) ?? [];
  if (target === '') throw badLocation(label, 'names no remote', 'Write it as git:<url or remote name>[#branch].');
  if (branch !== undefined && BAD_BRANCH.test(branch))
    throw badLocation(label, 'has no valid branch name after its #', 'Correct the name, or leave the # out.');

  const settings = (name: string): string[] =>
    config.flatMap(([key, value]) => (key === `remote.${target}.${name}` ? value : []));
  const [named] = settings('url');
  if (named === undefined) {
    if (!/[/\\:]/.test(target) && !existsSync(resolve(root, target)))
      throw badLocation(label, 'names no remote that is known here', 'Add it with `git remote add`, or give its URL.');
    const url = absolute(target, root);
    const own = config.filter(([key]) => /^remote\..+\.(?:push)?url$/.test(key));
    const isOwn = own.some(([, each]) => placeOf(absolute(each, root)) === placeOf(url));
    return { url, branch: branch ?? null, options: [], passedOver: [], isOwn };
  }
  const url = absolute(named, root);
  const options = config.flatMap(
    ([key, value]): ConfigEntries =>
      REMOTE_OPTIONS.filter((name) => key === `remote.${target}.${name}`).map((name) => [name, value]),
  );
  // A push to a fork would not be seen by those who read the PKB.
  const pushUrls = settings('pushurl');
  const pushUrl =
    pushUrls.find((each) => placeOf(absolute(each, root)) === placeOf(url)) ??
    // The host may be an alias from ssh's config.
    pushUrls.find((each) => parseRemote(absolute(each, root))?.path === parseRemote(url)?.path);
  if (pushUrl !== undefined) options.push(['pushurl', absolute(pushUrl, root)]);
  const passedOver = pushUrls.filter((each) => each !== pushUrl);
  const isOnly = config.filter(([key]) => /^remote\..+\.url$/.test(key)).length === 1;
  const isHome = (target === 'origin' || isOnly) && Boolean(parseRemote(url)?.host);
  return { url, name: target, branch: branch ?? DEFAULT_BRANCH, options, passedOver, isOwn: true, isHome };
}

/** Null unless a `pushurl` is passed over. */
export function pushUrlNotice({ name, url, passedOver }: Address): string | null {
  if (passedOver.length === 0) return null;
  return withoutCredentials(
    `Tasks are pushed to ${url}, where they are read, and not to ${name}'s pushurl ${passedOver.join(' or ')}.`,
  );
}

/** The same for every way to write one repository's URL. */
export function placeOf(url: string): string {
  const remote = parseRemote(withoutCredentials(url));
  return remote ? `${remote.host}/${remote.path}` : url;
}

function absolute(url: string, root: string): string {
  return /^[^/\\]{2,}:/.test(url) ? url : resolve(root, url.replace(/^~(?=\/|$)/, homedir));
}

export function hasFarHost(url: string): boolean {
  const host = parseRemote(url)?.host;
  return Boolean(host) && !isLoopback(host as string) && !url.includes('[::1]');
}
