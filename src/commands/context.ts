import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { goalOf, isHandedOff, type Row } from '../pkb/row.js';
import type { Drift } from '../plan/finding.js';
import { hasFailed, type Ledger } from '../plan/ledger.js';
import type { Tree } from '../plan/tree.js';
import { ownBinding } from '../sync/claims.js';
import type { CloneOptions } from '../sync/clone.js';
import { invocation } from '../sync/invocation.js';
import { verdictOf } from '../sync/judge.js';
import { surveyWorkTree } from '../sync/survey.js';
import { readWorkTree } from '../sync/trees.js';
import { type Workspace, withWorkspace } from '../sync/workspace.js';
import { subtree, type Task } from '../todo/parse.js';
import { isResolved } from '../todo/states.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { type LogEntry, logEntries } from './log.js';

export interface BoundTask {
  pkbId: string;
  title: string;
  goal: string | null;
  /** It is ticked, and only `release` is left to do. */
  awaitsRelease: boolean;
  children: TaskSummary[];
}

export interface Context {
  /** How to start this program here. */
  command: string;
  bound: BoundTask | null;
  /** In these lists `depth` counts only the ancestors that are in the same list. */
  active: TaskSummary[];
  deferred: TaskSummary[];
  drift: Drift[];
  recent: LogEntry[];
  notes: string[];
}

/** An agent's session waits on this, so the PKB gets only a moment. */
const PATIENCE_MS = 1000;
const RECENT_ENTRIES = 5;

export function context(options: CloneOptions): Promise<Context> {
  return withWorkspace({ ...options, patience: PATIENCE_MS }, async (workspace) => {
    const tree = await readWorkTree(workspace);
    tree.checkReadable();
    const ledger = workspace.ledger.read();
    const boundId = (ownBinding(workspace) ?? onlyBindingHere(workspace))?.row;
    const open = tree.todo.tasks.filter((task) => !isResolved(task.state));
    const ids = [...new Set([boundId, ...open.map((task) => task.pkbId)])].filter((id) => typeof id === 'string');
    const [judged, answers] = await Promise.all([
      surveyWorkTree(workspace, tree),
      mapInParallel(ids, async (id) => [id, await attempt(() => workspace.pkb?.get(id))] as const),
    ]);
    const rows = new Map(
      answers.flatMap(([id, row]) => (row && !(row instanceof SyncError) ? [[id, row] as const] : [])),
    );
    const shown = open.filter(({ pkbId }) => pkbId === null || !wasHandedOff(rows.get(pkbId), pkbId, ledger));

    // A tick that the next commit will echo is no drift, nor is our own short wait.
    const failed = new Set(ledger.waiting().flatMap(({ row, outcome }) => (hasFailed(outcome) ? row : [])));
    const blocking = judged.filter(
      ({ level, kind, pkbId }) =>
        level === 'block' && ((kind !== 'unsynced' && kind !== 'unreachable') || failed.has(pkbId ?? '')),
    );
    const isAway = answers.some(([, row]) => row instanceof SyncError && row.kind === 'unreachable');
    const { history } = tree;
    return {
      command: invocation(workspace.repo.root),
      bound: boundId ? boundTask(boundId, rows.get(boundId), tree, shown) : null,
      active: outline(shown.filter((task) => task.state !== 'deferred')),
      deferred: outline(shown.filter((task) => task.state === 'deferred')),
      drift: verdictOf(blocking, []).drift,
      recent: logEntries(history.tasks(history.entries.slice(-2 * RECENT_ENTRIES))).slice(-RECENT_ENTRIES),
      notes: [
        ...tree.todo.warnings,
        ...(isAway ? ['The PKB did not answer in time, so some rows were not checked.'] : []),
      ],
    };
  });
}

/** `/clear` gives an agent a new session id, and its task should still be in sight. */
function onlyBindingHere({ bindings, repo }: Workspace): { row: string | null } | undefined {
  const here = bindings.all().filter((binding) => binding.worktree === repo.root);
  return here.length === 1 ? here[0] : undefined;
}

function wasHandedOff(row: Row | undefined, id: string, ledger: Ledger): boolean {
  if (row) return isHandedOff(row);
  const last = ledger.recordsOf(id).at(-1);
  return !last?.spent && (last?.releasedAs === 'merge_ready' || last?.releasedAs === 'review');
}

function outline(tasks: Task[]): TaskSummary[] {
  const listed = new Set(tasks);
  const depthOf = ({ parent }: Task): number => (parent ? depthOf(parent) + Number(listed.has(parent)) : 0);
  return tasks.map((task) => ({ ...summarize(task), depth: depthOf(task) }));
}

function boundTask(pkbId: string, row: Row | undefined, tree: Tree, shown: Task[]): BoundTask {
  const link = tree.link(pkbId);
  const task = link?.archived ? undefined : link?.task;
  const below = new Set(task ? subtree(task).slice(1) : []);
  const notes = task ? tree.todo.lines.slice(task.start + 1, task.children[0]?.start ?? task.end).join('') : '';
  return {
    pkbId,
    title: row?.title ?? link?.task.title ?? pkbId,
    goal: (row && goalOf(row)) ?? /Goal: (.*)/.exec(notes)?.[1] ?? null,
    awaitsRelease: link?.task.state === 'done',
    children: outline(shown.filter((each) => below.has(each))),
  };
}
