// A commit that leads on from two histories of the branch, so that restoring one loses nothing of the other.
import { isDeepStrictEqual } from 'node:util';
import { attempt, SyncError } from '../../base/errors.js';
import { decode, eolOf } from '../../base/text.js';
import type { FieldChanges } from '../fields.js';
import { isFrontPage } from '../folder/front-page.js';
import { editRowFile, parseRowFile, type RowFile, withBody } from '../folder/row-file.js';
import { isClosed, rowOf } from '../row.js';
import { checkRowFits } from '../row-size.js';
import { type FileChange, NO_OBJECT, type Store } from './store.js';
import type { WorkTree } from './work-tree.js';

export interface Rejoined {
  commit: string;
  /** Files that both changed and that cannot be merged. They are as the remote has them. */
  unmerged: string[];
}

export async function rejoin(
  store: Store,
  tree: WorkTree,
  last: string,
  tip: string,
  identity: Record<string, string>,
): Promise<Rejoined> {
  const base = (await store.text(['merge-base', last, tip], { accept: (code) => code === 1 })) || null;
  if (base === tip) return { commit: last, unmerged: [] };
  const remote = new Map((await store.changes(base, tip)).map(({ path, after }) => [path, after]));
  const [restored, unmerged] = [[] as FileChange[], [] as string[]];
  for (const change of await store.changes(base, last)) {
    const theirs = remote.get(change.path);
    const isEditedThere = theirs !== undefined && theirs !== NO_OBJECT;
    // An edit outranks a deletion.
    if (theirs === change.after || (isEditedThere && change.after === NO_OBJECT)) continue;
    const blob = isEditedThere ? await attempt(() => mergeBlobs(store, change, theirs)) : change.after;
    if (blob === null || blob instanceof SyncError) unmerged.push(change.path);
    else restored.push({ ...change, after: blob });
  }
  const args = ['commit-tree', '--no-gpg-sign', '-p', tip, '-p', last, await tree.treeWith(tip, restored)];
  return { commit: await store.text(args, { input: 'Restore what the branch had lost\n', env: identity }), unmerged };
}

async function mergeBlobs(
  store: Store,
  { path, mode, before, after }: FileChange,
  theirs: string,
): Promise<string | null> {
  if (!path.endsWith('.md') || !mode.startsWith('100')) return null;
  const read = async (blob: string): Promise<RowFile> =>
    parseRowFile(blob === NO_OBJECT ? '' : decode((await store.git(['cat-file', 'blob', blob])).stdout, path), path);
  const input = mergeRows(await read(before), await read(after), await read(theirs));
  if (input === null) return null;
  checkRowFits(Buffer.byteLength(input), path);
  return store.text(['hash-object', '-w', '--stdin'], { input });
}

/** Key by key. Where both changed one, the remote's value stays, unless only ours is of a closed row. */
function mergeRows(base: RowFile, ours: RowFile, theirs: RowFile): string | null {
  const isFinished = ({ fields }: RowFile): boolean => isClosed(rowOf('', fields, ''));
  const oursWins = isFinished(ours) && !isFinished(theirs);
  const changes: FieldChanges = {};
  for (const key of Object.keys({ ...base.fields, ...ours.fields })) {
    const isChanged = ({ fields }: RowFile): boolean => !isDeepStrictEqual(fields[key], base.fields[key]);
    if (!isChanged(ours) || (isChanged(theirs) && !oursWins)) continue;
    const value = ours.fields[key];
    if (value !== undefined && ![value].flat().every((each) => typeof each === 'string')) return null;
    // A front matter is read as text, and a priority must not come back in quotes.
    const isNumber = typeof value === 'string' && /^(?:0|[1-9]\d{0,8})$/.test(value);
    changes[key] = isNumber ? Number(value) : ((value ?? null) as FieldChanges[string]);
  }
  return editRowFile(withBody(theirs, mergeBodies(base.body, ours.body, theirs.body)), changes);
}

/** Writes mostly append. Where both sides rewrote the text, both versions are kept. */
function mergeBodies(base: string, ours: string, theirs: string): string {
  if (ours === theirs || (isFrontPage(ours) && isFrontPage(theirs))) return theirs;
  if (theirs.startsWith(base)) return ours + theirs.slice(base.length);
  return ours.startsWith(base) ? theirs + ours.slice(base.length) : ours + eolOf(ours) + theirs;
}
