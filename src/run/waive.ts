import { groupBy, uniqueBy } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { plural } from '../base/text.js';
import { branchOf } from '../git/repo.js';
import type { Finding } from '../plan/finding.js';
import type { FindingId } from '../plan/ledger.js';
import type { Context } from './context.js';
import { judgeTip } from './gate.js';
import { surveyWorkTree } from './survey.js';

/** Lets the findings with this row id or kind pass in this clone; with no key, all that block. */
export async function waive(context: Context, key: string | undefined, reason: string): Promise<string[]> {
  const findings = await findingsFor(context, key);
  const matches = (finding: FindingId): boolean => finding.pkbId === key || finding.kind === key;
  if (findings.length === 0) {
    if (key === undefined) return ['Nothing blocks, so nothing was waived'];
    if (context.ledger.read().data.waivers.some(matches)) return [`${key} is waived already`];
    throw new SyncError('refused', `No problem has the key ${key}.`, 'Run `pkb-sync status` to see what there is.');
  }
  await context.ledger.record(findings.map((finding) => ({ type: 'waived', finding, reason })));
  const added = uniqueBy(findings, ({ kind, pkbId, stamp }) => [kind, pkbId, stamp].join());
  return [...groupBy(added, ({ kind }) => kind)].map(([kind, some]) => {
    const subject = some.length === 1 ? some[0]?.pkbId : plural(some.length, 'task');
    return `Waived ${kind}${subject ? ` for ${subject}` : ''} in this clone`;
  });
}

/** The last blocked push is asked first, since that needs neither the PKB nor the pushed branch. */
async function findingsFor(context: Context, key: string | undefined): Promise<FindingId[]> {
  const { head, branch } = context.repo;
  const ledger = context.ledger.read();
  const matching = (findings: (FindingId & Partial<Finding>)[]): FindingId[] =>
    findings.filter(
      (each) =>
        (key === undefined ? each.level !== 'warn' : each.pkbId === key || each.kind === key) && !ledger.isWaived(each),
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
  for (const { sha, ref } of found.length > 0 ? [] : await context.commits.branches())
    found.push(...matching(await judge(sha, branchOf(ref))));
  return found;
}
