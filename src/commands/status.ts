import { attempt, SyncError } from '../base/errors.js';
import { waitingIn } from '../plan/echo.js';
import type { Tree } from '../plan/tree.js';
import type { Binding } from '../session/binding.js';
import { findHookSite } from '../setup/hook-site.js';
import { wiringSteps } from '../setup/install.js';
import type { CloneOptions } from '../sync/clone.js';
import type { EchoReport } from '../sync/echo.js';
import { NO_PKB_NOTE, type Verdict, verdictOf } from '../sync/judge.js';
import { surveyWorkTree } from '../sync/survey.js';
import { readWorkTree } from '../sync/trees.js';
import { type Workspace, withWorkspace } from '../sync/workspace.js';
import { subtree } from '../todo/parse.js';
import type { TaskState } from '../todo/states.js';

export interface BindingStatus {
  pkbId: string | null;
  title: string | null;
  session: string;
  worktree: string | null;
  progress: { done: number; total: number };
}

export interface StatusResult extends Verdict {
  todo: string;
  pkb: string | null;
  tasks: Record<TaskState, number>;
  bindings: BindingStatus[];
  waiting: EchoReport[];
}

export function status(options: CloneOptions): Promise<StatusResult> {
  return withWorkspace(options, async (workspace) => {
    const tree = await readWorkTree(workspace);
    tree.checkReadable();
    const tasks = { active: 0, deferred: 0, done: 0, superseded: 0, absorbed: 0, unknown: 0 };
    for (const task of tree.todo.tasks) tasks[task.state]++;
    const ledger = workspace.ledger.read();
    const waiting = waitingIn(tree, ledger).map((link): EchoReport => {
      const { outcome = 'unsent', detail } = ledger.recordFor(link) ?? {};
      return { pkbId: link.row, title: link.task.title, outcome, detail };
    });
    const bindings = await Promise.all(
      workspace.bindings.all().map((binding) => describeBinding(workspace, tree, binding)),
    );

    const notes = [...tree.todo.warnings, ...(workspace.pkb ? [] : [NO_PKB_NOTE])];
    const unwired = await wiringSteps(workspace, await findHookSite(workspace));
    if (unwired.length > 0) notes.push('Git does not run all of the hooks here. Run `pkb-sync doctor`.');
    for (const { row, unfinished } of workspace.bindings.all()) {
      if (unfinished) notes.push(`The pull of ${row} was cut short. Run \`pkb-sync pull\` again in its session.`);
    }
    const verdict = verdictOf(await surveyWorkTree(workspace, tree), notes);
    return { ...verdict, todo: workspace.config.todo, pkb: workspace.pkb?.label ?? null, tasks, bindings, waiting };
  });
}

/** Progress counts the rows below the task, or its lines here where it has no rows below it. */
async function describeBinding(
  { pkb }: Workspace,
  tree: Tree,
  { row: id, session, worktree }: Binding,
): Promise<BindingStatus> {
  const task = id === null ? undefined : tree.link(id)?.task;
  const fromPkb = await attempt(async () => {
    const row = id === null ? null : await pkb?.get(id);
    return row && pkb ? { title: row.title, rows: (await pkb.family(row)).descendants.map((each) => each.row) } : null;
  });
  const known = fromPkb instanceof SyncError ? null : fromPkb;
  const archivedBelow = task
    ? tree.history.tasks(tree.history.entries.filter(({ meta }) => meta.parent === task.title))
    : [];
  const lines = [...(task ? subtree(task).slice(1) : []), ...archivedBelow.map((each) => each.task)];
  const states = known?.rows.length ? known.rows.map((row) => row.status) : lines.map((line) => line.state);
  const counted = states.filter((state) => !['cancelled', 'superseded', 'absorbed'].includes(state));
  const progress = { done: counted.filter((state) => state === 'done').length, total: counted.length };
  return { pkbId: id, title: known?.title ?? task?.title ?? null, session, worktree, progress };
}
