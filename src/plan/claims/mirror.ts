import { shorten } from '../../base/text.js';
import type { Descendant } from '../../pkb/family.js';
import { awaitsWork, goalOf, type Row } from '../../pkb/row.js';
import { setState } from '../../todo/edit.js';
import { insertItem, newItem, type Placer } from '../../todo/insert.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { linkedTask } from '../../todo/select.js';
import { isResolved } from '../../todo/states.js';
import type { Ledger } from '../completion/ledger.js';
import type { Tree } from '../files/tree.js';

const MAX_GOAL_LENGTH = 200;

/** The row is resolved in this tree, and is open only because its echo, or a decision, is still to come. */
export function isResolvedHere(row: string, tree: Tree, ledger: Ledger): boolean {
  const link = tree.link(row);
  return link !== null && isResolved(link.task.state) && !ledger.isSettled(link);
}

/** The open descendants that are still to do, each under its nearest such ancestor. */
export function rowsToMirror(root: Row, descendants: Descendant[], isLeftOut: (row: string) => boolean): Descendant[] {
  const shownAs = new Map([[root.id, root.id]]);
  return descendants.flatMap(({ row, parentId }) => {
    const parent = shownAs.get(parentId) ?? root.id;
    const isShown = awaitsWork(row) && !isLeftOut(row.id);
    shownAs.set(row.id, isShown ? row.id : parent);
    return isShown ? [{ row, parentId: parent }] : [];
  });
}

export interface Mirror {
  root: Row;
  descendants: Descendant[];
  /** The root is ticked here already, so it gets no new line. */
  isRootResolved: boolean;
  /** The row that this pull puts aside. */
  replaces: string | undefined;
  /** Pulling the bound task again leaves the user's own `[-]` marks alone. */
  isRefresh: boolean;
  place: Placer;
}

function below(todo: Todo, row: string | undefined): Task[] {
  const task = linkedTask(todo, row);
  return task ? subtree(task) : [];
}

export function putAside(todo: Todo, row: string | undefined): Todo {
  return setState(
    todo,
    below(todo, row).filter((task) => task.state === 'active'),
    'deferred',
  );
}

export function mirror(
  original: Todo,
  { root, descendants, isRootResolved, replaces, isRefresh, place }: Mirror,
): Todo {
  let todo = putAside(original, replaces);

  if (!isRootResolved && !linkedTask(todo, root.id)) {
    const goal = goalOf(root);
    todo = insertItem(
      todo,
      newItem(root.id, root.title, goal ? `Goal: ${shorten(goal, MAX_GOAL_LENGTH)}` : undefined),
      { ...place(todo), isPassing: true },
    );
  }
  for (const { row, parentId } of descendants) {
    if (!linkedTask(todo, row.id))
      todo = insertItem(todo, newItem(row.id, row.title), place(todo, linkedTask(todo, parentId)));
  }
  if (isRefresh) return todo;
  const rows = new Set([...(isRootResolved ? [] : [root.id]), ...descendants.map(({ row }) => row.id)]);
  const nested = new Set(below(todo, root.id));
  const wakes = (task: Task): boolean =>
    rows.has(task.pkbId ?? '') ? task.state !== 'unknown' : nested.has(task) && task.state === 'deferred';
  return setState(todo, todo.tasks.filter(wakes), 'active');
}
