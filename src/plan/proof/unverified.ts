import type { FindingId } from '../completion/ledger.js';
import { type Finding, nameOf } from '../drift/finding.js';
import type { Fixes } from '../drift/fixes.js';
import { type Proof, stateOfProof, whyMissing } from './proof.js';
import type { Work } from './work.js';

/** A task with no row is known by its entry's id, and before it has one by its place. */
export function findingIdOf({ row, receipts, task }: Work): FindingId {
  const stamp = row === null ? (receipts[0] ?? `${task?.file}:${(task?.start ?? 0) + 1}`) : 'done';
  return { kind: 'unverified', pkbId: row, stamp };
}

export function unverified(
  work: Work,
  proof: Proof,
  fixes: Fixes,
  { isMine, isGivenUp }: Record<'isMine' | 'isGivenUp', boolean>,
): Finding {
  const id = findingIdOf(work);
  const [title, key] = [work.task?.title ?? '', work.row ?? id.stamp];
  // `reopen` would also queue a row that its session left as blocked.
  const reopen = isGivenUp ? fixes.run('resolve', key, { accept: true }) : fixes.run('reopen', work.row ?? title);
  const isChanged = proof.missing.some(({ keptBy }) => keptBy);
  return {
    ...id,
    level: isMine ? 'block' : 'warn',
    message: `${nameOf(work.row, title)} is ticked, but not proved. ${whyMissing(proof)}`,
    parts: { title, problem: whyMissing(proof), hasFailed: stateOfProof(proof) === 'failed' },
    fix: [
      ...(isGivenUp || proof.missing.some(({ fault }) => fault) ? [] : fixes.verify(work.row)),
      ...(work.archived ? fixes.reopening(reopen, work.row ?? 'a task') : fixes.thenCommit(reopen, `Reopen ${key}`)),
      fixes.waive(key, isChanged ? 'the check was changed on purpose' : 'the check cannot pass here'),
    ],
    needsReviewer: isChanged,
  };
}
