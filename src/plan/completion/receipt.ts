// A receipt is a tick's id, which the tick leaves in its row's history. So the row itself knows which ticks it has had.
import { randomHex } from '../../base/ids.js';
import type { Completion, PastRelease, RowEvent } from '../../pkb/history/read.js';
import { awaitsWork, isClaimed, isStopped, type Row } from '../../pkb/row.js';
import type { Ledger } from './ledger.js';

export function newReceipt(): string {
  return randomHex(12);
}

export function holdsReceipt({ history }: Row, receipts: string[]): boolean {
  return history.events.some(({ receipt }) => receipt !== null && receipts.includes(receipt));
}

/** Those that the tick in this commit has left. */
export function receiptsOfCommit({ history }: Row, commit: string | null | undefined): string[] {
  return history.events.flatMap((event) => (commit && event.commit === commit && event.receipt) || []);
}

/** The last completion or release that carries a receipt. */
export function lastEnding({ history }: Row): (Completion | PastRelease) | undefined {
  return history.events.findLast((event): event is Completion | PastRelease => isEnding(event));
}

const isEnding = ({ kind, receipt }: RowEvent): boolean => kind !== 'note' && receipt !== null;

export function lastReceipt(row: Row): string | undefined {
  return lastEnding(row)?.receipt ?? undefined;
}

/** Whether the tick's work was found to be gone, before or after the row's last ending. */
function wasWithdrawn({ history: { events } }: Row, when: 'before' | 'after', ending: RowEvent): boolean {
  const at = events.indexOf(ending);
  const some = when === 'before' ? events.slice(0, at) : events.slice(at);
  return some.some((event) => event.kind === 'note' && event.withdraws === ending.receipt);
}

/** As `lastReceipt`, unless that work was withdrawn since: then a closed row was closed some other way. */
export function standingReceipt(row: Row): string | null {
  const last = lastEnding(row);
  return last && !wasWithdrawn(row, 'after', last) ? last.receipt : null;
}

/** Its last work was reverted or abandoned, and anyone may take it up again. */
export function isOnOfferAgain(row: Row): boolean {
  return awaitsWork(row) && !isClaimed(row) && lastEnding(row) !== undefined && standingReceipt(row) === null;
}

/** Its session released it as partial or blocked, so a tick from before says more than is true. */
export function wasStoppedShort(row: Row): boolean {
  return isStopped(row) && lastEnding(row)?.kind === 'release';
}

export function closes(event: RowEvent): boolean {
  return event.kind === 'completion' || (event.kind === 'release' && event.status === 'done');
}

/**
 * What a row has made of a tick.
 * `new`: it never had it. `spent`: it has had it, so whoever opened it since meant to.
 * `pending`: the tick was handed off, or its work was reverted or abandoned. It counts once it is on the trunk.
 */
export function fateOf({ history }: Row, receipts: string[]): 'new' | 'pending' | 'spent' {
  const isOwn = (receipt: string | null): boolean => receipt !== null && receipts.includes(receipt);
  let fate: ReturnType<typeof fateOf> = 'new';
  // A tick that found the row done has closed nothing. It has its turn once the work that did close the row is gone.
  let cameLate = false;
  for (const event of history.events) {
    if (isOwn(event.receipt) || isEnding(event)) cameLate = event.kind === 'note';
    if (event.kind === 'note' && event.withdraws && (cameLate || isOwn(event.withdraws))) fate = 'pending';
    else if (isOwn(event.receipt)) fate = event.kind === 'release' && event.awaitsMerge ? 'pending' : 'spent';
    else if (fate === 'pending' && closes(event)) fate = 'spent';
  }
  return fate;
}

/** The commit of the trunk whose revert queued the row, unless it has been finished since. */
export function revertedIn({ history }: Row): string | null {
  const last = history.events.findLast((event) => closes(event) || (event.kind === 'note' && event.withdraws));
  return last?.kind === 'note' ? last.trunk : null;
}

/** The newest commit of the trunk that has changed the row. */
export function lastTrunkCommit({ history }: Row): string | null {
  return history.events.findLast(({ trunk }) => trunk !== null)?.trunk ?? null;
}

/**
 * The receipt of the tick that closed a row, ours or a teammate's. Null when the row is open, or was closed some other way.
 * A release leaves a receipt with or without a tick, so that one counts only if the ledger or `entryReceipt` vouches for it.
 */
export function closingReceipt(row: Row, ledger: Ledger, entryReceipt: string | null = null): string | null {
  if (row.status !== 'done') return null;
  const records = ledger.recordsOf(row.id);
  const last = lastEnding(row);
  if (!last) return records.findLast((record) => record.closedRow)?.receipt ?? null;
  if (standingReceipt(row) === null) return null;
  const record = records.find(({ receipt }) => receipt === last.receipt);
  if (last.kind === 'release') return (record?.closedRow ?? last.receipt === entryReceipt) ? last.receipt : null;
  // The ledger may know of a reopening that left no trace on the row. One from before this completion says nothing of it.
  const wasReopened = record?.outcome === 'completed' && record.closedRow === false;
  return wasReopened && !wasWithdrawn(row, 'before', last) ? null : last.receipt;
}
