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
  /** When its row last heard that it is alive, if since then. */
  heardAt?: string;
  /** Its worktree's file among the signs of life. */
  signName?: string;
  /** Set while a pull is under way, with the claim that it replaces, so that the next pull can finish it. */
  unfinished?: { replaces: Claim | null };
}

export interface Binding extends Omit<BindingRecord, 'row' | 'worktree'> {
  /** Null when the file cannot be read. */
  row: string | null;
  /** Null for academicOps' files, which do not say. */
  worktree: string | null;
  worktreeIsGone: boolean;
  /** When anything last happened in its worktree, and on which branch. */
  sign?: { at: string; branch: string | null; detachedAt: string | null } | null | undefined;
  /** Why the file cannot be read. */
  fault?: string | undefined;
  /** Ours first, then the academicOps file that says the same. */
  files: string[];
}

/** A row that a session has no claim on, and must hear of: `context` gave it, its merge closed it, or another took it. */
export interface Reminder {
  row: string;
  why: 'given' | 'landed' | 'taken';
  by?: string;
}

export function lastSignOf({ since, sign }: Binding): string {
  return sign && sign.at > since ? sign.at : since;
}

const STALE_AFTER_DAYS = 7;

export function whyStale(binding: Binding, row: Row | null, now: number): string | null {
  if (binding.row === null) return `cannot be read: ${binding.fault}`;
  if (binding.worktreeIsGone) return `belongs to a worktree that is gone (${binding.worktree})`;
  if (row && isClosed(row)) return `names a task that is already ${row.status}`;
  const isSilent = now - Date.parse(lastSignOf(binding)) > STALE_AFTER_DAYS * DAY_MS;
  return isSilent ? `has shown no sign of life for over ${STALE_AFTER_DAYS} days` : null;
}
