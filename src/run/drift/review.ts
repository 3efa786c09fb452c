import { SyncError } from '../../base/errors.js';
import type { Range } from '../../git/commits.js';
import { isClosed } from '../../pkb/row.js';
import { changedChecks, changedTasks, type Review } from '../../plan/drift/review.js';
import { waiversIn } from '../../plan/drift/trailers.js';
import type { Tree } from '../../plan/files/tree.js';
import { proofOnRow, stateOfProof } from '../../plan/proof/proof.js';
import { ownChecks, ticksSince } from '../../plan/proof/work.js';
import { saysRevert } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { NeededChecks } from '../proof/needed-checks.js';
import { Prover } from '../proof/prover.js';
import { rowOf } from '../proof/unproved.js';

/** What the commits since `base` close, cancel, reopen and add. `tree` is that of `tip`. */
export async function review(context: Context, tree: Tree, tip: string, range: Range, base: string): Promise<Review> {
  const [bases, [config], messages] = await Promise.all([
    readRevisions(context, range.bases),
    context.files.readConfigs(range.bases.slice(0, 1)),
    context.commits.messages(range),
  ]);
  const before = bases[0] ?? tree;
  const ticks = ticksSince(tree, bases);
  const prover = new Prover(context, new NeededChecks(context, tree, tip, [base]));
  const closes: Review['closes'] = [];
  for (const work of ticks) {
    const row = await rowOf(context, work);
    const proof = row && isClosed(row) ? proofOnRow(row) : await prover.proofOf(work, row);
    const checks = [...proof.missing, ...proof.results].map(({ command }) => command);
    closes.push({ pkbId: work.row, title: work.task?.title ?? '', proof: stateOfProof(proof), checks });
  }
  const ofTasks = changedChecks(tree, before, (old) => {
    const work = ticks.find(({ task }) => task?.key === old.key || task?.title === old.title);
    return work && ownChecks(tree, work).flatMap(({ command, fault }) => (fault ? [] : command));
  });
  const [was, is] = [config instanceof SyncError ? undefined : config?.verify, context.config.verify];
  const ofRepository = was && was !== is ? [{ pkbId: null, title: '', before: [was], after: is ? [is] : [] }] : [];
  return {
    closes,
    ...changedTasks(tree, before, saysRevert(messages)),
    changedChecks: [...ofRepository, ...ofTasks],
    waivers: [...waiversIn(messages)].map(([key, reason]) => ({ key, reason })),
  };
}
