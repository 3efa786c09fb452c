// What `why` was asked about.
import { join, posix, relative, resolve, sep } from 'node:path';
import { attempt, SyncError } from '../../base/errors.js';
import { followLinks, isInside } from '../../base/paths.js';
import { plural } from '../../base/text.js';
import type { BlamedLines, LineRange } from '../../git/lineage.js';
import type { Context } from '../context.js';

export type Subject = { commit: string } | { file: string; blamed: BlamedLines[] };

/** A column after the line, as compilers print it, is passed over. */
const WITH_LINES = /^(.+?):(\d+)(?:-(\d+)|:\d+)?:?$/s;

/** A file beats a revision of the same name. */
export async function subjectOf(context: Context, query: string): Promise<Subject> {
  if (query.trim() === '' || query.includes('\0'))
    throw new SyncError('usage', 'That names no file and no commit.', 'Give a file, file:line or a commit.');
  const [, path, first, last = first] = WITH_LINES.exec(query) ?? [];
  const file =
    (await blame(context, query, null)) ??
    (path === undefined ? null : await blame(context, path, [Number(first), Number(last)]));
  if (file) return file;
  const commit = await commitNamed(context, query);
  if (commit) return { commit };
  if (isInside(context.repo.root, resolve(context.cwd, query)) && context.disk.has(resolve(context.cwd, query)))
    throw new SyncError('usage', `${query} is a folder.`, 'Name a file in it.');
  throw new SyncError(
    'usage',
    `${path ?? query} is no file of this repository, and no commit.`,
    'Check the name, or fetch the commit.',
  );
}

/** Git answers for a range or a `^name` too, with what is no commit's id. */
export async function commitNamed({ commits }: Context, revision: string): Promise<string | null> {
  const found = await attempt(() => commits.resolve(revision));
  return typeof found === 'string' && /^[0-9a-f]+$/.test(found) ? found : null;
}

/** The name is taken from the current folder, or else from the root. Null when there is no such file. */
async function blame(context: Context, name: string, range: LineRange | null): Promise<Subject | null> {
  const { repo, cwd, disk, lineage } = context;
  for (const folder of new Set([cwd, repo.root])) {
    const full = followLinks(resolve(folder, name));
    const file = relative(repo.root, full).replaceAll(sep, posix.sep);
    if (!isInside(repo.root, full) || file === '' || file.split('/').includes('.git')) continue;
    const bytes = await attempt(() => disk.read(full));
    if (bytes instanceof SyncError && disk.list(full).length === 0) throw bytes;
    if (bytes instanceof SyncError) continue;
    const committed = repo.head === null ? null : await lineage.textAt(repo.head, file);
    const text = bytes?.toString() ?? committed;
    if (text === null) continue;
    const count = text === '' ? 0 : text.replace(/\n$/, '').split('\n').length;
    if (range && (range[0] < 1 || range[0] > range[1] || range[1] > count))
      throw new SyncError('usage', `${file} has ${plural(count, 'line')}.`, 'Give a line among those, or first-last.');
    // Git follows a rename that is only staged.
    if (committed !== null || (repo.head !== null && (await lineage.isStaged(file))))
      return { file, blamed: await lineage.blame(file, range, bytes ? null : repo.head) };
    const inner = innerRepository(context, file);
    if (inner) throw new SyncError('usage', `${file} belongs to the repository in ${inner}.`, 'Run this there.');
    return { file, blamed: count === 0 ? [] : [{ commit: null, lines: range ?? [1, count] }] };
  }
  return null;
}

function innerRepository({ repo, disk }: Context, file: string): string | undefined {
  const parts = file.split('/').slice(0, -1);
  const folders = parts.map((_, at) => parts.slice(0, at + 1).join('/'));
  return folders.findLast((folder) => disk.has(join(repo.root, folder, '.git')));
}
