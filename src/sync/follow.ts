import { groupBy } from '../base/collections.js';
import { eolOf } from '../base/text.js';
import { appendEntries, replaceEntryText } from '../devlog/append.js';
import {
  type GitObject,
  type IndexEntry,
  readIndex,
  readObjects,
  staged,
  updateIndex,
  writeBlob,
} from '../git/objects.js';
import type { Move } from '../plan/checkpoint.js';
import { followMoves } from '../plan/follow-moves.js';
import type { Link, Tree } from '../plan/tree.js';
import { readTodo } from '../todo/parse.js';
import { hasUndo, type Journal, removeUndo } from './journal.js';
import { blobText, readHeadTree } from './trees.js';
import { readFile, type Workspace, writeFile } from './workspace.js';

/** The part of a journal that the tree holds; null when the checkpoint never got there. */
export function landedPart(journal: Journal, tree: Tree): Journal | null {
  const ids = new Set(
    journal.entries.length > 32
      ? tree.history.entries.map(({ meta }) => meta.id)
      : journal.entries.filter((id) => tree.hasEntry(id)),
  );
  const entries = journal.entries.filter((id) => ids.has(id));
  if (entries.length === 0) return null;
  const isWhole = entries.length === journal.entries.length;
  return {
    ...journal,
    entries,
    moves: journal.moves.filter(({ entry }) => ids.has(entry.meta.id)),
    swaps: isWhole ? journal.swaps : [],
  };
}

/** The links of the tasks that a journal's entries archived. */
export function linksArchivedBy(journal: Journal, tree: Tree): Link[] {
  const ids = new Set(journal.entries);
  const rows = tree.rowsIn(tree.history.entries.filter(({ meta }) => ids.has(meta.id)));
  return tree.links(rows).filter(({ archived }) => archived && ids.has(archived.entry.meta.id));
}

/** A known pair of texts for todo.md, which spares parsing it when it has no other edits. */
export interface Shortcut {
  before: string | null;
  after: string | null;
}

/** Makes the moves in the work tree. The devlog goes first, so that no task is ever in neither file. */
export function followInWorkTree(workspace: Workspace, { todo: name, moves }: Journal, shortcut?: Shortcut): void {
  if (moves.length === 0) return;
  const before = readFile(workspace, name, true) ?? '';
  const { todo, edited } =
    shortcut?.after != null && before === shortcut.before
      ? { todo: shortcut.after, edited: new Map<string, string>() }
      : followMoves(readTodo(before, name), moves, 'work');
  for (const [path, filed] of groupBy(moves, (move) => move.path)) {
    const old = readFile(workspace, path);
    let text = withEntries(old, filed, before);
    for (const [id, item] of edited) text = replaceEntryText(text, id, item);
    if (text !== old) writeFile(workspace, path, text);
  }
  if (todo !== before) writeFile(workspace, name, todo);
}

export function withEntries(devlog: string | null, filed: Pick<Move, 'entry'>[], todo: string): string {
  const entries = filed.map(({ entry }) => entry);
  return appendEntries(devlog, entries, eolOf(todo));
}

const pathsOf = ({ todo, moves, swaps }: Journal): string[] => [
  ...new Set([todo, ...moves.map((move) => move.path), ...swaps.map((swap) => swap.path)]),
];

/** A commit's journal, set beside what HEAD and the index hold now. */
export interface Aftermath {
  head: Tree;
  /** Null when the commit was never made. */
  landed: Journal | null;
  /** By name: the journal's files in the index, and todo.md before and after the checkpoint. */
  objects: Map<string | null | undefined, GitObject | null | undefined>;
}

export async function readAftermath(workspace: Workspace, journal: Journal): Promise<Aftermath> {
  const todoSwap = journal.swaps.find((swap) => swap.path === journal.todo);
  const names = [...pathsOf(journal).map(staged), ...(todoSwap?.before ? [todoSwap.before, todoSwap.after] : [])];
  const { repo, options } = workspace;
  const [head, found] = await Promise.all([
    readHeadTree(workspace),
    readObjects(repo.root, names, options.early?.objects),
  ]);
  return { head, landed: landedPart(journal, head), objects: new Map(names.map((name, at) => [name, found[at]])) };
}

/** After a commit: brings the work tree and the index along, each from what it holds now. */
export async function followCommit(workspace: Workspace, journal: Journal, { objects }: Aftermath): Promise<void> {
  const { root } = workspace.repo;
  const { moves, swaps } = journal;
  const todoSwap = swaps.find((swap) => swap.path === journal.todo);
  const [before, after] = [todoSwap?.before, todoSwap?.after].map((oid) => blobText(objects.get(oid), journal.todo));

  const updates: IndexEntry[] = [];
  for (const path of pathsOf(journal)) {
    const swap = swaps.find((each) => each.path === path);
    const current = objects.get(staged(path)) ?? null;
    if (swap && (current?.oid ?? null) === swap.before) {
      updates.push({ path, mode: swap.mode, oid: swap.after });
      continue;
    }
    const old = blobText(current, path);
    const filed = moves.filter((move) => move.path === path);
    if (path === journal.todo ? old === null : filed.length === 0) continue;
    const text =
      path === journal.todo
        ? followMoves(readTodo(old ?? '', path), moves, 'index').todo
        : withEntries(old, filed, before ?? '');
    if (text === old) continue;
    const [[entry], oid] = await Promise.all([readIndex(root, [path]), writeBlob(root, text)]);
    updates.push({ path, mode: entry?.mode ?? '100644', oid });
  }
  try {
    followInWorkTree(workspace, journal, { before: before ?? null, after: after ?? null });
  } finally {
    if (!workspace.disk.dryRun) await updateIndex(root, updates, true);
  }
}

/** After a commit that stopped before prepare-commit-msg: puts back what pre-commit put in the index. */
export async function undoSwaps(workspace: Workspace, { swaps }: Journal): Promise<void> {
  if (!hasUndo(workspace)) return;
  const { root } = workspace.repo;
  const names = swaps.map((swap) => staged(swap.path));
  const current = await readObjects(root, names);
  const untouched = swaps.filter((swap, index) => current[index]?.oid === swap.after);
  // `git commit <paths>` shows its hooks a temporary index. Its post-commit will see the real one.
  if (untouched.length === 0) return;
  const entries = untouched.map(({ path, mode, before }) => ({ path, mode, oid: before }));
  await updateIndex(root, entries);
  removeUndo(workspace);
}
