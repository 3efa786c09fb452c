import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { isClosed } from '../pkb/row.js';
import { closedByEcho } from '../plan/echo.js';
import { hasFailed } from '../plan/ledger.js';
import { checkpointWorkTree, editTodo, withFiles } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { echo, echoAllOwed } from '../sync/echo.js';
import type { SyncReport } from '../sync/post-commit.js';
import { readWorkTree } from '../sync/trees.js';
import { NO_PKB, type Workspace, withWorkspace } from '../sync/workspace.js';
import { setState } from '../todo/edit.js';
import { isResolved } from '../todo/states.js';

export interface TakenIn {
  pkbId: string;
  title: string;
  state: 'done' | 'superseded';
}

export interface SyncResult extends SyncReport {
  /** False when the PKB, or a row of it, could not be read or written. */
  ok: boolean;
  takenIn: TakenIn[];
}

export function sync(options: CloneOptions = {}): Promise<SyncResult> {
  return withWorkspace(options, async (workspace) => {
    // First, so that the same run archives what it takes in.
    const { takenIn, failures } = await takeInClosedRows(workspace);
    // Settled before their entries are made, so that those can say that the rows were done already.
    const ticks = (await readWorkTree(workspace)).links(takenIn.map(({ pkbId }) => pkbId));
    const settled = await echo(workspace, ticks, { commit: null, branch: workspace.repo.branch });
    const { archived, warnings } = await checkpointWorkTree(workspace);
    const all = [...settled, ...(await echoAllOwed(workspace, await readWorkTree(workspace)))];
    const echoes = all.filter(
      ({ pkbId, outcome }) => outcome !== 'no-row' || archived.some((task) => task.pkbId === pkbId),
    );
    if (!workspace.pkb) warnings.push(NO_PKB);
    const unsaid = failures.filter((failure) => !echoes.some(({ detail }) => detail === failure));
    const ok = failures.length === 0 && !echoes.some(({ outcome }) => hasFailed(outcome));
    return { ok, takenIn, archived, echoes, warnings: [...warnings, ...unsaid] };
  });
}

/** A row that a tick closed is left alone: its entry is on that branch, and a merge will bring it. */
async function takeInClosedRows(workspace: Workspace): Promise<{ takenIn: TakenIn[]; failures: string[] }> {
  const { pkb } = workspace;
  const failures = new Set<string>();
  if (!pkb) return { takenIn: [], failures: [] };
  const tree = await withFiles(workspace, () => readWorkTree(workspace));
  const ledger = workspace.ledger.read();
  const open = tree
    .links(tree.linked.keys())
    .filter((link) => link.inTodo.length === 1 && !isResolved(link.task.state));
  const found = await mapInParallel(open, async ({ row: pkbId, task }): Promise<TakenIn[]> => {
    const row = await attempt(() => pkb.get(pkbId));
    if (row instanceof SyncError) failures.add(row.message);
    if (!row || row instanceof SyncError || !isClosed(row) || closedByEcho(row, ledger)) return [];
    return [{ pkbId, title: task.title, state: row.status === 'done' ? 'done' : 'superseded' }];
  });
  const takenIn = found.flat();
  for (const state of takenIn.length > 0 ? (['done', 'superseded'] as const) : []) {
    const rows = new Set(takenIn.filter((each) => each.state === state).map((each) => each.pkbId));
    await editTodo(workspace, (todo) =>
      setState(
        todo,
        todo.tasks.filter((task) => rows.has(task.pkbId ?? '') && !isResolved(task.state)),
        state,
      ),
    );
  }
  return { takenIn, failures: [...failures] };
}
