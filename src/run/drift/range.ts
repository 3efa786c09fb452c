import { SyncError } from '../../base/errors.js';
import type { Range } from '../../git/commits.js';
import type { Context } from '../context.js';

/** What `--base` means: the commits since it, and the commit that it names. */
export async function rangeSince(
  { commits }: Context,
  head: string,
  base: string,
): Promise<{ range: Range; commit: string }> {
  const commit = await commits.resolve(base);
  if (commit) return { range: await commits.since(head, commit), commit };
  throw new SyncError(
    'usage',
    `--base ${base} is no commit in this clone.`,
    'Check the name, or fetch it first if the clone is shallow.',
  );
}
