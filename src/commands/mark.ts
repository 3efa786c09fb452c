import { attempt, SyncError } from '../base/errors.js';
import { awaitsWork } from '../pkb/row.js';
import { waitingIn } from '../plan/echo.js';
import { isSettled } from '../plan/ledger.js';
import { editTodo } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { type EchoReport, echo } from '../sync/echo.js';
import { readWorkTree } from '../sync/trees.js';
import { NO_PKB, type Workspace, withWorkspace } from '../sync/workspace.js';
import { setState } from '../todo/edit.js';
import type { Task } from '../todo/parse.js';
import { findTask, linkedTask, noSuchTask } from '../todo/select.js';
import type { KnownState } from '../todo/states.js';
import { summarize, type TaskSummary } from '../todo/summary.js';

export interface MarkOptions extends CloneOptions {
  task: string;
  /** The row that takes a superseded or absorbed task's place. */
  by?: string | undefined;
  /** `task` is a row's id, and must not be taken for a line number or a title. */
  byIdOnly?: boolean;
}

export interface MarkResult {
  /** `line` is null when the task was in the devlog already. */
  task: Omit<TaskSummary, 'line'> & { line: number | null };
  echoes: EchoReport[];
  warnings: string[];
}

/** `done`, `defer`, `supersede` and `absorb`. Only `done` reaches the PKB's rows. */
export function mark(state: Exclude<KnownState, 'active'>, options: MarkOptions): Promise<MarkResult> {
  return withWorkspace(options, async (workspace) => {
    if (options.by !== undefined) await checkSuccessor(workspace, options.by);
    const isId = options.byIdOnly || (await readWorkTree(workspace)).isArchivedId(options.task);
    let marked: Task | undefined;
    const todo = await editTodo(workspace, (before) => {
      marked = isId ? linkedTask(before, options.task) : findTask(before, options.task);
      return marked ? setState(before, [marked], state, options.by) : before;
    });
    const tree = await readWorkTree(workspace);
    const link = marked?.pkbId === null ? null : tree.link(marked?.pkbId ?? options.task);
    if (!marked && link?.task.state !== state) {
      if (!link) throw noSuchTask(todo, options.task);
      throw new SyncError(
        'refused',
        `${link.row} is in the devlog as ${link.task.state}.`,
        `Run \`pkb-sync reopen ${link.row}\` first.`,
      );
    }
    const task = marked ? { ...summarize(marked), state } : { ...summarize(link?.task as Task), line: null };
    if (state !== 'done' || !link) return { task, echoes: [], warnings: [] };

    const warnings = workspace.pkb ? [] : [NO_PKB];
    if (link.inTodo.length > 1)
      warnings.push(`${link.row} is linked twice, so it is not echoed. Run \`pkb-sync resolve ${link.row} --accept\`.`);
    if (marked && marked.state !== 'done') warnings.push(...(await retireEarlierEcho(workspace, link.row)));
    // A parent may have been waiting for this task.
    const ledger = workspace.ledger.read();
    const parents = waitingIn(tree, ledger).filter((each) => ledger.recordFor(each)?.outcome === 'open-children');
    const echoes = await echo(workspace, [link, ...parents], { commit: null, branch: workspace.repo.branch });
    return {
      task,
      echoes: echoes.filter(({ pkbId, outcome }) => pkbId === link.row || outcome === 'completed'),
      warnings,
    };
  });
}

/** An earlier tick was echoed, then taken back, and its row reopened. This one is new. Gives back warnings. */
async function retireEarlierEcho({ ledger, pkb }: Workspace, id: string): Promise<string[]> {
  const outcome = ledger.read().unspent(id)?.outcome;
  const row = outcome && isSettled(outcome) ? await attempt(() => pkb?.get(id)) : null;
  if (!row || row instanceof SyncError || !awaitsWork(row)) return [];
  if (outcome === 'released')
    return [
      `${id} was sent back after its release, so it stays ${row.status}. Run \`pkb-sync pull ${id}\` to finish it.`,
    ];
  await ledger.update((latest) => latest.withdraw(id));
  return [];
}

/** Offline the id is taken on trust, as long as it can stand in a comment. */
async function checkSuccessor({ pkb }: Workspace, by: string): Promise<void> {
  if (!/^[^\s<>`]+$/.test(by)) throw new SyncError('usage', `--by ${by} is not an id.`, 'Give the id of a row.');
  const row = await attempt(() => pkb?.require(by));
  if (row instanceof SyncError && row.kind === 'usage') throw row;
}
