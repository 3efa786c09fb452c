import { SyncError } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Files } from '../../store/files.js';
import type { Revision } from '../../store/trees.js';

/** A commit that is only compared with is read under its own config where that is sound, so that renaming a file rewrites no link. */
export function lenientRevisions(
  commits: string[],
  configs: (Config | SyncError | null)[],
  fallback: Config,
): Revision[] {
  return commits.map((commit, at) => {
    const own = configs[at];
    return { commit, config: own && !(own instanceof SyncError) ? own : fallback, lenient: true };
  });
}

export async function readRevisions(
  { files, config }: { files: Files; config: Config },
  commits: string[],
): Promise<Tree[]> {
  return commits.length === 0
    ? []
    : files.readCommits(lenientRevisions(commits, await files.readConfigs(commits), config));
}
