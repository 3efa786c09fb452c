// hooks/post-index-change is wired only where a checkout is sparse, since git runs that hook for every write of the index.
import { join } from 'node:path';
import { hooksFolder } from '../git/repo.js';
import type { Context } from '../run/context.js';

export const WATCHER = 'post-index-change';

/** They start no program in a worktree that is not sparse. */
export const RESET_LINES = `git_dir=.git; [ ! -f .git ] || read -r _ git_dir <.git
if [ -f "$git_dir/pkb-sync/last-index" ]; then
  script=$git_dir/pkb-sync/hooks/${WATCHER}
  [ ! -f "$git_dir/commondir" ] || script=$git_dir/../../pkb-sync/hooks/${WATCHER}
  [ ! -f "$script" ] || sh "$script" "$@"
fi
`;

const HOOK = `#!/bin/sh\n# Made by pkb-sync, so that a reset loses no devlog entry outside a sparse cone.\n${RESET_LINES}`;

const hookPath = ({ repo }: Context): string => join(repo.commonDir, 'hooks', WATCHER);

/** Husky's folder has these lines in its own watcher. Any other folder may be tracked or shared, and is left alone. */
export async function watchResets(context: Context): Promise<void> {
  const path = hookPath(context);
  if (!context.disk.has(path) && join(await hooksFolder(context.repo.root), WATCHER) === path)
    context.disk.write(path, HOOK, { mode: 0o755 });
}

export function unwatchResets(context: Context): void {
  const { disk, repo } = context;
  if (disk.read(hookPath(context))?.toString() === HOOK) disk.remove(hookPath(context));
  const linked = join(repo.commonDir, 'worktrees');
  for (const gitDir of [repo.commonDir, ...disk.list(linked).map((name) => join(linked, name))])
    disk.remove(join(gitDir, 'pkb-sync', 'last-index'));
}
