import { groupBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { hasOneFile } from '../../config/task-files.js';
import { asWrittenIn } from '../../devlog/entry.js';
import { devlogsWith, editsForMoves, type Shortcut } from '../../plan/checkpoint/follow-moves.js';
import { owed } from '../../plan/completion/owed.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Journal, JournalKind } from '../../store/journals.js';
import { noteDebts } from '../completion/reconcile.js';
import type { Context } from '../context.js';

export interface Recovery {
  /** HEAD, if a commit's journal had it read. */
  head: Tree | null;
  /** The part of that journal which a commit holds. */
  committed: Journal | null;
  /** Why the files could not be brought along. Only post-commit goes on in spite of one. */
  failure: SyncError | null;
}

type Moment = 'command' | 'pre-commit' | 'post-commit';

/**
 * Finishes whatever a journal has left to do. After a commit that is the usual way, and after a crash it is the repair.
 * The echoes that it owes are left waiting in the ledger. Needs the worktree lock.
 */
export async function recover(context: Context, moment: Moment): Promise<Recovery> {
  const recovery = await finish(context, 'commit', moment);
  if (moment !== 'post-commit') await finish(context, 'checkpoint', moment);
  return recovery;
}

async function finish(context: Context, kind: JournalKind, moment: Moment): Promise<Recovery> {
  const { files, journals, repo } = context;
  const journal = journals.read(kind);
  if (!journal) return { head: null, committed: null, failure: null };
  const isCommit = kind === 'commit';
  const tree = isCommit ? await readHead(context, journal) : await files.read('work');
  const held = await heldPart(context, journal, tree);
  // A command may run while a commit waits for its message.
  if (isCommit && !held && moment === 'command') return { head: tree, committed: null, failure: null };

  const result = await attempt(() => (held ? follow(context, held, isCommit) : undo(context, journal)));
  const failure = result instanceof SyncError ? result : null;
  if (failure && moment !== 'post-commit') throw failure;
  if (held) {
    const { debts } = owed(isCommit ? tree : await files.read('work'), context.ledger.read(), {
      entries: held.entries,
    });
    await noteDebts(context, debts, { commit: isCommit ? repo.head : null });
  }
  // pre-commit may see a temporary index, so the journal stays for the post-commit that follows.
  if (isCommit && moment === 'pre-commit') {
    if (held) journals.removeUndo();
  } else if (!failure) journals.remove(kind);
  return { head: tree, committed: held, failure };
}

/** An ignored devlog is in no commit, so it gets its entries here, once HEAD holds the todo.md that lost them. */
async function readHead(context: Context, journal: Journal): Promise<Tree> {
  const { files } = context;
  const head = await files.read('head');
  const unstaged = journal.moves.filter(({ path }) => !journal.swaps.some((swap) => swap.path === path));
  const missing = unstaged.filter(({ entry }) => !head.hasEntry(entry.meta.id));
  // Once an aborted commit's undo file is gone, a todo.md that looks the same was made by hand.
  if (missing.length === 0 || !context.journals.isCurrent() || !(await files.areCommitted(journal.swaps))) return head;
  const ignored = await files.ignoredAmong(missing.map(({ path }) => path));
  const origin = { commit: context.repo.head ?? '', branch: context.repo.branch ?? '' };
  const filed = missing
    .filter(({ path }) => ignored.includes(path))
    .map(({ path, entry }) => ({
      path,
      entry: { ...entry, meta: { ...entry.meta, commit: entry.meta.commit ?? origin.commit, branch: origin.branch } },
    }));
  await files.write({ devlogs: devlogsWith(await files.read('work', 'todo'), filed) }, true);
  return files.read('head');
}

/** The part of a journal whose entries the tree holds; null when the checkpoint never got there. */
async function heldPart(context: Context, journal: Journal, tree: Tree): Promise<Journal | null> {
  const ids = new Set(journal.entries.filter((id) => tree.hasEntry(id)));
  const isWhole = journal.entries.every((id) => ids.has(id));
  // A repeat's entry was there before, so only the files can show whether its commit was made.
  const repeats = journal.moves.filter(({ isRepeat }) => isRepeat);
  if (
    isWhole &&
    repeats.length > 0 &&
    (journal.swaps.length === 0 || (await context.files.areCommitted(journal.swaps)))
  )
    for (const { entry } of repeats) ids.add(entry.meta.id);
  if (ids.size === 0) return null;
  const moves = journal.moves.filter(({ entry }) => ids.has(entry.meta.id));
  const forms = new Map(
    [...groupBy(moves, ({ path }) => path)].map(([path, { length }]) => [
      path,
      asWrittenIn(tree.files.devlogs.get(path) ?? '', length),
    ]),
  );
  return {
    ...journal,
    entries: [...ids],
    moves: moves.map((move) => ({ ...move, entry: forms.get(move.path)?.(move.entry) ?? move.entry })),
    swaps: isWhole ? journal.swaps : [],
  };
}

async function shortcutsOf({ files }: Context, { swaps }: Journal, names: string[]): Promise<Map<string, Shortcut>> {
  const shortcuts = new Map<string, Shortcut>();
  for (const name of names) {
    const swap = swaps.find(({ path }) => path === files.locateOr(name));
    const [before, after] = swap ? await files.readSwap(swap) : [];
    if (before !== undefined && after !== undefined) shortcuts.set(name, { before, after });
  }
  return shortcuts;
}

/** Brings the work tree and, after a commit, the index along: each from what it holds now. */
async function follow(context: Context, journal: Journal, isCommit: boolean): Promise<void> {
  const { files, config } = context;
  // The config may have gained more files since the journal was written.
  const moves = journal.moves.map((move) => (hasOneFile(config) ? move : { file: journal.todo, ...move }));
  const names = [...new Set(moves.flatMap(({ key, file = context.file }) => (key === '' ? [] : file)))];
  const only = { todos: names, devlogs: [...new Set(moves.map(({ path }) => path))] };
  const shortcuts = await shortcutsOf(context, journal, names);
  const swaps = await files.pending(journal.swaps);
  const isReady = (name: string): boolean => swaps.some((swap) => swap.path === files.locateOr(name));
  if (isCommit && ![...names, ...moves.map(({ path }) => path)].every(isReady)) {
    const { todos, devlogs } = editsForMoves(await files.read('index', false, only), moves, 'index', shortcuts);
    const unready = (texts: Map<string, string>): Map<string, string> =>
      new Map([...texts].filter(([name]) => !isReady(name)));
    swaps.push(...(await files.prepare({ todos: unready(todos), devlogs: unready(devlogs) })));
  }
  try {
    if (moves.length === 0) return;
    const edits = editsForMoves(await files.read('work', false, only), moves, 'work', shortcuts);
    await files.write({ ...edits, tracked: journal.swaps.map(({ path }) => path) }, isCommit);
  } finally {
    await files.swap(swaps, true);
  }
}

/** After a commit that stopped before prepare-commit-msg: puts back what pre-commit put in the index. */
async function undo({ files, journals }: Context, { swaps }: Journal): Promise<void> {
  if (swaps.length === 0 || !journals.hasUndo()) return;
  // `git commit <paths>` shows its hooks a temporary index, with nothing to undo. Its post-commit will see the real one.
  if (await files.swap(swaps.map((swap) => ({ ...swap, before: swap.after, after: swap.before }))))
    journals.removeUndo();
}
