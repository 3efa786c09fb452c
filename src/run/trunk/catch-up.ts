import { attempt, SyncError } from '../../base/errors.js';
import type { Context } from '../context.js';
import { checkCanRecord } from '../writable.js';
import { land } from './land.js';
import { closedBy } from './landed.js';

/**
 * No hook runs once a remote has taken a push, or after a fetch. So each command first lands what waits for the trunk.
 * Gives back a line for each row that changed. A failure is left for the next hook to report.
 */
export async function catchUp(context: Context): Promise<string[]> {
  const landed = await attempt(() => {
    checkCanRecord(context);
    return land(context.apart(), null);
  });
  if (landed instanceof SyncError) return [];
  return [
    ...closedBy(landed).map(({ pkbId }) => `${pkbId} is done, now that its tick is on the trunk.`),
    ...landed.cancelled.map(({ pkbId }) => `${pkbId} is cancelled, now that the decision is on the trunk.`),
    ...landed.reverted.map(({ pkbId }) => `${pkbId} is queued again, since its work was reverted on the trunk.`),
  ];
}
