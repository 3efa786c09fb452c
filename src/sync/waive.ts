import { groupBy } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { plural } from '../base/text.js';
import { localBranches, unpushedRange } from '../git/range.js';
import { branchOf } from '../git/repo.js';
import type { FindingId } from '../plan/ledger.js';
import type { Clone } from './clone.js';
import { judgeTip } from './gate.js';
import type { Judged } from './judge.js';
import { surveyWorkTree } from './survey.js';
import { readWorkTree } from './trees.js';
import { workspaceOf } from './workspace.js';

/** Lets the findings with this row id or kind pass in this clone; with no key, all that block. */
export async function waive(clone: Clone, key: string | undefined, reason: string): Promise<string[]> {
  const findings = await findingsFor(clone, key);
  const matches = (finding: FindingId): boolean => finding.pkbId === key || finding.kind === key;
  if (findings.length === 0) {
    if (key === undefined) return ['Nothing blocks, so nothing was waived'];
    if (clone.ledger.read().data.waivers.some(matches)) return [`${key} is waived already`];
    throw new SyncError('refused', `No finding has the key ${key}.`, 'Run `pkb-sync status` to see the findings.');
  }
  const added = await clone.ledger.update((ledger) =>
    findings.filter(({ kind, pkbId, stamp }) => {
      const isNew = !ledger.isWaived({ kind, pkbId, stamp });
      if (isNew) ledger.data.waivers.push({ kind, pkbId, stamp, reason, since: new Date().toISOString() });
      return isNew;
    }),
  );
  return [...groupBy(added, ({ kind }) => kind)].map(([kind, some]) => {
    const subject = some.length === 1 ? some[0]?.pkbId : plural(some.length, 'task');
    return `Waived ${kind}${subject ? ` for ${subject}` : ''} in this clone`;
  });
}

/** The last blocked push is asked first, since that needs neither the PKB nor the pushed branch. */
async function findingsFor(clone: Clone, key: string | undefined): Promise<FindingId[]> {
  const { root, head, branch } = clone.repo;
  const ledger = clone.ledger.read();
  const matching = (findings: (FindingId & Partial<Judged>)[]): FindingId[] =>
    findings.filter(
      (each) =>
        (key === undefined ? each.level !== 'warn' : each.pkbId === key || each.kind === key) && !ledger.isWaived(each),
    );
  const judge = async (sha: string, name: string | null): Promise<Judged[]> =>
    (await judgeTip(clone, { sha, branch: name, range: await unpushedRange(root, sha) }, false))?.judged ?? [];

  const found = matching(ledger.data.blocked);
  if (found.length > 0 && key !== undefined) return found;
  if (head) found.push(...matching(await judge(head, branch)));
  if (found.length > 0 || key === undefined) return found;
  const inWorkTree = await attempt(async () =>
    surveyWorkTree(workspaceOf(clone), await readWorkTree(workspaceOf(clone))),
  );
  if (!(inWorkTree instanceof SyncError)) found.push(...matching(inWorkTree));
  for (const { sha, ref } of found.length > 0 ? [] : await localBranches(root))
    found.push(...matching(await judge(sha, branchOf(ref))));
  return found;
}
