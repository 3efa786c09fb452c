import { SyncError } from '../base/errors.js';
import { MAX_FILE_BYTES } from '../base/text.js';

/** A row past the limit would no longer open, so the write that would take it there is refused. */
export function checkRowFits(bytes: number, name: string): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new SyncError(
    'refused',
    `${name} is left as it was: this change would take it over a task's limit of 10 MB.`,
    "Move part of the task's text to another file, then try again.",
  );
}
