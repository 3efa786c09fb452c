import { groupBy } from '../base/collections.js';
import { DAY_MS } from '../base/time.js';
import { isResolved, type ResolvedState } from '../todo/states.js';
import type { ArchivedTask } from './history.js';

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

/** A nested task is listed by itself, so that a superseded child of a done parent is no success. */
export function logEntries(tasks: ArchivedTask[]): LogEntry[] {
  return tasks.flatMap(({ entry: { meta }, task: { state, title, pkbId, by } }) =>
    isResolved(state) ? [{ date: meta.date, state, title, pkbId, author: meta.author ?? null, by }] : [],
  );
}

export function mondayOf(date: string, weeksEarlier = 0): string {
  const day = new Date(date);
  const daysBack = ((day.getUTCDay() + 6) % 7) + weeksEarlier * 7;
  return new Date(day.getTime() - daysBack * DAY_MS).toJSON()?.slice(0, 10) ?? date;
}

export function statsOf(entries: LogEntry[]): Stats {
  const count = (some: LogEntry[]): Counts => {
    const counts = { done: 0, superseded: 0, absorbed: 0 };
    for (const { state } of some) counts[state]++;
    return counts;
  };
  return {
    total: count(entries),
    byWeek: [...groupBy(entries, ({ date }) => mondayOf(date))].map(([week, some]) => ({ week, ...count(some) })),
    byAuthor: [...groupBy(entries, ({ author }) => author ?? 'unknown')]
      .map(([author, some]) => ({ author, ...count(some) }))
      .sort((a, b) => b.done - a.done),
  };
}
