import { groupBy, uniqueBy } from '../../base/collections.js';
import { eolOf } from '../../base/text.js';
import { appendEntries, replaceEntryTexts } from '../../devlog/append.js';
import { DevlogFile } from '../../devlog/devlog-file.js';
import { type Entry, entryFinder, itemOf, ownPart } from '../../devlog/entry.js';
import { withAllOf } from '../../devlog/notes.js';
import { findRewordings, outlineOf } from '../../todo/identity.js';
import { itemText } from '../../todo/item-text.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { removeTasks } from '../../todo/remove.js';
import { type Tree, todoOf } from '../files/tree.js';
import type { FiledEntry, Move } from './moves.js';

/** A known pair of texts for todo.md, which spares parsing it when it has no other edits. */
export interface Shortcut {
  before: string;
  after: string;
}

/** The files that must change for a tree to hold these moves. Moves that it holds already change nothing. */
export function editsForMoves(
  tree: Tree,
  moves: Move[],
  side: keyof Move['keep'],
  shortcuts: Map<string, Shortcut> = new Map(),
): { todos: Map<string, string>; devlogs: Map<string, string> } {
  const todos = new Map<string, string>();
  const edited = new Map<string, string>();
  const leaving = moves.filter(({ key }) => key !== '');
  for (const [name, own] of groupBy(leaving, ({ file }) => file ?? tree.files.todoName)) {
    const [view, shortcut] = [tree.at(name), shortcuts.get(name)];
    const before = view.files.todo;
    const fault = before === shortcut?.before ? null : tree.faultOf(name);
    if (fault) throw fault;
    const followed =
      before === shortcut?.before
        ? { todo: shortcut.after, edited: [] }
        : followMoves(view.todo, own, side, side === 'work' ? stagedKeys(view, own, shortcut) : new Map());
    if (followed.todo !== before) todos.set(name, followed.todo);
    if (side === 'work') for (const [id, item] of followed.edited) edited.set(id, item);
  }
  const devlogs = devlogsWith(tree, moves);
  for (const [path, appended] of devlogs) {
    const text = replaceEntryTexts(appended, edited);
    if (text === tree.files.devlogs.get(path)) devlogs.delete(path);
    else devlogs.set(path, text);
  }
  return { todos, devlogs };
}

/** The devlogs that these entries belong in, each with the entries and the notes that it lacked. */
export function devlogsWith({ files }: Tree, filed: FiledEntry[]): Map<string, string> {
  const texts = [...groupBy(filed, ({ path }) => path)].map(([path, some]): [string, string] => {
    const entries = some.map(({ entry }) => entry);
    const old = files.devlogs.get(path);
    const holds = entryFinder(old ?? '');
    const known = entries.filter(({ meta }) => holds(meta.id));
    const appended = appendEntries(
      old ?? null,
      uniqueBy(entries, ({ meta }) => meta.id),
      eolOf(files.todo),
    );
    return [path, withNotes(appended, path, known)];
  });
  return new Map(texts);
}

/** The devlog, with each of its entries saying all that its copies say. */
function withNotes(devlog: string, path: string, copies: Entry[]): string {
  if (copies.length === 0) return devlog;
  const byId = groupBy(copies, ({ meta }) => meta.id);
  const texts = new Map<string, string>();
  for (const entry of new DevlogFile(path, devlog).withIds([...byId.keys()])) {
    const lacking = byId.get(entry.meta.id)?.filter(({ text }) => !entry.text.includes(text)) ?? [];
    const fuller = lacking.reduce((sum, copy) => withAllOf(sum, copy) ?? sum, entry);
    if (fuller !== entry && fuller.text !== ownPart(entry).text) texts.set(entry.meta.id, fuller.text);
  }
  return replaceEntryTexts(devlog, texts);
}

interface Followed {
  todo: string;
  /** By entry id: the text of an item whose notes had been edited since. The edit moves with it. */
  edited: Map<string, string>;
}

/** The keys that tasks with no link had in the commit, where they have been reworded in the work tree since. */
function stagedKeys(work: Tree, moves: Move[], shortcut: Shortcut | undefined): Map<Task, string> {
  // A task whose entry is there has left the work tree, and one that resembles it is another.
  const due = new Set(
    moves.flatMap(({ entry }) =>
      work.hasEntry(entry.meta.id) ? [] : itemOf(entry).tasks.flatMap(({ pkbId, key }) => (pkbId ? [] : key)),
    ),
  );
  if (!shortcut || due.size === 0) return new Map();
  const rewordings = findRewordings(todoOf(shortcut.before, work.files.todoName, false).tasks, work.todo.tasks);
  return new Map([...rewordings].flatMap(([task, { key }]) => (due.has(key) ? [[task, key] as const] : [])));
}

/** Takes tasks that were archived from one version of todo.md out of another, losing none of its edits. */
function followMoves(todo: Todo, moves: Move[], side: keyof Move['keep'], oldKeys: Map<Task, string>): Followed {
  const asStaged = (task: Task): Task => (oldKeys.has(task) ? { ...task, key: oldKeys.get(task) as string } : task);
  const byKey = groupBy(todo.tasks, (task) => asStaged(task).key);
  const taken = new Set<Task>();
  const editedItems = new Map<Task, string>();
  for (const { key, keep, entry, item } of moves) {
    const candidates = (byKey.get(key) ?? []).filter((task) => !taken.has(task));
    if (candidates.length <= keep[side]) continue;
    const archived = itemOf(item === undefined ? entry : { meta: entry.meta, text: item });
    const same = candidates.find((task) => itemText(todo, task) === (item ?? entry.text));
    // An edit moves into the entry only where that is the whole item. Otherwise the next checkpoint sees to it.
    const isAlike = (task: Task): boolean =>
      item === undefined && outlineOf(subtree(task).map(asStaged)) === outlineOf(archived.tasks);
    const match = same ?? candidates.find(isAlike);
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
