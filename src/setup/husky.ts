import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { SyncError } from '../base/errors.js';
import { followLinks } from '../base/paths.js';
import { shellQuote } from '../base/text.js';
import { hooksPathSetting, isSettingOn, writeSetting } from '../git/repo.js';
import type { Context } from '../run/context.js';
import { isExecutable, readScript, shown } from './hook-file.js';
import { type HookSite, trackedName } from './hook-site.js';
import { HOOKS, isHuskyStub } from './hook-text.js';
import { bareCloneSteps, spareRuntime, spareSteps, watcherSteps } from './spare-husky.js';
import type { Step } from './step.js';

/** What makes git reach the files in husky's folder, from this worktree and from the others. */
export async function huskySteps(context: Context, site: HookSite): Promise<Step[]> {
  const name = trackedName(site);
  const spare = spareRuntime(context);
  const usesSpare = followLinks(site.active) === followLinks(spare) && existsSync(join(spare, 'h'));
  const steps = usesSpare ? [] : site.isLeftOut ? await leftOutSteps(context, site) : runtimeSteps(context, site);
  if (name === null) return steps;
  const runtime = usesSpare || site.isLeftOut ? spareRuntime(context) : join(site.folder, '_');
  // Without husky's runtime there is nothing to make a spare from.
  if (runtime === spareRuntime(context) && !existsSync(join(runtime, 'h'))) return steps;
  steps.push(...spareSteps(context, name, runtime));
  if (site.hasBareClone) steps.push(...(await bareCloneSteps(context)));
  if (runtime !== spareRuntime(context)) steps.push(...watcherSteps(context, name, runtime));
  for (const other of site.home === context.repo.root ? site.otherWorktrees : []) {
    const copy = join(other, name, '_');
    if (existsSync(copy)) steps.push(...watcherSteps(context, name, copy));
    else if (!(await hasOwnHooksPath(other))) {
      steps.push({
        problem: `${copy} is missing, so git runs no hook in that worktree.`,
        change: `Set up husky in the worktree ${other}`,
        apply: () => cpSync(runtime, copy, { recursive: true }),
      });
    }
  }
  return steps;
}

/** Such a worktree does not look for husky's folder, unless that setting is about to be removed. */
async function hasOwnHooksPath(root: string): Promise<boolean> {
  const setting = await hooksPathSetting(root);
  return setting?.scope === 'worktree' && setting.value.endsWith('/_');
}

function runtimeSteps(context: Context, site: HookSite): Step[] {
  const { root } = context.repo;
  const { folder, active, scope, home } = site;
  const runtime = join(folder, '_');
  const name = shown(context, runtime);
  const broken = ['h', ...HOOKS].filter((file) => {
    const text = readScript(context, join(runtime, file));
    if (text === null || text === '') return true;
    if (file === 'h') return text.includes('\r');
    return isHuskyStub(text) && (text.includes('\r') || !isExecutable(join(runtime, file)));
  });
  if (active === runtime && broken.length === 0) return [];
  const fault = existsSync(runtime)
    ? `${name}/${broken[0]} is missing, has CRLF or is not executable`
    : `${name} is missing`;
  const setting = scope === 'worktree' ? "This worktree's own core.hooksPath" : 'core.hooksPath';
  const apply = async (): Promise<void> => {
    // husky keeps the mode of a file that is there.
    for (const file of broken) context.disk.remove(join(runtime, file));
    await runHusky(home ?? root, trackedName(site) ?? folder);
    if (active !== runtime && scope === 'worktree') await writeSetting(root, 'core.hooksPath', null, 'worktree');
  };
  const problem = active === runtime ? `${fault}, so git runs no hook here.` : `${setting} does not point at ${name}.`;
  return [{ problem, change: `Set up husky in ${shown(context, folder)}`, apply }];
}

async function leftOutSteps(context: Context, site: HookSite): Promise<Step[]> {
  const { root } = context.repo;
  const spare = spareRuntime(context);
  const canUseSpare = existsSync(join(spare, 'h')) && (await isSettingOn(root, 'extensions.worktreeConfig'));
  const widen = `git sparse-checkout add ${shellQuote(trackedName(site) ?? '')}`;
  return [
    {
      problem: `The sparse checkout leaves out ${shown(context, site.folder)}, so git runs no hook here.`,
      change: 'Pointed this worktree at the hooks in the git directory',
      advice: canUseSpare ? undefined : `Run \`${widen}\`, then \`pkb-sync install\`.`,
      apply: () => writeSetting(root, 'core.hooksPath', spare, 'worktree'),
    },
  ];
}

async function runHusky(root: string, folder: string): Promise<void> {
  const husky = await (await import('./husky-sdk.js')).loadHusky();
  const [cwd, skip] = [process.cwd(), process.env.HUSKY];
  // husky works on the current folder, and does nothing under HUSKY=0.
  process.chdir(root);
  delete process.env.HUSKY;
  try {
    const failure = husky(folder);
    if (failure)
      throw new SyncError('refused', `husky could not be set up: ${failure.trim()}.`, 'Correct that, then try again.');
  } finally {
    process.chdir(cwd);
    if (skip !== undefined) process.env.HUSKY = skip;
  }
}

/** husky stays wherever it has other hooks to run. */
export async function removeUnusedHusky(context: Context, folder: string): Promise<void> {
  if (context.disk.list(folder).some((name) => name !== '_')) return;
  await writeSetting(context.repo.root, 'core.hooksPath', null);
  context.disk.remove(folder);
}
