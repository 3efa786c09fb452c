import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { editTodo } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { createRow, defaultParent } from '../sync/new-row.js';
import { readWorkTodo, withWorkspace } from '../sync/workspace.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task, Todo } from '../todo/parse.js';
import { linkedTask } from '../todo/select.js';
import { summarize, type TaskSummary } from '../todo/summary.js';

export interface AddOptions extends CloneOptions {
  title: string;
  parent?: string | undefined;
  epic?: boolean | undefined;
  priority?: number | undefined;
  goal?: string | undefined;
}

export function add(options: AddOptions): Promise<TaskSummary> {
  return withWorkspace(options, async (workspace) => {
    const title = oneLine(options.title);
    if (title === '') throw new SyncError('usage', 'The title is empty.', 'Give one, in quotes.');
    const goal = oneLine(options.goal ?? '') || undefined;
    const parent = options.parent ?? (options.epic ? undefined : defaultParent(workspace));
    const withLine = (todo: Todo, id: string): Todo =>
      linkedTask(todo, id)
        ? todo
        : insertItem(todo, newItem(id, title, goal && `Goal: ${goal}`), { parent: linkedTask(todo, parent) });
    // A trial run, so that no row is made for a line that cannot be written.
    let todo = withLine(readWorkTodo(workspace), 'trial_00000000');
    const request = { title, type: options.epic ? 'epic' : 'task', parent, priority: options.priority, goal } as const;
    const row = await createRow(workspace, request, async ({ id }) => {
      todo = await editTodo(workspace, (before) => withLine(before, id));
    });
    return summarize(linkedTask(todo, row.id) as Task);
  });
}
