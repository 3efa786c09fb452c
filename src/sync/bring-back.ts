import { localDate } from '../base/time.js';
import { appendEntries } from '../devlog/append.js';
import { itemOf } from '../devlog/entry.js';
import type { ArchivedTask } from '../devlog/history.js';
import { lastCommitTouching } from '../git/range.js';
import { setState } from '../todo/edit.js';
import { insertItem } from '../todo/insert.js';
import { itemText } from '../todo/item-text.js';
import { asPlainText } from '../todo/link.js';
import { readTodo, type Task, type Todo } from '../todo/parse.js';
import { removeTasks } from '../todo/remove.js';
import { linkedTask } from '../todo/select.js';
import { isResolved, type KnownState, NEW_TODO } from '../todo/states.js';
import { newReceipt } from './echo.js';
import { readCommitTrees } from './trees.js';
import { currentDevlog, readFile, readTodoText, type Workspace, writeFile } from './workspace.js';

/**
 * Puts an archived task back in todo.md with its notes; the tasks below it stay resolved. The devlog only grows,
 * so it gets an entry that says so. Needs the worktree lock.
 */
export function bringBack(workspace: Workspace, { entry, task, index }: ArchivedTask, state: KnownState): void {
  const name = workspace.config.todo;
  const todo = readTodo(readTodoText(workspace) ?? NEW_TODO, name);
  // A run that was cut short may have done this. Only a link proves it, since titles repeat.
  if (!task.pkbId || !todo.tasks.some((each) => each.key === task.key && !isResolved(each.state))) {
    const bare = readTodo(
      itemWithout(itemOf(entry).todo, task, name, () => true),
      name,
    );
    const item = setState(bare, [bare.tasks[0] as Task], state).text;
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

/** A deleted task's item as git last held it, with its notes and its open local tasks. */
export async function deletedItem({ repo, config }: Workspace, row: string): Promise<string | undefined> {
  const last = repo.head && (await lastCommitTouching(repo.root, config.todo, row));
  const commits = last ? ['HEAD', `${last}^`] : [];
  for (const tree of await readCommitTrees(
    repo.root,
    commits.map((commit) => ({ commit, config, lenient: true })),
  )) {
    const task = linkedTask(tree.todo, row);
    if (!task) continue;
    return itemWithout(tree.todo, task, config.todo, (each) => each.pkbId !== null || isResolved(each.state));
  }
  return undefined;
}

function itemWithout(todo: Todo, task: Task, name: string, isLeftOut: (below: Task) => boolean): string {
  const whole = readTodo(itemText(todo, task), name);
  const leftOut = (tasks: Task[]): Task[] =>
    tasks.flatMap((each) => (isLeftOut(each) ? [each] : leftOut(each.children)));
  return removeTasks(whole, leftOut(whole.tasks[0]?.children ?? [])).text.replace(/\s*$/, '\n');
}
