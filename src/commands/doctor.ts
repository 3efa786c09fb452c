import { attempt, SyncError } from '../base/errors.js';
import { plural } from '../base/text.js';
import { waitingIn } from '../plan/echo.js';
import { findHookSite } from '../setup/hook-site.js';
import { driverInstallSteps, hookInstallSteps } from '../setup/install.js';
import { driverFiles } from '../setup/merge-driver.js';
import { probeHooks } from '../setup/probe.js';
import { applySteps, type Step } from '../setup/step.js';
import { type Clone, type CloneOptions, withClone } from '../sync/clone.js';
import { echoAllOwed } from '../sync/echo.js';
import { retryWaiting } from '../sync/retry.js';
import { staleBindings } from '../sync/survey.js';
import { readHeadTree, readWorkTree } from '../sync/trees.js';
import { NO_PKB, readTodoText, type Workspace, workspaceOf } from '../sync/workspace.js';

export interface Checkup {
  name: 'config' | 'files' | 'hooks' | 'driver' | 'pkb' | 'bindings' | 'echoes';
  ok: boolean;
  /** What was found to be right, or each thing that is wrong with its next step. */
  messages: string[];
}

export interface DoctorResult {
  ok: boolean;
  checks: Checkup[];
  changes: string[];
}

export function doctor(options: CloneOptions & { fix?: boolean | undefined }): Promise<DoctorResult> {
  return withClone(options, async (clone) => {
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
      if (options.fix) changes.push(...(await applySteps(await plan(), clone.disk.dryRun)));
      return (await plan()).flatMap(({ problem }) => (problem ? `${problem} Run \`pkb-sync doctor --fix\`.` : []));
    };

    const workspace = await attempt(() => workspaceOf(clone));
    // A repository that was never set up has nothing to examine, and --fix must not wire it.
    if (workspace instanceof SyncError && workspace.kind === 'usage') throw workspace;
    await check('config', 'The config is valid.', async () =>
      workspace instanceof SyncError ? [workspace.message] : [],
    );
    await check('hooks', 'Git reaches all five hooks from this worktree.', async () => {
      const problems = await mend(async () => hookInstallSteps(clone, await findHookSite(clone)));
      return problems.length > 0 ? problems : probeHooks(clone, await findHookSite(clone));
    });
    if (!(workspace instanceof SyncError)) {
      await check('driver', 'The merge driver is set up.', async () => {
        const problems = await mend(async () => driverInstallSteps(workspace, await findHookSite(clone)));
        return problems.length > 0 ? problems : overriddenDrivers(workspace);
      });
      await check('files', `${workspace.config.todo} and the devlog can be read.`, async () => {
        const tree = await readWorkTree(workspace);
        tree.checkReadable();
        if (readTodoText(workspace) !== null) return tree.todo.warnings;
        return [`${workspace.config.todo} is missing. Restore it, or run \`pkb-sync init\` for a new one.`];
      });
    }
    await check('pkb', clone.pkb ? `The PKB at ${clone.pkb.label} answers.` : NO_PKB, () => pingPkb(clone));
    if (!(workspace instanceof SyncError)) {
      await check('bindings', 'No binding is stale.', async () =>
        (await staleBindings(workspace)).map(({ message, fix }) => `${message} Run \`${fix[0]}\`.`),
      );
      await check('echoes', 'No echo has failed.', () => failedEchoes(workspace, options.fix ? changes : null));
    }
    return { ok: checks.every(({ ok }) => ok), checks, changes: [...new Set(changes)] };
  });
}

async function overriddenDrivers(workspace: Workspace): Promise<string[]> {
  return (await driverFiles(workspace))
    .filter(({ driver, actual }) => actual !== driver)
    .map(
      ({ path, actual }) =>
        `${path} merges with "${actual}". Remove that line from .git/info/attributes or a nearer .gitattributes.`,
    );
}

async function pingPkb({ pkb }: Clone): Promise<string[]> {
  await pkb?.get('pkb-sync-doctor');
  return [];
}

/** With `changes`, they are tried again first. */
async function failedEchoes(workspace: Workspace, changes: string[] | null): Promise<string[]> {
  if (workspace.ledger.isDamaged()) {
    if (!changes)
      return [
        `${workspace.ledger.path} is damaged, so waiting echoes and waivers are forgotten. Run \`pkb-sync doctor --fix\`.`,
      ];
    await workspace.ledger.update(() => {});
    await echoAllOwed(workspace, await readHeadTree(workspace));
    changes.push('Made the ledger again from the devlog');
  }
  const tree = await readWorkTree(workspace);
  if (changes) {
    const sent = await retryWaiting(workspace);
    for (const { pkbId } of sent.filter(({ outcome }) => outcome === 'completed')) changes.push(`Echoed ${pkbId}`);
  }
  const ledger = workspace.ledger.read();
  const failed = waitingIn(tree, ledger).filter(
    (link) => !['bound', 'open-children'].includes(ledger.recordFor(link)?.outcome ?? ''),
  );
  return failed.length > 0
    ? [`${plural(failed.length, 'echo has', 'echoes have')} not reached the PKB. Run \`pkb-sync sync\`.`]
    : [];
}
