// The one rule of a row's status: from an intent, the row and the facts around it, to a write or a reason to hold.
import { DAY_MS } from '../../base/time.js';
import type { ReleaseStatus, RowChange, RowWrite } from '../../pkb/backend.js';
import { proofText, receiptText, releaseEvidence, tickEvidence } from '../../pkb/history/write.js';
import { awaitsWork, isClaimed, isClosed, isHandedOff, isStopped, isWritableStatus, type Row } from '../../pkb/row.js';
import { anyHolder, type Claimant, holderAgainstRelease, isStillHeldBy, otherHolder } from '../claims/holders.js';
import { nameOf } from '../drift/finding.js';
import { followsRow, isTicked, type Link, openTasksBelow } from '../files/link.js';
import { type Proof, whyMissing } from '../proof/proof.js';
import { isReadyToMerge, lastHandOff, lastRelease } from './hand-off.js';
import type { CancelIntent, Hold, Intent, ReleaseIntent, ReopenIntent, Stage, TickIntent } from './intent.js';
import { closes, fateOf, holdsReceipt, receiptsOfCommit, standingReceipt } from './receipt.js';

export interface Facts {
  claimant: Claimant;
  /** The rows below it, closed ones too. Absent until the rule has asked for them. */
  below?: Row[] | undefined;
}

/** With both, the status stays and the write only adds to the row's history. */
export type Transition = { write: RowWrite; hold?: Hold } | { write?: undefined; hold: Hold };

/** Finding a row's children costs requests, so the rule asks for them only once nothing else decides. */
export const NEEDS_CHILDREN = 'needs-children';
type Answer = Transition | typeof NEEDS_CHILDREN;

const UNCHANGED: Transition = { hold: { reason: 'unchanged' } };
const CLOSED: Transition = { hold: { reason: 'closed' } };
const UNCLAIMED = { sessionId: null, claim: null };

const update = (change: RowChange, remark?: string): Transition => ({ write: { kind: 'update', change, remark } });
const heldBy = (holder: string | null): Transition | undefined =>
  holder === null ? undefined : { hold: { reason: 'claimed', holder } };

export function transition(intent: Intent, row: Row, facts: Facts): Answer {
  const answer = answerTo(intent, row, facts);
  if (row.deferredUntil === null || answer === NEEDS_CHILDREN || answer.write?.kind !== 'update') return answer;
  // Any new status ends a deferral, whose date must not cut a later one short.
  return update({ deferredUntil: null, ...answer.write.change }, answer.write.remark);
}

function answerTo(intent: Intent, row: Row, facts: Facts): Answer {
  switch (intent.kind) {
    case 'tick':
      return onTick(intent, row, facts);
    case 'release':
      return onRelease(intent, row, facts);
    case 'cancel':
      return onCancel(intent, row, facts);
    case 'reopen':
      return onReopen(intent, row);
    case 'claim': {
      const { session: sessionId, claim, isForced } = intent;
      if (isClosed(row)) return CLOSED;
      const held = isForced ? undefined : heldBy(otherHolder(facts.claimant, row));
      return held ?? update({ status: 'in_progress', sessionId, claim }, intent.remark);
    }
    case 'defer':
      return onDefer(intent.until, row, facts);
    case 'give-back':
      return isStillHeldBy(intent.session, row) ? givenBack(intent.status, intent.remark) : UNCHANGED;
    case 'revert': {
      const receipt = standingReceipt(row) ?? '';
      const restsOnIt = intent.receipts.includes(receipt) && (row.status === 'done' || isReadyToMerge(row));
      return restsOnIt ? update({ status: 'queued', ...UNCLAIMED }, intent.remark(receipt)) : UNCHANGED;
    }
    case 'copy':
      return onCopy(intent.source, intent.history, row, facts);
  }
}

/** A status that the PKB would refuse becomes `inbox`. */
function givenBack(status: string, remark?: string): Transition {
  return update({ status: isWritableStatus(status) ? status : 'inbox', ...UNCLAIMED }, remark);
}

/** The rows below that keep their parent open. As on the server, subtasks do not. Nor does what the same merge will close. */
export function rowsInTheWay(below: Row[], { waitsForMerge, toBeCancelled }: Stage = {}): Row[] {
  const open = below.filter((row) => !isClosed(row) && row.type !== 'subtask');
  return waitsForMerge ? open.filter((row) => !isHandedOff(row) && !toBeCancelled?.has(row.id)) : open;
}

/** The open lines below a task and the open rows below its row, by name. */
export function openBelow(link: Link | null, below: Row[], stage?: Stage): string[] {
  const lines = link ? openTasksBelow(link).map((task) => task.pkbId ?? nameOf(null, task.title)) : [];
  return [...new Set([...lines, ...rowsInTheWay(below, stage).map(({ id }) => id)])];
}

/** What holds a row back from being finished, whichever route finishes it. */
function holdOnFinishing(link: Link | null, { below }: Facts, stage?: Stage): Answer | undefined {
  if (!below) return NEEDS_CHILDREN;
  const open = openBelow(link, below, stage);
  return open.length > 0 ? { hold: { reason: 'open-children', open } } : undefined;
}

function holdOnProof(proof: Proof): Transition | undefined {
  return proof.missing.length > 0 ? { hold: { reason: 'unverified', why: whyMissing(proof) } } : undefined;
}

function onTick(intent: TickIntent, row: Row, facts: Facts): Answer {
  const { link, stage, proof, session: sessionId } = intent;
  const evidence = { ...intent.evidence, checks: proof.results };
  const fate = fateOfTick(intent, row);
  if (isClosed(row)) {
    // Without the receipt, another clone would take a later reopening for a row that still waits for this tick.
    const leavesReceipt = row.status === 'done' && link.archived !== null && fate !== 'spent';
    const isOwnDoing = receiptsOfCommit(row, intent.unhookedIn).length > 0;
    const words = isOwnDoing
      ? 'The tick that closed it is in the devlog now.'
      : 'It was done already when its tick came.';
    const text = receiptText(words, evidence.receipt, stage.landedIn);
    return leavesReceipt ? { write: { kind: 'note', text } } : CLOSED;
  }
  if (!isHandedOff(row) && fate === 'spent') return { hold: { reason: 'reopened' } };
  const handOff = holdOnHandOff(intent, row, fate);
  if (handOff?.hold?.reason === 'in-review') return handOff;
  const unproved = holdOnProof(proof);
  if (unproved) return unproved;
  const claim = stage.endsClaim ? undefined : heldBy(anyHolder(facts.claimant, row));
  const held = handOff ?? claim ?? holdOnFinishing(link, facts, stage);
  // Another clone may be the one that sees its merge.
  if (held && held !== NEEDS_CHILDREN && proof.isUnrecorded)
    return { ...held, write: { kind: 'note', text: proofText(proof.results, evidence.receipt) } };
  if (held) return held;
  if (!stage.waitsForMerge || (stage.isAsked && isHandedOff(row)))
    return { write: { kind: 'complete', evidence: tickEvidence({ ...evidence, trunk: stage.landedIn }) } };
  const earlier = lastRelease(row);
  // Work that comes back after a revert keeps what its author said of it.
  const summary = stage.isOnItsWay && earlier?.receipt === evidence.receipt ? earlier.summary : null;
  const awaiting = { ...evidence, awaitsMerge: true };
  const release = {
    status: 'merge_ready' as const,
    summary: summary ?? evidence.title,
    evidence: summary ? releaseEvidence(summary, [], awaiting) : tickEvidence(awaiting),
    sessionId,
    followUps: [],
    branch: evidence.branch ?? undefined,
  };
  return { write: { kind: 'release', release } };
}

function holdOnHandOff({ link, stage }: TickIntent, row: Row, fate: ReturnType<typeof fateOf>): Transition | undefined {
  const hasLanded = stage.landedIn !== undefined;
  if (!isHandedOff(row))
    return fate === 'pending' && !hasLanded && !stage.isOnItsWay ? { hold: { reason: 'unmerged' } } : undefined;
  const isMerged = hasLanded && (fate === 'pending' || (fate === 'new' && isOfThisRound(link, row)));
  if (stage.isAsked || (isMerged && isReadyToMerge(row))) return undefined;
  return { hold: { reason: isReadyToMerge(row) && !hasLanded ? 'unmerged' : 'in-review' } };
}

/** The row decides. The entry and the ledger speak only of a tick that could leave no receipt. */
function fateOfTick({ link, evidence, metAs, unhookedIn, stage }: TickIntent, row: Row): ReturnType<typeof fateOf> {
  // A closed row is still to get the entry's own receipt.
  const earlier = isClosed(row) ? [] : receiptsOfCommit(row, unhookedIn);
  const fate = fateOf(row, [evidence.receipt, ...link.receipts, ...earlier]);
  if (fate !== 'new') return fate;
  if (metAs === 'closed' || followsRow(link)) return 'spent';
  // A tick that only history holds may be the one that closed the row before.
  if (link.vanished && !stage.followsRevert && row.history.events.some(closes)) return 'spent';
  return metAs === 'released' && lastRelease(row) ? 'pending' : 'new';
}

/** An entry from well before the row's hand-off is about earlier work. Its date is local to its author. */
function isOfThisRound({ archived }: Link, row: Row): boolean {
  return !archived || Date.parse(archived.entry.meta.date) + DAY_MS * 1.5 > Date.parse(row.releasedAt ?? '');
}

function onRelease(
  { release, receipt, link, stage, proof, isBare, isForced }: ReleaseIntent,
  row: Row,
  facts: Facts,
): Answer {
  const { status } = release;
  // An earlier run got this far, and may have lost the reply.
  if (holdsReceipt(row, [receipt]) && (row.status === status || (status === 'merge_ready' && isReadyToMerge(row))))
    return UNCHANGED;
  if (isClosed(row)) return CLOSED;
  const held = isForced ? undefined : heldBy(holderAgainstRelease(facts.claimant, row));
  if (held) return held;
  // A pull request, or a named status, may hand off a part of the work.
  if (status === 'done' || status === 'cancelled' || isBare) {
    const unfinished = holdOnFinishing(
      status === 'cancelled' ? null : link,
      facts,
      status === 'merge_ready' ? stage : {},
    );
    if (unfinished) return unfinished;
  }
  if (isBare && !(link && isTicked(link)) && !hasFinishedChildren(facts.below ?? []))
    return { hold: { reason: 'unfinished' } };
  return (
    (status === 'done' || status === 'merge_ready' ? holdOnProof(proof) : undefined) ?? {
      write: { kind: 'release', release },
    }
  );
}

/** For a row with no open child. Children that were all given up finish nothing. */
function hasFinishedChildren(below: Row[]): boolean {
  return below.some((row) => row.status === 'done' || isHandedOff(row)) && !below.some(awaitsWork);
}

function onCancel({ by, decision, stage, isForced }: CancelIntent, row: Row, facts: Facts): Answer {
  // The receipt keeps a decision from being carried out again once someone has reopened the row.
  if (row.status === 'cancelled' || (decision && holdsReceipt(row, [decision]))) return UNCHANGED;
  if (isClosed(row)) return CLOSED;
  const held = isForced ? undefined : heldBy(holderAgainstRelease(facts.claimant, row));
  const remark = decision && receiptText('Cancelled by a decision that was merged.', decision);
  return held ?? holdOnFinishing(null, facts, stage) ?? update({ status: 'cancelled', supersededBy: by }, remark);
}

/** It ends this worktree's claim, since nobody works on what is put off. */
function onDefer(until: string | null, row: Row, { claimant }: Facts): Transition {
  if (isClosed(row)) return CLOSED;
  if (isHandedOff(row)) return { hold: { reason: isReadyToMerge(row) ? 'unmerged' : 'in-review' } };
  if (row.status === 'paused' && row.deferredUntil === until) return UNCHANGED;
  const change = { status: 'paused', ...UNCLAIMED, ...(until !== null && { deferredUntil: until }) };
  return heldBy(holderAgainstRelease(claimant, row)) ?? update(change);
}

/** No other intent opens a closed row, but for a revert. */
function onReopen({ remark, claim }: ReopenIntent, row: Row): Transition {
  if (awaitsWork(row) && !isStopped(row)) return UNCHANGED;
  if (claim && row.sessionId !== null && isReadyToMerge(row))
    return update({ status: 'in_progress', sessionId: row.sessionId, claim }, remark);
  return update({ status: 'queued', ...UNCLAIMED }, remark);
}

function onCopy(source: Row, history: string | null, copy: Row, facts: Facts): Answer {
  const { status, sessionId, claim, deferredUntil } = source;
  const remark = history ?? undefined;
  if (isHandedOff(source) && history !== null) {
    const release = {
      status: status as ReleaseStatus,
      summary: source.summary ?? source.title,
      evidence: history,
      sessionId: sessionId ?? 'migrate',
      followUps: [],
      branch: source.branch ?? undefined,
      prUrl: source.prUrl ?? undefined,
      reason: status === 'review' ? (lastHandOff(source)?.reason ?? 'It was in review.') : undefined,
    };
    return { write: { kind: 'release', release } };
  }
  if (copy.status === status || isClosed(copy) || isHandedOff(source))
    return history === null ? UNCHANGED : { write: { kind: 'note', text: history } };
  if (status === 'paused' && deferredUntil !== null) return update({ status, deferredUntil }, remark);
  if (!isClosed(source))
    return isClaimed(source) ? update({ status, sessionId, claim }, remark) : givenBack(status, remark);
  const evidence = history ?? 'It was done before it was copied.';
  return (
    holdOnFinishing(null, facts) ??
    (status === 'done' ? { write: { kind: 'complete', evidence } } : update({ status }, remark))
  );
}
