import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { DAY_MS, localDate } from '../base/time.js';
import type { ArchivedTask } from '../devlog/history.js';
import type { CloneOptions } from '../sync/clone.js';
import { readWorkTree } from '../sync/trees.js';
import { withWorkspace } from '../sync/workspace.js';
import { isResolved, type ResolvedState } from '../todo/states.js';

export interface LogOptions extends CloneOptions {
  since?: string | undefined;
  state?: ResolvedState | undefined;
  stats?: boolean | undefined;
}

export interface LogEntry {
  date: string;
  state: ResolvedState;
  title: string;
  pkbId: string | null;
  author: string | null;
  by: string | null;
}

export type Counts = Record<ResolvedState, number>;

export interface Stats {
  total: Counts;
  /** `week` is the date of its Monday. */
  byWeek: (Counts & { week: string })[];
  byAuthor: (Counts & { author: string })[];
}

export interface LogResult {
  entries: LogEntry[];
  stats?: Stats;
}

export async function log(options: LogOptions): Promise<LogResult> {
  const since = options.since === undefined ? '' : dateOf(options.since);
  return withWorkspace(options, async (workspace) => {
    const { history } = await readWorkTree(workspace);
    const tasks = history.tasks(history.entries.filter(({ meta }) => meta.date >= since));
    const entries = logEntries(tasks).filter(({ state }) => !options.state || state === options.state);
    return options.stats ? { entries, stats: statsOf(entries) } : { entries };
  });
}

/** A nested task is listed by itself, so that a superseded child of a done parent is no success. */
export function logEntries(tasks: ArchivedTask[]): LogEntry[] {
  return tasks.flatMap(({ entry: { meta }, task: { state, title, pkbId, by } }) =>
    isResolved(state) ? [{ date: meta.date, state, title, pkbId, author: meta.author ?? null, by }] : [],
  );
}

function dateOf(since: string): string {
  const [, count, unit] = /^(\d{1,4})([dw])$/i.exec(since) ?? [];
  if (count) return localDate(new Date(Date.now() - Number(count) * (unit?.toLowerCase() === 'w' ? 7 : 1) * DAY_MS));
  if (/^\d{4}-\d\d-\d\d$/.test(since) && new Date(since).toJSON()?.startsWith(since)) return since;
  throw new SyncError(
    'usage',
    `--since ${since} is not a date.`,
    'Write it as YYYY-MM-DD, or as days or weeks back: 7d, 2w.',
  );
}

function statsOf(entries: LogEntry[]): Stats {
  const count = (some: LogEntry[]): Counts => {
    const counts = { done: 0, superseded: 0, absorbed: 0 };
    for (const { state } of some) counts[state]++;
    return counts;
  };
  const mondayOf = ({ date }: LogEntry): string => {
    const day = new Date(date);
    return new Date(day.getTime() - ((day.getUTCDay() + 6) % 7) * DAY_MS).toJSON()?.slice(0, 10) ?? date;
  };
  return {
    total: count(entries),
    byWeek: [...groupBy(entries, mondayOf)].map(([week, some]) => ({ week, ...count(some) })),
    byAuthor: [...groupBy(entries, ({ author }) => author ?? 'unknown')]
      .map(([author, some]) => ({ author, ...count(some) }))
      .sort((a, b) => b.done - a.done),
  };
}
