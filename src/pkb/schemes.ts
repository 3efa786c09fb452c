// The one table of the kinds of PKB. A new back end is a folder beside this file, and an entry here.
import { join } from 'node:path';
import { SyncError } from '../base/errors.js';
import { isLoopback } from '../base/loopback.js';
import type { Patience } from '../base/time.js';
import { parseSharedPkb } from '../config/shared-pkb.js';
import { parseRemote } from '../git/remote.js';
import type { Repo } from '../git/repo.js';
import type { Backend } from './backend.js';
import { FolderBackend } from './folder/backend.js';
import { cacheName, checkFolder } from './folder/place.js';
import { hasFarHost, withoutCredentials } from './git/address.js';
import { GitBackend } from './git/backend.js';
import type { FrontPage } from './git/front-page.js';
import { GitHubBackend } from './github/backend.js';
import { githubHost } from './github/host.js';
import { serverAt, serverLabel } from './mcp/address.js';
import { McpBackend } from './mcp/backend.js';
import { Connection } from './mcp/connection.js';

export interface Opening {
  repo: Pick<Repo, 'root' | 'commonDir' | 'settings' | 'isAbsent'>;
  /** Ours, in the git directory. */
  stateFolder: string;
  patience: Patience;
  dryRun: boolean;
  frontPage?: FrontPage | undefined;
  onProgress: ((message: string) => void) | undefined;
}

export interface Scheme {
  /** Contacts nothing: the first question does. */
  open(location: string, opening: Opening): Backend;
  /** Throws on a location that could never work, or that would put a password in git config. */
  check(location: string): void;
  /** The location without the parts that may hold a secret. */
  label(location: string): string;
  /** Whether it is on another machine, so that git's hooks do not wait for it. */
  isFar?(location: string, remotes: Map<string, string>, env: NodeJS.ProcessEnv): boolean;
  /** Whether the clone already pushes there, given each remote's URL by its name. Without it, no tracked file may name it. */
  isOwnRemote?(location: string, remotes: Map<string, string>, env: NodeJS.ProcessEnv): boolean;
}

export const FOLDER: Scheme = {
  open: (location, { repo, stateFolder }) =>
    new FolderBackend(location, undefined, repo.isAbsent ? undefined : join(stateFolder, 'rows', cacheName(location))),
  check: checkFolder,
  label: (location) => location,
};

const GIT: Scheme = {
  open: (location, { repo, patience, dryRun, frontPage }) =>
    new GitBackend(location, repo, { patience, dryRun, frontPage }),
  check: (location) => (/^git:\/\//i.test(location) ? void serverAt(location) : checkRemote(location, /^git:[^\s#-]/i)),
  label: withoutCredentials,
  isFar(location, remotes) {
    const target = location.replace(/^git:\s*|#.*/gi, '');
    return hasFarHost(remotes.get(target) ?? target);
  },
  isOwnRemote(location, remotes) {
    const shared = parseSharedPkb(location);
    return shared !== null && 'remote' in shared && remotes.has(shared.remote);
  },
};

const GITHUB: Scheme = {
  open: (location, opening) => new GitHubBackend(location, { ...opening, env: process.env }),
  check: (location) => checkRemote(location, /^github:[\w-]+\/[\w.-]+$/i),
  isFar: (_location, _remotes, env) => !isLoopback(githubHost(env)),
  label: serverLabel,
  isOwnRemote(location, remotes, env) {
    const shared = parseSharedPkb(location);
    if (shared === null || !('repository' in shared)) return false;
    // People with two accounts give ssh an alias such as `github-work`.
    const isGitHub = (host: string): boolean =>
      host === githubHost(env).replace(/:\d+$/, '') || /^(?:(?:ssh\.)?github\.com|github(?:\.com)?-[\w-]+)$/.test(host);
    return [...remotes.values()].some((url) => {
      const remote = parseRemote(url);
      return remote !== null && isGitHub(remote.host) && remote.path.toLowerCase() === shared.repository.toLowerCase();
    });
  },
};

const SERVER: Scheme = {
  open(location, { repo, stateFolder, patience, onProgress }) {
    const connection = new Connection(location, {
      cwd: repo.root,
      patience,
      timeout: repo.settings.get('pkb-sync.timeout'),
      toolPrefix: process.env.PKB_MCP_TOOL_PREFIX ?? repo.settings.get('pkb-sync.toolprefix') ?? '',
      onProgress,
    });
    return new McpBackend(connection, join(stateFolder, 'locks'));
  },
  check: (location) => void serverAt(location),
  isFar: (location) => URL.canParse(location) && /^https?:/i.test(location) && !isLoopback(new URL(location).host),
  label: serverLabel,
};

/** By how a location starts. The first match counts, and anything else is a folder. */
const SCHEMES: [start: RegExp, scheme: Scheme][] = [
  [/^git:/i, GIT],
  [/^github:/i, GITHUB],
  [/^(?:stdio:|[a-z][a-z0-9+.-]+:\/\/)/i, SERVER],
];

export function schemeOf(location: string): Scheme {
  return SCHEMES.find(([start]) => start.test(location))?.[1] ?? FOLDER;
}

function checkRemote(location: string, whole: RegExp): void {
  const problem = !whole.test(location) ? 'is not complete' : /\/\/[^/]*:[^/]*@/.test(location) && 'holds a password';
  const next = "Give git:<url or remote>[#branch], which uses git's own credentials, or github:<owner>/<repo>.";
  if (problem) throw new SyncError('usage', `The PKB location ${schemeOf(location).label(location)} ${problem}.`, next);
}
