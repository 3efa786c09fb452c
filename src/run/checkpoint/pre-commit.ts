import { hasOneFile } from '../../config/task-files.js';
import { checkNoConflict } from '../../devlog/entry.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { entriesAdded, entriesToStage, newEntryIds } from '../../plan/checkpoint/moves.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { noteRewordings } from '../rows/sync-titles.js';
import { restoreDiscarded } from './discarded-entries.js';
import { planAll } from './plan-checkpoint.js';
import { recover } from './recover.js';

/** Checkpoints what is staged, in the index only. Gives back warnings. `onWork` is called if post-commit will have work. */
export async function stageCheckpoint(context: Context, onWork?: () => void): Promise<string[]> {
  const { files, journals } = context;
  const hasLeftovers = journals.read('commit') !== null || journals.read('checkpoint') !== null;
  // What an earlier commit archived, if its post-commit hook died.
  const carried = hasLeftovers ? (await journals.locked(() => recover(context, 'pre-commit'))).committed : null;
  const isMany = !hasOneFile(context.config);
  if (!isMany && !(await files.isTodoStaged())) return [];

  const [index, head] = await Promise.all([files.read('index'), files.read('head', true)]);
  const changed = isMany ? index.changedSince(head) : index.names;
  if (changed.length === 0) return [];
  const putBack = context.checkout.mayBeSparse ? await journals.locked(() => restoreDiscarded(context)) : [];
  const work = await files.read('work', 'todo', { todos: changed });
  for (const name of changed) noteRewordings(context, head.at(name).files.todo, index.at(name).todo);
  const uncommitted = entriesAdded(work, [index, head]);
  const alreadyStaged = entriesAdded(index, [head]);
  const plan = await planAll(context, { head, index, work });
  const moved = new Set(plan.moves.map(({ entry }) => entry.meta.id));
  const others = uncommitted.filter(({ entry }) => !moved.has(entry.meta.id));
  const tasksOf = (tree: Tree): Pick<Todo, 'tasks'> => ({ tasks: changed.flatMap((name) => tree.at(name).todo.tasks) });
  const filed = [...(others.length > 0 ? entriesToStage(tasksOf(head), tasksOf(index), others) : []), ...plan.moves];
  const warnings = [...putBack, ...plan.warnings];
  if (filed.length + alreadyStaged.length === 0) return warnings;

  const devlogs = devlogsWith(index, filed);
  for (const path of devlogs.keys()) checkNoConflict(index.files.devlogs.get(path) ?? '', path);
  onWork?.();
  const swaps = await files.prepare({ todos: plan.todos, devlogs });
  journals.write('commit', {
    todo: files.todoPath,
    moves: [...(carried?.moves ?? []), ...plan.moves],
    entries: [...(carried?.entries ?? []), ...newEntryIds([...alreadyStaged, ...filed])],
    swaps,
    ticks: plan.ticks,
  });
  await files.swap(swaps);
  return warnings;
}
