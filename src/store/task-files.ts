import { join } from 'node:path';
import { CONFIG_FILE, type Config, pathFault } from '../config/config.js';
import { folderOf, isGlob, namedFiles, patternsOf, policyOf } from '../config/task-files.js';
import { mayHoldResolved } from '../plan/checkpoint/past-ticks.js';
import type { Tree } from '../plan/files/tree.js';
import type { FilesHost } from './files-host.js';

export type TreeSource = 'work' | 'index' | { commit: string };

/** The paths of the task files, in the config's order. A path that the config spells out is one, whether or not it exists. */
export async function findTaskFiles(
  host: FilesHost,
  config: Config,
  source: TreeSource,
  locate: (name: string) => string,
): Promise<string[]> {
  const { objects, disk, repo } = host;
  const globs = patternsOf(config).filter(isGlob);
  const listed =
    globs.length === 0
      ? []
      : await (typeof source === 'object'
          ? objects.listTree(source.commit, ...new Set(globs.map(folderOf)))
          : objects.matching(globs, source === 'work'));
  const found = [...new Set(listed)].sort().filter((path) => policyOf(config, path) && !pathFault('todo', path));
  // Symbolic links are left out, or their targets' tasks would show twice.
  const plain = found.filter(
    (path) => (source === 'work' && !disk.has(join(repo.root, path))) || locate(path) === path,
  );
  return [...new Set([...namedFiles(config), ...plain])];
}

/** The untracked files with resolved tasks, whose text a tracked devlog would publish. */
export async function untrackedIn(
  { objects }: FilesHost,
  config: Config,
  work: Tree,
  locate: (name: string) => string,
): Promise<Set<string>> {
  const names = work.names.filter((name) => mayHoldResolved(work.at(name).files.todo));
  const paths = names.map(locate);
  const tracked = new Set((await objects.index(paths, true)).map(({ path }) => path));
  const others = paths.filter((path) => !tracked.has(path));
  if (others.length === 0) return new Set();
  const devlog = locate(config.devlog);
  const [ignored, [isSetUp]] = await Promise.all([
    objects.ignored([devlog, ...others]),
    objects.index([CONFIG_FILE], true),
  ]);
  if (ignored.includes(devlog)) return new Set();
  // Straight after `init` nothing of ours is tracked, and the files that the config spells out go in with the devlog.
  const comesAlong = (name: string, path: string): boolean =>
    !isSetUp && patternsOf(config).includes(name) && !ignored.includes(path);
  return new Set(
    names.filter((name, at) => !tracked.has(paths[at] as string) && !comesAlong(name, paths[at] as string)),
  );
}
