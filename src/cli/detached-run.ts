import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { attempt } from '../base/errors.js';
import { environmentWithoutRepository } from '../git/run.js';
import { RUN_PATIENCE_MS, runDetached } from '../run/completion/errands.js';

/** It has no terminal to prompt on and none of git's output, so git goes on without it. */
export function startRun(worktree: string, args: string[]): void {
  const [loader = '', stateFolder = ''] = process.argv.slice(1);
  const child = spawn(process.execPath, [resolve(loader), resolve(stateFolder), 'send', ...args], {
    cwd: worktree,
    env: environmentWithoutRepository(),
    detached: true,
    stdio: 'ignore',
    windowsHide: true,
  });
  // The next hook or command finds the errand undone.
  child.on('error', () => {}).unref();
}

export async function send([when]: string[]): Promise<number> {
  // The scripts start it too, with the variables of the commit at hand.
  const own = environmentWithoutRepository();
  for (const name of Object.keys(process.env)) if (!(name in own)) delete process.env[name];
  setTimeout(() => process.exit(1), RUN_PATIENCE_MS + 10_000);
  await attempt(() => runDetached(when === 'after-push'));
  return 0;
}
