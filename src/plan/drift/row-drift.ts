import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import { awaitsWork, isClosed } from '../../pkb/row.js';
import { closingReceipt } from '../completion/receipt.js';
import { cancelling } from './cancel-fixes.js';
import { type Concern, stampOf } from './concerns.js';
import { type Finding, highestLevel, nameOf } from './finding.js';
import type { Answer, Disagreement, Judging } from './judging.js';
import { dropped, openAndArchived, tickIsGone } from './lost-tick-drift.js';
import { doneHere } from './tick-drift.js';
import { failedLookUp, unknownId } from './unread-row.js';

/** Whether one row and the tree disagree, and what clears it. */
export function judgeRow(concern: Concern, answer: Answer, judging: Judging): Finding | null {
  const found = compare(concern, answer, judging);
  if (!found) return null;
  const [kind, message, fix] = found;
  // A row that cannot be read blocks only if a problem that we suspected in it would.
  const sought =
    answer instanceof SyncError ? highestLevel(concern.suspicions.map((each) => judging.levels[each])) : 'block';
  // The merge completes the row whether or not it was handed off, so CI has nothing to stop.
  const isLeftToTheMerge = kind === 'unsynced' && judging.stage.waitsForMerge && !concern.record;
  return {
    kind,
    pkbId: concern.row,
    stamp: stampOf(concern),
    message: `${nameOf(concern.row, concern.title)} ${message}`,
    parts: { title: concern.title, problem: `It ${message}` },
    fix,
    level: concern.isMine && !isLeftToTheMerge ? sought : 'warn',
  };
}

function compare(concern: Concern, answer: Answer, judging: Judging): Disagreement {
  const { row: id, link, record, suspicions } = concern;
  const { fixes } = judging;
  if (link?.task.state === 'done') return doneHere(link, concern, answer, judging);
  if (answer instanceof SyncError) return failedLookUp(concern, answer, fixes);
  if (answer === null) return unknownId(concern, fixes);
  const inBoth = openAndArchived(concern, answer?.row, judging);
  if (inBoth) return inBoth;
  const isLeftToTrunk = concern.undoneReceipt === null ? answer?.wasInBranch : judging.leavesRevertsToTrunk;
  if (answer?.whereabouts === 'trunk' && !concern.doneEntry && isLeftToTrunk) return null;
  // What these commits undid is reported below, and blocks.
  const isUndoneHere = link && concern.isMine && (!record || record.commit);
  const gone = answer && !(isUndoneHere && isClosed(answer.row)) && tickIsGone(concern, answer, judging);
  if (gone) return gone;
  if (!link) return suspicions.includes('dropped') ? dropped(concern, answer, judging) : null;
  if (!answer) return null;

  const { row } = answer;
  const isOpen = awaitsWork(row);
  if (suspicions.includes('undecided')) {
    const below =
      answer.openBelow.length > 0
        ? `, with open tasks below it (${listOf(answer.openBelow.map((each) => each.id))})`
        : '';
    const fix = [
      ...cancelling(answer, judging),
      ...fixes.accept(id, `Reopen ${id}`),
      fixes.waive(id, 'the task stays open'),
    ];
    return isOpen ? ['undecided', `is ${link.task.state} here, but ${row.status} in the PKB${below}.`, fix] : null;
  }
  // A kept file has no mark for a cancelled row.
  if (!isClosed(row) || (concern.isInKeptFile && row.status === 'cancelled')) return null;
  const accept = fixes.accept(id, `Take the state of ${id} from the PKB`);
  const closer = closingReceipt(row, judging.ledger, concern.undoneReceipt);
  if (closer !== null && (closer === concern.undoneReceipt || closer === record?.receipt)) {
    return [
      'reverted',
      'is open again here, but an earlier tick closed it in the PKB.',
      [fixes.run('resolve', id, { reopen: true }), ...accept],
    ];
  }
  if (!suspicions.includes('behind')) return null;
  const where =
    answer.whereabouts === 'trunk' ? 'on the trunk' : answer.whereabouts ? 'on another branch' : 'elsewhere';
  if (closer !== null) return ['behind', `is open here, and was ticked ${where}.`, accept];
  return ['behind', `is open here, but ${row.status} in the PKB.`, fixes.sync()];
}
