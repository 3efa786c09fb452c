// What a row says of work that was handed off. It is all on the row, since CI has no ledger.
import type { PastRelease } from '../../pkb/history/read.js';
import { isClaimed, type Row } from '../../pkb/row.js';

export interface HandOff {
  status: string;
  at: string | null;
  summary: string | null;
  reason: string | null;
  pr: string | null;
  branch: string | null;
}

export function lastRelease({ history }: Row): PastRelease | undefined {
  return history.events.findLast((event) => event.kind === 'release');
}

export function lastHandOff(row: Row): HandOff | null {
  const release = lastRelease(row);
  if (!release) return null;
  const { status, summary, reason, pr, branch } = release;
  return { status, at: row.releasedAt, summary, reason, pr: pr ?? row.prUrl, branch };
}

/** We handed it off to a merge, and nobody has moved it since. */
export function isReadyToMerge(row: Row): boolean {
  const release = lastRelease(row);
  if (row.status === 'merge_ready') return Boolean(release?.receipt);
  return row.status === 'review' && release?.status === 'review' && release.awaitsMerge;
}

/** The branch that a reviewer sent the row back to, if its author still has it from that. */
export function sentBackTo(row: Row): string | null {
  const release = lastRelease(row);
  const isBack = isClaimed(row) && release?.awaitsMerge && row.claim?.branch === release.branch;
  return isBack ? release.branch : null;
}

/** Who did the work, or does it now. */
export function authorOf(row: Row): string | null {
  return (isClaimed(row) ? null : lastRelease(row)?.author) ?? row.claim?.by ?? null;
}
