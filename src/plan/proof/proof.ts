// What a tick must prove, and how far it has.
import { codeSpan } from '../../base/code-span.js';
import type { CheckResult, RowEvent } from '../../pkb/history/read.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { isReadyToMerge, lastRelease } from '../completion/hand-off.js';
import { closes } from '../completion/receipt.js';

export interface NeededCheck {
  /** For a note that cannot be run, the place of its line. */
  command: string;
  /** Why it cannot be run, in a sentence. */
  fault?: string | undefined;
  /** Where it still stands, if the tick's own commit has removed or changed it. */
  keptBy?: 'the trunk' | 'the commit before' | undefined;
}

export interface MissingCheck extends NeededCheck {
  /** A sentence. */
  why: string;
  /** The end of its last run's output, if that failed. It may hold secrets, so it stays in this clone. */
  output?: string | undefined;
}

export interface Proof {
  results: CheckResult[];
  /** Some result is known only in this clone. */
  isUnrecorded: boolean;
  missing: MissingCheck[];
}

export type ProofState = 'passed' | 'waived' | 'failed' | 'pending' | 'none';

export const PROOF_WORDS: Record<ProofState, string> = {
  passed: 'check passed',
  waived: 'check waived',
  failed: 'check failed',
  pending: 'not verified',
  none: 'no check',
};

export const NO_CHECKS: Proof = { results: [], isUnrecorded: false, missing: [] };

export function stateOfProof({ results, missing }: Pick<Proof, 'results' | 'missing'>): ProofState {
  if (missing.length > 0) return missing.some(({ output }) => output !== undefined) ? 'failed' : 'pending';
  return results.length === 0 ? 'none' : results.some(({ result }) => result === 'waived') ? 'waived' : 'passed';
}

/** What the row holds for this tick. A hand-off that came before any tick speaks for the one that follows. */
export function recordedResults(row: Row, receipts: string[]): CheckResult[] {
  const release = isReadyToMerge(row) ? lastRelease(row) : undefined;
  const isOwn = (event: RowEvent): boolean =>
    receipts.includes((event.kind === 'note' ? event.proves : event.receipt) ?? '-') ||
    (event === release && event.commit === null);
  const results = row.history.events.flatMap((event) => (isOwn(event) ? event.checks : []));
  // The tick, its release and its merge each repeat a result.
  return [...new Map(results.map((each) => [each.command, each])).values()];
}

/** Of the completion that a done row rests on. */
function closingResults({ status, history }: Row): CheckResult[] {
  const last = history.events.findLast((event) => event.kind !== 'note' || event.withdraws !== null);
  const counts = status === 'done' && last && (closes(last) || (last.kind === 'release' && last.awaitsMerge));
  return counts ? last.checks : [];
}

export function whyMissing({ missing }: Pick<Proof, 'missing'>): string {
  const keeper = ({ keptBy, command }: MissingCheck): string =>
    keptBy ? ` ${codeSpan(command)} is gone here, but still counts, since ${keptBy} has it.` : '';
  return missing.map((check) => check.why + keeper(check)).join(' ');
}

/** From the row alone: what closed it, or what it was handed off with. */
export function proofOnRow(row: Row): Proof {
  const results = isClosed(row) ? closingResults(row) : row.status === 'merge_ready' ? lastRelease(row)?.checks : [];
  return { ...NO_CHECKS, results: results ?? [] };
}
