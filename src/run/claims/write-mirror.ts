import { type Mirror, mirror, putAside } from '../../plan/claims/mirror.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';

/** Writes a pulled row's lines beside those that it has, and none that another file holds. Needs the worktree lock. */
export async function mirrorInFiles(context: Context, tree: Tree, plan: Mirror): Promise<Todo> {
  const fileOf = (row: string | undefined): string | undefined => tree.linked.get(row ?? '')?.[0]?.file;
  const home = fileOf(plan.root.id) ?? context.file;
  const oldHome = fileOf(plan.replaces);
  if (oldHome !== undefined && oldHome !== home && !tree.at(oldHome).files.isKept)
    await context.at(oldHome).files.editTodo((todo) => putAside(todo, plan.replaces));
  const descendants = plan.descendants.filter(({ row }) => (fileOf(row.id) ?? home) === home);
  return context.at(home).files.editTodo((todo) => (todo.isKept ? todo : mirror(todo, { ...plan, descendants })));
}
