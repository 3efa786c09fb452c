// What every repository finished. Only the PKB sees them all.
import { mapInParallel } from '../../base/collections.js';
import { compareText } from '../../base/text.js';
import type { LogEntry } from '../../devlog/summary.js';
import { isClosed } from '../../pkb/row.js';
import { authorOf, isReadyToMerge } from '../../plan/completion/hand-off.js';
import { type ProofState, proofOnRow, stateOfProof } from '../../plan/proof/proof.js';
import { dayFinished } from '../../plan/rows/day-finished.js';
import type { Context } from '../context.js';
import { movedRows } from './moved-rows.js';
import { Repositories } from './repository.js';
import type { RowReader } from './row-reader.js';

export type FinishedRow = LogEntry & { repo: string | null; proof?: ProofState };

/** The rows that were closed or handed off to a merge on that day or later, oldest first. A cancelled one counts as superseded. */
export async function finishedRows(
  context: Context,
  reader: RowReader,
  since: string | undefined,
): Promise<{ entries: FinishedRow[]; warnings: string[] }> {
  const listing = await context.requirePkb().list({ statuses: ['done', 'cancelled', 'merge_ready', 'review'], since });
  const moved = await movedRows(context, true);
  const placed = moved.without(await (await Repositories.seenFrom(context, true)).inSight(listing.rows));
  const found = await mapInParallel(placed, async ({ id, repo }): Promise<FinishedRow[]> => {
    const row = await reader.get(id);
    if (!row || !(isClosed(row) || row.status === 'merge_ready' || isReadyToMerge(row))) return [];
    const entry = {
      date: dayFinished(row),
      title: row.title,
      pkbId: id,
      author: authorOf(row),
      by: null,
      repo,
    };
    return row.status === 'cancelled'
      ? [{ ...entry, state: 'superseded' }]
      : [{ ...entry, state: 'done', proof: stateOfProof(proofOnRow(row)) }];
  });
  const entries = found.flat().sort((a, b) => compareText(a.date, b.date) || compareText(a.title, b.title));
  return { entries, warnings: [...listing.warnings, ...moved.warnings()] };
}
