// What commits did to tasks' lines. It is all that there is to know of a tick that no hook saw.
import { posix } from 'node:path';
import { devlogsOf } from '../../config/config.js';
import { isGlob, patternsOf } from '../../config/task-files.js';
import { PLACEHOLDER } from '../../devlog/path.js';
import type { LineChange, LineSearch } from '../../git/file-log.js';
import { tasksIn, tickedRows } from '../../plan/checkpoint/past-ticks.js';
import { onlyUndoesWork, saysRevert, type Trace } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { isBookkeeping } from '../proof/content.js';

/** How many of the trunk's last changes to the devlog, and to task lines, a run looks back through. */
export const RECENT_CHANGES = 200;

const anyBox = '\\[.\\\\?\\]';
const tickedBox = '\\[[xX]\\\\?\\]';
const ofRow = (box: string, row: string): string => `${box}.*${row.replace(/[^\w-]/g, '.')}`;

/** In the task files, and in files of the same names elsewhere, which is where a spec is put away. */
export function lineChanges(
  { fileLog, files, config }: Context,
  { row, isTicked, ...search }: Omit<LineSearch, 'paths' | 'pattern'> & { row?: string; isTicked?: boolean },
): Promise<LineChange[]> {
  const names = patternsOf(config).map((pattern) => (isGlob(pattern) ? pattern : files.locateOr(pattern)));
  const paths = [
    ...names.map((name) => (isGlob(name) ? `:(glob)${name}` : `:(literal)${name}`)),
    ...config.patterns.keep.map((pattern) => `:(glob)**/${posix.basename(pattern)}`),
    ...devlogsOf(config).map((name) => `:(exclude,glob)${files.locateOr(name).replace(PLACEHOLDER, '*')}`),
  ];
  return fileLog.lineChanges({ ...search, paths, pattern: ofRow(isTicked ? tickedBox : anyBox, row ?? '') });
}

/** The rows whose ticked lines a commit took out, and put nowhere else. */
export function untickedBy({ added, removed }: LineChange): string[] {
  const kept = new Set(tickedRows(tasksIn(added)));
  return tickedRows(tasksIn(removed)).filter((row) => !kept.has(row));
}

/** The rows that a commit ticked. */
export function tickedBy(change: LineChange): string[] {
  return untickedBy({ ...change, added: change.removed, removed: change.added });
}

export async function messagesOf({ commits }: Context, commit: string, parent: string): Promise<string> {
  return commits.messages(await commits.since(commit, parent));
}

/** Whether a commit that deletes this row's ticked line is a revert, and is not tidying. An empty row stands for any. */
export async function revertsLine(context: Context, commit: string, row: string): Promise<boolean> {
  const parent = await context.commits.resolve(`${commit}^`);
  if (!parent) return false;
  return saysRevert(await messagesOf(context, commit, parent)) || undoesTickOf(context, commit, parent, row);
}

/** Whether a commit does nothing to the code but undo the commit that ticked this row. */
export async function undoesTickOf(context: Context, commit: string, parent: string, row: string): Promise<boolean> {
  const findWork = async (): Promise<string | undefined> =>
    (await lineChanges(context, { tip: parent, row, isTicked: true, isOwnLine: true, most: 1 }))[0]?.commit;
  return onlyUndoesWork(await traceOf(context, commit, parent, findWork));
}

export async function traceOf(
  context: Context,
  commit: string,
  parent: string,
  findWork: () => Promise<string | null | undefined>,
): Promise<Trace> {
  const isLeftOut = isBookkeeping(context);
  const codeChanged = async (from: string, to: string): Promise<string[]> =>
    Object.keys((await context.contents.ofCommits([[to, from]]))[0] ?? {}).filter((each) => !isLeftOut(each));
  const touched = await codeChanged(parent, commit);
  const work = touched.length > 0 && (await findWork());
  const start = work && (await context.commits.resolve(`${work}^`));
  if (!work || !start) return { touched, made: [], left: [] };
  return { touched, made: await codeChanged(start, work), left: await codeChanged(start, commit) };
}
