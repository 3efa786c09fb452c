import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import { awaitsWork, type Row } from '../../pkb/row.js';
import { isResolved, type KnownState, type TaskState } from '../../todo/states.js';
import type { Link } from '../files/link.js';
import { NO_CHECKS } from '../proof/proof.js';
import { lastRelease } from './hand-off.js';
import type { Hold, Stage, TickIntent } from './intent.js';
import { type Decision, type EchoRecord, isSettled, mayLand } from './ledger.js';
import { closes, holdsReceipt } from './receipt.js';
import { type Facts, openBelow, type Transition, transition } from './transition.js';

export interface TickFacts extends Facts {
  /** Null: the PKB has no such row. Undefined: it was not asked. */
  row: Row | SyncError | null | undefined;
  stage?: Stage;
}

/** With no proof to ask for: `reconcile` adds that, and the gate judges it apart. */
export function tickIntent(link: Link, record: EchoRecord | undefined, stage: Stage, session: string): TickIntent {
  const { outcome } = record ?? {};
  const wasClosed = outcome === 'already-done' || outcome === 'cancelled';
  return {
    kind: 'tick',
    link,
    evidence: { title: link.task.title, receipt: record?.receipt ?? link.receipt ?? '' },
    stage,
    session,
    proof: NO_CHECKS,
    unhookedIn: link.archived?.entry.meta.commit,
    metAs: wasClosed ? 'closed' : outcome === 'handed-off' ? 'released' : undefined,
  };
}

/** What a `[x]` means for its row, in the ledger's words. The gate reports this, and `reconcile` acts on the same `transition`. */
export function decide(tick: Link, record: EchoRecord | undefined, facts: TickFacts): Decision {
  const { row, claimant, below = [], stage = {} } = facts;
  if (!row || row instanceof SyncError) return withoutRow(tick, record, facts);
  const intent = tickIntent(tick, record, stage, claimant.session);
  const result = transition(intent, row, { claimant, below }) as Transition;
  if (result.hold) return decisionOnHold(result.hold, row, intent);
  return { outcome: result.write?.kind === 'note' ? 'already-done' : 'unsent' };
}

export function decisionOnHold(hold: Hold, row: Row, { link, evidence }: TickIntent): Decision {
  const receipts = [evidence.receipt, ...link.receipts];
  switch (hold.reason) {
    case 'claimed':
      return { outcome: 'claimed' };
    case 'open-children':
      return { outcome: 'open-children', detail: listOf(hold.open) };
    case 'unverified':
      return { outcome: 'unverified', detail: hold.why };
    case 'unmerged':
      return { outcome: 'handed-off', status: 'merge_ready' };
    case 'in-review':
      return { outcome: 'handed-off', status: 'review' };
    case 'reopened':
      return { outcome: 'reopened' };
    default: {
      if (row.status === 'cancelled') return { outcome: 'cancelled' };
      if (!holdsReceipt(row, receipts)) return { outcome: 'already-done' };
      const closedRow = row.history.events.some((event) => closes(event) && receipts.includes(event.receipt ?? '-'));
      return { outcome: 'completed', closedRow };
    }
  }
}

/** All that can be said when the row is missing, unread or out of reach. */
function withoutRow(tick: Link, record: EchoRecord | undefined, { row, claimant, stage }: TickFacts): Decision {
  const failure = row instanceof SyncError ? row : undefined;
  const isLanding = failure && stage?.landedIn !== undefined && record && mayLand(record);
  if (record && isSettled(record.outcome) && !isLanding) return { outcome: record.outcome, status: record.status };
  if (row === null) return { outcome: 'no-row' };
  // An outage ends no claim, and a claimed row never blocks a push.
  if (record?.outcome === 'claimed' || claimant.bindings.some((binding) => binding.row === tick.row))
    return { outcome: 'claimed' };
  // Nor does it make this clone answer for a row that its PKB lacked.
  if (failure && (failure.kind === 'usage' || record?.outcome === 'no-row')) return { outcome: 'no-row' };
  if (failure) return { outcome: 'failed', cause: failure.kind, detail: failure.message };
  const open = openBelow(tick, []);
  return open.length > 0 ? { outcome: 'open-children', detail: listOf(open) } : { outcome: 'unsent' };
}

/** The mark that a row's status stands for. */
export function stateOfRow({ status }: Pick<Row, 'status'>): Extract<KnownState, 'done' | 'superseded' | 'active'> {
  return status === 'done' ? 'done' : status === 'cancelled' ? 'superseded' : 'active';
}

export function agreesWithRow(state: TaskState, row: Pick<Row, 'status'>): boolean {
  const wanted = stateOfRow(row);
  if (wanted === 'active') return !isResolved(state);
  return state === wanted || (wanted === 'superseded' && state === 'absorbed');
}

/**
 * What became of a tick that was sent and never archived, now that `done` ticks its task anew.
 * `taken-back`: its row was reopened, so the new tick is another. `sent-back`: a reviewer reopened it, and it stays open.
 */
export function fateOfEarlierTick(record: EchoRecord, row: Row): 'stands' | 'taken-back' | 'sent-back' {
  if (!isSettled(record.outcome) || !awaitsWork(row)) return 'stands';
  return record.outcome === 'handed-off' && lastRelease(row)?.receipt === record.receipt ? 'sent-back' : 'taken-back';
}
