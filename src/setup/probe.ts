import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { findSh } from '../base/find-sh.js';
import { followLinks, packageRoot } from '../base/paths.js';
import { oneLine } from '../base/text.js';
import type { Context } from '../run/context.js';
import type { HookSite } from './hook-site.js';
import { HOOKS } from './hook-text.js';

const PROBE_LIMIT_MS = 10_000;

/** jj commits and pushes by itself, beside git, so sound hooks prove nothing there. */
export function jjProblems({ repo, disk }: Context): string[] {
  if (!disk.has(join(repo.root, '.jj', 'repo'))) return [];
  return [
    'This is a jj workspace, and jj runs no git hook: `jj commit` archives nothing, and `jj git push` is not checked. Run `pkb-sync sync` before each commit, and `pkb-sync check` before each push.',
  ];
}

/**
 * Starts each hook as git would. Our script answers the probe and exits before any of the user's steps,
 * so call this only once our lines are known to come first.
 */
export function probeHooks({ repo }: Context, { active, usesHusky }: HookSite): string[] {
  if (process.env.PKB_SYNC === '0') return ['PKB_SYNC=0 is set, which turns every pkb-sync hook off. Unset it.'];
  if (usesHusky && process.env.HUSKY === '0') return ['HUSKY=0 is set, which turns every hook off. Unset it.'];
  const [programs, sh] = [new Set<string>(), findSh()];
  const problems = HOOKS.flatMap((hook) => {
    const { stdout, stderr } = spawnSync(sh, ['-c', '"$0"', join(active, hook)], {
      cwd: repo.root,
      env: { ...process.env, PKB_SYNC_PROBE: '1' },
      encoding: 'utf8',
      input: '',
      timeout: PROBE_LIMIT_MS,
    });
    const program = /pkb-sync: reached\n(.*\n.*)/.exec(stdout ?? '')?.[1];
    if (program) {
      programs.add(program);
      return [];
    }
    if (stdout?.includes('pkb-sync: no program'))
      return 'The hooks find no Node or no pkb-sync. Run `pkb-sync install`.';
    const said = oneLine(stderr ?? '');
    const hint = usesHusky
      ? 'Look for HUSKY=0 or an `exit` in ~/.config/husky/init.sh.'
      : 'Run the file by hand to see why.';
    return `The ${hook} hook ends before it reaches pkb-sync${said && ` (${said})`}. ${hint}`;
  });
  return [...new Set(problems), ...[...programs].flatMap((program) => startProblems(repo.root, program))];
}

/** The hooks' Node need not be the one that runs `doctor`, and may be too old or broken. */
function startProblems(cwd: string, program: string): string[] {
  const [node = '', folder = ''] = program.split('\n');
  if (node === process.execPath && followLinks(resolve(cwd, folder)) === packageRoot()) return [];
  const options = { cwd, encoding: 'utf8', timeout: PROBE_LIMIT_MS } as const;
  const { status, stderr } = spawnSync(node, [join(folder, 'dist', 'cli.cjs'), '--version'], options);
  const cause = oneLine(stderr ?? '').replace(/^pkb-sync: |\.(?: .*)?$/g, '');
  return status === 0
    ? []
    : [`The hooks cannot start with ${node}${cause && ` (${cause})`}. Run \`pkb-sync doctor --fix\`.`];
}
