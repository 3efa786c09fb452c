import { rowsBelow } from '../../pkb/family.js';
import { releaseEvidence } from '../../pkb/history/write.js';
import type { Row } from '../../pkb/row.js';
import { anyHolder } from '../../plan/claims/holders.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import { rowsInTheWay } from '../../plan/completion/transition.js';
import { NO_CHECKS } from '../../plan/proof/proof.js';
import type { Context } from '../context.js';
import { changeRow, orRefuse } from './change-row.js';

const SUMMARY = 'All the tasks below it are closed.';

/**
 * Closes a parent that has no line here. False unless it has children, all are closed, and nobody has claimed it.
 * It is a release, since a completion would make other clones look for a tick that never was.
 */
export async function closeEpic(context: Context, epic: Row): Promise<boolean> {
  const claimant = context.claimant();
  const below = await rowsBelow(context.requirePkb(), epic);
  if (below.every(({ type }) => type === 'subtask') || rowsInTheWay(below).length > 0 || anyHolder(claimant, epic))
    return false;
  const receipt = newReceipt();
  const evidence = releaseEvidence(SUMMARY, [], { title: epic.title, receipt });
  const release = { status: 'done' as const, summary: SUMMARY, evidence, sessionId: claimant.session, followUps: [] };
  const asked = { release, receipt, link: null, stage: {}, proof: NO_CHECKS, isBare: false, isForced: false };
  orRefuse(await changeRow(context, epic.id, { kind: 'release', ...asked }));
  return true;
}
