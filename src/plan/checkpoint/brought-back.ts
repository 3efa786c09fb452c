import type { Task } from '../../todo/parse.js';
import type { Tree } from '../files/tree.js';
import { twinsOf } from './archive.js';

/**
 * Whether a resolved line is one that a base had taken out, and so no new tick. Reverting a pull request brings back
 * the lines above its task: each beside its old entry, or without the entry that the pull request wrote for it.
 */
export function isBroughtBack(task: Task, tree: Tree, bases: Tree[]): boolean {
  return bases.some((base) => {
    if (twinsOf(base.at(task.file).todo, task).length > 0) return false;
    const archived = base.archivedAs(task).at(-1);
    if (archived?.task.state !== task.state) return false;
    const { kept, commit, id } = archived.entry.meta;
    return tree.hasEntry(id) ? kept === true : commit !== undefined;
  });
}
