import { groupBy } from '../../base/collections.js';
import type { ErrorKind } from '../../base/errors.js';
import type { DriftKind } from '../../config/drift-kinds.js';
import type { Link } from '../files/link.js';

const SETTLED = [
  /** The row is done, and holds the tick's receipt. */
  'completed',
  /** The row was done when the tick came, and has no receipt of it. */
  'already-done',
  'cancelled',
  /** The row was released, or its tick waits for a merge. `status` says how. */
  'handed-off',
  'reopened',
] as const;

export type Outcome =
  | (typeof SETTLED)[number]
  | 'no-row'
  /** Its tick is on the trunk, and its row could not be completed yet. */
  | 'merged'
  /** Nothing stands in the way: the row is to be completed, or handed off. */
  | 'unsent'
  | 'claimed'
  | 'open-children'
  | 'unverified'
  | 'failed';

export interface Decision {
  outcome: Outcome;
  /** Of `handed-off`: `merge_ready` while a merge will close the row, on any server. */
  status?: string | undefined;
  /** Of `failed`. */
  cause?: ErrorKind | undefined;
  /** Why it waits, in words. */
  detail?: string | undefined;
  /** Our tick closed the row, and we know of no reopening. */
  closedRow?: boolean | undefined;
}

export function isSettled(outcome: Outcome): boolean {
  return (SETTLED as readonly string[]).includes(outcome);
}

/** An echo for a row that this PKB lacks, or for a merged tick, is retried, but no push waits for it: it may be a teammate's. */
export function isWaiting(outcome: Outcome): boolean {
  return !isSettled(outcome) && outcome !== 'no-row' && outcome !== 'merged';
}

export interface EchoRecord extends Decision {
  row: string;
  receipt: string;
  title: string;
  branch: string | null;
  worktree: string;
  since: string;
  /** The commit that the tick was first seen in. */
  commit?: string;
  /** A tick that no commit held yet handed the row off. A release can also do that with no tick. */
  wasTicked?: boolean;
  /** As stored. Ask `hasFreeReceipt` and `isRetriedOnCommit`. */
  spent?: boolean;
  dormant?: boolean;
}

/** False once the receipt is in a committed entry, or its tick was taken back: the next tick then gets a new one. */
export function hasFreeReceipt(record: EchoRecord): boolean {
  return !record.spent;
}

/** The row was handed off, and the tick's merge is still to close it. */
export function mayLand({ outcome, status }: Decision): boolean {
  return outcome === 'merged' || (outcome === 'handed-off' && status === 'merge_ready');
}

/** An echo whose tick seems gone goes on waiting, but does not start Node on each commit. */
export function isRetriedOnCommit(record: EchoRecord): boolean {
  return !isSettled(record.outcome) && !record.dormant;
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

const KEPT_AT_HAND = 200;

/** The records that no run needs but for their own rows, once there are enough to be worth putting away. */
export function recordsToPutAway({ echoes }: LedgerData): EchoRecord[] {
  const old = echoes.slice(0, -KEPT_AT_HAND).filter((record) => isSettled(record.outcome) && !mayLand(record));
  return old.length >= KEPT_AT_HAND ? old : [];
}

/** What this clone remembers of its echoes. `apply` in ledger-events.ts makes every change. */
export class Ledger {
  protected readonly byRow: Map<string, EchoRecord[]>;
  protected readonly drafts: Map<string, string>;
  private readonly lookedUp = new Set<string>();

  constructor(
    readonly data: LedgerData,
    private readonly worktree: string,
    /** The records that were put away, oldest first. */
    readonly older: (row: string) => EchoRecord[] = () => [],
  ) {
    this.byRow = groupBy(data.echoes, (record) => record.row);
    this.drafts = new Map(data.drafts.map(({ key, id }) => [key, id]));
  }

  recordsOf(row: string): EchoRecord[] {
    if (!this.lookedUp.has(row)) {
      this.lookedUp.add(row);
      const all = [...this.older(row), ...(this.byRow.get(row) ?? [])];
      this.byRow.set(row, [...new Map(all.map((record) => [record.receipt, record])).values()]);
    }
    return this.byRow.get(row) ?? [];
  }

  /** The echo of a tick that has no entry yet. Another worktree's uncommitted tick is not this one. */
  unarchived(row: string): EchoRecord | undefined {
    return this.recordsOf(row).findLast(
      (record) => hasFreeReceipt(record) && (record.commit || record.worktree === this.worktree),
    );
  }

  recordFor({
    row,
    receipt,
    receipts,
  }: Pick<Link, 'row' | 'receipt'> & { receipts?: string[] }): EchoRecord | undefined {
    if (receipt === null) return this.unarchived(row);
    // One at hand outranks its copy that was put away, so those need not be read.
    const atHand = (receipts?.length ?? 1) <= 1 && this.byRow.get(row)?.findLast((each) => each.receipt === receipt);
    if (atHand) return atHand;
    return this.recordsOf(row).find((record) => record.receipt === receipt || receipts?.includes(record.receipt));
  }

  isSettled(link: Link): boolean {
    return isSettled(this.recordFor(link)?.outcome ?? 'unsent');
  }

  unsettled(): EchoRecord[] {
    return this.data.echoes.filter((record) => !isSettled(record.outcome));
  }

  waiting(): EchoRecord[] {
    return this.data.echoes.filter((record) => isWaiting(record.outcome));
  }

  draftFor(key: string): string | undefined {
    return this.drafts.get(key);
  }

  isWaived(finding: FindingId): boolean {
    return this.waiverOf(finding) !== undefined;
  }

  waiverOf({ kind, pkbId, stamp }: FindingId): Waiver | undefined {
    // One echo fails as `unreachable` today and as `unsynced` tomorrow.
    const family = (each: DriftKind): DriftKind => (each === 'unsynced' ? 'unreachable' : each);
    return this.data.waivers.find(
      (waiver) => waiver.pkbId === pkbId && waiver.stamp === stamp && family(waiver.kind) === family(kind),
    );
  }
}
