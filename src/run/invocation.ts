import { delimiter, join, resolve } from 'node:path';
import { Disk } from '../base/disk.js';
import { ifPossible } from '../base/errors.js';
import { isInside, packageRoot } from '../base/paths.js';
import { shellQuote } from '../base/text.js';

/** Set by the alias `git pkb-sync`, so that the commands we print are in the same words. */
export const VIA_ALIAS = 'PKB_SYNC_VIA_GIT';

/**
 * The words that start this program in a repository: `git pkb-sync`, or `pkb-sync` after a global install.
 * The other forms are for a clone whose alias is missing or broken. `npx` alone would fetch a stranger's package.
 */
export function invocation(root: string, disk: Disk = new Disk(), env: NodeJS.ProcessEnv = process.env): string {
  if (env[VIA_ALIAS]) return 'git pkb-sync';
  // npx, husky and Yarn add folders to the PATH, which the user's shell lacks.
  const folders = (env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => folder && !folder.includes('node_modules') && folder !== env.BERRY_BIN_FOLDER);
  const runner = projectRunner(root, disk);
  if (!runner && folders.some((folder) => disk.has(join(folder, 'pkb-sync')))) return 'pkb-sync';
  if (aliasRunsThisProgram(root, disk)) return 'git pkb-sync';
  if (runner) return `${runner} pkb-sync`;
  const node = folders.some((folder) => disk.has(join(folder, 'node'))) ? 'node' : process.execPath;
  return [node, join(packageRoot(), 'dist', 'cli.cjs')].map(shellQuote).join(' ');
}

function projectRunner(root: string, disk: Disk): 'npx' | 'yarn' | null {
  if (disk.has(join(root, 'node_modules', '.bin', 'pkb-sync'))) return 'npx';
  return disk.has(join(root, '.pnp.cjs')) && isInside(root, packageRoot()) ? 'yarn' : null;
}

/** It reads git's files itself, since a message may be about git failing, and must not cost a process. */
function aliasRunsThisProgram(root: string, disk: Disk): boolean {
  const text = (...path: string[]): string => {
    let found = '';
    ifPossible(() => {
      found = disk.read(join(...path))?.toString() ?? '';
    });
    return found.replaceAll('\r\n', '\n');
  };
  const gitDir = resolve(root, /^gitdir: (.+)/.exec(text(root, '.git'))?.[1] ?? '.git');
  const common = resolve(gitDir, text(gitDir, 'commondir').trim());
  if (!text(common, 'config').includes(VIA_ALIAS)) return false;
  const [scripts, ours] = [join(common, 'pkb-sync', 'hooks'), packageRoot()];
  const [node = '', theirs = ''] = text(scripts, 'program').split('\n');
  return (
    disk.has(node) &&
    // The loader holds the hash of all the hooks' code.
    text(theirs, 'dist', 'hook.cjs') === text(ours, 'dist', 'hook.cjs') &&
    ['run', 'lib'].every((name) => text(scripts, name) === text(ours, 'hooks', name))
  );
}
