import { resolve } from 'node:path';
import { Disk } from '../base/disk.js';
import { SyncError } from '../base/errors.js';
import { hasOneFile } from '../config/task-files.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { listLines } from '../view/tasks.js';
import type { Command } from './command.js';

export interface ListResult {
  tasks: TaskSummary[];
  warnings: string[];
}

export const list: Command<{ file?: string | undefined }, ListResult> = {
  name: 'list',
  summary: 'list the tasks',
  params: { file: { type: 'text', value: 'path', help: 'any markdown file; needs no repository' } },
  access: 'reads',
  tool: { description: 'Every task, with its file, line, state and PKB id.', leavesOut: ['file'] },
  runAlone: ({ file }, { cwd = '.' }) => (file === undefined ? undefined : listing(readAnyFile(cwd, file))),
  run: async (context) => {
    if (hasOneFile(context.config)) return listing(await context.files.readTodo());
    const tree = await context.files.read('work');
    return listing({
      tasks: tree.tasks,
      warnings: tree.warnings(),
    });
  },
  render: ({ tasks }, colors) => (tasks.length > 0 ? listLines(tasks, colors) : ['No tasks.']),
};

function listing({ tasks, warnings }: Pick<Todo, 'tasks' | 'warnings'>): ListResult {
  return { tasks: tasks.map(summarize), warnings };
}

function readAnyFile(cwd: string, file: string): Todo {
  const text = new Disk().readText(resolve(cwd, file), file, true);
  if (text === null) throw new SyncError('usage', `There is no file ${file}.`, 'Check the path.');
  return readTodo(text, file);
}
