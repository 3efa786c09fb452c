import { SyncError } from '../base/errors.js';
import { sleep } from '../base/time.js';
import { gitList, gitText, runGit } from './run.js';

export interface GitObject {
  oid: string;
  type: string;
  bytes: Buffer;
}

type Found = (GitObject | null)[];

/** Objects that were read already, by name. */
export type KnownObjects = Map<string, GitObject | null>;

/** Reads objects by name (`HEAD:todo.md`, `:0:todo.md`, a hash) in one call. A missing one is null. */
export async function readObjects(root: string, names: string[], known?: KnownObjects): Promise<Found> {
  if (names.every((name) => known?.has(name))) return names.map((name) => known?.get(name) ?? null);
  const { stdout } = await runGit(root, ['cat-file', '--batch'], { input: `${names.join('\n')}\n` });
  return parseBatch(stdout, names.length);
}

export function parseBatch(stdout: Buffer, count: number): Found {
  let offset = 0;
  return Array.from({ length: count }, () => {
    const headerEnd = stdout.indexOf('\n', offset);
    const [, oid, type, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(stdout.toString('latin1', offset, headerEnd)) ?? [];
    offset = headerEnd + 1;
    if (!oid || !type) return null;
    const bytes = stdout.subarray(offset, offset + Number(size));
    offset += bytes.length + 1;
    return { oid, type, bytes };
  });
}

/** `:0:` keeps a path that starts with a digit and a colon from being read as a merge stage. */
export function staged(path: string): string {
  return `:0:${path}`;
}

export async function writeBlob(root: string, text: string): Promise<string> {
  return (await gitText(root, ['hash-object', '-w', '--stdin'], { input: text })).trim();
}

export interface IndexEntry {
  path: string;
  mode: string;
  /** Null takes the path out of the index. */
  oid: string | null;
}

export async function readIndex(root: string, paths: string[]): Promise<IndexEntry[]> {
  return (await gitList(root, ['ls-files', '-z', '--stage', '--', ...paths])).map(parseIndexEntry);
}

export function parseIndexEntry(line: string): IndexEntry {
  const [mode = '', oid = ''] = line.split(' ', 2);
  return { path: line.slice(line.indexOf('\t') + 1), mode, oid };
}

const INDEX_ATTEMPTS = 10;

/** `refresh` records the files' stat data, without which plumbing takes them for modified. */
export async function updateIndex(root: string, entries: IndexEntry[], refresh = false): Promise<void> {
  if (entries.length === 0) return;
  const put = entries.flatMap(({ mode, oid, path }) => (oid ? ['--cacheinfo', `${mode},${oid},${path}`] : []));
  const gone = entries.filter(({ oid }) => !oid).map(({ path }) => path);
  const args = ['update-index', '--add', ...put, ...(refresh ? ['-q', '--unmerged', '--refresh'] : [])];
  if (gone.length > 0) args.push('--force-remove', '--', ...gone);
  for (let attempt = 1; ; attempt++) {
    try {
      await runGit(root, args);
      return;
    } catch (error) {
      // An editor's background `git status` holds index.lock for a moment. With -q git does not name it.
      const locked = error instanceof SyncError && /\.lock|failed: \.$/.test(error.problem);
      if (!locked) throw error;
      if (attempt === INDEX_ATTEMPTS) {
        throw new SyncError(
          'refused',
          "Cannot write git's index.",
          'Remove a leftover index.lock if no git is running.',
        );
      }
      await sleep(50);
    }
  }
}

export function listTree(root: string, revision: string, folder: string): Promise<string[]> {
  return gitList(root, ['ls-tree', '-z', '-r', '--name-only', revision, '--', folder]);
}

/** Tracked files, and untracked ones that are not ignored. */
export function listWorkTree(root: string, folder: string): Promise<string[]> {
  return gitList(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', folder]);
}
