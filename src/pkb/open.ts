import { join } from 'node:path';
import type { Repo } from '../git/repo.js';
import { FolderBackend } from './folder/backend.js';
import { isFolder, labelOf } from './location.js';
import { McpBackend } from './mcp/backend.js';
import { Connection } from './mcp/connection.js';
import { Pkb } from './pkb.js';

export interface OpenOptions {
  dryRun?: boolean | undefined;
  /** How long the PKB may take in all, in milliseconds. */
  patience?: number | undefined;
  onProgress?: ((message: string) => void) | undefined;
}

/** Contacts nothing: the first question does. */
export function openPkb(
  location: string,
  repo: Pick<Repo, 'root' | 'commonDir' | 'settings'>,
  options: OpenOptions = {},
): Pkb {
  const label = labelOf(location);
  const deadline = Date.now() + (options.patience ?? Infinity);
  const backend = isFolder(location)
    ? new FolderBackend(location)
    : new McpBackend(
        new Connection(location, {
          cwd: repo.root,
          deadline,
          timeout: repo.settings.get('pkb-sync.timeout'),
          toolPrefix: process.env.PKB_MCP_TOOL_PREFIX ?? repo.settings.get('pkb-sync.toolprefix') ?? '',
          onProgress: options.onProgress,
        }),
        join(repo.commonDir, 'pkb-sync', 'locks'),
      );
  return new Pkb(backend, { label, deadline, dryRun: options.dryRun ?? false });
}
