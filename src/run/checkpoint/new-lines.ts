// Where a new line goes, so that it conflicts with no other branch. plan/checkpoint/branch-lines.ts says why.
import type { Placer } from '../../todo/insert.js';
import type { Task } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { readBranch } from './branch-lines.js';

export async function placerFor(context: Context): Promise<Placer> {
  if (context.config.done !== 'merge') return (_, parent) => ({ parent });
  if (!(await context.trunk.defers())) return (_, parent) => ({ parent, spaced: true });
  const [branch, head] = await Promise.all([readBranch(context), context.files.read('head', true)]);
  const { own, bindings, worktree } = context.claimant();
  const claims = [own, ...bindings.filter((each) => each.worktree === worktree)].flatMap((each) => each?.row ?? []);
  return (todo, parent) => {
    const lines = branch.linesOf(todo);
    const above = lines.anchorFor(parent, claims);
    if (above || !parent || !lines.isShared(parent)) return { parent, above, spaced: true };
    // A line after a committed last subtask touches the task below, which is someone else's.
    const isHeld = (task: Task | null): boolean =>
      task !== null && (claims.includes(task.pkbId ?? '') || lines.isTickedHere(task) || isHeld(task.parent));
    const committed = new Set(head.at(todo.name).todo.tasks.map(({ key }) => key));
    const last = parent.children.findLast(({ key }) => committed.has(key));
    return { parent, above: isHeld(parent) ? last : undefined, spaced: true };
  };
}
