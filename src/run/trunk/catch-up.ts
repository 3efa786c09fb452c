import { attempt, SyncError } from '../../base/errors.js';
import { endClaimsMergedElsewhere } from '../claims/end-claims.js';
import { doErrands, leftUndone } from '../completion/errands.js';
import type { Context } from '../context.js';
import { checkCanRecord } from '../writable.js';
import { land } from './land.js';
import { addTo, closedBy, nothingLanded } from './landed.js';

/**
 * No hook runs once a remote has taken a push, or after a fetch. So each command first lands what waits for the trunk.
 * Gives back a line for each row that changed. A failure is left for the next hook to report.
 */
export async function catchUp(context: Context): Promise<string[]> {
  const news = await landWhatWaits(context);
  const ended = await attempt(() => endClaimsMergedElsewhere(context));
  if (ended instanceof SyncError) return news;
  return [...news, ...ended.map((id) => `${id} is done, since its tick was merged. That ends its claim.`)];
}

async function landWhatWaits(context: Context): Promise<string[]> {
  const { warnings } = leftUndone(context);
  const landed = await attempt(async () => {
    checkCanRecord(context);
    // A run in flight is waited for, so that the command sees what the last commit did. One in a hurry does not wait.
    const isInHurry = context.options.patience !== undefined;
    if (isInHurry && context.outbox.all().length > 0) return null;
    const { cancelled, reverted } = isInHurry ? nothingLanded() : await doErrands(context);
    return addTo(await land(context.apart(), null), { ...nothingLanded(), cancelled, reverted });
  });
  if (!landed || landed instanceof SyncError) return warnings;
  return [
    ...warnings,
    ...closedBy(landed).map(({ pkbId }) => `${pkbId} is done, now that its tick is on the trunk.`),
    ...landed.cancelled.map(({ pkbId }) => `${pkbId} is cancelled, now that the decision is on the trunk.`),
    ...landed.reverted.map(({ pkbId }) => `${pkbId} is queued again, since its work was reverted on the trunk.`),
  ];
}
