import { groupBy } from '../../base/collections.js';
import { isGivenUp } from '../../todo/states.js';
import type { Tree } from './tree.js';

export interface FileProgress {
  file: string;
  done: number;
  total: number;
  /** It is a `keep` file, whose resolved lines stay. */
  kept: boolean;
}

/** A file's progress includes its tasks that have moved to the devlog. */
export function progressOfFiles(tree: Tree): FileProgress[] {
  const { history } = tree;
  const moved = history
    .holding('"file"')
    .filter(({ meta }) => meta.file !== undefined && !tree.at(meta.file).files.isKept);
  const archived = groupBy(history.resolutions(moved), ({ entry }) => entry.meta.file ?? '');
  return tree.todos.flatMap(({ name, tasks, isKept = false }) => {
    const lines = tasks.filter((task) => isKept || !tree.isKept(task));
    const all = [...lines, ...(archived.get(name) ?? []).map(({ task }) => task)].filter(
      ({ state }) => !isGivenUp(state),
    );
    const done = all.filter(({ state }) => state === 'done').length;
    return all.length > 0 && !tree.faultOf(name) ? { file: name, done, total: all.length, kept: isKept } : [];
  });
}

/** Spec tools name a feature's folder and its branch alike. */
export function isFeatureOf(branch: string | null, file: string): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/^\d+-/, '');
  const folder = file.split('/').at(-2);
  return branch !== null && folder !== undefined && bare(folder) === bare(branch.split('/').at(-1) as string);
}
