import { join } from 'node:path';
import { type Config, pathFault } from '../config/config.js';
import { folderOf, isGlob, namedFiles, patternsOf, policyOf } from '../config/task-files.js';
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
