import { SyncError } from '../base/errors.js';
import { editTodo, withFiles } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { createRow, defaultParent } from '../sync/new-row.js';
import { readWorkTodo, withWorkspace } from '../sync/workspace.js';
import { linkTask } from '../todo/edit.js';
import type { Task } from '../todo/parse.js';
import { selectTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';

export interface LinkOptions extends CloneOptions {
  tasks: string[];
  all?: boolean | undefined;
  parent?: string | undefined;
}

export function link(options: LinkOptions): Promise<{ linked: TaskSummary[] }> {
  return withWorkspace(options, async (workspace) => {
    if (options.tasks.length > 0 === Boolean(options.all))
      throw new SyncError('usage', 'link takes tasks or --all.', 'Give one of the two.');
    const todo = await withFiles(workspace, () => readWorkTodo(workspace));
    const named = new Set(options.tasks.map((query) => selectTask(todo, query)));
    // An unknown mark may be a legend rather than a task, so --all passes over it.
    const isWanted = (task: Task): boolean =>
      options.all ? task.state === 'active' || task.state === 'deferred' : named.has(task);
    const made = new Map<Task, string>();
    const rowAbove = ({ parent }: Task): string | undefined =>
      parent ? (parent.pkbId ?? made.get(parent) ?? rowAbove(parent)) : undefined;

    for (const task of todo.tasks.filter((each) => each.pkbId === null && isWanted(each))) {
      const parent = rowAbove(task) ?? options.parent ?? defaultParent(workspace);
      const row = await createRow(workspace, { title: task.title, type: 'task', parent }, ({ id }) =>
        editTodo(workspace, (now) => {
          const same = now.tasks.filter((each) => each.key === task.key);
          const target = same.find((each) => each.start === task.start) ?? (same.length === 1 ? same[0] : undefined);
          if (target) return linkTask(now, target, id);
          if (now.tasks.some((each) => each.pkbId === id)) return now;
          throw new SyncError(
            'refused',
            `"${task.title}" was edited while its row was being made.`,
            'Run the command again.',
          );
        }),
      );
      made.set(task, row.id);
    }
    return { linked: [...made].map(([task, pkbId]) => ({ ...summarize(task), pkbId })) };
  });
}
