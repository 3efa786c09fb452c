// Rows that the PKB lacks, or that cannot be read.
import type { SyncError } from '../../base/errors.js';
import type { Concern } from './concerns.js';
import type { Fixes } from './fixes.js';
import type { Disagreement } from './judging.js';

export function unknownId({ link, suspicions }: Concern, fixes: Fixes): Disagreement {
  if (!link || !suspicions.includes('unknown-id')) return null;
  const { row, archived, task } = link;
  const unlink = archived ? [] : fixes.accept(row, `Unlink ${row}`);
  const advice = archived ? '' : ` Correct the id on line ${task.start + 1}, or drop the link.`;
  return [
    'unknown-id',
    `names no task in the PKB.${advice}`,
    [...unlink, fixes.waive(row, 'the task is in another PKB')],
  ];
}

/** The cause goes on a line of its own, since many rows share it. */
export function failedLookUp({ row, link }: Concern, error: SyncError, fixes: Fixes): Disagreement {
  const message = `${link?.task.state === 'done' ? 'is done here, but ' : ''}cannot be read in the PKB.\n${error.message}`;
  if (error.kind === 'unreachable') return ['unreachable', message, [fixes.waive('unreachable', 'the PKB is away')]];
  return ['unreadable', message, [fixes.waive(row, 'it is damaged in the PKB')]];
}
