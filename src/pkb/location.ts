import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Repo } from '../git/repo.js';
import { FOLDER, schemeOf } from './schemes.js';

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
  schemeOf(location).check(location);
}

export function isFolder(location: string): boolean {
  return schemeOf(location) === FOLDER;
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

/** The location without the parts that may hold a secret. */
export function labelOf(location: string): string {
  return schemeOf(location).label(location);
}
