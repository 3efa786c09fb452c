import { localDate } from '../base/time.js';
import { appendEntries } from '../devlog/append.js';
import { itemOf } from '../devlog/entry.js';
import type { ArchivedTask } from '../devlog/history.js';
import { setState } from '../todo/edit.js';
import { insertItem } from '../todo/insert.js';
import { itemText } from '../todo/item-text.js';
import { asPlainText } from '../todo/link.js';
import { readTodo, type Task } from '../todo/parse.js';
import { removeTasks } from '../todo/remove.js';
import { isResolved, type KnownState, NEW_TODO } from '../todo/states.js';
import { newReceipt } from './echo.js';
import { currentDevlog, readFile, readTodoText, type Workspace, writeFile } from './workspace.js';

/**
 * Puts an archived task back in todo.md with its notes; the tasks below it stay resolved. The devlog only grows,
 * so it gets an entry that says so. Needs the worktree lock, and is safe to repeat.
 */
export function bringBack(workspace: Workspace, { entry, task, index }: ArchivedTask, state: KnownState): void {
  const name = workspace.config.todo;
  const todo = readTodo(readTodoText(workspace) ?? NEW_TODO, name);
  if (!todo.tasks.some((each) => each.key === task.key && !isResolved(each.state))) {
    const whole = readTodo(itemText(itemOf(entry).todo, task), name);
    const bare = readTodo(removeTasks(whole, whole.tasks[0]?.children ?? []).text, name);
    const item = setState(bare, [bare.tasks[0] as Task], state).text.replace(/\s*$/, '\n');
    const parentTitle = task.parent?.title ?? entry.meta.parent;
    const parent = todo.tasks.find((each) => each.title === parentTitle);
    writeFile(workspace, name, insertItem(todo, item, { parent, heading: entry.meta.heading }).text);
  }
  const meta = { id: newReceipt(), date: localDate(), reopens: { entry: entry.meta.id, task: index, key: task.key } };
  const path = currentDevlog(workspace);
  writeFile(
    workspace,
    path,
    appendEntries(readFile(workspace, path), [{ meta, text: `- Reopened: ${asPlainText(task.title)}\n` }]),
  );
}
