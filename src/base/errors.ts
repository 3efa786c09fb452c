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
  EISDIR: ['it is a folder', 'Put a file in its place'],
};

export function fileError(action: 'read' | 'write', path: string, error: unknown): SyncError {
  if (error instanceof SyncError) return error;
  const [cause, next] = FILE_FAULTS[errorCode(error) ?? ''] ?? [messageOf(error), 'Correct that'];
  const kind = action === 'read' ? 'unreadable' : 'refused';
  return new SyncError(kind, `Cannot ${action} ${path}: ${cause}.`, `${next}, then try again.`);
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
