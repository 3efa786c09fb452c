import { attempt, SyncError } from '../../base/errors.js';
import { decode } from '../../base/text.js';
import { DEFAULT_CONFIG } from '../../config/config.js';
import { DEFAULT_TODO } from '../../config/task-files.js';
import { mergeDevlog } from '../../devlog/merge.js';
import { mergeTodo } from '../../todo/merge.js';
import type { Versions } from '../../todo/three-way.js';
import type { Context } from '../context.js';

/** The merge driver's work on git's three temporary files. Gives the number of conflicts, or null to leave it to git. */
export async function mergeFile(
  context: Context,
  driver: 'todo' | 'keep' | 'devlog',
  places: Versions<string>,
  markerSize?: number,
): Promise<number | null> {
  const { checkout, disk } = context;
  const kind = driver === 'devlog' ? driver : 'todo';
  // The config may be in the middle of a merge itself.
  const found = await attempt(() => (kind === 'todo' ? context.files.todoPath : context.devlog));
  const path = found instanceof SyncError ? { todo: DEFAULT_TODO, devlog: DEFAULT_CONFIG.devlog }[kind] : found;
  // Git hands a driver the files as it stores them.
  const read = async (place: string): Promise<string> =>
    decode(await checkout.fromStored(disk.read(place) ?? Buffer.alloc(0), path), `one side of the ${kind} file`);
  const texts = { base: await read(places.base), ours: await read(places.ours), theirs: await read(places.theirs) };
  const merged = kind === 'todo' ? mergeTodo(texts, markerSize, driver === 'keep') : mergeDevlog(texts, markerSize);
  if (merged) await checkout.writeMerged(places.ours, merged.text, path);
  return merged?.conflicts ?? null;
}
