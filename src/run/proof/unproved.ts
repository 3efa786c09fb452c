// The ticks that wait for their checks.
import { uniqueBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { CONFIG_FILE, mayKeepClaimsLocal } from '../../config/config.js';
import type { Range } from '../../git/commits.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { fateOf, wasStoppedShort } from '../../plan/completion/receipt.js';
import type { Finding } from '../../plan/drift/finding.js';
import type { Fixes } from '../../plan/drift/fixes.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Proof } from '../../plan/proof/proof.js';
import { unverified } from '../../plan/proof/unverified.js';
import { keyOfWork, ownChecks, ticksSince, type Work, workOfRow } from '../../plan/proof/work.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { NeededChecks } from './needed-checks.js';
import { type Known, Prover } from './prover.js';

export interface Unproved {
  work: Work;
  proof: Proof;
  /** Its row would tell if another clone had proved it. */
  isCertain: boolean;
  /** Its session has said that the work is not finished. */
  isGivenUp: boolean;
}

export function proverFor(context: Context, tree: Tree, commit: string | null): Prover {
  return new Prover(context, new NeededChecks(context, tree, commit));
}

/** The ticks with checks among those of a range and those that wait in this clone. No row is read. */
export async function ticksWithChecks(
  context: Context,
  { checks }: Prover,
  bases: Tree[],
  range: Range,
): Promise<[Work, Known][]> {
  const { tree } = checks;
  const ledger = context.ledger.read();
  const waiting = ledger
    .unsettled()
    .flatMap(({ row, outcome }) => (outcome === 'unverified' && tree.tickOf(row)) || []);
  const ticks = [...waiting.map((link) => workOfRow(link.row, link)), ...ticksSince(tree, bases)];
  let hasChangedChecks: Promise<boolean> | undefined;
  const found: [Work, Known][] = [];
  for (const work of uniqueBy(ticks, (each) => `${each.receipts[0]} ${keyOfWork(each)}`)) {
    const record =
      work.row === null ? undefined : ledger.recordFor({ ...work, row: work.row, receipt: work.receipts[0] ?? null });
    if (record && ['completed', 'already-done', 'cancelled', 'reopened'].includes(record.outcome)) continue;
    // Finding a tick's commit costs a git process, so it is done only where some version may have a check.
    let mayHaveCheck = context.config.verify || ownChecks(tree, work).length > 0 || record?.outcome === 'unverified';
    mayHaveCheck ||= (await checks.ofTrunk(work)).length > 0;
    if (!mayHaveCheck) {
      const paths = [
        CONFIG_FILE,
        ...[tree, ...bases].flatMap(({ names }) => names.map((name) => context.files.locateOr(name))),
      ];
      hasChangedChecks ??= context.fileLog.changesLine(range, [...new Set(paths)], 'verify[*_]*:');
      const isUncommitted = checks.commit === null && !work.archived;
      if (!isUncommitted && !(await hasChangedChecks)) continue;
    }
    const tickedIn = await checks.tickCommit(work);
    if ((await checks.of(work, tickedIn)).length > 0) found.push([work, { tickedIn, receipt: record?.receipt }]);
  }
  return found;
}

/** A row that is closed, or has had the tick, waits for nothing. But stopping short proves no tick that is left behind. */
async function unprovedAmong(context: Context, prover: Prover, ticks: [Work, Known][]): Promise<Unproved[]> {
  const found: Unproved[] = [];
  for (const [work, known] of ticks) {
    const row = await rowOf(context, work);
    const isSpent = row !== null && fateOf(row, work.receipts) === 'spent';
    const isGivenUp = isSpent && wasStoppedShort(row);
    if (row && (isClosed(row) || (isSpent && !isGivenUp))) continue;
    const proof = await prover.proofOf(work, row, known);
    // A contributor who may not write to the PKB leaves neither a claim nor a pass there.
    const mayBeUntold = mayKeepClaimsLocal(context.config) && row?.sessionId === null;
    if (proof.missing.length > 0) found.push({ work, proof, isCertain: row !== null && !mayBeUntold, isGivenUp });
  }
  return found;
}

/** A tick that waits for its check is `unverified`, and that stands in for whatever else it waits for. */
export async function withUnverified(
  context: Context,
  prover: Prover,
  ticks: [Work, Known][],
  findings: Finding[],
  fixes: Fixes,
): Promise<Finding[]> {
  const unproved = await unprovedAmong(context, prover, ticks);
  const { tip } = prover.checks;
  const unpushed = tip && unproved.some(({ isCertain }) => !isCertain) ? await context.commits.unpushed(tip) : null;
  const found: Finding[] = [];
  for (const { work, proof, isCertain, isGivenUp } of unproved) {
    const [tickedIn, file] = [
      await prover.checks.tickCommit(work),
      work.isListed ? work.task?.file : work.archived?.entry.meta.file,
    ];
    // With no row to tell, a tick that came from a remote may have passed in its author's clone.
    const isMine = isCertain || tickedIn === null || unpushed?.commits.has(tickedIn) === true;
    found.push(unverified(work, proof, fixes.in(file ? [file] : []), { isMine, isGivenUp }));
  }
  const waits = ({ kind, pkbId }: Finding): boolean =>
    ['unsynced', 'unreleased', 'mismatch'].includes(kind) && found.some((each) => each.pkbId === pkbId);
  return [...found, ...findings.filter((finding) => !waits(finding))];
}

export async function rowOf({ pkb }: Context, { row: id }: Work): Promise<Row | null> {
  const row = id === null ? null : await attempt(() => pkb?.get(id));
  return row instanceof SyncError ? null : (row ?? null);
}

/** Those of the work tree that no remote has, or that wait in this clone. */
export async function unprovedHere(context: Context, tree: Tree): Promise<Unproved[]> {
  const { head } = context.repo;
  const range: Range = head ? await context.commits.unpushed(head) : { commits: new Set(), bases: [] };
  const prover = proverFor(context, tree, null);
  const ticks = await ticksWithChecks(context, prover, await readRevisions(context, range.bases), range);
  return unprovedAmong(context, prover, ticks);
}

/** Those that reached the trunk with no pass. They may be anyone's, so they hold up no push and no session. */
export function unprovedOnTrunk(context: Context, tree: Tree): Promise<Unproved[]> {
  const merged = context.ledger
    .read()
    .unsettled()
    .filter(({ outcome }) => outcome === 'merged');
  const ticks = merged.flatMap(({ row, receipt }): [Work, Known][] => {
    const link = tree.tickOf(row);
    return link ? [[workOfRow(row, link), { receipt, hasLanded: true }]] : [];
  });
  return unprovedAmong(context, proverFor(context, tree, null), ticks);
}
