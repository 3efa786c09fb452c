import { dirname, join } from 'node:path';
import type { Context } from './context.js';

/** Throws where this clone's state cannot be written, as in a sandbox that guards `.git`. */
export function checkCanRecord({ disk, repo, sharedState }: Context): void {
  for (const folder of new Set([sharedState, join(repo.gitDir, 'pkb-sync')])) disk.checkWritable(folder);
}

/**
 * `state` is this clone's state. `state-and-line` adds the task file, for a command that changes a row and then its line.
 * `nothing` is for one that records no state, or whose first write fails by itself and may not be needed.
 */
export type Writes = 'nothing' | 'state' | 'state-and-line';

/** Stops a command before its first change, if a later one would be denied. */
export function checkCanFinish(context: Context, writes: Writes): void {
  if (context.repo.isAbsent || writes === 'nothing') return;
  checkCanRecord(context);
  if (writes === 'state-and-line')
    context.disk.checkWritable(dirname(join(context.repo.root, context.files.locateOr(context.file))));
}
