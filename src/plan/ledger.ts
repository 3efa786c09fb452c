import { groupBy } from '../base/collections.js';
import type { DriftKind } from '../config/drift-kinds.js';
import type { Link } from './tree.js';

const SETTLED = ['completed', 'released', 'already-done', 'cancelled', 'handed-off', 'reopened'] as const;

export type Outcome =
  (typeof SETTLED)[number] | 'no-row' | 'unsent' | 'bound' | 'open-children' | 'unreachable' | 'unreadable' | 'refused';

export function isSettled(outcome: Outcome): boolean {
  return (SETTLED as readonly string[]).includes(outcome);
}

/** An echo for a row that this PKB lacks is passed over: neither settled nor waited for. */
export function isWaiting(outcome: Outcome): boolean {
  return !isSettled(outcome) && outcome !== 'no-row';
}

export function hasFailed(outcome: Outcome): boolean {
  return outcome === 'unreachable' || outcome === 'unreadable' || outcome === 'refused';
}

export interface EchoRecord {
  row: string;
  receipt: string;
  title: string;
  outcome: Outcome;
  /** Why it waits, in words. */
  detail?: string | undefined;
  branch: string | null;
  worktree: string;
  since: string;
  /** The commit that the tick was first seen in. */
  commit?: string;
  /** The status that `release` gave the row. */
  releasedAs?: string;
  /** Our tick closed the row, and we know of no reopening. */
  closedRow?: boolean;
  /** The receipt is in a committed entry, or its tick was withdrawn: the next tick gets a new one. */
  spent?: boolean;
  /** The tick seems gone, so the echo alone does not start Node on each commit. */
  dormant?: boolean;
}

/** A finding as a waiver names it. `stamp` changes when the task does, which ends the waiver. */
export interface FindingId {
  kind: DriftKind;
  pkbId: string | null;
  stamp: string;
}

export interface Waiver extends FindingId {
  reason: string;
  since: string;
}

/** A row that `add` or `link` is about to create. A retry takes the same id, and so makes no second row. */
export interface Draft {
  key: string;
  id: string;
}

export interface LedgerData {
  echoes: EchoRecord[];
  waivers: Waiver[];
  drafts: Draft[];
  /** What stopped the last push, so that `resolve --waive` needs neither the PKB nor that branch. */
  blocked: FindingId[];
}

export class Ledger {
  private readonly byRow: Map<string, EchoRecord[]>;

  constructor(
    readonly data: LedgerData,
    private readonly worktree: string,
  ) {
    this.byRow = groupBy(data.echoes, (record) => record.row);
  }

  recordsOf(row: string): EchoRecord[] {
    return this.byRow.get(row) ?? [];
  }

  /** The echo of a tick that has no entry yet. Another worktree's uncommitted tick is not this one. */
  unspent(row: string): EchoRecord | undefined {
    return this.recordsOf(row).findLast(
      (record) => !record.spent && (record.commit || record.worktree === this.worktree),
    );
  }

  recordFor({ row, receipt }: Pick<Link, 'row' | 'receipt'>): EchoRecord | undefined {
    return receipt === null ? this.unspent(row) : this.recordsOf(row).find((record) => record.receipt === receipt);
  }

  isSettled(link: Link): boolean {
    return isSettled(this.recordFor(link)?.outcome ?? 'unsent');
  }

  waiting(): EchoRecord[] {
    return this.data.echoes.filter((record) => isWaiting(record.outcome));
  }

  add(record: Pick<EchoRecord, 'row' | 'receipt' | 'title' | 'branch'>): EchoRecord {
    const added: EchoRecord = {
      ...record,
      outcome: 'unsent',
      worktree: this.worktree,
      since: new Date().toISOString(),
    };
    this.data.echoes.push(added);
    this.byRow.set(record.row, [...this.recordsOf(record.row), added]);
    return added;
  }

  setOutcome(record: EchoRecord, outcome: Outcome, detail?: string): void {
    // Another worktree may have settled it while we waited.
    if (isSettled(record.outcome)) return;
    Object.assign(record, { outcome, detail });
    if (outcome === 'completed') record.closedRow = true;
    if (!isSettled(outcome)) return;
    this.data.waivers = this.data.waivers.filter(({ pkbId, stamp }) => pkbId !== record.row || stamp !== 'done');
  }

  /** The row is open again on purpose: its old ticks count no more. */
  withdraw(row: string): void {
    for (const record of this.recordsOf(row)) {
      Object.assign(record, { closedRow: false, spent: true });
      if (isWaiting(record.outcome)) record.dormant = true;
    }
  }

  /** Someone else has reopened the row since our tick closed it. */
  forgetClosing(row: string): void {
    for (const record of this.recordsOf(row))
      if (record.closedRow) Object.assign(record, { closedRow: false, spent: true });
  }

  isWaived({ kind, pkbId, stamp }: FindingId): boolean {
    // One echo fails as `unreachable` today and as `unsynced` tomorrow.
    const family = (each: DriftKind): DriftKind => (each === 'unsynced' ? 'unreachable' : each);
    return this.data.waivers.some(
      (waiver) => waiver.pkbId === pkbId && waiver.stamp === stamp && family(waiver.kind) === family(kind),
    );
  }
}
