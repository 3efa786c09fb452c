import { groupBy } from '../base/collections.js';
import { itemOf } from '../devlog/entry.js';
import { itemText } from '../todo/item-text.js';
import { subtree, type Task, type Todo } from '../todo/parse.js';
import { removeTasks } from '../todo/remove.js';
import type { Move } from './checkpoint.js';

export interface Followed {
  todo: string;
  /** By entry id: the text of an item whose notes had been edited since. The edit moves with it. */
  edited: Map<string, string>;
}

const outline = (tasks: Task[]): string => tasks.map(({ state, key }) => state + key).join('\n');

/** Takes tasks that were archived from one version of todo.md out of another, losing none of its edits. */
export function followMoves(todo: Todo, moves: Move[], side: 'index' | 'work'): Followed {
  const byKey = groupBy(todo.tasks, (task) => task.key);
  const taken = new Set<Task>();
  const editedItems = new Map<Task, string>();
  for (const { key, keep, entry } of moves) {
    const candidates = (byKey.get(key) ?? []).filter((task) => !taken.has(task));
    if (candidates.length <= keep[side]) continue;
    const archived = itemOf(entry);
    const same = candidates.find((task) => itemText(todo, task) === entry.text);
    const match = same ?? candidates.find((task) => outline(subtree(task)) === outline(archived.tasks));
    if (match) {
      for (const task of subtree(match)) taken.add(task);
      if (!same) editedItems.set(match, entry.meta.id);
    } else if (candidates.length === 1) {
      // It was unticked or gained a task, so it stays. Its archived children still go.
      const gone = new Set(archived.tasks[0]?.children.map((child) => itemText(archived.todo, child)));
      for (const child of candidates[0]?.children ?? []) if (gone.delete(itemText(todo, child))) taken.add(child);
    }
  }
  const isInsideTaken = ({ parent }: Task): boolean => parent !== null && (taken.has(parent) || isInsideTaken(parent));
  const outermost = todo.tasks.filter((task) => taken.has(task) && !isInsideTaken(task));
  const { text: remaining, removed } = removeTasks(todo, outermost);
  const edited = new Map<string, string>();
  for (const task of removed) {
    const id = editedItems.get(task);
    if (id) edited.set(id, itemText(todo, task));
  }
  return { todo: remaining, edited };
}
