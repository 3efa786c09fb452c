import { DAY_MS } from '../../base/time.js';
import { isClosed, type Row } from '../../pkb/row.js';

export interface Claim {
  row: string;
  /** What the row gets back when the claim is given up. */
  previousStatus: string;
}

/** What one of our binding files holds. */
export interface BindingRecord extends Claim {
  session: string;
  worktree: string;
  since: string;
  /** Set while a pull is under way, with the claim that it replaces, so that the next pull can finish it. */
  unfinished?: { replaces: Claim | null };
}

export interface Binding extends Omit<BindingRecord, 'row' | 'worktree'> {
  /** Null when the file cannot be read. */
  row: string | null;
  /** Null for academicOps' files, which do not say. */
  worktree: string | null;
  worktreeIsGone: boolean;
  /** Why the file cannot be read. */
  fault?: string | undefined;
  /** Ours first, then the academicOps file that says the same. */
  files: string[];
}

const STALE_AFTER_DAYS = 7;

export function whyStale(binding: Binding, row: Row | null, now: number): string | null {
  if (binding.row === null) return `cannot be read: ${binding.fault}`;
  if (binding.worktreeIsGone) return `belongs to a worktree that is gone (${binding.worktree})`;
  if (row && isClosed(row)) return `names a row that is already ${row.status}`;
  return now - Date.parse(binding.since) > STALE_AFTER_DAYS * DAY_MS ? `is over ${STALE_AFTER_DAYS} days old` : null;
}
