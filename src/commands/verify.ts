import { codeSpan } from '../base/code-span.js';
import { groupBy, uniqueBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { bindingInSight } from '../plan/claims/holders.js';
import { nameOf } from '../plan/drift/finding.js';
import type { Tree } from '../plan/files/tree.js';
import { type NeededCheck, whyMissing } from '../plan/proof/proof.js';
import { keyOfWork, ticksSince, type Work, workOfEntry, workOfLine, workOfRow } from '../plan/proof/work.js';
import { type EchoReport, reconcile } from '../run/completion/reconcile.js';
import type { Context } from '../run/context.js';
import { rangeSince } from '../run/drift/range.js';
import { readRecovered } from '../run/files/edit-files.js';
import { readRevisions } from '../run/files/revisions.js';
import { NeededChecks } from '../run/proof/needed-checks.js';
import { Prover } from '../run/proof/prover.js';
import { runCheck } from '../run/proof/run-check.js';
import { proverFor, unprovedHere, unprovedOnTrunk } from '../run/proof/unproved.js';
import { idFor } from '../run/rows/find-row.js';
import { land } from '../run/trunk/land.js';
import { closedBy } from '../run/trunk/landed.js';
import { findTask, matchTasks } from '../todo/select.js';
import { echoFailures, movementLines } from '../view/sync.js';
import type { Command } from './command.js';
import { TASK } from './params.js';

interface VerifyInput {
  task?: string | undefined;
  base?: string | undefined;
}

export interface VerifyResult {
  ok: boolean;
  /** `passed` is null in a dry run. */
  checks: { command: string; passed: boolean | null; seconds: number; reason: string | null; tasks: string[] }[];
  echoes: EchoReport[];
  warnings: string[];
}

type Job = NeededCheck & { work: Work };

export const verify: Command<VerifyInput, VerifyResult> = {
  name: 'verify',
  summary: "run a task's checks; a pass lets its tick count",
  params: {
    task: {
      ...TASK,
      positional: 'optional',
      help: 'by default the claimed task, and every tick that waits for a check',
    },
    base: {
      type: 'text',
      value: 'ref',
      help: 'for CI: run the checks of the ticks since this commit, and change no task',
    },
  },
  access: 'writes',
  skipsCatchUp: true,
  prepare({ task, base }) {
    if (task !== undefined && base !== undefined)
      throw new SyncError('usage', 'verify takes a task or --base, and not both.', 'Leave one out.');
    return undefined;
  },
  run: (context, { task, base }) => (base === undefined ? verifyHere(context, task) : verifySince(context, base)),
  render({ checks, echoes }, colors) {
    const lines = checks.map(({ command, passed, seconds, reason }) => {
      const name = printable(codeSpan(command));
      if (passed === null) return `Would run ${name}`;
      return passed
        ? `${colors.green('✓')} ${name} passed in ${seconds} s`
        : `${colors.red('✗')} ${name} ${printable(reason ?? '')}.`;
    });
    return [...(lines.length > 0 ? lines : ['There is no check to run.']), ...movementLines({ echoes }, colors)];
  },
  warnings: ({ echoes }) => echoFailures(echoes),
};

async function verifyHere(context: Context, query: string | undefined): Promise<VerifyResult> {
  const tree = await readRecovered(context);
  const claimed = bindingInSight(context.claimant())?.row;
  const works =
    query === undefined
      ? [
          ...(claimed ? [workOfRow(claimed, tree.link(claimed))] : []),
          ...(await unprovedHere(context, tree)).map(({ work }) => work),
          ...(await unprovedOnTrunk(context, tree)).map(({ work }) => work),
        ]
      : [await findWork(context, tree, query)];
  const prover = proverFor(context, tree, null);
  const jobs: Job[] = [];
  for (const work of works) jobs.push(...(await prover.needed(work, null)).map((check) => ({ ...check, work })));
  const checks = await runAll(context, jobs);
  const ok = checks.every(({ passed }) => passed !== false);
  if (!checks.some(({ passed }) => passed)) return { ok, checks, echoes: [], warnings: ok ? [] : [WAY_ON] };

  // A check may run for minutes, while other sessions change the files and the rows.
  const now = await context.files.read('work');
  const rows = works.flatMap(({ row }) => (row !== null && now.link(row)?.task.state === 'done' ? row : []));
  const committed = context.repo.head ? await context.files.read('head', true) : now;
  const sent = await reconcile(context, now, {
    rows: rows.filter((row) => committed.tickOf(row)),
    waiting: 'all',
    doubted: new Set(rows),
  });
  const echoes = [...sent, ...closedBy(await land(context, null))].filter(({ outcome }) => outcome !== 'unverified');
  const left = ok ? await unprovedHere(context, now) : [];
  const warnings = left
    .filter(({ work }) => works.some((each) => keyOfWork(each) === keyOfWork(work)))
    .map(({ work, proof }) => `${nameOfWork(work)} waits for a commit. ${whyMissing(proof)} ${COMMIT_IT}`);
  return { ok, checks, echoes, warnings: ok ? warnings : [WAY_ON] };
}

const WAY_ON =
  'Mend the code, and run `pkb-sync verify` again. If you cannot, take any tick back with `pkb-sync reopen <task>`.';
const COMMIT_IT =
  'Commit those files, and the pass counts. If they do not belong, remove or ignore them, and verify again.';

const nameOfWork = ({ row, task }: Work): string => nameOf(row, task?.title ?? '');

/** A line, an archived task with no row, or any row. */
async function findWork(context: Context, tree: Tree, query: string): Promise<Work> {
  const line = tree.isArchivedId(query) ? undefined : findTask(tree.todo, query);
  if (line) return workOfLine(tree, line);
  const archived = tree.link(query)
    ? undefined
    : tree.history.tasks().findLast(({ task }) => matchTasks([task], query).length > 0);
  if (archived) return workOfEntry(archived);
  const id = await idFor(context, query);
  if (!tree.link(id)) await context.requirePkb().require(id);
  return workOfRow(id, tree.link(id));
}

async function verifySince(context: Context, base: string): Promise<VerifyResult> {
  const { head } = context.repo;
  if (head === null) return { ok: true, checks: [], echoes: [], warnings: [] };
  const { range, commit } = await rangeSince(context, head, base);
  const [tree, bases] = await Promise.all([context.files.read('head'), readRevisions(context, range.bases)]);
  const prover = new Prover(context, new NeededChecks(context, tree, head, [commit]));
  const [jobs, warnings]: [Job[], string[]] = [[], []];
  for (const work of ticksSince(tree, bases)) {
    const needed = await prover.needed(work, null);
    const waiver = needed.length > 0 ? await prover.waiverFor(work) : undefined;
    if (waiver === undefined) jobs.push(...needed.map((check) => ({ ...check, work })));
    else warnings.push(`The checks of ${nameOfWork(work)} are waived: ${waiver}`);
  }
  const checks = await runAll(context, jobs);
  const ok = checks.every(({ passed }) => passed !== false);
  const way =
    'Mend the code, or take the tick back. To waive a check, end a commit\'s message with "PKB-Waive: <id> <reason>".';
  return { ok, checks, echoes: [], warnings: [...warnings, ...(ok ? [] : [way])] };
}

/** Each distinct command once. A note that cannot be run stops them all beforehand. */
async function runAll(context: Context, jobs: Job[]): Promise<VerifyResult['checks']> {
  const broken = jobs.find(({ fault }) => fault);
  if (broken) {
    const first = broken.work.isListed
      ? ''
      : `Run \`pkb-sync reopen ${broken.work.row ?? '<task>'}\` to bring the task back. `;
    throw new SyncError('unreadable', broken.fault as string, `${first}A check reads: - verify: \`npm test\``);
  }
  const checks: VerifyResult['checks'] = [];
  for (const [command, some] of groupBy(jobs, (job) => job.command)) {
    const works = uniqueBy(
      some.map(({ work }) => work),
      keyOfWork,
    );
    const tasks = works.map(({ row, task }) => row ?? task?.title ?? '');
    if (context.disk.dryRun) {
      checks.push({ command, passed: null, seconds: 0, reason: null, tasks });
      continue;
    }
    const keeper = some.find(({ keptBy }) => keptBy)?.keptBy;
    context.options.onOutput?.(`$ ${printable(command)}${keeper ? `   # from ${keeper}` : ''}\n`);
    const { failure, seconds } = await runCheck(context, command, works.map(keyOfWork));
    checks.push({ command, passed: !failure, seconds, reason: failure?.reason ?? null, tasks });
  }
  return checks;
}
