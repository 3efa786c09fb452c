export type ErrorKind = 'usage' | 'unreadable' | 'refused' | 'unreachable';

/** A failure that the user can act on: `problem` names the cause and `next` the next step. */
export class SyncError extends Error {
  constructor(
    readonly kind: ErrorKind,
    readonly problem: string,
    readonly next: string,
  ) {
    super(problem.endsWith('\n') ? problem + next : `${problem} ${next}`);
    this.name = 'SyncError';
  }
}

export function exitCodeOf(error: unknown): 1 | 2 {
  return error instanceof SyncError && (error.kind === 'usage' || error.kind === 'unreadable') ? 2 : 1;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

const FILE_FAULTS: Record<string, [cause: string, next: string]> = {
  ENOSPC: ['the disk is full', 'Free some space'],
  EDQUOT: ['the disk quota is used up', 'Free some space'],
  EFBIG: ['the file would pass the size limit', 'Raise the limit'],
  EROFS: ['the file system is read-only', 'Make it writable'],
  EACCES: ['permission is denied', 'Correct its permissions'],
  EPERM: ['permission is denied', 'Correct its permissions'],
  EBUSY: ['another program has it open', 'Close it there'],
  EISDIR: ['it is a folder', 'Put a file in its place'],
};

export function isDenied(error: unknown): boolean {
  return ['EROFS', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '');
}

/** Sandboxes deny a write with any of those codes, so none of them tells a sandbox from a plain permission. */
export const WAY_OUT_OF_SANDBOX =
  "If an agent's sandbox guards it, run the command outside the sandbox, or let the sandbox write there. Otherwise make it writable, then try again.";

export function fileError(action: 'read' | 'write', path: string, error: unknown): SyncError {
  if (error instanceof SyncError) return error;
  const [cause, next] = FILE_FAULTS[errorCode(error) ?? ''] ?? [messageOf(error), 'Correct that'];
  const kind = action === 'read' ? 'unreadable' : 'refused';
  const way = action === 'write' && isDenied(error) ? WAY_OUT_OF_SANDBOX : `${next}, then try again.`;
  return new SyncError(kind, `Cannot ${action} ${path}: ${cause}.`, way);
}

/** Returns an expected failure as a value, so that one bad item does not hide the others. */
export async function attempt<T>(work: () => T | Promise<T>): Promise<T | SyncError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof SyncError) return error;
    throw error;
  }
}

/** For a side step, such as tidying up, whose failure must not change how the work itself ends. */
export function ifPossible(work: () => void): void {
  try {
    work();
  } catch {}
}
