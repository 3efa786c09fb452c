import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { DAY_MS } from '../../base/time.js';
import type { PlannedRow, RowList, RowQuery } from '../backend.js';
import { matches } from '../query.js';
import { type Fields, isClosed, listField, OPEN_STATUSES, type Row, rowOf, STATUSES, textField } from '../row.js';
import { withoutDefaultPriority } from './replies.js';

export const MAX_LISTED = 1000;

export interface Page {
  tasks: Fields[];
  /** With those that did not fit. */
  total: number;
}

export interface ListSource {
  page(filter: Fields): Promise<Page>;
  fetch(id: string): Promise<Row | null>;
}

/** The server computes `ready` and `blocked`, and its `inbox` leaves out the rows with no status. */
const NOT_SELECTABLE = ['ready', 'blocked', 'inbox'];
const isCut = ({ tasks, total }: Page): boolean => total > tasks.length;

export async function listRows(source: ListSource, query: RowQuery): Promise<RowList> {
  const { rows, warnings } = await candidates(source, query);
  const narrowed = rows.filter((row) => matches(row, { ...query, words: [] }));
  const byId = new Map(rows.map((row) => [row.id, row]));
  const mayInherit = ({ parent }: PlannedRow, steps = 0): boolean => {
    const above = steps < rows.length ? byId.get(parent ?? '') : undefined;
    return above !== undefined && (above.hasOwnPriority || mayInherit(above, steps + 1));
  };
  const isInDoubt = (row: PlannedRow): boolean => row.status === 'paused' || (!row.hasOwnPriority && mayInherit(row));
  const found = await mapInParallel(narrowed, async (row) => {
    if (matches(row, query) && !(query.isForPlanning && isInDoubt(row))) return [row];
    // A listing has no bodies, and none of our own keys.
    const whole = await attempt(() => source.fetch(row.id));
    if (!(whole instanceof SyncError))
      return whole && matches(whole, query) ? [{ ...whole, waitsOutside: row.waitsOutside }] : [];
    if (whole.kind === 'unreachable') throw whole;
    warnings.push(whole.message);
    return [];
  });
  return { rows: found.flat(), warnings };
}

/** There is no paging, so what does not fit in one listing is asked for status by status. */
async function candidates(source: ListSource, { statuses = STATUSES, since }: RowQuery): Promise<RowList> {
  const rows = new Map<string, PlannedRow>();
  const take = async (status?: string): Promise<Page> => {
    const page = await source.page({ status, since: dayBefore(since) });
    for (const row of page.tasks.flatMap(listedRow)) rows.set(row.id, row);
    return page;
  };
  const cut: string[] = [];
  // Also for closed rows: the server takes `Done` for an open status.
  const open = await take();
  if (isCut(open)) {
    for (const status of OPEN_STATUSES)
      if (isCut(await take(status)) || NOT_SELECTABLE.includes(status)) cut.push(status);
    if (rows.size >= open.total) cut.length = 0;
  }
  for (const status of statuses) if (isClosed({ status }) && isCut(await take(status))) cut.push(status);
  const missing = cut.filter((status) => statuses.includes(status)).join(', ');
  const warning = `The PKB server lists at most ${MAX_LISTED} tasks at a time, so some may be missing here (${missing}). A task's id still finds it.`;
  return { rows: [...rows.values()], warnings: missing ? [warning] : [] };
}

function listedRow(task: Fields): PlannedRow[] {
  const id = textField(task, 'id');
  const status = task.status === 'unknown' ? null : task.status;
  const fields = { ...withoutDefaultPriority(task), status, type: task.node_type ?? task.type };
  // Another row's `blocks` may be the cause, which a listing does not show.
  const waits_outside = task.blocked === true && listField(task, 'depends_on').length === 0;
  return id === null ? [] : [rowOf(id, { ...fields, waits_outside }, '')];
}

/** The server's day is in UTC, and may begin after the user's. */
function dayBefore(date: string | undefined): string | undefined {
  const time = Date.parse(date ?? '');
  return Number.isNaN(time) ? undefined : new Date(time - DAY_MS).toISOString().slice(0, 10);
}
