import type { Tree } from '../../plan/files/tree.js';
import type { Todo } from '../../todo/parse.js';
import { restoreDiscarded } from '../checkpoint/discarded-entries.js';
import { recover } from '../checkpoint/recover.js';
import type { Context } from '../context.js';

/** Runs work on the work tree's files, alone, once any interrupted checkpoint is finished. */
export function withFiles<T>(context: Context, work: () => T | Promise<T>): Promise<T> {
  return context.journals.locked(async () => {
    await recover(context, 'command');
    await restoreDiscarded(context);
    return work();
  });
}

export function readRecovered(context: Context): Promise<Tree> {
  return withFiles(context, () => context.files.read('work'));
}

export function editTodo(context: Context, change: (todo: Todo) => Todo): Promise<Todo> {
  return withFiles(context, () => context.files.editTodo(change));
}
