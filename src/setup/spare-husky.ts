// core.hooksPath names husky's folder relative to where git runs, and git runs no hook where that folder is missing:
// in a sparse checkout that leaves it out, and in a bare clone. A spare in the git directory serves those.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../base/text.js';
import { hooksPathSetting, readSettings, worktrees, writeSetting } from '../git/repo.js';
import type { Context } from '../run/context.js';
import { isExecutable, readScript } from './hook-file.js';
import { HOOKS, newHook } from './hook-text.js';
import { RESET_LINES, WATCHER } from './reset-watcher.js';
import type { Step } from './step.js';

const SPARE = 'pkb-sync/husky';
const HEADER = '#!/bin/sh\n# Made by pkb-sync';
// biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
const STUB = '#!/bin/sh\n. "${0%/*}/h"\n';
/** Those that husky runs. */
const HUSKY_HOOKS = `applypatch-msg commit-msg post-applypatch post-checkout post-commit post-merge post-rewrite
  pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase prepare-commit-msg`.split(/\s+/);

const spareFolder = ({ repo }: Context): string => join(repo.commonDir, SPARE);
export const spareRuntime = (context: Context): string => join(spareFolder(context), '_');

/** The tracked folder that the spare stands in for. */
export function spareStandsFor(context: Context): string {
  return context.disk.readText(join(spareFolder(context), 'folder')) ?? '.husky';
}

/** The only hook that `git sparse-checkout` runs, just before it deletes husky's folder. */
function watcher(folder: string): string {
  return `${HEADER}, to keep the hooks running while a sparse checkout leaves their folder out.
${RESET_LINES}folder=${shellQuote(folder)}
case $0 in
  *${SPARE}/_/*)
    [ -f "$folder/pre-commit" ] || exit 0
    [ -d "$folder/_" ] || cp -Rp "\${0%/*}" "$folder/_" || exit 0
    exec git config --worktree --unset core.hooksPath '${SPARE}/_$'
    ;;
esac
[ ! -f "$folder/pre-commit" ] && [ -f .pkb-sync.yaml ] || exit 0
[ "$(git config --bool core.sparseCheckout)$(git config --bool extensions.worktreeConfig)" = truetrue ] || exit 0
spare=$(git rev-parse --git-common-dir)/${SPARE}/_
[ ! -d "$spare" ] || git config --worktree core.hooksPath "$spare"
`;
}

/** Hands over to the tracked hook wherever that is checked out. */
function spareHook(folder: string, name: string): string {
  const ours = HOOKS.find((hook) => hook === name);
  return `folder=${shellQuote(folder)}
if [ -z "\${pkb_sync-}" ] && [ -f "$folder/${name}" ]; then
  [ -d "$folder/_" ] || cp -Rp "\${0%/*}/_" "$folder/_"
  exec sh -e "$folder/${name}" "$@"
fi
${ours ? newHook(ours, false).replace(/^(?:#.*\n)+/, '') : ''}`;
}

/** `runtime` is husky's `_` folder, which an earlier step may be about to make. */
export function spareSteps(context: Context, folder: string, runtime: string): Step[] {
  const { disk } = context;
  const spare = spareFolder(context);
  const wanted = (): [string, string][] => [
    [join(spare, 'folder'), folder],
    [join(spare, '_/.gitignore'), '*'],
    [join(spare, '_/h'), readScript(context, join(runtime, 'h')) ?? ''],
    [join(spare, '_/husky.sh'), ''],
    [join(spare, '_', WATCHER), watcher(folder)],
    ...HUSKY_HOOKS.flatMap((name): [string, string][] => [
      [join(spare, '_', name), STUB],
      [join(spare, name), spareHook(folder, name)],
    ]),
  ];
  // Worktrees may have different versions of husky, and any will do.
  const isStale = ([path, text]: [string, string]): boolean =>
    !isExecutable(path) || (path === join(spare, '_/h') ? !disk.read(path)?.length : `${disk.read(path)}` !== text);
  if (!wanted().some(isStale)) return [];
  const apply = (): void => {
    for (const [path, text] of wanted().filter(isStale)) disk.write(path, text, { mode: 0o755, durable: false });
  };
  const problem = runtime === spareRuntime(context) ? `The hooks in ${spare} are damaged or outdated.` : null;
  return [{ problem, change: 'Copied the hooks into the git directory, for checkouts that lack them', apply }];
}

export function watcherSteps(context: Context, folder: string, runtime: string): Step[] {
  const path = join(runtime, WATCHER);
  const text = context.disk.read(path)?.toString() ?? HEADER;
  if (text === watcher(folder) || !text.startsWith(HEADER)) return [];
  const apply = (): void => context.disk.write(path, watcher(folder), { mode: 0o755 });
  return [{ problem: null, change: 'Copied the hooks into the git directory, for checkouts that lack them', apply }];
}

const BARE_CONFIG = `${SPARE}/bare.config`;

/** A condition that holds in the bare clone alone, and that outlasts husky's own setting of core.hooksPath. */
export async function bareCloneSteps(context: Context): Promise<Step[]> {
  const { repo, disk } = context;
  const key = `includeif.gitdir:${repo.commonDir.replace(/[*?[\]\\]/g, '\\$&')}.path`;
  const path = join(repo.commonDir, BARE_CONFIG);
  const text = `[core]\n\thooksPath = ${JSON.stringify(spareRuntime(context))}\n`;
  if (disk.readText(path) === text && (await bareIncludes(context)).includes(key)) return [];
  const apply = async (): Promise<void> => {
    disk.write(path, text);
    await writeSetting(repo.root, key, BARE_CONFIG);
  };
  const problem = `git runs no hook in the bare clone ${repo.commonDir}, nor in a worktree that is added from there.`;
  return [{ problem, change: 'Set up the hooks in the bare clone', apply }];
}

async function bareIncludes({ repo }: Context): Promise<string[]> {
  const includes = await readSettings(repo.root, '^includeif\\.gitdir:');
  return [...includes].flatMap(([key, value]) => (value === BARE_CONFIG ? key : []));
}

export async function removeSpare(context: Context): Promise<void> {
  const { repo, disk } = context;
  if (!existsSync(spareFolder(context))) return;
  for (const key of await bareIncludes(context)) await writeSetting(repo.root, key, null);
  for (const root of (await worktrees(repo)).roots) {
    const setting = await hooksPathSetting(root);
    if (setting?.scope === 'worktree' && setting.value.endsWith(`${SPARE}/_`))
      await writeSetting(root, 'core.hooksPath', null, 'worktree');
    const path = join(root, spareStandsFor(context), '_', WATCHER);
    if (readScript(context, path)?.startsWith(HEADER)) disk.remove(path);
  }
  disk.remove(spareFolder(context));
}
