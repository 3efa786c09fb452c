// The words of a row's status.

const ALIASES: Record<string, string> = {
  inbox: 'todo open draft early-scaffold planning seed incoming',
  in_progress: 'active in-progress in-preparation decomposing growing',
  review:
    'in_review in-review ready-for-review issues_found conditionally-accepted revise-and-resubmit waiting invited awaiting-approval submitted',
  merge_ready: 'merge-ready',
  paused: 'deferred dormant',
  done: 'complete completed closed archived resolved published-spir historical accepted',
  cancelled: 'superseded dead canceled',
  ready: '',
  queued: '',
  blocked: '',
  someday: '',
  partial: '',
};

const CANONICAL = new Map(
  Object.entries(ALIASES).flatMap(([status, aliases]) =>
    `${status} ${aliases}`
      .trim()
      .split(' ')
      .map((word) => [word, status] as const),
  ),
);

/** Unlike the server this ignores letter case, so that a row typed as `Cancelled` is never completed. */
export function canonicalStatus(status: string | null): string {
  return status === null ? 'inbox' : (CANONICAL.get(status.toLowerCase()) ?? status);
}

export const STATUSES: string[] = Object.keys(ALIASES);
export const OPEN_STATUSES: string[] = STATUSES.filter((status) => !isClosed({ status }));

export function isWritableStatus(status: string): boolean {
  return Object.hasOwn(ALIASES, status);
}

export function isClosed(row: { status: string }): boolean {
  return row.status === 'done' || row.status === 'cancelled';
}
