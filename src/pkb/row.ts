import { goalIn } from './body.js';
import { type Fields, type RowFields, readFields } from './fields.js';
import { historyOf, type RowHistory } from './history/read.js';
import { isClosed } from './status.js';

export { type Fields, listField, type NewClaim, type RowClaim, textField } from './fields.js';
export { canonicalStatus, isClosed, isWritableStatus, OPEN_STATUSES, STATUSES } from './status.js';

/** Its other members are those of the table in fields.ts. */
export interface Row extends RowFields {
  id: string;
  body: string;
  /** What the body records. */
  readonly history: RowHistory;
}

/** `review` also covers words such as "waiting", so it counts only after a release. */
export function isHandedOff(row: Row): boolean {
  return row.status === 'merge_ready' || (row.status === 'review' && row.releasedAt !== null);
}

export function awaitsWork(row: Row): boolean {
  return !isClosed(row) && !isHandedOff(row);
}

/** Somebody stopped work on it, so it is not offered until it is reopened. */
export function isStopped({ status }: Pick<Row, 'status'>): boolean {
  return status === 'blocked' || status === 'partial' || status === 'paused';
}

/** By its status alone. */
export function surelyAwaitsWork(row: Pick<Row, 'status'>): boolean {
  return !isClosed(row) && row.status !== 'merge_ready' && row.status !== 'review';
}

export function isClaimed(row: Row): boolean {
  return row.status === 'in_progress' && row.sessionId !== null;
}

/** The first line of prose in the body, above anything that the PKB appended. */
export function goalOf(row: Row): string | null {
  return goalIn(row.body);
}

const HISTORIES = new WeakMap<Row, RowHistory>();

/** All rows share this getter. With one of its own, V8 would keep each row as a hash table, at several times the size. */
const HISTORY = {
  enumerable: true,
  get(this: Row): RowHistory {
    if (!HISTORIES.has(this)) HISTORIES.set(this, historyOf(this.body));
    return HISTORIES.get(this) as RowHistory;
  },
};

export function rowOf(id: string, fields: Fields, body: string): Row {
  const known = readFields(fields);
  return Object.defineProperty({ id, ...known, title: known.title || id, body }, 'history', HISTORY) as Row;
}
