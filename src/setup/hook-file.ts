import { accessSync, chmodSync, constants, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { followLinks, isInside, isSymlink } from '../base/paths.js';
import { renameOver } from '../base/replace-file.js';
import type { Context } from '../run/context.js';
import {
  asksIfSourced,
  callsOriginal,
  HOOKS,
  type Hook,
  hasLinesAboveOurs,
  hasOurLines,
  hookBeforeExe,
  isOnlyOurs,
  isShellScript,
  newHook,
  withoutOurLines,
  wrapHook,
  wrapperHook,
} from './hook-text.js';
import type { Step } from './step.js';

export interface HookFile {
  hook: Hook;
  path: string;
  /** husky hands the file to sh, whatever its mode and first line. */
  isRunByHusky: boolean;
  isTracked: boolean;
}

const EXECUTABLE = 0o755;
/** Where the pre-commit framework and lefthook put a hook that they replace. */
const DISPLACED = ['.legacy', '.old'];

/** Git's own test of a hook. On Windows, where files have no run bit, every file passes it. */
export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** On Windows, git runs `pre-commit.exe` where there is no `pre-commit`. */
export function hasExe(hookPath: string): boolean {
  return process.platform === 'win32' && existsSync(`${hookPath}.exe`);
}

/** As latin1, so that bytes in any encoding come back unchanged. */
export function readScript({ disk }: Context, path: string): string | null {
  return disk.read(path)?.toString('latin1') ?? null;
}

function writeScript({ disk }: Context, path: string, text: string, mode?: number): void {
  disk.write(path, Buffer.from(text, 'latin1'), { mode });
}

export function shown({ repo }: Context, path: string): string {
  return isInside(repo.root, path) ? relative(repo.root, path) : path;
}

/** Beside the hooks folder, so that a moved hook keeps its name and its depth in the repository. */
export function originalsFolder(path: string): string {
  return `${followLinks(dirname(path))}.before-pkb-sync`;
}

export function hookSteps(context: Context, file: HookFile): Step[] {
  const { hook, path, isRunByHusky, isTracked } = file;
  const name = shown(context, path);
  const text = readScript(context, path);
  const step = (problem: string, change: string, apply: Step['apply']): Step => ({
    problem: `${name} ${problem}.`,
    change,
    apply,
  });
  const steps = DISPLACED.flatMap((suffix) => restoreSteps(context, hook, path + suffix));
  const wired = `Wired the git hooks in ${dirname(name)}`;
  const absent = 'does not call pkb-sync; another tool may have rewritten it';

  if (text === null && !isSymlink(path)) {
    const fresh = hasExe(path) && !isRunByHusky ? hookBeforeExe(hook, isTracked) : newHook(hook, isTracked);
    return [...steps, step('is missing', wired, () => writeScript(context, path, fresh, EXECUTABLE))];
  }
  if (text === null || !hasOurLines(text) || asksIfSourced(text)) {
    const canEdit =
      text !== null &&
      !isSymlink(path) &&
      !asksIfSourced(text) &&
      (isRunByHusky || (isShellScript(text) && isExecutable(path)));
    if (canEdit)
      return [
        ...steps,
        step(absent, wired, () => writeScript(context, path, wrapHook(text, hook, isTracked))),
        ...lineEndSteps(context, file, text),
      ];
    const moved = `Moved ${name} to ${shown(context, originalsFolder(path))}, from where it still runs`;
    const problem = hasOurLines(text ?? '') ? 'asks whether it is sourced, so its own steps may not run' : absent;
    return [...steps, step(problem, moved, () => moveAside(context, file))];
  }

  const unixText = text.replaceAll('\r\n', '\n');
  const wanted = callsOriginal(text) ? text : wrapHook(text, hook, isTracked);
  if (hasLinesAboveOurs(text)) {
    steps.push(
      step("has commands above pkb-sync's lines, and an `exit` there skips them", wired, () =>
        writeScript(context, path, wrapHook(text, hook, isTracked)),
      ),
    );
  } else if (wanted.replaceAll('\r\n', '\n') !== unixText) {
    steps.push(step('has damaged or outdated pkb-sync lines', wired, () => writeScript(context, path, wanted)));
  }
  if (!isRunByHusky && !isExecutable(path)) {
    steps.push(
      step('is not executable, so git skips it', `Made ${name} executable`, () => chmodSync(path, EXECUTABLE)),
    );
  }
  return [...steps, ...lineEndSteps(context, file, text)];
}

function lineEndSteps(context: Context, { path }: HookFile, text: string): Step[] {
  if (!text.includes('\r\n')) return [];
  const name = shown(context, path);
  return [
    {
      problem: `${name} has CRLF line ends, which sh cannot run.`,
      change: `Gave ${name} LF line ends`,
      isRepair: !isOnlyOurs(text) && !callsOriginal(text),
      apply: () => writeScript(context, path, (readScript(context, path) ?? '').replaceAll('\r\n', '\n')),
    },
  ];
}

function moveAside(context: Context, { hook, path, isTracked, isRunByHusky }: HookFile): void {
  const folder = originalsFolder(path);
  const original = join(folder, hook);
  mkdirSync(folder, { recursive: true });
  // Links to its old neighbours keep its relative links and imports working.
  for (const name of context.disk.list(dirname(path))) {
    const isNeighbour = !name.endsWith('.sample') && !(HOOKS as readonly string[]).includes(name);
    if (isNeighbour && !isSymlink(join(folder, name)))
      symlinkSync(relative(folder, join(followLinks(dirname(path)), name)), join(folder, name));
  }
  if (existsSync(original) || isSymlink(original)) renameOver(original, `${original}.${Date.now()}`);
  const text = readScript(context, path) ?? '';
  if (hasOurLines(text)) writeScript(context, path, withoutOurLines(text));
  renameOver(path, original);
  writeScript(context, path, wrapperHook(hook, isTracked, basename(folder), isRunByHusky), EXECUTABLE);
}

/** Gives a hook file back as it was before we came. */
function restoreSteps(context: Context, hook: Hook, path: string): Step[] {
  const text = readScript(context, path);
  if (text === null || !hasOurLines(text)) return [];
  const apply = (): void => {
    const folder = originalsFolder(path);
    const original = join(folder, hook);
    if (callsOriginal(text) && (existsSync(original) || isSymlink(original))) {
      renameOver(original, path);
      const isOurLink = (name: string): boolean =>
        isSymlink(join(folder, name)) && !HOOKS.some((each) => name.startsWith(each));
      if (context.disk.list(folder).every(isOurLink)) context.disk.remove(folder);
    } else if (isOnlyOurs(text)) context.disk.remove(path);
    else writeScript(context, path, withoutOurLines(text));
  };
  const name = shown(context, path);
  return [{ problem: `${name} would run pkb-sync a second time.`, change: `Took pkb-sync out of ${name}`, apply }];
}

export function restoreAllSteps(context: Context, folder: string): Step[] {
  return HOOKS.flatMap((hook) =>
    ['', ...DISPLACED].flatMap((suffix) => restoreSteps(context, hook, join(folder, hook + suffix))),
  );
}
