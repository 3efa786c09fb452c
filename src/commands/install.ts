import { existsSync } from 'node:fs';
import { attempt } from '../base/errors.js';
import { oldGitFault } from '../git/version.js';
import { isFolder, labelOf } from '../pkb/location.js';
import { type Context, NO_PKB } from '../run/context.js';
import { findHookSite, type HookSite } from '../setup/hook-site.js';
import { driverInstallSteps, hookInstallSteps, pinSteps } from '../setup/install.js';
import { jjProblems } from '../setup/probe.js';
import { isShared } from '../setup/shared-hooks.js';
import { applySteps, problemsOf, type Step } from '../setup/step.js';
import { teamRemoteSteps } from '../setup/team-remote.js';
import { changesOr } from '../view/tasks.js';
import type { Command } from './command.js';

export interface SetupResult {
  pkb: string | null;
  changes: string[];
  warnings: string[];
}

export const install: Command<object, SetupResult> = {
  name: 'install',
  summary: 'wire the hooks and the merge driver in this clone',
  params: {},
  access: 'writes',
  mustWrite: () => 'nothing',
  run: async (context) => installWith(context, await findHookSite(context), context.choice?.location ?? null, []),
  render: changesOr('The hooks are in place already.'),
};

/** Plans everything before it changes anything. */
export async function installWith(
  context: Context,
  site: HookSite,
  location: string | null,
  first: Step[],
): Promise<SetupResult> {
  const { disk } = context;
  const ofTeam = await teamRemoteSteps(context);
  const steps = [
    ...first,
    ...pinSteps(context, location),
    ...ofTeam,
    ...(await hookInstallSteps(context, site)),
    ...(await driverInstallSteps(context, site)),
  ];
  const changes = await applySteps(
    steps.filter((step) => !step.isRepair),
    disk.dryRun,
  );
  const warnings = [...problemsOf(steps.filter((step) => step.isRepair || step.advice)), ...jjProblems(context)];
  const oldGit = await oldGitFault();
  if (oldGit) warnings.push(oldGit.message);
  // The steps for the team's remote have mended that, or say how to.
  if (context.choice?.refusal && ofTeam.length === 0) warnings.push(context.choice.refusal.message);
  if (location === null) warnings.push(NO_PKB);
  else if (location === context.choice?.location && isFolder(location) && !existsSync(location)) {
    warnings.push(
      `The PKB folder ${location} does not exist, so no task can be marked done yet. Create it, or choose another with --pkb; a server's URL starts with http://.`,
    );
  }
  // Any question makes a folder's index, which the first commit would otherwise have to.
  if (location !== null && isFolder(location) && !disk.dryRun) {
    const pkb = (location === context.choice?.location && context.pkb) || context.openPkb(location);
    await attempt(() => pkb.list({ statuses: [] }));
  }
  if (isShared(context, site) && changes.length > 0) {
    warnings.push(
      `The hooks in ${site.folder} may serve other repositories too. Our lines do nothing where pkb-sync is not installed.`,
    );
  }
  return { pkb: location && labelOf(location), changes, warnings };
}
