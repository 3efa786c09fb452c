import { existsSync, mkdirSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { SyncError } from '../base/errors.js';
import { followLinks } from '../base/paths.js';
import {
  CONFIG_FILE,
  type Config,
  DEFAULT_CONFIG,
  formatConfig,
  normalizePath,
  parseConfig,
  pathFault,
} from '../config/config.js';
import { NEW_DEVLOG } from '../devlog/append.js';
import { devlogFolder } from '../devlog/path.js';
import { isIgnored } from '../git/repo.js';
import { builtInFolder } from '../pkb/location.js';
import { planArchive } from '../plan/archive.js';
import { findHookSite } from '../setup/hook-site.js';
import { locationOf } from '../setup/install.js';
import type { Step } from '../setup/step.js';
import { type Clone, type CloneOptions, withClone } from '../sync/clone.js';
import { readConfig, readFile, readWorkTodo, writeFile } from '../sync/workspace.js';
import { subtree } from '../todo/parse.js';
import { NEW_TODO } from '../todo/states.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { installWith, type SetupResult } from './install.js';

export interface InitOptions extends CloneOptions {
  todo?: string | undefined;
  devlog?: string | undefined;
}

export interface InitResult extends SetupResult {
  todo: string;
  devlog: string;
  /** What the first checkpoint will move. Marks mean other things in some projects. */
  willArchive: TaskSummary[];
}

export function init(options: InitOptions): Promise<InitResult> {
  return withClone(options, async (clone) => {
    const existing = readConfig(clone);
    const config = chooseConfig(clone, options, existing);
    const workspace = { ...clone, config };
    const { archived, warnings } = planArchive(readWorkTodo(workspace));

    const create = (name: string, text: string): Step[] =>
      readFile(clone, name) === null
        ? [{ problem: null, change: `Created ${name}`, apply: () => writeFile(clone, name, text) }]
        : [];
    const steps = [
      ...create(CONFIG_FILE, formatConfig(config)),
      ...create(config.todo, NEW_TODO),
      ...(devlogFolder(config.devlog) === null ? create(config.devlog, NEW_DEVLOG) : []),
    ];
    const given = locationOf(clone);
    const location = given ?? builtInFolder();
    if (given === null && !existsSync(location)) {
      const apply = (): void => void mkdirSync(join(location, 'tasks'), { recursive: true });
      steps.push({ problem: null, change: 'Created the built-in PKB', apply });
    }
    const result = await installWith(workspace, await findHookSite(clone, true), location, steps);
    if (await isIgnored(clone.repo, config.todo))
      warnings.push(`git ignores ${config.todo}, so no commit will archive its tasks. Take it out of .gitignore.`);
    return {
      ...result,
      warnings: [...warnings, ...result.warnings],
      todo: config.todo,
      devlog: config.devlog,
      willArchive: archived.flatMap(subtree).map(summarize),
    };
  });
}

function chooseConfig(clone: Clone, options: InitOptions, existing: Config | null): Config {
  const paths = existing ?? adoptedPaths(clone);
  const chosen = { todo: paths.todo, devlog: paths.devlog };
  for (const key of ['todo', 'devlog'] as const) {
    const flag = options[key];
    if (flag === undefined) continue;
    const path = normalizePath(relative(clone.repo.root, resolve(followLinks(clone.cwd), flag)));
    const fault = pathFault(key, path);
    if (fault) throw new SyncError('usage', `--${key} ${flag} ${fault}.`, "Give a file's path inside the repository.");
    if (existing && existing[key] !== path) {
      throw new SyncError(
        'usage',
        `${CONFIG_FILE} already sets ${key} to ${existing[key]}.`,
        'Change it there, then run `pkb-sync init` again.',
      );
    }
    chosen[key] = path;
  }
  return existing ?? parseConfig(formatConfig(chosen));
}

/** Files that the repository has already, in any letter case: synlynk's, else those at the root. */
function adoptedPaths({ disk, repo }: Clone): Pick<Config, 'todo' | 'devlog'> {
  const find = (folder: string, name: string): string | undefined => {
    const names = disk.list(join(repo.root, folder));
    const found = names.includes(name) ? name : names.find((each) => each.toLowerCase() === name);
    return found && folder + found;
  };
  const synlynk = find('project-docs/', 'todo.md');
  if (!synlynk)
    return { todo: find('', 'todo.md') ?? DEFAULT_CONFIG.todo, devlog: find('', 'devlog.md') ?? DEFAULT_CONFIG.devlog };
  const single = find('project-docs/', 'devlogs') ? undefined : find('project-docs/', 'devlog.md');
  return { todo: synlynk, devlog: single ?? 'project-docs/devlogs/{user}.md' };
}
