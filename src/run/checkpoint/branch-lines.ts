import { BranchLines } from '../../plan/checkpoint/branch-lines.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';

export interface Branch {
  /** Those that the trunk lacks. */
  commits: Set<string>;
  linesOf(todo: Todo): BranchLines;
}

/** Compares the branch at hand with the trunk. */
export async function readBranch({ trunk, commits, repo }: Context): Promise<Branch> {
  const tip = await trunk.tip();
  const [range, tips] = await Promise.all([tip && repo.head ? commits.since(repo.head, tip) : null, trunk.trees()]);
  const bases = await Promise.all((range?.bases ?? []).map((commit) => trunk.treeAt(commit)));
  const versionsOf = (name: string, trees: (Tree | undefined)[]): Todo[] =>
    trees.flatMap((tree) => (tree ? (tree.has(name) ? tree.at(name) : tree).todo : []));
  return {
    commits: range?.commits ?? new Set(),
    linesOf: (todo) =>
      new BranchLines(todo, { bases: versionsOf(todo.name, bases), tips: versionsOf(todo.name, tips) }),
  };
}
