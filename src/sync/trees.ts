import { checkSize, decode } from '../base/text.js';
import { type Config, parseConfig } from '../config/config.js';
import { devlogFolder, devlogMatcher } from '../devlog/path.js';
import { type GitObject, type KnownObjects, listTree, listWorkTree, readObjects } from '../git/objects.js';
import { Tree } from '../plan/tree.js';
import { currentDevlog, readFile, readTodoText, type Workspace } from './workspace.js';

/** A devlog with placeholders is many files, which `list` finds. */
async function devlogPaths(config: Config, list: (folder: string) => Promise<string[]>): Promise<string[]> {
  const folder = devlogFolder(config.devlog);
  if (folder === null) return [config.devlog];
  const matcher = devlogMatcher(config.devlog);
  return (await list(folder)).filter((path) => matcher.test(path) && path !== config.todo);
}

export async function workDevlogPaths(workspace: Workspace): Promise<string[]> {
  const found = await devlogPaths(workspace.config, (folder) => listWorkTree(workspace.repo.root, folder));
  return [...new Set([...found, currentDevlog(workspace)])].sort();
}

export async function readWorkTree(workspace: Workspace): Promise<Tree> {
  const paths = await workDevlogPaths(workspace);
  return new Tree({
    todoName: workspace.config.todo,
    todo: readTodoText(workspace) ?? '',
    devlogs: new Map(paths.map((path) => [path, readFile(workspace, path) ?? ''])),
  });
}

export function blobText(object: GitObject | null | undefined, name: string, limited = false): string | null {
  if (object?.type !== 'blob') return null;
  if (limited) checkSize(object.bytes.length, name);
  return decode(object.bytes, name);
}

export interface Revision {
  commit: string;
  config: Config;
  /** See `Tree`. */
  lenient?: boolean;
}

/** A base is read under its own config where that differs, so that renaming a file rewrites no link. */
export function baseRevision(commit: string, configObject: GitObject | null | undefined, fallback: Config): Revision {
  try {
    return { commit, config: configObject ? parseConfig(configObject.bytes.toString()) : fallback, lenient: true };
  } catch {
    return { commit, config: fallback, lenient: true };
  }
}

export async function readCommitTrees(root: string, revisions: Revision[], known?: KnownObjects): Promise<Tree[]> {
  const paths = await Promise.all(
    revisions.map(({ commit, config }) => devlogPaths(config, (folder) => listTree(root, commit, folder))),
  );
  const names = revisions.flatMap(({ commit, config }, index) =>
    [config.todo, ...(paths[index] ?? [])].map((path) => `${commit}:${path}`),
  );
  const objects = (await readObjects(root, names, known)).values();
  return revisions.map(({ config, lenient }, index) => {
    const next = (name: string): string => {
      const object = objects.next().value;
      return (lenient ? object?.bytes.toString() : blobText(object, name, name === config.todo)) ?? '';
    };
    const todo = next(config.todo);
    return new Tree(
      { todoName: config.todo, todo, devlogs: new Map(paths[index]?.map((path) => [path, next(path)])) },
      lenient,
    );
  });
}

export async function readHeadTree({ repo, config, options }: Workspace): Promise<Tree> {
  const [tree] = repo.head
    ? await readCommitTrees(repo.root, [{ commit: repo.head, config }], options.early?.objects)
    : [];
  return tree ?? new Tree({ todoName: config.todo, todo: '', devlogs: new Map() });
}
