import { checkpointWorkTree } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import type { SyncReport } from '../sync/post-commit.js';
import { retryWaiting } from '../sync/retry.js';
import { withWorkspace } from '../sync/workspace.js';

export function checkpoint(options: CloneOptions): Promise<SyncReport> {
  return withWorkspace(options, async (workspace) => {
    const { archived, warnings } = await checkpointWorkTree(workspace);
    return { archived, echoes: await retryWaiting(workspace), warnings };
  });
}
