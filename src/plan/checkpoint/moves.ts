import { groupBy } from '../../base/collections.js';
import { compareText, withEol } from '../../base/text.js';
import { DevlogFile, sharedStart } from '../../devlog/devlog-file.js';
import { type Entry, type EntryMeta, entryFinder, itemOf, ownPart, readEntries } from '../../devlog/entry.js';
import { reopenedBy, standingTasks } from '../../devlog/history.js';
import { withNotesOf } from '../../devlog/notes.js';
import { withEntryName } from '../../devlog/path.js';
import { isExtended, isReworded, keyCounter } from '../../todo/identity.js';
import { itemText } from '../../todo/item-text.js';
import { itemWithout } from '../../todo/notes.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { nameOf } from '../drift/finding.js';
import type { Tree } from '../files/tree.js';
import { type EntryContext, entryFor, type Holding, planArchive } from './archive.js';
import { tickedRows } from './past-ticks.js';
import type { Precedent } from './repeats.js';

export interface FiledEntry {
  /** The devlog file that it belongs in. */
  path: string;
  entry: Entry;
}

/** One task on its way from todo.md to the devlog. */
export interface Move extends FiledEntry {
  key: string;
  /** The task file, where there are several. */
  file?: string;
  /** How many tasks with this key are to stay, so that repeating the move takes no twin with it. */
  keep: { index: number; work: number };
  /** The item in todo.md, where the entry's text is another. */
  item?: string;
  /** The entry was committed before, and only takes in new notes. */
  isRepeat?: boolean;
}

export interface Checkpoint {
  todo: string;
  moves: Move[];
  /** The rows of the moved tasks that are done. */
  ticks: string[];
  warnings: string[];
}

export interface CheckpointFacts extends EntryContext, Holding {
  /** May hold `{entry}`. */
  devlog: string;
  now?: Date;
  /** The work tree's todo.md, when it is not the one being checkpointed. */
  work?: Todo | undefined;
  /** The tasks that the devlog holds already. */
  repeats?: Map<Task, Precedent>;
}

export function planCheckpoint(todo: Todo, facts: CheckpointFacts): Checkpoint {
  const { repeats = new Map<Task, Precedent>() } = facts;
  // A `checkpoint` by hand has archived it inside its parent, and it leaves with that.
  const waitsForParent = (task: Task): boolean =>
    repeats.get(task)?.isCommitted === false && repeats.get(task)?.index !== 0;
  const { remaining, archived, removed, warnings } = planArchive(todo, {
    waits: (task) => waitsForParent(task) || (facts.waits?.(task) ?? false),
    keeps: facts.keeps,
  });
  const before = keyCounter(todo.tasks);
  const gone = new Set(removed);
  const leaving = keyCounter(removed.flatMap(subtree));
  const inWork = facts.work ? keyCounter(facts.work.tasks) : before;
  const moves = archived.flatMap((root): (Move & Filing)[] => {
    const filings = entriesFor(todo, root, { ...facts, repeats }, !gone.has(root));
    const own = filings[0] as Filing;
    const removals = subtree(root)
      .filter((task) => gone.has(task))
      .map((task): Move & Filing => {
        const [{ key }, item] = [task, itemText(todo, task)];
        const staying = before(key) - leaving(key);
        const keep = { index: staying, work: staying + Math.max(0, inWork(key) - before(key)) };
        return { ...own, key, keep, ...(own.entry.text !== item && { item }) };
      });
    // These only fill the devlog, and take no line out.
    const others = filings.slice(removals.length > 0 ? 1 : 0).filter((filing) => !filing.isUnchanged);
    return [...removals, ...others.map((filing) => ({ ...filing, key: '', keep: { index: 0, work: 0 } }))];
  });
  const moved = archived.flatMap(subtree).filter((task) => !repeats.get(task)?.entry.meta.kept);
  const repeated = moved.filter((task) => repeats.get(task)?.isCommitted);
  if (repeated.length > 0) {
    const subject =
      repeated.length === 1 ? `${nameOf(null, repeated[0]?.title ?? '')} is` : `${repeated.length} resolved tasks are`;
    warnings.push(
      `${subject} in the devlog already, so no second entry was made. To do a task again, commit it as open first.`,
    );
  }
  return {
    todo: remaining,
    moves: withFileNames(
      moves.sort((a, b) => compareText(a.entry.meta.date, b.entry.meta.date)),
      facts.now,
    ),
    ticks: tickedRows(moved),
    warnings,
  };
}

/** A checkpoint's entries share a file. Ticks that an earlier commit made get that commit's, which is the same in every clone. */
export function withFileNames(moves: (Move & Filing)[], now: Date | undefined): Move[] {
  const firsts = new Map<string | undefined, EntryMeta>();
  return moves.map(({ isUnchanged: _, ...move }) => {
    const { meta } = move.entry;
    if (!move.path.includes('{entry}')) return move;
    if (!firsts.has(meta.commit)) firsts.set(meta.commit, meta);
    const { id, date, commit } = firsts.get(meta.commit) as EntryMeta;
    return { ...move, path: withEntryName(move.path, id, commit || !now ? date : now) };
  });
}

type Filing = FiledEntry & Pick<Move, 'isRepeat'> & { isUnchanged?: boolean };

/** The entries that hold a task and all below it, its own first. Each task ends up in one. */
function entriesFor(
  todo: Todo,
  task: Task,
  facts: CheckpointFacts & { repeats: Map<Task, Precedent> },
  isKept: boolean,
): Filing[] {
  const { repeats } = facts;
  const precedent = repeats.get(task);
  const below = (tasks: Task[]): Filing[] => tasks.flatMap((each) => entriesFor(todo, each, facts, isKept));
  if (precedent?.isCommitted) {
    const { path, entry, index } = precedent;
    const fuller = withNotesOf(entry, index, { todo, task }) ?? ownPart(entry);
    return [
      { path, entry: fuller, isRepeat: true, isUnchanged: fuller.text === ownPart(entry).text },
      ...below(task.children),
    ];
  }
  const isHeld = (each: Task): boolean => repeats.get(each)?.isCommitted === true;
  const heldBelow = (each: Task): Task[] =>
    each.children.flatMap((child) => (isHeld(child) ? child : heldBelow(child)));
  const held = heldBelow(task);
  const leftOut = new Set(held.flatMap(subtree));
  const fresh = entryFor(
    todo,
    task,
    facts,
    subtree(task).filter((each) => !leftOut.has(each)),
  );
  // The task was archived by hand since it was staged: that entry is this one.
  const twin = precedent?.index === 0 ? precedent : undefined;
  const entry = {
    meta: twin?.entry.meta ?? { ...fresh.meta, ...(isKept && { kept: true }) },
    text: held.length > 0 ? itemWithout(todo, task, isHeld) : fresh.text,
  };
  return [{ path: twin?.path ?? facts.devlog, entry }, ...below(held)];
}

/** The entries of a tree that none of the older ones has in the same file. */
export function entriesAdded(tree: Tree, olderTrees: Tree[]): FiledEntry[] {
  return [...tree.files.devlogs].flatMap(([path, text]) => {
    const older = olderTrees.map(({ files }) => files.devlogs.get(path) ?? '');
    if (older.includes(text) || (text.includes('\r') && older.includes(withEol(text, '\n')))) return [];
    // A devlog mostly grows at its end.
    const start = sharedStart(text, older);
    const finders = older.map(entryFinder);
    return (start > 0 ? new DevlogFile(path, text).from(start) : readEntries(text, path))
      .filter(({ meta }) => !finders.some((holds) => holds(meta.id)))
      .map((entry) => ({ path, entry }));
  });
}

/** The uncommitted entries that explain what a commit does to todo.md, and so belong in it. */
export function entriesToStage(
  head: Pick<Todo, 'tasks'>,
  staged: Pick<Todo, 'tasks'>,
  uncommitted: FiledEntry[],
): FiledEntry[] {
  const inHead = keyCounter(head.tasks);
  const inStaged = keyCounter(staged.tasks);
  const goneByKey = new Map(
    [...groupBy(head.tasks, ({ key }) => key)].map(([key, tasks]) => [key, tasks.slice(inStaged(key))]),
  );
  // A line that stays is reopened in place.
  const [wasOpen, isOpen] = [head, staged].map(({ tasks }) =>
    keyCounter(tasks.filter(({ state }) => !isResolved(state))),
  );
  const isBack = (key: string): boolean => inStaged(key) > inHead(key) || (isOpen?.(key) ?? 0) > (wasOpen?.(key) ?? 0);
  const chosen = new Set(uncommitted.filter(({ entry: { meta } }) => meta.reopens && isBack(meta.reopens.key)));
  const standing = standingEntries(uncommitted);
  for (const filed of standing)
    if (itemOf(filed.entry).tasks.some(({ key }) => goneByKey.get(key)?.shift())) chosen.add(filed);
  const removed = [...goneByKey.values()].flat();
  const extended = (task: Task, gone: Task): boolean =>
    !gone.pkbId && inStaged(task.key) === 0 && isExtended(gone, task);
  const reworded = (task: Task, gone: Task): boolean => !gone.pkbId && inHead(task.key) === 0 && isReworded(gone, task);
  for (const matches of [extended, reworded]) {
    for (const filed of standing) {
      const { tasks } = itemOf(filed.entry);
      const index = chosen.has(filed) ? -1 : removed.findIndex((gone) => tasks.some((task) => matches(task, gone)));
      if (index < 0) continue;
      removed.splice(index, 1);
      chosen.add(filed);
    }
  }
  return uncommitted.filter((filed) => chosen.has(filed)).map(({ path, entry }) => ({ path, entry: ownPart(entry) }));
}

/** Those whose task was not reopened since. */
function standingEntries(entries: FiledEntry[]): FiledEntry[] {
  const markers = reopenedBy(entries.map(({ entry }) => entry));
  return entries.filter(({ entry }) => standingTasks([entry], markers)[0]?.index === 0);
}

/** What a journal looks for, to know that its checkpoint got there. */
export function newEntryIds(filed: Filing[]): string[] {
  return filed.flatMap(({ entry, isRepeat }) => (isRepeat ? [] : entry.meta.id));
}
