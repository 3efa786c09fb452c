// Tasks that were ticked once, and are open, deleted or gone now.
import { SyncError } from '../../base/errors.js';
import { awaitsWork, isClosed, isHandedOff, type Row } from '../../pkb/row.js';
import { wasReopenedSince } from '../checkpoint/repeats.js';
import { isReadyToMerge } from '../completion/hand-off.js';
import type { Ledger } from '../completion/ledger.js';
import { closingReceipt, lastEnding, lastReceipt, wasStoppedShort } from '../completion/receipt.js';
import { cancelling } from './cancel-fixes.js';
import type { Concern } from './concerns.js';
import type { Fix } from './fix.js';
import type { Fixes } from './fixes.js';
import type { Answer, Disagreement, Judging, RowFacts } from './judging.js';

/**
 * A merge, or a stale editor, has put an open line beside the task's entry. The work is done, so that comes first,
 * unless its check has not passed or its session gave it up.
 */
export function openAndArchived(
  { row: id, doneEntry, isInKeptFile }: Concern,
  row: Row | undefined,
  { fixes, ledger }: Judging,
): Disagreement {
  if (!doneEntry || (row?.status !== 'done' && !doneEntry.isNew)) return null;
  if (row && (row.status === 'cancelled' || wasReopenedSince(doneEntry, row, ledger.isSettled(doneEntry)))) return null;
  const message = isInKeptFile ? `Tick ${id} again` : `Bring the line of ${id} up to date`;
  const finish = row?.status === 'done' ? fixes.accept(id, message) : fixes.thenCommit(fixes.run('done', id), message);
  const reopen = fixes.reopening(fixes.run('reopen', id), id);
  // In a kept file, opening the line is how a task is unticked.
  if (isInKeptFile)
    return [
      'reverted',
      'was unticked, but the devlog has it as done.',
      [...fixes.reopenInPlace(id), ...finish, fixes.waive(id, 'it will be ticked again')],
    ];
  const isUnfinished = (row && wasStoppedShort(row)) || ledger.recordFor(doneEntry)?.outcome === 'unverified';
  return [
    'duplicate-id',
    'is done in the devlog, but its line is open.',
    [
      ...(isUnfinished ? [...reopen, ...finish] : [...finish, ...reopen]),
      fixes.waive(id, 'the line will be taken out'),
    ],
  ];
}

/** The row is closed or handed off for work that is no longer anywhere. */
export function tickIsGone(
  { row: id, link, undoneReceipt }: Concern,
  { row, whereabouts }: RowFacts,
  { fixes, ledger }: Judging,
): Disagreement {
  const fix = [
    fixes.run('resolve', id, { reopen: true }),
    ...(isClosed(row) ? fixes.accept(id, `Take the state of ${id} from the PKB`) : []),
    fixes.waive(id, 'the PKB is right'),
  ];
  const isUndone = !link && undoneReceipt !== null && closingReceipt(row, ledger, undoneReceipt) === undoneReceipt;
  if (isUndone || whereabouts === 'reverted')
    return ['reverted', `is ${row.status}, but the work that ticked it was reverted.`, fix];
  if (whereabouts === 'nowhere') return ['abandoned', `is ${row.status}, but no branch holds its tick any more.`, fix];
  if (whereabouts !== 'unseen') return null;
  // The work may be finished, so undoing it is not the first choice.
  return [
    'abandoned',
    `is ${row.status}, but its tick has never reached this clone. Its author may have yet to push it.`,
    [fixes.waive(id, 'its author will push it'), ...fix.slice(0, -1)],
  ];
}

/** The receipt of the tick that closed the row or handed it off. Null for a teammate's that was in no commit, which we could never find. */
export function findableTickOf(row: Row, ledger: Ledger): string | null {
  const receipt = closingReceipt(row, ledger) ?? (isReadyToMerge(row) ? lastReceipt(row) : null);
  if (!receipt) return null;
  const record = ledger.recordsOf(row.id).find((each) => each.receipt === receipt);
  return record?.commit || record?.closedRow || record?.wasTicked || lastEnding(row)?.commit ? receipt : null;
}

/** The tick that once closed this row counts no more, so the row need not be read for it again. */
export function isOutdated({ record, suspicions }: Concern, answer: Answer, ledger: Ledger): boolean {
  if (!record || !suspicions.includes('reverted') || !answer || answer instanceof SyncError) return false;
  return closingReceipt(answer.row, ledger) !== record.receipt;
}

export function dropped(
  { row: id, isReopened, suspicions }: Concern,
  facts: RowFacts | undefined,
  judging: Judging,
): Disagreement {
  const { fixes, ledger } = judging;
  const what = 'was deleted with no devlog entry';
  if (!facts) return judging.hasPkb ? null : ['dropped', `${what}.`, [fixes.waive(id, 'it was deleted on purpose')]];
  if (facts.wasTicked && facts.row.status !== 'cancelled')
    return [
      // Only its entry lets a later push try it again.
      suspicions.includes('uncommitted') ? 'uncommitted' : 'dropped',
      'was ticked, and then deleted with no devlog entry.',
      orWaive(fixes.logging(fixes.run('done', id), id), id, fixes),
    ];
  const restore = fixes.accept(id, `Restore ${id}`);
  // Git runs no merge driver where one side's file is as it was, so there the other side's tick takes the line.
  if (isReopened && awaitsWork(facts.row))
    return [
      'dropped',
      'was reopened, but its line is gone: a merge may have taken it.',
      orWaive([...restore, ...cancelling(facts, judging)], id, fixes),
    ];
  if (awaitsWork(facts.row))
    return [
      'dropped',
      `${what}, and it is ${facts.row.status} in the PKB.`,
      orWaive([...cancelling(facts, judging), ...restore], id, fixes),
    ];
  const wasTicked = closingReceipt(facts.row, ledger) ?? (isHandedOff(facts.row) && lastReceipt(facts.row));
  if (!wasTicked) return null;
  return [
    'dropped',
    `${what}, though it was ticked: a merge may have lost the entry.`,
    [...(isClosed(facts.row) ? restore : []), fixes.waive(id, 'its entry is on another branch')],
  ];
}

function orWaive(fix: Fix[], id: string, fixes: Fixes): Fix[] {
  return fix.length > 0 ? fix : [fixes.waive(id, 'the task stays open')];
}
