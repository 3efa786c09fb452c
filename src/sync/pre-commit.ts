import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { withEol } from '../base/text.js';
import { checkNoConflict, readEntries } from '../devlog/entry.js';
import { readIndex, readObjects, staged, updateIndex, writeBlob } from '../git/objects.js';
import { entriesToStage, type FiledEntry, planCheckpoint } from '../plan/checkpoint.js';
import { Tree } from '../plan/tree.js';
import { readTodo, type Todo } from '../todo/parse.js';
import { finishCheckpoint, surroundingsOf } from './checkpoint.js';
import { followCommit, readAftermath, undoSwaps, withEntries } from './follow.js';
import {
  type Journal,
  readJournal,
  removeUndo,
  type Swap,
  withWorktreeLock,
  writeJournal,
  writeUndo,
} from './journal.js';
import { blobText, workDevlogPaths } from './trees.js';
import { readFile, type Workspace } from './workspace.js';

interface DevlogVersions {
  path: string;
  head: string;
  index: string | null;
  work: string;
}

/** Checkpoints what is staged, in the index only. Gives back warnings. */
export async function stageCheckpoint(workspace: Workspace): Promise<string[]> {
  const { root, head: commit } = workspace.repo;
  const name = workspace.config.todo;
  const hasLeftovers = readJournal(workspace, 'commit') !== null || readJournal(workspace, 'checkpoint') !== null;
  const carried = hasLeftovers ? await finishLeftovers(workspace) : null;
  // Finishing leftovers changes the index, which outdates the early answers.
  const early = hasLeftovers ? undefined : workspace.options.early;

  const paths = [name, ...(await workDevlogPaths(workspace))];
  const names = [...paths.map(staged), ...paths.map((path) => `${commit ?? 'HEAD'}:${path}`)];
  const [index, objects] = await Promise.all([
    early && paths.every((path) => early.index.some((entry) => entry.path === path))
      ? early.index
      : readIndex(root, paths),
    readObjects(root, names, early?.objects),
  ]);
  const inHead = objects.slice(paths.length);
  const text = objects[0]?.oid === inHead[0]?.oid ? null : blobText(objects[0], name, true);
  if (text === null) return [];
  const devlogs = paths.slice(1).map((path, at): DevlogVersions => {
    const stagedText = blobText(objects[at + 1], path);
    const head = objects[at + 1]?.oid === inHead[at + 1]?.oid ? stagedText : inHead[at + 1]?.bytes.toString();
    return { path, head: head ?? '', index: stagedText, work: readFile(workspace, path) ?? '' };
  });

  const todo = readTodo(text, name);
  const uncommitted = devlogs.flatMap(({ path, head, index: stagedText, work }) =>
    entriesAdded(path, work, [stagedText ?? '', head]),
  );
  const alreadyStaged = devlogs.flatMap(({ path, head, index: stagedText }) =>
    entriesAdded(path, stagedText ?? '', [head]),
  );
  const workText = workspace.disk.read(`${root}/${name}`, name, true)?.toString() ?? '';
  const plan = planCheckpoint(todo, {
    ...surroundingsOf(
      workspace,
      devlogs.flatMap((devlog) => [devlog.index ?? '', devlog.work]),
    ),
    work: workText === text ? undefined : leniently(workText, name),
    uncommitted: [...alreadyStaged, ...uncommitted],
  });
  const moved = new Set(plan.moves.map(({ entry }) => entry.meta.id));
  const others = uncommitted.filter(({ entry }) => !moved.has(entry.meta.id));
  const explaining =
    others.length > 0 ? entriesToStage(leniently(inHead[0]?.bytes.toString() ?? '', name), todo, others) : [];
  const filed = [...explaining, ...plan.moves];
  if (filed.length + alreadyStaged.length === 0) return plan.warnings;

  const texts = new Map(plan.moves.length > 0 ? [[name, plan.todo]] : []);
  for (const [path, entries] of groupBy(filed, (each) => each.path)) {
    const old = devlogs.find((devlog) => devlog.path === path)?.index ?? null;
    checkNoConflict(old ?? '', path);
    texts.set(path, withEntries(old, entries, text));
  }
  const swaps = await Promise.all(
    [...texts].map(async ([path, content]): Promise<Swap> => {
      const { mode = '100644', oid = null } = index.find((entry) => entry.path === path) ?? {};
      if (mode.startsWith('100')) return { path, mode, before: oid, after: await writeBlob(root, content) };
      throw new SyncError('unreadable', `${path} is a link.`, 'Name the file itself in .pkb-sync.yaml.');
    }),
  );
  writeJournal(workspace, 'commit', {
    todo: name,
    moves: [...(carried?.moves ?? []), ...plan.moves],
    entries: [...(carried?.entries ?? []), ...[...alreadyStaged, ...filed].map(({ entry }) => entry.meta.id)],
    swaps,
    ticks: plan.ticks,
  });
  if (swaps.length > 0) writeUndo(workspace, swaps);
  const entries = swaps.map(({ path, mode, after }) => ({ path, mode, oid: after }));
  await updateIndex(root, entries);
  return plan.warnings;
}

/**
 * Gives back what an earlier commit archived if its post-commit hook died. That journal stays for this commit's
 * post-commit, since the index that we see here may be a temporary one.
 */
function finishLeftovers(workspace: Workspace): Promise<Journal | null> {
  return withWorktreeLock(workspace, async () => {
    await finishCheckpoint(workspace);
    const journal = readJournal(workspace, 'commit');
    if (!journal) return null;
    const aftermath = await readAftermath(workspace, journal);
    const { landed } = aftermath;
    await (landed ? followCommit(workspace, landed, aftermath) : undoSwaps(workspace, journal));
    if (landed) removeUndo(workspace);
    return landed;
  });
}

/** The entries of a text that none of the older ones has. */
function entriesAdded(path: string, text: string, older: string[]): FiledEntry[] {
  if (older.some((old) => old === text || old === withEol(text, '\n'))) return [];
  const known = new Set(older.flatMap((old) => [...old.matchAll(/"id":"([^"]+)"/g)].map((match) => match[1])));
  return readEntries(text, path)
    .filter(({ meta }) => !known.has(meta.id))
    .map((entry) => ({ path, entry }));
}

/** For a version that is only compared with, and whose faults are not this commit's. */
function leniently(text: string, name: string): Todo {
  return new Tree({ todoName: name, todo: text, devlogs: new Map() }, true).todo;
}
