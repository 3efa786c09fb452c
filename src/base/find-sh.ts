import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Git for Windows brings the sh that runs its hooks, and by default leaves it off the PATH. */
export function findSh(): string {
  if (process.platform !== 'win32') return 'sh';
  // Such as C:/Program Files/Git/mingw64/libexec/git-core.
  const core = spawnSync('git', ['--exec-path'], { encoding: 'utf8', windowsHide: true }).stdout?.trim();
  // The first also puts git's other tools on the PATH. MinGit has only the second.
  const places = core ? ['bin', 'usr/bin'].map((folder) => resolve(core, '../../..', folder, 'sh.exe')) : [];
  return places.find((path) => existsSync(path)) ?? 'sh';
}
