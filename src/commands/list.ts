import { resolve } from 'node:path';
import { Disk } from '../base/disk.js';
import { SyncError } from '../base/errors.js';
import type { CloneOptions } from '../sync/clone.js';
import { readWorkTodo, withWorkspace } from '../sync/workspace.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { summarize, type TaskSummary } from '../todo/summary.js';

export interface ListResult {
  tasks: TaskSummary[];
  warnings: string[];
}

export async function list(options: CloneOptions & { file?: string | undefined }): Promise<ListResult> {
  const { file, cwd = '.' } = options;
  const todo =
    file === undefined
      ? await withWorkspace(options, async (workspace) => readWorkTodo(workspace))
      : readAnyFile(cwd, file);
  return { tasks: todo.tasks.map(summarize), warnings: todo.warnings };
}

function readAnyFile(cwd: string, file: string): Todo {
  const text = new Disk().readText(resolve(cwd, file), file, true);
  if (text === null) throw new SyncError('usage', `There is no file ${file}.`, 'Check the path.');
  return readTodo(text, file);
}
