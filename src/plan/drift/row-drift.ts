import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import type { DriftKind, Levels } from '../../config/drift-kinds.js';
import { awaitsWork, isClosed, isHandedOff, type Row } from '../../pkb/row.js';
import { wasReopenedSince } from '../checkpoint/repeats.js';
import type { Claimant } from '../claims/holders.js';
import { decide } from '../completion/decide.js';
import { isReadyToMerge } from '../completion/hand-off.js';
import type { Stage } from '../completion/intent.js';
import { isSettled, type Ledger, type Outcome } from '../completion/ledger.js';
import { closingReceipt, lastEnding, lastReceipt, wasStoppedShort } from '../completion/receipt.js';
import { openBelow, rowsInTheWay } from '../completion/transition.js';
import { type Link, openTasksBelow } from '../files/link.js';
import { type Concern, stampOf } from './concerns.js';
import { type Finding, highestLevel, nameOf } from './finding.js';
import type { Fix } from './fix.js';
import type { Fixes } from './fixes.js';

export interface RowFacts {
  row: Row;
  /** Parents before their children. Looked up only where they matter. */
  openBelow: Row[];
  /** The row that the task names as taking its place, if the PKB has it. */
  successor: string | null;
  /** Where the tick is that closed it or handed it off. Looked up only where it matters. */
  whereabouts?: Whereabouts | undefined;
  /** Its deleted line was ticked when history last had it. */
  wasTicked?: boolean;
}

/** `reverted`: the trunk held it once. `unseen`: it is a teammate's, and this clone has never had its commit. */
export type Whereabouts = 'trunk' | 'reverted' | 'branch' | 'nowhere' | 'unseen';

/** Null: the PKB has no such row. Absent: it was not asked. */
export type Answer = RowFacts | SyncError | null | undefined;

export interface Judging {
  fixes: Fixes;
  levels: Levels;
  ledger: Ledger;
  claimant: Claimant;
  /** These commits reach the trunk by a merge or a push, which then queues the rows that they revert. */
  leavesRevertsToTrunk: boolean;
  /** Rows that the tree has superseded or absorbed. */
  givenUp: Set<string>;
  /** The echoes were tried a moment ago, so `sync` would fail as they did. */
  justEchoed: boolean;
  hasPkb: boolean;
  stage: Stage;
}

type Disagreement = [kind: DriftKind, message: string, fix: Fix[]] | null;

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

/** The tick that once closed this row counts no more, so the row need not be read for it again. */
export function isOutdated({ record, suspicions }: Concern, answer: Answer, ledger: Ledger): boolean {
  if (!record || !suspicions.includes('reverted') || !answer || answer instanceof SyncError) return false;
  return closingReceipt(answer.row, ledger) !== record.receipt;
}

function compare(concern: Concern, answer: Answer, judging: Judging): Disagreement {
  const { row: id, link, record, suspicions } = concern;
  const { fixes } = judging;
  if (link?.task.state === 'done') return doneHere(link, concern, answer, judging);
  if (answer instanceof SyncError) return failedLookUp(concern, answer, fixes);
  if (answer === null) return unknownId(concern, fixes);
  const inBoth = openAndArchived(concern, answer?.row, judging);
  if (inBoth) return inBoth;
  const undoesMergedWork = answer?.whereabouts === 'trunk' && concern.undoneReceipt !== null && !concern.doneEntry;
  if (undoesMergedWork && judging.leavesRevertsToTrunk) return null;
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

/** A merge, or a stale editor, has put an open line beside the task's entry. The work is done, so that comes first. */
function openAndArchived(
  { row: id, doneEntry, isInKeptFile }: Concern,
  row: Row | undefined,
  { fixes, ledger }: Judging,
): Disagreement {
  if (!doneEntry || (row?.status !== 'done' && !doneEntry.isNew)) return null;
  if (row && (row.status === 'cancelled' || wasReopenedSince(doneEntry, row, ledger.isSettled(doneEntry)))) return null;
  const message = isInKeptFile ? `Tick ${id} again` : `Take the open line of ${id} out`;
  const finish = row?.status === 'done' ? fixes.accept(id, message) : fixes.thenCommit(fixes.run('done', id), message);
  const reopen = fixes.thenCommit(fixes.run('reopen', id), `Reopen ${id}`);
  // In a kept file, opening the line is how a task is unticked.
  if (isInKeptFile)
    return [
      'reverted',
      'was unticked, but the devlog has it as done.',
      [...fixes.reopenInPlace(id), ...finish, fixes.waive(id, 'it will be ticked again')],
    ];
  return [
    'duplicate-id',
    'is done in the devlog, but its line is open.',
    [...finish, ...reopen, fixes.waive(id, 'the line will be taken out')],
  ];
}

/** The row is closed or handed off for work that is no longer anywhere. */
function tickIsGone(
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

function dropped({ row: id, isReopened }: Concern, facts: RowFacts | undefined, judging: Judging): Disagreement {
  const { fixes, ledger } = judging;
  const what = 'was deleted with no devlog entry';
  if (!facts) return judging.hasPkb ? null : ['dropped', `${what}.`, [fixes.waive(id, 'it was deleted on purpose')]];
  if (facts.wasTicked && facts.row.status !== 'cancelled')
    return [
      'dropped',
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

function doneHere(link: Link, concern: Concern, answer: Answer, judging: Judging): Disagreement {
  const { row: id, record } = concern;
  const { fixes } = judging;
  const facts = answer instanceof SyncError ? undefined : answer;
  const { claimant, stage } = judging;
  const openRows = rowsInTheWay(facts?.openBelow ?? [], stage);
  const row = answer instanceof SyncError || !answer ? answer : answer.row;
  const { outcome, detail } = decide(link, record, { row, claimant, stage, below: openRows });
  if (facts && outcome === 'reopened' && wasStoppedShort(facts.row))
    return mismatch(id, outcome, fixes, `released as ${facts.row.status}`);
  if (isSettled(outcome)) return mismatch(id, outcome, fixes);
  if (outcome === 'claimed') return unreleased(id, openBelow(link, openRows, stage), judging);
  if (answer instanceof SyncError) return failedLookUp(concern, answer, fixes);
  if (outcome === 'no-row') return unknownId(concern, fixes);
  if (outcome === 'open-children')
    return [
      'open-children',
      `is done here, with open tasks below it: ${detail}.`,
      childrenFixes(link, openRows, judging),
    ];
  if (!facts) return null;
  const why = record?.detail && (judging.justEchoed || record.cause === 'refused') ? `\n${record.detail}` : '';
  const fix = [...(judging.justEchoed ? [] : fixes.sync()), fixes.waive(id, 'the PKB will follow')];
  return ['unsynced', `is done here, but still ${facts.row.status} in the PKB.${why}`, fix];
}

function mismatch(id: string, outcome: Outcome, fixes: Fixes, how: string = outcome): Disagreement {
  if (outcome !== 'cancelled' && outcome !== 'reopened') return null;
  const fix = [...fixes.accept(id, `Take the state of ${id} from the PKB`), fixes.waive(id, 'both are right')];
  return ['mismatch', `is done here, but in the PKB it was ${how}.`, fix];
}

function unreleased(id: string, open: string[], { fixes, claimant }: Judging): Disagreement {
  // `release` would refuse it.
  if (open.length > 0)
    return [
      'unreleased',
      `is done here, and waits for its release, and first for the open tasks below it: ${listOf(open)}.`,
      [...fixes.thenCommit(fixes.run('reopen', id), `Reopen ${id}`), fixes.waive(id, 'its children will follow')],
    ];
  if (claimant.bindings.some(({ row, worktree }) => row === id && worktree === claimant.worktree))
    return [
      'unreleased',
      "is done here, and waits for its session's release.",
      [fixes.run('release', id), fixes.run('unbind', id)],
    ];
  // Its holder may be at work, so ending that claim is not the first choice.
  const fix = [
    fixes.waive(id, 'its holder will release it'),
    fixes.run('release', id, { force: true }),
    fixes.run('unbind', id),
  ];
  return ['unreleased', 'is done here, and waits for a session elsewhere to release it.', fix];
}

function childrenFixes(link: Link, openRows: Row[], judging: Judging): Fix[] {
  const { fixes } = judging;
  const cancels = openTasksBelow(link).length === 0 ? cancellingBelow(openRows, judging) : null;
  return [
    ...(cancels ? fixes.cancelling(cancels, link.row) : []),
    ...fixes.thenCommit(fixes.run('reopen', link.row), `Reopen ${link.row}`),
    fixes.waive(link.row, 'its children will follow'),
  ];
}

function unknownId({ link, suspicions }: Concern, fixes: Fixes): Disagreement {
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
function failedLookUp({ row, link }: Concern, error: SyncError, fixes: Fixes): Disagreement {
  const message = `${link?.task.state === 'done' ? 'is done here, but ' : ''}cannot be read in the PKB.\n${error.message}`;
  if (error.kind === 'unreachable') return ['unreachable', message, [fixes.waive('unreachable', 'the PKB is away')]];
  return ['unreadable', message, [fixes.waive(row, 'it is damaged in the PKB')]];
}

/** A row closes only after the rows below it. Null unless the tree gave all of those up. */
function cancellingBelow(openRows: Row[], { fixes, givenUp, stage }: Judging): Fix[] | null {
  const undecided = openRows.filter(({ id }) => !stage.toBeCancelled?.has(id));
  if (!undecided.every((each) => givenUp.has(each.id))) return null;
  return undecided.toReversed().map((each) => fixes.run('resolve', each.id, { cancel: true }));
}

function cancelling({ row, openBelow, successor }: RowFacts, judging: Judging): Fix[] {
  const below = cancellingBelow(openBelow, judging);
  const own = judging.fixes.run('resolve', row.id, { cancel: true, ...(successor && { by: successor }) });
  return below ? judging.fixes.cancelling([...below, own], row.id) : [];
}

function orWaive(fix: Fix[], id: string, fixes: Fixes): Fix[] {
  return fix.length > 0 ? fix : [fixes.waive(id, 'the task stays open')];
}
