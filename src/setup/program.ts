import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../base/paths.js';
import type { Clone } from '../sync/clone.js';
import type { Step } from './step.js';

/** The clone's copy of our scripts. It serves every worktree, and can speak up when the package has gone. */
export function scriptsFolder(clone: Clone): string {
  return join(clone.sharedState, 'hooks');
}

export function programSteps(clone: Clone): Step[] {
  const { disk } = clone;
  const [source, target] = [join(packageRoot(), 'hooks'), scriptsFolder(clone)];
  const change = 'Recorded where Node and pkb-sync are';
  const steps: Step[] = [];

  // A checkout with autocrlf may have given the package's scripts CRLF.
  const scripts = disk
    .list(source)
    .map((name) => ({ name, text: (disk.readText(join(source, name)) ?? '').replaceAll('\r\n', '\n') }));
  const stale = scripts.filter(({ name, text }) => disk.read(join(target, name))?.toString() !== text);
  if (stale.length > 0) {
    steps.push({
      problem: `The hook scripts in ${target} are missing, damaged or from another version.`,
      change,
      apply() {
        for (const { name, text } of stale) disk.write(join(target, name), text);
      },
    });
  }

  const recordPath = join(target, 'program');
  const record = `${process.execPath}\n${packageRoot()}\n`;
  const recorded = disk.read(recordPath)?.toString() ?? '';
  if (recorded !== record) {
    const [node = '', folder = ''] = recorded.split('\n');
    const gone = [node, join(folder, 'dist', 'hook.cjs')].find((path) => !existsSync(path));
    const problem =
      recorded === ''
        ? 'No Node path is recorded for the hooks.'
        : gone === undefined
          ? null
          : `The hooks look for ${gone}, which is gone.`;
    steps.push({ problem, change, apply: () => disk.write(recordPath, record) });
  }
  return steps;
}
