import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeSetting } from '../git/repo.js';
import { findLocation, isFolder, labelOf, PKB_SETTING, serverAt } from '../pkb/location.js';
import type { Clone } from '../sync/clone.js';
import type { Workspace } from '../sync/workspace.js';
import { hookSteps, restoreAllSteps } from './hook-file.js';
import { findHookSite, type HookSite, hookFiles, isTracked } from './hook-site.js';
import { huskySteps, removeUnusedHusky } from './husky.js';
import { driverRemovalSteps, driverSteps } from './merge-driver.js';
import { programSteps, scriptsFolder } from './program.js';
import { forgetClones, joinSteps, servesOtherClones } from './shared-hooks.js';
import type { Step } from './step.js';

/** What git needs in order to reach our five hooks. Empty when it does. */
export async function wiringSteps(clone: Clone, site: HookSite): Promise<Step[]> {
  return [
    ...(site.usesHusky ? await huskySteps(clone, site) : []),
    ...hookFiles(clone, site).flatMap((file) => hookSteps(clone, file)),
  ];
}

export async function hookInstallSteps(clone: Clone, site: HookSite): Promise<Step[]> {
  return [...programSteps(clone), ...(await wiringSteps(clone, site)), ...joinSteps(clone, site.folder)];
}

export function driverInstallSteps(workspace: Workspace, site: HookSite): Promise<Step[]> {
  return driverSteps(workspace, isTracked(workspace, site.folder) ? site.folder : null);
}

export function locationOf({ repo, cwd, options }: Clone): string | null {
  return findLocation(repo, cwd, options.pkb);
}

/** Pins the PKB in git config, since a GUI's commit sees none of the shell's variables. */
export function pinSteps({ repo }: Clone, location: string | null): Step[] {
  if (location === null || location === repo.settings.get(PKB_SETTING)) return [];
  // Throws on a location that could never work, or that would put a password in the config.
  if (!isFolder(location)) serverAt(location);
  return [
    {
      problem: null,
      change: `Chose the PKB ${labelOf(location)}`,
      apply: () => writeSetting(repo, PKB_SETTING, location),
    },
  ];
}

/** The ledger, the bindings and the choice of PKB stay, so that installing again loses no waiting echo. */
export async function uninstallSteps(clone: Clone): Promise<Step[]> {
  const { repo } = clone;
  const site = await findHookSite(clone);
  const folders = new Set([site.folder, site.active, join(repo.root, '.husky'), join(repo.commonDir, 'hooks')]);
  const isInUse = servesOtherClones(clone, site.folder);
  if (isInUse) folders.delete(site.folder);
  const steps = [...folders].flatMap((folder) => restoreAllSteps(clone, folder));
  const change = isInUse
    ? `Turned pkb-sync off in this clone; its lines stay in ${site.folder} for other clones`
    : 'Took pkb-sync out of the git hooks';
  if (!isInUse && steps.length > 0)
    steps.push({ problem: null, change, apply: () => forgetClones(clone, site.folder) });
  if (site.usesHusky && steps.length > 0)
    steps.push({ problem: null, change, apply: () => removeUnusedHusky(clone, site.folder) });
  for (const folder of [scriptsFolder(clone), join(clone.sharedState, 'cache')].filter((each) => existsSync(each))) {
    steps.push({ problem: null, change, apply: () => clone.disk.remove(folder) });
  }
  return [...steps.map((step) => ({ ...step, change })), ...(await driverRemovalSteps(clone))];
}
