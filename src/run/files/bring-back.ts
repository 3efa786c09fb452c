import { itemOf } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { withEntryName } from '../../devlog/path.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import { setState } from '../../todo/edit.js';
import { findByTitle } from '../../todo/identity.js';
import { insertItem } from '../../todo/insert.js';
import { asPlainText } from '../../todo/link.js';
import { itemWithout } from '../../todo/notes.js';
import { readTodo, type Task } from '../../todo/parse.js';
import { linkedTask } from '../../todo/select.js';
import { isResolved, type KnownState } from '../../todo/states.js';
import type { Context } from '../context.js';

/** Puts an archived task back in todo.md with its notes; the tasks below it stay resolved. Needs the worktree lock. */
export async function bringBack(context: Context, archived: ArchivedTask, state: KnownState): Promise<void> {
  const { entry, task } = archived;
  await context.files.editTodo((todo) => {
    // A run that was cut short may have done this. Only a link proves it, since titles repeat.
    if (task.pkbId && todo.tasks.some((each) => each.key === task.key && !isResolved(each.state))) return todo;
    const bare = readTodo(
      itemWithout(itemOf(entry).todo, task, () => true),
      todo.name,
    );
    const item = setState(bare, [bare.tasks[0] as Task], state).text;
    const parent = findByTitle(todo, task.parent?.title ?? entry.meta.parent);
    return insertItem(todo, item, { parent, heading: entry.meta.heading });
  });
  await markReopened(context, [archived]);
}

/** The devlog only grows, so it gets an entry that says that an earlier one counts no more. Needs the worktree lock. */
export async function markReopened(context: Context, tasks: ArchivedTask[]): Promise<void> {
  if (tasks.length === 0) return;
  const tree = await context.files.read('work');
  // Parallel branches may each have made an entry.
  const all = tasks.flatMap((archived) =>
    archived.task.pkbId === null ? tree.history.ofSameLine(archived) : tree.archivedAs(archived.task),
  );
  const filed = all.map(({ entry, task, index }) => {
    const meta = {
      id: newReceipt(),
      date: context.today,
      reopens: { entry: entry.meta.id, task: index, key: task.key },
    };
    return {
      path: withEntryName(context.devlog, meta.id, context.now()),
      entry: { meta, text: `- Reopened: ${asPlainText(task.title)}\n` },
    };
  });
  await context.files.write({ devlogs: devlogsWith(tree, filed) });
}

/** A deleted task's item as git last held it, with its notes and its open local tasks. */
export async function deletedItem({ repo, config, files, fileLog }: Context, row: string): Promise<string | undefined> {
  const last = repo.head && (await fileLog.lastTouching(files.todoPath, row));
  const revisions = (last ? ['HEAD', `${last}^`] : []).map((commit) => ({ commit, config, lenient: true }));
  for (const tree of await files.readCommits(revisions)) {
    const task = linkedTask(tree.todo, row);
    if (task) return itemWithout(tree.todo, task, (each) => each.pkbId !== null || isResolved(each.state));
  }
  return undefined;
}
