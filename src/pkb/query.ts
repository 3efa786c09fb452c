import { foldText } from '../base/fold.js';
import { localDate } from '../base/time.js';
import type { ListedRow, RowQuery } from './backend.js';
import { type Fields, textField } from './row.js';

export const WORK_TYPES: string[] = ['task', 'epic', 'project', 'learn', 'pr'];

/** Whether a file is a task or an epic. One with no type is a plain note, unless it has a status. */
export function isWork(fields: Fields): boolean {
  const type = textField(fields, 'type');
  return type === null ? textField(fields, 'status') !== null : WORK_TYPES.includes(type);
}

/** The one rule of what a query finds. A back end may narrow down first, but only this decides. */
export function matches(row: ListedRow & { body?: string }, { statuses, words = [], since }: RowQuery): boolean {
  if (statuses && !statuses.includes(row.status)) return false;
  if (since && dayOf(row.modified ?? '') < since) return false;
  return words.length === 0 || holdsWords(`${row.title}\n${row.body ?? ''}`, words);
}

export function holdsWords(text: string, words: string[]): boolean {
  const folded = words.length === 0 ? '' : foldText(text);
  return words.every((word) => folded.includes(foldText(word)));
}

/** On the user's calendar. Empty when it is no time. */
export function dayOf(time: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(time)) return time;
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? '' : localDate(date);
}
