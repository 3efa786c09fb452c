import { join } from 'node:path';
import { Patience } from '../base/time.js';
import type { Repo } from '../git/repo.js';
import type { Backend } from './backend.js';
import { FolderBackend } from './folder/backend.js';
import { GitBackend } from './git/backend.js';
import { GitHubBackend } from './github/backend.js';
import { isFolder, labelOf } from './location.js';
import { McpBackend } from './mcp/backend.js';
import { Connection } from './mcp/connection.js';
import { Pkb } from './pkb.js';

export interface OpenOptions {
  dryRun?: boolean | undefined;
  /** How long the PKB may take in all, in milliseconds. */
  patience?: number | undefined;
  /** Called for each step of long work. It shows as few of them as it likes. */
  onStep?: ((message: string) => void) | undefined;
  onProgress?: ((message: string) => void) | undefined;
}

/**
 * Not `slug`, whose Unicode pattern every hook would have to compile. Two folders may get one name, and then only
 * spoil each other's cache.
 */
const cacheName = (folder: string): string =>
  folder
    .slice(-80)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');

/** Contacts nothing: the first question does. */
export function openPkb(
  location: string,
  repo: Pick<Repo, 'root' | 'commonDir' | 'settings' | 'isAbsent'>,
  options: OpenOptions = {},
): Pkb {
  const [patience, dryRun] = [new Patience(options.patience), options.dryRun ?? false];
  const { onProgress } = options;
  const stateFolder = join(repo.commonDir, 'pkb-sync');
  const backend = (): Backend => {
    if (isFolder(location))
      return new FolderBackend(
        location,
        undefined,
        repo.isAbsent ? undefined : join(stateFolder, 'rows', cacheName(location)),
      );
    if (/^git:/i.test(location)) return new GitBackend(location, repo, { patience, dryRun });
    if (/^github:/i.test(location))
      return new GitHubBackend(location, { env: process.env, patience, stateFolder, onProgress });
    const connection = new Connection(location, {
      cwd: repo.root,
      patience,
      timeout: repo.settings.get('pkb-sync.timeout'),
      toolPrefix: process.env.PKB_MCP_TOOL_PREFIX ?? repo.settings.get('pkb-sync.toolprefix') ?? '',
      onProgress,
    });
    return new McpBackend(connection, join(stateFolder, 'locks'));
  };
  return new Pkb(backend(), { label: labelOf(location), patience, dryRun });
}
