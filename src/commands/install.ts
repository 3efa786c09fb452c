import { existsSync } from 'node:fs';
import { isFolder, labelOf } from '../pkb/location.js';
import { findHookSite, type HookSite } from '../setup/hook-site.js';
import { driverInstallSteps, hookInstallSteps, locationOf, pinSteps } from '../setup/install.js';
import { isShared } from '../setup/shared-hooks.js';
import { applySteps, type Step } from '../setup/step.js';
import type { CloneOptions } from '../sync/clone.js';
import { NO_PKB, type Workspace, withWorkspace } from '../sync/workspace.js';

export interface SetupResult {
  pkb: string | null;
  changes: string[];
  warnings: string[];
}

export function install(options: CloneOptions): Promise<SetupResult> {
  return withWorkspace(options, async (workspace) =>
    installWith(workspace, await findHookSite(workspace), locationOf(workspace), []),
  );
}

/** Plans everything before it changes anything. */
export async function installWith(
  workspace: Workspace,
  site: HookSite,
  location: string | null,
  first: Step[],
): Promise<SetupResult> {
  const { disk } = workspace;
  const steps = [
    ...first,
    ...pinSteps(workspace, location),
    ...(await hookInstallSteps(workspace, site)),
    ...(await driverInstallSteps(workspace, site)),
  ];
  const changes = await applySteps(
    steps.filter((step) => !step.isRepair),
    disk.dryRun,
  );
  const warnings = steps
    .filter((step) => step.isRepair)
    .map((step) => `${step.problem} Run \`pkb-sync doctor --fix\`.`);
  if (location === null) warnings.push(NO_PKB);
  else if (location === locationOf(workspace) && isFolder(location) && !existsSync(location)) {
    warnings.push(
      `The PKB folder ${location} does not exist, so echoes will wait. Create it, or choose another with --pkb; a server's URL starts with http://.`,
    );
  }
  if (isShared(workspace, site.folder) && changes.length > 0) {
    warnings.push(
      `The hooks in ${site.folder} may serve other repositories too. Our lines do nothing where pkb-sync is not installed.`,
    );
  }
  return { pkb: location && labelOf(location), changes, warnings };
}
