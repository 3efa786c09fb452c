// `git pkb-sync` is the one command that is right in every worktree and under every package manager.
// It fetches nothing, and needs no `$(…)`, which Gemini CLI refuses.
import { readSettings } from '../../git/repo.js';
import type { Context } from '../../run/context.js';
import { VIA_ALIAS } from '../../run/invocation.js';
import type { Step } from '../step.js';

const KEY = 'alias.pkb-sync';
/** Git starts an alias at the top of the work tree, and in a linked one with GIT_DIR set. */
const VALUE = `!unset GIT_DIR; cd "./$GIT_PREFIX" && ${VIA_ALIAS}=1 exec sh "$(git rev-parse --git-common-dir)/pkb-sync/hooks/run"`;

async function aliasOf({ repo }: Context): Promise<string | undefined> {
  return (await readSettings(repo.root, '^alias\\.pkb-sync$')).get(KEY);
}

export async function hasAlias(context: Context): Promise<boolean> {
  return (await aliasOf(context)) === VALUE;
}

/** An alias of that name which the user has made stays. */
export async function aliasSteps(context: Context): Promise<Step[]> {
  if ((await aliasOf(context)) !== undefined) return [];
  const apply = (): Promise<void> => context.settings.write(KEY, VALUE);
  return [{ problem: null, change: 'Recorded where Node and pkb-sync are', apply }];
}

export async function aliasRemovalSteps(context: Context): Promise<Step[]> {
  const apply = async (): Promise<void> => {
    await context.settings.write(KEY, null);
    // The commands that this run goes on to print must not use the alias.
    delete context.env[VIA_ALIAS];
  };
  return (await hasAlias(context)) ? [{ problem: null, change: 'Removed the alias `git pkb-sync`', apply }] : [];
}
