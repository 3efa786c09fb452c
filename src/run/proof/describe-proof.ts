// What `show`, `board`, `log` and `context` say of a task's checks.
import { attempt, SyncError } from '../../base/errors.js';
import { isClosed, type Row } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { NO_CHECKS, type Proof, proofOnRow } from '../../plan/proof/proof.js';
import { workOfRow } from '../../plan/proof/work.js';
import { mayHoldCheck } from '../../todo/checks.js';
import type { Context } from '../context.js';
import { proverFor } from './unproved.js';

/** For an open row, also what this checkout knows. */
export async function proofOfRow(context: Context, tree: Tree | null | undefined, row: Row): Promise<Proof> {
  const [recorded, link] = [proofOnRow(row), tree?.link(row.id) ?? null];
  const isTickedHere = link?.task.state === 'done';
  if (!tree || isClosed(row) || (row.status === 'merge_ready' && !isTickedHere)) return recorded;
  const prover = proverFor(context, tree, null);
  const work = workOfRow(row.id, link);
  const receipt = link ? context.ledger.read().recordFor(link)?.receipt : undefined;
  const proof = await attempt(async () => {
    const found = await prover.proofOf(work, row, { receipt });
    // A pass on the code as it was before the work says nothing of a task that is still open.
    const open = found.results.map(({ command }) => ({ command, why: 'It is not ticked yet.' }));
    return isTickedHere ? found : { ...NO_CHECKS, missing: [...found.missing, ...open] };
  });
  return proof instanceof SyncError ? recorded : proof;
}

/** Whether the config, a task or a recent entry has a check. */
export function usesChecks(context: Context, tree: Tree | null | undefined): boolean {
  if (!tree) return false;
  const texts = [...tree.names.map((name) => tree.at(name).files.todo), ...tree.files.devlogs.values()];
  return context.config.verify !== undefined || texts.some(mayHoldCheck);
}
