import { checkpointWorkTree } from '../sync/checkpoint.js';
import type { CloneOptions } from '../sync/clone.js';
import { retryWaiting, type SyncReport } from '../sync/post-commit.js';
import { withWorkspace } from '../sync/workspace.js';

export function checkpoint(options: CloneOptions): Promise<SyncReport> {
  return withWorkspace(options, async (workspace) => {
    const { archived, warnings } = await checkpointWorkTree(workspace);
    return { archived, echoes: await retryWaiting(workspace), warnings };
  });
}
