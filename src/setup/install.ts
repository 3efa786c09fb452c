import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeSetting } from '../git/repo.js';
import { checkLocation, labelOf, PKB_SETTING, underThisHome } from '../pkb/location.js';
import type { Context } from '../run/context.js';
import { aliasSteps } from './agents/alias.js';
import { hookSteps, readScript, restoreAllSteps } from './hook-file.js';
import { findHookSite, type HookSite, hookFiles, trackedName } from './hook-site.js';
import { hasOurLines } from './hook-text.js';
import { ownHooksPathSteps } from './hooks-path.js';
import { huskySteps, removeUnusedHusky } from './husky.js';
import { driverRemovalSteps, driverSteps } from './merge-driver.js';
import { programSteps, scriptsFolder } from './program.js';
import { unwatchResets } from './reset-watcher.js';
import { runBitSteps } from './run-bit.js';
import { forgetClones, joinSteps, servesOtherClones } from './shared-hooks.js';
import { removeSpare, spareRuntime } from './spare-husky.js';
import { applySteps, type Step } from './step.js';

/** What git needs in order to reach our hooks. Empty when it does. */
export async function wiringSteps(context: Context, site: HookSite): Promise<Step[]> {
  if (site.off) return [{ problem: site.off.problem, advice: site.off.next, change: '', apply() {} }];
  return (await reachSteps(context, site)).filter(({ problem }) => problem);
}

async function reachSteps(context: Context, site: HookSite): Promise<Step[]> {
  return [
    ...(site.usesHusky ? await huskySteps(context, site) : []),
    ...hookFiles(context, site).flatMap((file) => hookSteps(context, file)),
  ];
}

export async function hookInstallSteps(context: Context, site: HookSite): Promise<Step[]> {
  if (site.off) throw site.off;
  return [
    ...programSteps(context),
    ...(await aliasSteps(context)),
    ...(await reachSteps(context, site)),
    ...(await runBitSteps(context, site)),
    ...(await ownHooksPathSteps(context, site.otherWorktrees)),
    ...joinSteps(context, site),
  ];
}

/** After lefthook has written over our lines. Gives back what to tell the user. No hook edits a tracked file. */
export async function rewire(context: Context): Promise<string[]> {
  const site = await findHookSite(context);
  const lost = site.off
    ? []
    : hookFiles(context, site).filter(({ path }) => !hasOurLines(readScript(context, path) ?? ''));
  if (lost.length === 0) return [];
  const news = `lefthook rewrote ${lost.map(({ hook }) => hook).join(' and ')}`;
  if (lost.some(({ isTracked }) => isTracked))
    return [`${news}, so pkb-sync no longer runs there. Run \`pkb-sync doctor --fix\`.`];
  await applySteps(
    lost.flatMap((file) => hookSteps(context, file)),
    false,
  );
  return [`${news}; pkb-sync has put its lines back.`];
}

export function driverInstallSteps(context: Context, site: HookSite): Promise<Step[]> {
  return driverSteps(context, trackedName(site));
}

/** Pins the PKB in git config, since a GUI's commit sees none of the shell's variables. */
export function pinSteps({ repo, choice, config, options }: Context, location: string | null): Step[] {
  // Only a flag may put a choice over the team's.
  if (options.pkb === undefined && (choice?.isShared || config.pkb)) return [];
  if (location === null || location === underThisHome(repo.settings.get(PKB_SETTING))) return [];
  checkLocation(location);
  return [
    {
      problem: null,
      change: `Chose the PKB ${labelOf(location)}`,
      apply: () => writeSetting(repo.root, PKB_SETTING, location),
    },
  ];
}

/** The ledger, the bindings and the choice of PKB stay, so that installing again loses no waiting echo. */
export async function uninstallSteps(context: Context): Promise<Step[]> {
  const { repo } = context;
  const site = await findHookSite(context);
  const folders = new Set([site.folder, join(repo.root, '.husky'), join(repo.commonDir, 'hooks')]);
  if (!site.off && site.active !== spareRuntime(context)) folders.add(site.active);
  const isInUse = servesOtherClones(context, site.folder);
  if (isInUse) folders.delete(site.folder);
  const steps = [...folders].flatMap((folder) => restoreAllSteps(context, folder));
  const change = isInUse
    ? `Turned pkb-sync off in this clone; its lines stay in ${site.folder} for other clones`
    : 'Took pkb-sync out of the git hooks';
  if (!isInUse && steps.length > 0)
    steps.push({ problem: null, change, apply: () => forgetClones(context, site.folder) });
  if (steps.length > 0) steps.push({ problem: null, change, apply: () => unwatchResets(context) });
  if (existsSync(spareRuntime(context))) steps.push({ problem: null, change, apply: () => removeSpare(context) });
  if (site.usesHusky && !site.isLeftOut && steps.length > 0)
    steps.push({ problem: null, change, apply: () => removeUnusedHusky(context, site.folder) });
  for (const folder of [scriptsFolder(context), join(context.sharedState, 'cache')].filter((each) =>
    existsSync(each),
  )) {
    steps.push({ problem: null, change, apply: () => context.disk.remove(folder) });
  }
  return [...steps.map((step) => ({ ...step, change })), ...(await driverRemovalSteps(context))];
}
