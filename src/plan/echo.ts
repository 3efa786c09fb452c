import { isClaimed, isClosed, isHandedOff, type Row } from '../pkb/row.js';
import type { Ledger, Outcome } from './ledger.js';
import { isTicked, type Link, type Tree } from './tree.js';

export function receiptLine(receipt: string): string {
  return `Receipt: pkb-sync ${receipt}`;
}

const ANY_RECEIPT = receiptLine('(\\w+)');

export function holdsReceipt(row: Row, receipt: string | null): boolean {
  return receipt !== null && row.body.includes(receiptLine(receipt));
}

export function lastReceipt(row: Row): string | undefined {
  return [...row.body.matchAll(new RegExp(ANY_RECEIPT, 'g'))].at(-1)?.[1];
}

/** False once the row was reopened, even if another tick has closed it since. */
export function isStillClosedBy(row: Row, receipt: string): boolean {
  return row.status === 'done' && (lastReceipt(row) ?? receipt) === receipt;
}

/** What the row alone says about an echo. Null: complete it, unless something below it is open. */
export function echoVerdict(row: Row, link: Link, receipt: string | null, hasBinding: boolean): Outcome | null {
  if (row.status === 'cancelled') return 'cancelled';
  if (isClosed(row)) return holdsReceipt(row, receipt) ? 'completed' : 'already-done';
  if (isHandedOff(row)) return 'handed-off';
  if (holdsReceipt(row, receipt) || link.archived?.entry.meta.closed?.includes(row.id)) return 'reopened';
  return hasBinding || isClaimed(row) ? 'bound' : null;
}

export interface Evidence {
  title: string;
  receipt: string;
  commit: string | null;
  branch: string | null;
  note?: string | undefined;
}

export function evidenceText({ title, receipt, commit, branch, note }: Evidence): string {
  return [
    `Ticked as done${note ? `, ${note}` : ''}: ${title}`,
    '',
    `Commit: ${commit ?? 'not yet committed'}`,
    `Branch: ${branch ?? 'detached HEAD'}`,
    receiptLine(receipt),
  ].join('\n');
}

/** Whether a tick, ours or a teammate's, closed the row. Its entry then exists on some branch already. */
export function closedByEcho(row: Row, ledger: Ledger): boolean {
  if (row.status !== 'done') return false;
  const records = ledger.recordsOf(row.id);
  if (records.some((record) => record.closedRow)) return true;
  const receipt = new RegExp(`${ANY_RECEIPT}\\s*(?:$|## Subtasks)`).exec(row.body)?.[1];
  return receipt !== undefined && !records.some((record) => record.receipt === receipt && record.closedRow === false);
}

/** The waiting echoes whose ticks are in this tree. */
export function waitingIn(tree: Tree, ledger: Ledger): Link[] {
  const waiting = new Set(ledger.waiting());
  const isWaitedFor = (link: Link): boolean => {
    const record = ledger.recordFor(link);
    return record !== undefined && waiting.has(record);
  };
  return tree.links([...waiting].map((record) => record.row)).filter((link) => isTicked(link) && isWaitedFor(link));
}
