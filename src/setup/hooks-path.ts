import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { SyncError } from '../base/errors.js';
import { shellQuote } from '../base/text.js';
import { type HooksPathSetting, hooksFolder, hooksPathSetting, writeSetting } from '../git/repo.js';
import type { Context } from '../run/context.js';
import { hasExe, isExecutable, readScript } from './hook-file.js';
import { hasOurLines, isHuskyStub } from './hook-text.js';
import type { Step } from './step.js';

/** Whether git, looking in this folder, comes to our lines. */
function leadsToUs(context: Context, folder: string): boolean {
  if (!isFolder(folder)) return false;
  const text = readScript(context, join(folder, 'pre-commit')) ?? '';
  return hasOurLines(isHuskyStub(text) ? (readScript(context, join(dirname(folder), 'pre-commit')) ?? '') : text);
}

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
const couldBeFolder = (path: string): boolean => (existsSync(path) ? isFolder(path) : couldBeFolder(dirname(path)));

export function holdsNoHook({ disk }: Context, folder: string): boolean {
  const names = disk.list(folder).flatMap((name) => /^[^.]+(?=(?:\.exe)?$)/i.exec(name)?.[0] ?? []);
  return !names.some((name) => isExecutable(join(folder, name)) || hasExe(join(folder, name)));
}

/** Someone has turned the hooks off on purpose, so there is no place to write ours. */
export function whyHooksAreOff(context: Context, setting: HooksPathSetting | null, active: string): SyncError | null {
  if (!setting) return null;
  const { scope, value } = setting;
  const isOff = value === '' || !couldBeFolder(active) || (scope === 'command' && !leadsToUs(context, active));
  if (!isOff) return null;
  const what = `core.hooksPath is ${value === '' ? 'empty' : `set to ${value}`}`;
  if (scope !== 'command') {
    const next = `Run \`git config --${scope} --unset core.hooksPath\`, then \`pkb-sync install\`.`;
    return new SyncError('refused', `${what} in git's ${scope} config, so git runs no hook.`, next);
  }
  return new SyncError(
    'refused',
    `${what} in the environment (GIT_CONFIG_COUNT, or \`git -c\`), so git runs none of pkb-sync's hooks.`,
    'Use a shell without that setting. In Gemini CLI, which sets it, the hooks from `pkb-sync init --agents` stand in. Under another agent, run `pkb-sync sync` before each commit.',
  );
}

export function leftOutOfCone(worktree: string, folder: string): SyncError {
  const name = relative(worktree, folder).replaceAll(sep, '/');
  return new SyncError(
    'refused',
    `The sparse checkout leaves out ${name}, so git runs none of the hooks in it.`,
    `Run \`git -C ${shellQuote(worktree)} sparse-checkout add ${shellQuote(name)}\`, then \`pkb-sync install\`.`,
  );
}

/** A worktree's own core.hooksPath outranks the clone's. */
export async function ownHooksPathSteps(context: Context, others: string[]): Promise<Step[]> {
  const { repo, disk } = context;
  const linked = join(repo.commonDir, 'worktrees');
  const gitDirs = [repo.commonDir, ...disk.list(linked).map((name) => join(linked, name))];
  if (!gitDirs.some((folder) => /hookspath/i.test(disk.read(join(folder, 'config.worktree'))?.toString() ?? '')))
    return [];
  const steps: Step[] = [];
  for (const root of others) {
    const setting = await hooksPathSetting(root);
    if (setting?.scope !== 'worktree') continue;
    const folder = await hooksFolder(root);
    if (setting.value !== '' && leadsToUs(context, folder)) continue;
    const isLeftover = folder === resolve(repo.commonDir, 'hooks') && holdsNoHook(context, folder);
    const unset = `git -C ${shellQuote(root)} config --worktree --unset core.hooksPath`;
    steps.push({
      problem: `The worktree ${root} has a core.hooksPath of its own, so git does not run pkb-sync there.`,
      change: `Removed the worktree ${basename(root)}'s own core.hooksPath`,
      isRepair: true,
      advice: isLeftover ? undefined : `Run \`pkb-sync doctor\` there, or \`${unset}\`.`,
      apply: () => writeSetting(root, 'core.hooksPath', null, 'worktree'),
    });
  }
  return steps;
}
