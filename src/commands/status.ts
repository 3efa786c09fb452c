import { attempt, SyncError } from '../base/errors.js';
import { plural, printable } from '../base/text.js';
import { hasOneFile } from '../config/task-files.js';
import { readableBelow } from '../pkb/family.js';
import type { Binding } from '../plan/claims/binding.js';
import { holderOnRow } from '../plan/claims/holders.js';
import type { Quiet } from '../plan/claims/quiet.js';
import { waitingIn } from '../plan/completion/owed.js';
import { type Verdict, verdictOf } from '../plan/drift/finding.js';
import { type FileProgress, progressOfFiles } from '../plan/files/file-progress.js';
import type { Tree } from '../plan/files/tree.js';
import { type Progress, progressOf } from '../plan/rows/progress.js';
import { sentBackNotes } from '../run/claims/give-back.js';
import { quietAmong } from '../run/claims/quiet-claims.js';
import type { EchoReport } from '../run/completion/reconcile.js';
import type { Context } from '../run/context.js';
import { NO_PKB_NOTE } from '../run/drift/judge.js';
import { surveyWorkTree } from '../run/drift/survey.js';
import { Repositories } from '../run/rows/repository.js';
import { wrongPkbWarnings } from '../run/rows/wrong-pkb.js';
import { missingTrunk } from '../run/trunk/trunk-health.js';
import { checkInstructions } from '../setup/agents/instructions.js';
import { findHookSite } from '../setup/hook-site.js';
import { wiringSteps } from '../setup/install.js';
import { subtree } from '../todo/parse.js';
import type { TaskState } from '../todo/states.js';
import { fileLines } from '../view/board.js';
import type { Colors } from '../view/colors.js';
import { quietWords, takeOverCommand } from '../view/quiet.js';
import { driftLines, echoWords, MANY, title } from '../view/sync.js';
import type { Command } from './command.js';

export interface BindingStatus {
  pkbId: string | null;
  title: string | null;
  session: string;
  worktree: string | null;
  progress: Progress;
}

export interface StatusResult extends Verdict {
  todo: string;
  /** Where there are several task files. */
  files?: FileProgress[];
  pkb: string | null;
  tasks: Record<TaskState, number>;
  bindings: BindingStatus[];
  /** Anyone's, in this repository. */
  quiet: (Quiet & { pkbId: string; title: string; holder: string })[];
  waiting: EchoReport[];
  pkbSeemsWrong?: true;
}

export const status: Command<object, StatusResult> = {
  name: 'status',
  summary: 'tasks, claims, and where todo.md and the PKB disagree',
  params: {},
  access: 'reads',
  surveysRows: true,
  tool: { description: 'Tasks by state, claims, ticks not yet marked done, and where todo.md and the PKB disagree.' },
  async run(context) {
    // Side by side, so that git works while the rows are read.
    const [unwired, { warnings }, result] = await Promise.all([
      findHookSite(context).then((site) => wiringSteps(context, site)),
      checkInstructions(context),
      overview(context),
    ]);
    if (unwired.length > 0) result.notes.push('Git does not run all of the hooks here. Run `pkb-sync doctor`.');
    result.notes.push(...warnings);
    return result;
  },
  render: statusLines,
};

/** All that `status` says of tasks and rows. */
export async function overview(context: Context): Promise<StatusResult> {
  const tree = await context.files.read('work');
  tree.checkReadable();
  // First, so that a large folder makes its index before any row is looked up.
  const { findings, glanced } = await surveyWorkTree(context, tree);
  const tasks = { active: 0, deferred: 0, done: 0, superseded: 0, absorbed: 0, unknown: 0 };
  for (const task of tree.tasks) tasks[task.state]++;
  const ledger = context.ledger.read();
  const waiting = waitingIn(tree, ledger).map((link): EchoReport => {
    const { outcome = 'unsent', cause, detail } = ledger.recordFor(link) ?? {};
    return { pkbId: link.row, title: link.task.title, outcome, cause, detail };
  });
  const bindings = await Promise.all(context.bindings.all().map((binding) => describeBinding(context, tree, binding)));

  const notes = [...tree.todos.flatMap(({ warnings }) => warnings), ...(context.pkb ? [] : [NO_PKB_NOTE])];
  for (const { row, unfinished } of context.bindings.all()) {
    if (unfinished) notes.push(`The pull of ${row} was cut short. Run \`pkb-sync pull\` again in its session.`);
  }
  const doubts = await wrongPkbWarnings(context, context.pkb, tree, [...glanced.values()]);
  notes.push(...doubts, ...(await sentBackNotes(context)), ...(await missingTrunk(context)));
  const verdict = verdictOf(findings, notes, context.options.asTools);
  return {
    ...verdict,
    todo: context.file,
    ...(!hasOneFile(context.config) && { files: progressOfFiles(tree) }),
    pkb: context.pkb?.label ?? null,
    tasks,
    bindings,
    quiet: await quietClaims(context),
    waiting,
    ...(doubts.length > 0 && { pkbSeemsWrong: true }),
  };
}

async function quietClaims(context: Context): Promise<StatusResult['quiet']> {
  const found = await attempt(async () => {
    const { rows = [] } = (await context.pkb?.list({ statuses: ['in_progress'] })) ?? {};
    return rows.length === 0 ? [] : quietAmong(context, await (await Repositories.seenFrom(context)).inSight(rows));
  });
  return (found instanceof SyncError ? [] : found).map(({ row, quiet }) => ({
    pkbId: row.id,
    title: row.title,
    holder: holderOnRow(row),
    ...quiet,
  }));
}

/** Progress counts the rows below the task, or its lines here where it has no rows below it. */
async function describeBinding(
  { pkb }: Context,
  tree: Tree,
  { row: id, session, worktree }: Binding,
): Promise<BindingStatus> {
  const task = id === null ? undefined : tree.link(id)?.task;
  const fromPkb = await attempt(async () => {
    const row = id === null ? null : await pkb?.get(id);
    return row && pkb ? { title: row.title, rows: await readableBelow(pkb, row) } : null;
  });
  const known = fromPkb instanceof SyncError ? null : fromPkb;
  const archivedBelow = task
    ? tree.history.resolutions(
        tree.history
          .holding(task.title.match(/[\w ]+/)?.[0] ?? '"parent"')
          .filter(({ meta }) => meta.parent === task.title),
      )
    : [];
  const lines = [...(task ? subtree(task).slice(1) : []), ...archivedBelow.map((each) => each.task)];
  const states = known?.rows.length ? known.rows.map((row) => row.status) : lines.map((line) => line.state);
  return { pkbId: id, title: known?.title ?? task?.title ?? null, session, worktree, progress: progressOf(states) };
}

function statusLines(status: StatusResult, colors: Colors): string[] {
  const counts = Object.entries(status.tasks).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []));
  const label = (text: string): string => colors.bold(text.padEnd(8));
  const bindings = status.bindings.flatMap(({ pkbId, title: text, progress, worktree, session }) => {
    if (pkbId === null) return [];
    const done =
      progress.total > 0
        ? `, ${progress.done} of ${progress.total} done${progress.handedOff ? `, ${progress.handedOff} waiting for a merge` : ''}`
        : '';
    const where = printable(`session ${session}${worktree ? ` in ${worktree}` : ''}`);
    return [`${label('Claimed')}${printable(pkbId)} ${title(text ?? '')}${done}`, `${label('')}${colors.dim(where)}`];
  });
  return [
    `${label('Tasks')}${counts.join(', ') || 'none'} in ${status.files ? plural(status.files.length, 'file') : printable(status.todo)}`,
    ...fileLines(status.files ?? [], colors).map((line) => `${label('')}${line}`),
    `${label('PKB')}${printable(status.pkb ?? 'none')}`,
    ...bindings,
    ...status.quiet.flatMap((claim) => [
      `${label('Quiet')}${printable(claim.pkbId)} ${title(claim.title)}: ${printable(claim.holder)}, ${quietWords(claim)}`,
      `${label('')}${colors.dim(printable(`To take it over, run \`${takeOverCommand(claim.pkbId, claim)}\`.`))}`,
    ]),
    ...status.waiting
      .slice(0, MANY)
      .map((echo) => `${label('Ticked')}${title(echo.title)}: ${echoWords(echo, colors)}`),
    ...(status.waiting.length > MANY ? [`${label('')}and ${status.waiting.length - MANY} more`] : []),
    '',
    ...(status.drift.length > 0
      ? driftLines(status.drift, colors)
      : [
          status.pkbSeemsWrong
            ? `${colors.yellow('!')} This PKB lacks most of the linked tasks.`
            : `${colors.green('✓')} No problems.`,
        ]),
  ];
}
