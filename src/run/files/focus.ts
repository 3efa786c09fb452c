// Finds the task file that a command is about.
import { join, posix, relative, resolve, sep } from 'node:path';
import { SyncError } from '../../base/errors.js';
import { followLinks } from '../../base/paths.js';
import { CONFIG_FILE } from '../../config/config.js';
import { hasOneFile, isGlob, policyOf } from '../../config/task-files.js';
import { fileFor } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Task } from '../../todo/parse.js';
import { findTask, matchTasks, noSuchTask, onlyTask } from '../../todo/select.js';
import type { Context } from '../context.js';
import { readRevisions } from './revisions.js';

function fromRoot({ repo, cwd }: Context, path: string): string {
  return relative(repo.root, resolve(followLinks(cwd), path)).replaceAll(sep, '/');
}

/** A task file's path, given from the current folder or from the root. */
export function taskFileAt(context: Context, path: string, mayBeNew = false): string | undefined {
  const names = [fromRoot(context, path), posix.normalize(path)].filter((name) => policyOf(context.config, name));
  return names.find((name) => context.disk.has(join(context.repo.root, name))) ?? (mayBeNew ? names[0] : undefined);
}

/** The file that `--file` names, or else the nearest `todo:` file at or above the current folder. */
export function inNearestFile(context: Context, file?: string): Context {
  const { config, disk, repo } = context;
  if (file !== undefined) {
    const name = taskFileAt(context, file, true);
    if (name) return context.at(name);
    throw new SyncError('usage', `${file} is no task file here.`, `Add it under "todo" in ${CONFIG_FILE}.`);
  }
  const parts = fromRoot(context, '.').split('/').filter(Boolean);
  const folders = [...parts.map((_, at) => `${parts.slice(0, parts.length - at).join('/')}/`), ''];
  const isTodo = (name: string): boolean => policyOf(config, name) === 'todo';
  const existing = folders.flatMap((folder) =>
    disk
      .list(join(repo.root, folder))
      .sort()
      .map((name) => folder + name)
      .filter(isTodo),
  );
  const possible = folders.flatMap((folder) => config.patterns.todo.map((pattern) => folder + posix.basename(pattern)));
  const nearest = existing[0] ?? possible.find((name) => !isGlob(name) && isTodo(name));
  return nearest === undefined ? context : context.at(nearest);
}

/** A number is a line of the file at hand, and `path:line` of any. Throws when several tasks match. */
export function findAnywhere(context: Context, tree: Tree, query: string): Task | undefined {
  const [, path, line = ''] = /^(.+):(\d+)$/.exec(query) ?? [];
  const name = path === undefined ? undefined : taskFileAt(context, path);
  if (name === undefined)
    return /^\d+$/.test(query) || hasOneFile(context.config) ? findTask(tree.todo, query) : onlyTask(tree.tasks, query);
  const fault = tree.faultOf(name);
  const task = findTask(tree.at(name).todo, line);
  if (!task) throw fault ?? noSuchTask(tree.at(name).todo, line);
  return task;
}

/** The file that holds the task, or held it, and the words that find it there. */
export async function focusOn(context: Context, query: string, isId: boolean): Promise<[Context, string]> {
  if (hasOneFile(context.config) && !/:\d+$/.test(query)) return [context, query];
  const tree = await context.files.read('work', true);
  const link = isId || !/^\d+$/.test(query) ? tree.link(query) : null;
  const task = link?.inTodo[0] ?? (link || isId ? undefined : findAnywhere(context, tree, query));
  if (task)
    return [
      context.at(task.file),
      /:\d+$/.test(query) && !link && !task.title.includes(query) ? String(task.start + 1) : query,
    ];
  const archived =
    link?.archived ??
    (isId ? undefined : tree.history.tasks().findLast((each) => matchTasks([each.task], query).length > 0));
  const old = archived?.entry.meta.file ?? (isId ? await deletedFrom(context, tree, query) : undefined);
  return [await backAt(context, tree, old), query];
}

/** Where a task that has no line comes back. From a devlog that git ignores, it goes to no other file, which may be tracked. */
export async function backAt(context: Context, tree: Tree, old: string | undefined): Promise<Context> {
  const file = fileFor(tree, old);
  if (file || old === undefined || !(await context.files.isDevlogIgnored())) return file ? context.at(file) : context;
  const policy = policyOf(context.config, old);
  const isPrivate = policy === 'keep' && (await context.files.ignoredAmong([old])).length > 0;
  return policy === 'todo' || isPrivate ? context.at(old) : context;
}

/** The file in which a remote, or the last commit, still has a row's line. */
async function deletedFrom(context: Context, tree: Tree, row: string): Promise<string | undefined> {
  const { repo, commits } = context;
  if (!repo.head || tree.link(row)) return undefined;
  const trees = await readRevisions(context, [repo.head, ...(await commits.unpushed(repo.head)).bases]);
  return trees.flatMap((each) => each.link(row)?.inTodo ?? [])[0]?.file;
}
