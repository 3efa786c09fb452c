// One resolution, one entry: tells a task that was just resolved from one that the devlog holds already.
import { groupBy } from '../../base/collections.js';
import { itemOf } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { onlyIn, withNotesOf } from '../../devlog/notes.js';
import { awaitsWork, type Row } from '../../pkb/row.js';
import { findRewordings, isReworded, keyCounter } from '../../todo/identity.js';
import type { Task, Todo } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { holdsReceipt, lastReceipt } from '../completion/receipt.js';
import { followsRow, type Link } from '../files/link.js';
import type { Tree } from '../files/tree.js';
import { twinsOf } from './archive.js';
import type { PastTick } from './past-ticks.js';

/** An archived task that a resolved line may be a copy of. */
export interface Precedent extends ArchivedTask {
  path: string;
  isCommitted: boolean;
}

/** Without a link, a task is its title under its parent's. */
function identityOf(task: Task, parent = task.parent?.title): string {
  return task.pkbId === null ? `${task.key}\n${parent ?? ''}` : task.key;
}

/** For each task, the standing entries that hold it with the same mark. `trees` end with the work tree. */
export function precedentsOf(tasks: Task[], head: Tree, trees: Tree[]): Map<Task, Precedent[]> {
  const found = new Map<Task, Precedent[]>();
  const newest = trees.at(-1) as Tree;
  for (const task of tasks) {
    const seen = new Set<string>();
    const precedents = trees.flatMap((tree) =>
      tree.archivedAs(task).flatMap((archived): Precedent[] => {
        const { entry, index } = archived;
        const place = `${entry.meta.id}/${index}`;
        const { parent } = archived.task;
        const isSame =
          (parent && parent.key === task.parent?.key) ||
          identityOf(archived.task, parent?.title ?? entry.meta.parent) === identityOf(task);
        const { file = task.file, kept } = entry.meta;
        // A line that stayed beside its entry may have moved since, as when its file was renamed.
        const hasLeft = (): boolean => kept === true && twinsOf((trees[0] as Tree).at(file).todo, task).length === 0;
        const isElsewhere = task.pkbId === null && file !== task.file && !hasLeft();
        if (
          !isSame ||
          isElsewhere ||
          archived.task.state !== task.state ||
          seen.has(place) ||
          newest.history.isReopened(archived)
        )
          return [];
        seen.add(place);
        return [{ ...archived, path: tree.pathOf(entry), isCommitted: head.hasEntry(entry.meta.id) }];
      }),
    );
    if (precedents.length > 0) found.set(task, precedents);
  }
  return found;
}

/**
 * The tasks with no link whose entries have other words: a kept line that was reworded after its entry was made,
 * and a staged one that was reworded in the work tree and then archived there. `trees` end with the work tree.
 */
export function rewordedRepeats(tasks: Task[], todo: Todo, head: Tree, trees: Tree[]): Map<Task, Precedent> {
  const found = new Map<Task, Precedent>();
  const unlinked = tasks.filter(({ pkbId }) => pkbId === null);
  if (unlinked.length === 0) return found;
  const work = trees.at(-1) as Tree;
  const rewordings = findRewordings(head.todo.tasks, todo.tasks);
  for (const task of unlinked) {
    const old = rewordings.get(task);
    const precedent = old?.state === task.state ? precedentsOf([old], head, trees).get(old)?.at(-1) : undefined;
    if (precedent?.isCommitted && precedent.entry.meta.kept) found.set(task, precedent);
  }

  const inWork = keyCounter(work.at(todo.name).todo.tasks);
  const archivedSince = unlinked.filter((task) => !found.has(task) && inWork(task.key) === 0);
  if (archivedSince.length === 0) return found;
  const isUnlisted = (task: Task): boolean => twinsOf(todo, task).length + twinsOf(head.todo, task).length === 0;
  const free = work.history
    .tasks(work.history.addedSince([head.history]))
    .filter(({ entry, task }) => (entry.meta.file ?? todo.name) === todo.name && !task.pkbId && isUnlisted(task));
  for (const task of archivedSince) {
    const at = free.findIndex((each) => each.task.state === task.state && isReworded(task, each.task));
    const [archived] = at < 0 ? [] : free.splice(at, 1);
    if (archived) found.set(task, { ...archived, path: work.pathOf(archived.entry), isCommitted: false });
  }
  return found;
}

/** How many more times these twins were seen open, in a commit, than they are open now. */
export function timesOpened(twins: Task[], todo: Todo, head: Todo, past: Map<Task, PastTick>): number {
  const [first] = twins as [Task];
  const openIn = (version: Todo): number =>
    twinsOf(version, first).filter((task) => !isResolved(task.state) && identityOf(task) === identityOf(first)).length;
  return Math.max(0, openIn(head) - openIn(todo)) + twins.filter((task) => past.get(task)?.wasOpen).length;
}

/** Whether the row shows that it was opened again after this entry's tick closed it. */
export function wasReopenedSince(link: Link, row: Row, isSettled: boolean): boolean {
  const wasClosed = isSettled || holdsReceipt(row, link.receipts) || followsRow(link);
  const last = lastReceipt(row);
  return (
    Boolean(wasClosed) && (awaitsWork(row) || (holdsReceipt(row, link.receipts) && !link.receipts.includes(last ?? '')))
  );
}

export interface RepeatFacts {
  precedents: Map<Task, Precedent[]>;
  head: Tree;
  past: Map<Task, PastTick>;
  /** Rows that were opened again, so that their ticks are new. */
  reopenedRows: Set<string>;
}

/** Pairs each line that only repeats an archived task with that task. */
export function findRepeats(todo: Todo, { precedents, head, past, reopenedRows }: RepeatFacts): Map<Task, Precedent> {
  const repeats = new Map<Task, Precedent>();
  for (const twins of groupBy(precedents.keys(), (task) => task.state + identityOf(task)).values()) {
    const [first] = twins as [Task];
    const all = precedents.get(first) ?? [];
    const uncommitted = all.filter(({ isCommitted }) => !isCommitted);
    // An entry that a `checkpoint` by hand made accounts for one opening.
    const opened = first.pkbId === null ? timesOpened(twins, todo, head.todo, past) - uncommitted.length : 0;
    const free = [
      ...uncommitted,
      ...(reopenedRows.has(first.pkbId ?? '') ? [] : all.filter(({ isCommitted }) => isCommitted).reverse()),
    ];
    let left = twins.length - Math.max(0, opened);
    const pairs = (task: Task, fits: (added: number, lost: number) => boolean): void => {
      const copy = { todo, task };
      const at = free.findIndex((each) => {
        const kept = { todo: itemOf(each.entry).todo, task: each.task };
        return fits(onlyIn(copy, kept).length, onlyIn(kept, copy).length) && withNotesOf(each.entry, each.index, copy);
      });
      if (repeats.has(task) || left <= 0 || at < 0) return;
      repeats.set(task, free.splice(at, 1)[0] as Precedent);
      left--;
    };
    for (const task of twins) pairs(task, (added, lost) => added + lost === 0);
    // Two titles alike whose notes part ways are two tasks.
    for (const task of twins) pairs(task, (added, lost) => task.pkbId !== null || added === 0 || lost === 0);
  }
  return repeats;
}
