// Tasks that are done here, and whose rows may not be.
import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import type { Row } from '../../pkb/row.js';
import { decide } from '../completion/decide.js';
import { isSettled, type Outcome } from '../completion/ledger.js';
import { wasStoppedShort } from '../completion/receipt.js';
import { openBelow, rowsInTheWay } from '../completion/transition.js';
import { type Link, openTasksBelow } from '../files/link.js';
import { cancellingBelow } from './cancel-fixes.js';
import type { Concern } from './concerns.js';
import type { Fix } from './fix.js';
import type { Fixes } from './fixes.js';
import type { Answer, Disagreement, Judging } from './judging.js';
import { failedLookUp, unknownId } from './unread-row.js';

export function doneHere(link: Link, concern: Concern, answer: Answer, judging: Judging): Disagreement {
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
  if (outcome === 'no-row' && concern.isMine && judging.isOwnRow(id))
    return [
      'unknown-id',
      'is done here, but is not in the PKB. Restore it there, or check which PKB `pkb-sync status` shows.',
      [fixes.waive(id, 'the task was deleted')],
    ];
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
