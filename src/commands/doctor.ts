import { attempt, SyncError } from '../base/errors.js';
import { plural, printable } from '../base/text.js';
import { hasOneFile } from '../config/task-files.js';
import { oldGitFault } from '../git/version.js';
import { waitingIn } from '../plan/completion/owed.js';
import { shellLine } from '../plan/drift/fix.js';
import { reconcile } from '../run/completion/reconcile.js';
import { type Context, NO_PKB } from '../run/context.js';
import { staleBindings } from '../run/drift/survey.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { wrongPkbWarnings } from '../run/rows/wrong-pkb.js';
import { examineTrunk } from '../run/trunk/trunk-health.js';
import { findHookSite } from '../setup/hook-site.js';
import { driverInstallSteps, hookInstallSteps } from '../setup/install.js';
import { driverFiles } from '../setup/merge-driver.js';
import { jjProblems, probeHooks } from '../setup/probe.js';
import { applySteps, problemsOf, type Step } from '../setup/step.js';
import { unrecordedWarnings } from '../setup/team-remote.js';
import type { Colors } from '../view/colors.js';
import type { Command } from './command.js';

interface DoctorInput {
  fix?: boolean | undefined;
}

export interface Checkup {
  name: 'config' | 'files' | 'hooks' | 'driver' | 'pkb' | 'trunk' | 'bindings' | 'echoes';
  ok: boolean;
  /** What was found to be right, or each thing that is wrong with its next step. */
  messages: string[];
}

export interface DoctorResult {
  ok: boolean;
  checks: Checkup[];
  changes: string[];
  warnings: string[];
}

export const doctor: Command<DoctorInput, DoctorResult> = {
  name: 'doctor',
  summary: 'prove that git runs the hooks and that the PKB answers',
  params: { fix: { type: 'flag', help: 'repair the hooks and the merge driver, and send ticks that failed again' } },
  access: 'writes',
  mustWrite: ({ fix }) => (fix ? 'state' : 'nothing'),
  tool: {
    effect: 'reads',
    description: 'Whether git runs the hooks and the PKB answers. It repairs nothing.',
    leavesOut: ['fix'],
  },
  needsNoConfig: true,
  run,
  render: doctorLines,
};

async function run(context: Context, input: DoctorInput): Promise<DoctorResult> {
  const checks: Checkup[] = [];
  const changes: string[] = [];
  const check = async (name: Checkup['name'], fine: string, find: () => Promise<string[]>): Promise<void> => {
    const found = await attempt(find);
    const problems = found instanceof SyncError ? [found.message] : found;
    checks.push({
      name,
      ok: problems.length === 0,
      messages: problems.length === 0 ? [fine] : [...new Set(problems)],
    });
  };
  const mend = async (plan: () => Promise<Step[]>): Promise<string[]> => {
    if (input.fix) changes.push(...(await applySteps(await plan(), context.disk.dryRun)));
    return problemsOf(await plan());
  };

  const config = await attempt(() => context.config);
  // A repository that was never set up has nothing to examine, and --fix must not wire it.
  if (config instanceof SyncError && config.kind === 'usage') throw config;
  await check('config', 'The config is valid.', async () => (config instanceof SyncError ? [config.message] : []));
  await check('hooks', 'Git reaches every hook from this worktree.', async () => {
    const problems = await mend(async () => hookInstallSteps(context, await findHookSite(context)));
    const ofGit = problems.length > 0 ? problems : probeHooks(context, await findHookSite(context));
    const oldGit = await oldGitFault();
    return [...ofGit, ...jjProblems(context), ...(oldGit ? [oldGit.message] : [])];
  });
  if (!(config instanceof SyncError)) {
    // The driver's lines in .gitattributes name the hooks' folder, which is unknown while the hooks are off.
    const site = await findHookSite(context);
    if (!site.off) {
      await check('driver', 'The merge driver is set up.', async () => {
        const problems = await mend(() => driverInstallSteps(context, site));
        return problems.length > 0 ? problems : overriddenDrivers(context);
      });
    }
    await check(
      'files',
      `${hasOneFile(context.config) ? context.file : 'The task files'} and the devlog can be read.`,
      async () => {
        const tree = await context.files.read('work');
        tree.checkReadable();
        if (!hasOneFile(context.config)) return tree.warnings();
        if ((await context.files.readTodoText()) !== null) return tree.todo.warnings;
        return [`${context.file} is missing. Restore it, or run \`pkb-sync init\` for a new one.`];
      },
    );
  }
  await check('pkb', context.pkb ? `The PKB at ${context.pkb.label} answers.` : NO_PKB, async () => {
    await context.pkb?.ping();
    return [];
  });
  if (!(config instanceof SyncError)) {
    const trunk = await attempt(() => examineTrunk(context, input.fix ? changes : null));
    await check('trunk', trunk instanceof SyncError ? '' : `The trunk is ${trunk.name}.`, async () =>
      trunk instanceof SyncError ? [trunk.message] : trunk.problems,
    );
    await check('bindings', 'No claim is stale.', async () =>
      (await staleBindings(context)).map(({ message, fix }) => `${message} Run \`${fix.map(shellLine)[0]}\`.`),
    );
    await check('echoes', 'No tick has failed to reach the PKB.', () =>
      failedEchoes(context, input.fix ? changes : null),
    );
  }
  return {
    ok: checks.every(({ ok }) => ok),
    checks,
    changes: [...new Set(changes)],
    warnings: [
      ...(await doubtsOnPkb(context)),
      ...(config instanceof SyncError ? [] : await unrecordedWarnings(context)),
    ],
  };
}

async function overriddenDrivers(context: Context): Promise<string[]> {
  return (await driverFiles(context))
    .filter(({ driver, actual }) => actual !== driver)
    .map(
      ({ path, actual }) =>
        `${path} merges with "${actual}". Remove that line from .git/info/attributes or a nearer .gitattributes.`,
    );
}

/** Signs of a wrong PKB only warn, since teammates may each keep one of their own. */
async function doubtsOnPkb(context: Context): Promise<string[]> {
  const tree = await attempt(() => treeIfAny(context));
  return tree && !(tree instanceof SyncError) ? wrongPkbWarnings(context, context.pkb, tree) : [];
}

/** The ticks that failed to reach the PKB. With `changes`, as under --fix, they are sent again first. */
async function failedEchoes(context: Context, changes: string[] | null): Promise<string[]> {
  if (context.ledger.isDamaged()) {
    if (!changes)
      return [
        `${context.ledger.path} is damaged, so unsent ticks and waivers are forgotten. Run \`pkb-sync doctor --fix\`.`,
      ];
    await context.ledger.record([]);
    await reconcile(context, await context.files.read('head'), { all: {} });
    changes.push('Made the record of sent ticks again from the devlog');
  }
  const tree = await context.files.read('work');
  if (changes) {
    const sent = await reconcile(context, tree, { waiting: 'all' });
    for (const { pkbId } of sent.filter(({ outcome }) => outcome === 'completed')) changes.push(`Marked ${pkbId} done`);
  }
  const ledger = context.ledger.read();
  const failed = waitingIn(tree, ledger).filter(
    (link) => !['claimed', 'unverified', 'open-children'].includes(ledger.recordFor(link)?.outcome ?? ''),
  );
  return failed.length > 0
    ? [`${plural(failed.length, 'tick has', 'ticks have')} not reached the PKB. Run \`pkb-sync sync\`.`]
    : [];
}

function doctorLines({ checks, changes }: DoctorResult, colors: Colors): string[] {
  return [
    ...changes.map((change) => `${colors.cyan('+')} ${printable(change)}`),
    ...checks.flatMap(({ ok, messages }) =>
      messages.map((message) => `${ok ? colors.green('✓') : colors.red('✗')} ${printable(message)}`),
    ),
  ];
}
