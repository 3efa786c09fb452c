import { join } from 'node:path';
import { SyncError } from '../base/errors.js';
import { followLinks, isInside } from '../base/paths.js';
import { localDate } from '../base/time.js';
import { CONFIG_FILE, type Config, parseConfig } from '../config/config.js';
import { devlogPath } from '../devlog/path.js';
import { authorOf } from '../git/repo.js';
import type { Pkb } from '../pkb/pkb.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { type Clone, type CloneOptions, withClone } from './clone.js';

/** A clone whose work tree has a config. */
export interface Workspace extends Clone {
  config: Config;
}

export function withWorkspace<T>(options: CloneOptions, work: (workspace: Workspace) => Promise<T>): Promise<T> {
  return withClone(options, (clone) => work(workspaceOf(clone)));
}

export function workspaceOf(clone: Clone): Workspace {
  const config = readConfig(clone);
  if (config) return { ...clone, config };
  throw new SyncError('usage', `${clone.repo.root} has no ${CONFIG_FILE}.`, 'Run `pkb-sync init` to set it up.');
}

export function readConfig(clone: Clone): Config | null {
  const text = readFile(clone, CONFIG_FILE);
  return text === null ? null : parseConfig(text);
}

/** A tracked link could otherwise make us read or write anywhere. */
export function pathInRepo({ repo }: Clone, name: string): string {
  const path = followLinks(join(repo.root, name));
  if (isInside(repo.root, path) && !isInside(repo.commonDir, path)) return path;
  throw new SyncError(
    'unreadable',
    `${name} is a link that leads out of the repository.`,
    'Put a plain file in its place.',
  );
}

export function readFile(clone: Clone, name: string, limited = false): string | null {
  return clone.disk.readText(pathInRepo(clone, name), name, limited);
}

export function writeFile(clone: Clone, name: string, text: string): void {
  clone.disk.write(pathInRepo(clone, name), text);
}

export function readTodoText(workspace: Workspace): string | null {
  return readFile(workspace, workspace.config.todo, true);
}

export function readWorkTodo(workspace: Workspace): Todo {
  return readTodo(readTodoText(workspace) ?? '', workspace.config.todo);
}

/** The file that today's entries go to. */
export function currentDevlog({ config, repo }: Workspace): string {
  return devlogPath(config.devlog, {
    user: repo.settings.get('user.name') ?? authorOf(repo),
    branch: repo.branch,
    date: localDate(),
  });
}

export const NO_PKB =
  'This clone has no PKB, so nothing is echoed. For one, run `pkb-sync init`, with --pkb to name yours.';

export function requirePkb({ pkb }: Clone): Pkb {
  if (pkb) return pkb;
  throw new SyncError(
    'usage',
    'This clone has no PKB.',
    'Run `pkb-sync init` for the built-in one, or add `--pkb <location>` for yours.',
  );
}
