import { localDate } from '../base/time.js';
import { itemOf } from '../devlog/entry.js';
import { authorOf } from '../git/repo.js';
import { type Move, planCheckpoint, type Surroundings } from '../plan/checkpoint.js';
import type { EchoRecord, Ledger } from '../plan/ledger.js';
import type { Link } from '../plan/tree.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { NEW_TODO, type TaskState } from '../todo/states.js';
import { newReceipt, recordEchoes } from './echo.js';
import { followCommit, followInWorkTree, landedPart, linksArchivedBy, readAftermath } from './follow.js';
import { type Journal, readJournal, removeJournal, withWorktreeLock, writeJournal } from './journal.js';
import { readWorkTree } from './trees.js';
import { currentDevlog, readTodoText, type Workspace, writeFile } from './workspace.js';

export interface ArchivedReport {
  state: TaskState;
  title: string;
  pkbId: string | null;
  devlog: string;
}

export function reportMoves(moves: Move[]): ArchivedReport[] {
  return moves.flatMap(({ path, entry }) =>
    itemOf(entry).tasks.map(({ state, title, pkbId }) => ({ state, title, pkbId, devlog: path })),
  );
}

/** Dates and ids for new entries. An id is reused until a devlog has it, so that a retry makes one entry. */
export function surroundingsOf(workspace: Workspace, devlogs: string[]): Surroundings {
  const isFree = (id: string): boolean => !devlogs.some((text) => text.includes(`"${id}"`));
  const aborted = (readJournal(workspace, 'commit')?.moves ?? []).filter(({ entry }) => isFree(entry.meta.id));
  let ledger: Ledger | undefined;
  const earlierEcho = (row: string): EchoRecord | undefined => {
    ledger ??= workspace.ledger.read();
    const record = ledger.unspent(row);
    return record && isFree(record.receipt) ? record : undefined;
  };
  return {
    date: localDate(),
    author: authorOf(workspace.repo),
    devlog: currentDevlog(workspace),
    earlierReceipt: (row) => earlierEcho(row)?.receipt,
    wasClosed: (row) => earlierEcho(row)?.outcome === 'already-done',
    idFor(task) {
      const index = aborted.findIndex((move) => move.key === task.key);
      return index < 0 ? newReceipt() : (aborted.splice(index, 1)[0] as Move).entry.meta.id;
    },
  };
}

/** Finishes a `checkpoint` that was cut short, or drops it if it had changed nothing. Needs the worktree lock. */
export async function finishCheckpoint(workspace: Workspace): Promise<Link[]> {
  const journal = readJournal(workspace, 'checkpoint');
  if (!journal) return [];
  const landed = landedPart(journal, await readWorkTree(workspace));
  if (landed) followInWorkTree(workspace, landed);
  return closeCheckpoint(workspace, landed);
}

async function closeCheckpoint(workspace: Workspace, journal: Journal | null): Promise<Link[]> {
  const links = journal ? linksArchivedBy(journal, await readWorkTree(workspace)) : [];
  await recordEchoes(workspace, links, { commit: null, branch: workspace.repo.branch });
  removeJournal(workspace, 'checkpoint');
  return links;
}

/** Finishes a commit whose post-commit hook died. A journal that has not landed may be a commit under way, and stays. */
async function finishLandedCommit(workspace: Workspace): Promise<void> {
  const journal = readJournal(workspace, 'commit');
  if (!journal) return;
  const aftermath = await readAftermath(workspace, journal);
  const { head, landed } = aftermath;
  if (!landed) return;
  await followCommit(workspace, landed, aftermath);
  await recordEchoes(workspace, linksArchivedBy(landed, head), {
    commit: workspace.repo.head,
    branch: workspace.repo.branch,
  });
  removeJournal(workspace, 'commit');
}

/** Runs work on the work tree's files, alone, once any interrupted checkpoint is finished. */
export function withFiles<T>(workspace: Workspace, work: () => T | Promise<T>): Promise<T> {
  return withWorktreeLock(workspace, async () => {
    await finishLandedCommit(workspace);
    await finishCheckpoint(workspace);
    return work();
  });
}

/** Writes what `change` makes of todo.md, and gives that back. A missing file starts as a new one. */
export function editTodo(workspace: Workspace, change: (todo: Todo) => Todo): Promise<Todo> {
  return withFiles(workspace, () => {
    const before = readTodo(readTodoText(workspace) ?? NEW_TODO, workspace.config.todo);
    const after = change(before);
    if (after.text !== before.text) writeFile(workspace, workspace.config.todo, after.text);
    return after;
  });
}

/** Archives in the work tree. The echoes that this owes are left waiting in the ledger. */
export function checkpointWorkTree(workspace: Workspace): Promise<{ archived: ArchivedReport[]; warnings: string[] }> {
  return withFiles(workspace, async () => {
    const tree = await readWorkTree(workspace);
    tree.checkReadable();
    const { todo, moves, warnings } = planCheckpoint(
      tree.todo,
      surroundingsOf(workspace, [...tree.files.devlogs.values()]),
    );
    if (moves.length > 0) {
      const journal = {
        todo: workspace.config.todo,
        moves,
        entries: moves.map(({ entry }) => entry.meta.id),
        swaps: [],
      };
      writeJournal(workspace, 'checkpoint', journal);
      followInWorkTree(workspace, journal, { before: tree.files.todo, after: todo });
      await closeCheckpoint(workspace, journal);
    }
    return { archived: reportMoves(moves), warnings };
  });
}
