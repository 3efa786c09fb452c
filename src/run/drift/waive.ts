import { groupBy, uniqueBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { branchOf } from '../../git/repo.js';
import { isClosed } from '../../pkb/row.js';
import type { FindingId } from '../../plan/completion/ledger.js';
import type { Finding } from '../../plan/drift/finding.js';
import { keyOfFinding } from '../../plan/drift/trailers.js';
import { findingIdOf } from '../../plan/proof/unverified.js';
import { workOfRow } from '../../plan/proof/work.js';
import { reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { proofOfRow } from '../proof/describe-proof.js';
import { judgeTip } from './gate.js';
import { surveyWorkTree } from './survey.js';

/** Lets the findings with this row id or kind pass in this clone; with no key, all that block. */
export async function waive(context: Context, key: string | undefined, reason: string): Promise<string[]> {
  const found = await findingsFor(context, key);
  const findings = found.length > 0 || key === undefined ? found : await checksOfOpenTask(context, key);
  const matches = (finding: FindingId): boolean => isNamedBy(key, finding);
  if (findings.length === 0) {
    if (key === undefined) return ['Nothing blocks, so nothing was waived'];
    if (context.ledger.read().data.waivers.some(matches)) return [`${key} is waived already`];
    // A push that warned of a task may have finished it since.
    const row = await attempt(() => context.pkb?.get(key));
    if (row && !(row instanceof SyncError) && isClosed(row)) return [`${key} is ${row.status}, so nothing was waived`];
    throw new SyncError('refused', `No problem has the key ${key}.`, 'Run `pkb-sync status` to see what there is.');
  }
  await context.ledger.record(findings.map((finding) => ({ type: 'waived', finding, reason })));
  const completed = await sendWaived(context, findings);
  const added = uniqueBy(findings, ({ kind, pkbId, stamp }) => [kind, pkbId, stamp].join());
  const lines = [...groupBy(added, ({ kind }) => kind)].map(([kind, some]) => {
    const subject = some.length === 1 ? some[0]?.pkbId : plural(some.length, 'task');
    return `Waived ${kind}${subject ? ` for ${subject}` : ''} in this clone`;
  });
  return [...lines, ...completed];
}

const isNamedBy = (key: string | undefined, finding: FindingId): boolean =>
  finding.kind === key || keyOfFinding(finding) === key;

/** A task that is not ticked is no problem yet, but its `release` may need the waiver. */
async function checksOfOpenTask(context: Context, key: string): Promise<FindingId[]> {
  const found = await attempt(async () => {
    const row = await context.pkb?.get(key);
    const proof = row && (await proofOfRow(context, await context.files.read('work'), row));
    return proof?.missing.length ? [findingIdOf(workOfRow(key, null))] : [];
  });
  return found instanceof SyncError ? [] : found.filter((finding) => !context.ledger.read().isWaived(finding));
}

/** A waived check lets its tick through at once. */
async function sendWaived(context: Context, findings: FindingId[]): Promise<string[]> {
  const rows = findings.flatMap(({ kind, pkbId }) => (kind === 'unverified' && pkbId) || []);
  if (rows.length === 0 || context.repo.isBare) return [];
  const echoes = await attempt(async () => {
    const [work, head] = [await context.files.read('work'), await context.files.read('head', true)];
    return reconcile(context, work, {
      rows: rows.filter((row) => head.tickOf(row)),
      waiting: 'all',
      doubted: new Set(rows),
    });
  });
  const words = { completed: 'is done', 'handed-off': 'is handed off' } as Record<string, string | undefined>;
  return (echoes instanceof SyncError ? [] : echoes).flatMap(({ pkbId, outcome }) =>
    words[outcome] && rows.includes(pkbId) ? `${pkbId} ${words[outcome]}, with the waiver noted in the PKB` : [],
  );
}

/** The last blocked push is asked first, since that needs neither the PKB nor the pushed branch. */
async function findingsFor(context: Context, key: string | undefined): Promise<FindingId[]> {
  const { head, branch } = context.repo;
  const ledger = context.ledger.read();
  const matching = (findings: (FindingId & Partial<Finding>)[]): FindingId[] =>
    findings.filter(
      (each) => (key === undefined ? each.level !== 'warn' : isNamedBy(key, each)) && !ledger.isWaived(each),
    );
  const judge = async (sha: string, name: string | null): Promise<Finding[]> =>
    (await judgeTip(context, { sha, branch: name, range: await context.commits.unpushed(sha) }, false))?.findings ?? [];

  const found = matching(ledger.data.blocked);
  if (found.length > 0 && key !== undefined) return found;
  if (head) found.push(...matching(await judge(head, branch)));
  if (found.length > 0 || key === undefined) return found;
  const inWorkTree = await attempt(
    async () => (await surveyWorkTree(context, await context.files.read('work'))).findings,
  );
  if (!(inWorkTree instanceof SyncError)) found.push(...matching(inWorkTree));
  for (const { sha, ref } of found.length > 0 ? [] : await context.refs.branches())
    found.push(...matching(await judge(sha, branchOf(ref))));
  return found;
}
