// What commits did to tasks' lines. It is all that there is to know of a tick that no hook saw.
import { posix } from 'node:path';
import { devlogsOf } from '../../config/config.js';
import { isGlob, patternsOf } from '../../config/task-files.js';
import { PLACEHOLDER } from '../../devlog/path.js';
import type { LineChange, LineSearch } from '../../git/file-log.js';
import { tasksIn, tickedRows } from '../../plan/checkpoint/past-ticks.js';
import type { Tree } from '../../plan/files/tree.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { lenientRevisions } from '../files/revisions.js';

/** How many of the trunk's last changes to the devlog, and to task lines, a run looks back through. */
export const RECENT_CHANGES = 200;

const anyBox = '\\[.\\\\?\\]';
const tickedBox = '\\[[xX]\\\\?\\]';
const ofRow = (box: string, row: string): string => `${box}.*${row.replace(/[^\w-]/g, '.')}`;

/** With a `row`, only for its line, and with `isTicked`, only for ticked ones. */
export type Search = Omit<LineSearch, 'paths' | 'pattern'> & {
  row?: string;
  isTicked?: boolean;
  devlog?: 'too' | 'only';
};

/** All that is new `since` a commit, or else the recent past. */
export function span(tip: string, since: string | null): { tip: string; not: string[]; most: number } {
  return since ? { tip, not: [since], most: -1 } : { tip, not: [], most: RECENT_CHANGES };
}

/** In the task files, and in files of the same names elsewhere, which is where a spec is put away. */
export function lineChanges(
  { fileLog, files, config }: Context,
  { row, isTicked, devlog, ...search }: Search,
): Promise<LineChange[]> {
  const names = patternsOf(config).map((pattern) => (isGlob(pattern) ? pattern : files.locateOr(pattern)));
  const devlogs = devlogsOf(config).map((name) => files.locateOr(name).replace(PLACEHOLDER, '*'));
  const taskFiles = [
    ...names.map((name) => (isGlob(name) ? `:(glob)${name}` : `:(literal)${name}`)),
    ...config.patterns.keep.map((pattern) => `:(glob)**/${posix.basename(pattern)}`),
  ];
  const paths = [
    ...(devlog === 'only' ? [] : taskFiles),
    ...devlogs.map((glob) => `:(${devlog ? '' : 'exclude,'}glob)${glob}`),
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

export function opens({ added }: LineChange, row: string): boolean {
  return tasksIn(added).some(({ state, pkbId }) => pkbId === row && !isResolved(state));
}

/** The rows whose lines were last seen ticked in these changes, each with that change. */
export function lastTicked(changes: LineChange[]): Map<string, LineChange> {
  const found = new Map<string, LineChange>();
  for (const change of changes.toReversed())
    for (const { pkbId, state } of tasksIn([...change.removed, ...change.added])) {
      if (pkbId !== null && state === 'done') found.set(pkbId, change);
      else if (pkbId !== null) found.delete(pkbId);
    }
  return found;
}

/** The task files of each commit, without its devlog. */
export async function taskFilesAt({ files, config }: Context, commits: string[]): Promise<Map<string, Tree>> {
  const all = [...new Set(commits)];
  if (all.length === 0) return new Map();
  const revisions = lenientRevisions(all, await files.readConfigs(all), config);
  const trees = await files.readCommits(revisions.map((revision) => ({ ...revision, skipsDevlog: true })));
  return new Map(all.map((commit, at) => [commit, trees[at] as Tree]));
}
