import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { SyncError } from '../base/errors.js';
import type { Repo } from '../git/repo.js';
import { withoutCredentials } from './git/address.js';

export const PKB_SETTING = 'pkb-sync.pkb';

type Source = [value: string | undefined, relativeTo: string];

/** What the user chose for pkb-sync itself. It comes before the tracked config. */
export function personalLocation(repo: Repo, cwd: string, flag?: string): string | null {
  return firstOf([
    [flag, cwd],
    [process.env.PKB_SYNC_PKB, cwd],
    [underThisHome(repo.settings.get(PKB_SETTING)), repo.root],
  ]);
}

/** What is set for other programs. It comes after the tracked config. */
export function environmentLocation(repo: Repo, cwd: string): string | null {
  return firstOf([
    [process.env.PKB_MCP_URL, cwd],
    [process.env.ACA_DATA, cwd],
    [repo.isAbsent && existsSync(builtInFolder()) ? builtInFolder() : undefined, cwd],
  ]);
}

function firstOf(sources: Source[]): string | null {
  const [value, base] = sources.find(([each]) => each?.trim()) ?? [];
  return value && base ? resolveLocation(value.trim(), base) : null;
}

export function resolveLocation(location: string, base: string): string {
  return isFolder(location) ? resolve(base, location.replace(/^~(?=\/|$)/, homedir)) : location;
}

/** Throws on a location that could never work, or that would put a password in git config. */
export function checkLocation(location: string): void {
  if (isFolder(location)) return void checkFolder(location);
  if (!/^(?:git:(?!\/\/)|github:)/i.test(location)) return void serverAt(location);
  const isWhole = /^(?:git:[^\s#-]|github:[\w-]+\/[\w.-]+$)/i.test(location);
  const problem = !isWhole ? 'is not complete' : /\/\/[^/]*:[^/]*@/.test(location) ? 'holds a password' : null;
  const next = "Give git:<url or remote>[#branch], which uses git's own credentials, or github:<owner>/<repo>.";
  if (problem) throw new SyncError('usage', `The PKB location ${labelOf(location)} ${problem}.`, next);
}

/** What a tracker's export or database is called. Whoever names one that is missing does not want a folder made. */
const DATA_FILE = /\.(?:jsonl?|ndjson|[ct]sv|md|txt|ya?ml|db|sqlite3?)$/i;

function checkFolder(location: string): void {
  let nearest = location;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const problem =
    statSync(nearest, { throwIfNoEntry: false })?.isDirectory() === false
      ? `${nearest} is a file`
      : nearest !== location && DATA_FILE.test(location) && `${location} is the name of a file`;
  const next = 'Give a folder, git:<url or remote>, github:<owner>/<repo> or a server.';
  if (problem) throw new SyncError('usage', `${problem}, and a PKB cannot be kept in one.`, next);
}

export function isFolder(location: string): boolean {
  return !/^(?:stdio:|git:|github:|[a-z][a-z0-9+.-]+:\/\/)/i.test(location);
}

export function builtInFolder(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'pkb-sync', 'pkb');
}

/** A dev container shares git config with its host, but has the home folder, and the built-in PKB, at another path. */
export function underThisHome(pinned: string | undefined): string | undefined {
  const isBuiltIn = pinned !== undefined && isFolder(pinned) && /[\\/]pkb-sync[\\/]pkb$/.test(pinned);
  return isBuiltIn && !pinned.startsWith('~') && !existsSync(pinned) && existsSync(builtInFolder())
    ? builtInFolder()
    : pinned;
}

export type Server = { url: URL } | { command: string };

export function serverAt(location: string): Server {
  const command = /^stdio:\s*(\S.*)$/is.exec(location)?.[1];
  if (command) return { command };
  const url = URL.canParse(location) ? new URL(location) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return { url };
  const problem = url?.username || url?.password ? 'holds a user name or password' : 'is not one that we can use';
  const next = 'Give a folder, an http(s):// URL (with any token in PKB_MCP_TOKEN), or stdio:<command line>.';
  throw new SyncError('unreachable', `The PKB location ${labelOf(location)} ${problem}.`, next);
}

/** The location without the parts that may hold a secret. */
export function labelOf(location: string): string {
  if (isFolder(location)) return location;
  if (/^stdio:/i.test(location)) return location.replace(/(\w*(?:token|secret|key|password)\w*[= ])\S+/gi, '$1…');
  if (/^git:/i.test(location)) return withoutCredentials(location);
  return location.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/, '');
}
