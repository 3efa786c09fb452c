import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { SyncError } from '../base/errors.js';
import { followLinks, isInside, rootPath } from '../base/paths.js';
import { hooksFolder, hooksPathSetting, indexModes, isSettingOn, worktrees } from '../git/repo.js';
import type { Context } from '../run/context.js';
import { type HookFile, readScript } from './hook-file.js';
import { HOOKS, isHuskyStub } from './hook-text.js';
import { holdsNoHook, leftOutOfCone, whyHooksAreOff } from './hooks-path.js';
import { spareRuntime, spareStandsFor } from './spare-husky.js';

export interface HookSite {
  /** Where hook files are written. */
  folder: string;
  usesHusky: boolean;
  /** Where git looks now. */
  active: string;
  /** The config that says so, if any does. */
  scope: string | undefined;
  /** The worktree that holds `folder`, which need not be this one. Null when git does not track the folder. */
  home: string | null;
  /** A sparse checkout leaves `folder` out. */
  isLeftOut: boolean;
  otherWorktrees: string[];
  hasBareClone: boolean;
  /** Why nothing may be written. */
  off: SyncError | null;
}

const MANAGER_FILE =
  /^\.?(?:lefthook\.(?:ya?ml|toml|jsonc?)|pre-commit-config\.ya?ml|overcommit\.yml|simple-git-hooks\..*|huskyrc.*)$/;
const MANAGER_KEY = /"(?:simple-git-hooks|lefthook|pre-commit|ghooks|gitHooks)"\s*:/;

/** `mayAdoptHusky` is for `init`: only it may add husky to a repository. */
export async function findHookSite(context: Context, mayAdoptHusky = false): Promise<HookSite> {
  const { repo } = context;
  const [active, setting, { roots, hasBareClone }] = await Promise.all([
    hooksFolder(repo.root),
    hooksPathSetting(repo.root),
    worktrees(repo),
  ]);
  const off = whyHooksAreOff(context, setting, active);
  const husky = off ? null : await huskyFolder(context, active, mayAdoptHusky);
  const folder = husky ?? (off ? join(repo.commonDir, 'hooks') : active);
  // One worktree may lie inside another.
  const holders = roots.filter((root) => isInside(root, folder)).sort((a, b) => b.length - a.length);
  const home =
    isInside(repo.commonDir, folder) && !holders[0]?.startsWith(`${rootPath(repo.commonDir)}/`)
      ? null
      : (holders[0] ?? null);
  const mayBeLeftOut = home !== null && !existsSync(join(folder, 'pre-commit'));
  const isLeftOut = mayBeLeftOut && [...(await indexModes(home, [folder])).values()].some(({ isSparse }) => isSparse);
  const otherWorktrees = roots.filter((root) => root !== repo.root);
  return {
    folder,
    usesHusky: husky !== null,
    active,
    scope: setting?.scope,
    home,
    isLeftOut,
    otherWorktrees,
    hasBareClone,
    // Husky has a spare. In any other folder, a hook that we wrote would replace the tracked one.
    off: isLeftOut && husky === null ? leftOutOfCone(home, folder) : off,
  };
}

async function huskyFolder(context: Context, active: string, mayAdopt: boolean): Promise<string | null> {
  const { repo, disk } = context;
  if (followLinks(active) === followLinks(spareRuntime(context))) return join(repo.root, spareStandsFor(context));
  if (basename(active) === '_' && (basename(dirname(active)) === '.husky' || existsSync(join(active, 'h'))))
    return dirname(active);
  // Pointing git at husky would silence any hooks that it runs now.
  if (active !== join(repo.commonDir, 'hooks') || !holdsNoHook(context, active)) return null;
  const husky = join(repo.root, '.husky');
  if (existsSync(husky)) return husky;
  const manifest = disk.read(join(repo.root, 'package.json'))?.toString();
  const hasNoManager =
    manifest !== undefined &&
    !MANAGER_KEY.test(manifest) &&
    !disk.list(repo.root).some((name) => MANAGER_FILE.test(name));
  // A sparse checkout may hide a .husky that the repository has, and git would not add a new one.
  return mayAdopt && hasNoManager && !(await isSettingOn(repo.root, 'core.sparseCheckout')) ? husky : null;
}

/** The hooks folder as git names it, where it tracks it. */
export function trackedName({ home, folder }: HookSite): string | null {
  return home === null ? null : relative(home, folder).replaceAll(sep, '/');
}

export function hookFiles(context: Context, { folder, usesHusky, home, isLeftOut }: HookSite): HookFile[] {
  if (isLeftOut) return [];
  return HOOKS.map((hook) => {
    const stub = join(folder, '_', hook);
    const stubText = usesHusky ? readScript(context, stub) : null;
    // Another manager wrote over husky's stub. Git runs that file, so that is the one to wrap.
    if (stubText && !isHuskyStub(stubText)) return { hook, path: stub, isRunByHusky: false, isTracked: false };
    return { hook, path: join(folder, hook), isRunByHusky: usesHusky, isTracked: home !== null };
  });
}
