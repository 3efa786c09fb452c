// What a write stores, for each back end where we do the writing.
import type { AnyWrite, RowPatch } from './backend.js';
import { type FieldChanges, storedFields } from './fields.js';
import { completionSection, releaseSection } from './history/write.js';
import type { Row } from './row.js';

export interface StoredWrite {
  fields: FieldChanges;
  /** To append to the body, under the time. */
  section?: string | undefined;
}

/** `showsTime`: a release's section names its time, as the server's does. */
export function storedWrite(write: AnyWrite, showsTime = true): StoredWrite {
  switch (write.kind) {
    case 'complete':
      return { fields: storedFields({ status: 'done' }), section: completionSection(write.evidence) };
    case 'update':
      return { fields: storedFields(write.change), section: write.remark || undefined };
    case 'note':
      return { fields: {}, section: write.text };
    case 'patch':
      return { fields: { ...storedFields(write.patch), claim_seen_at: write.patch.claimSeen } };
    case 'release': {
      const { status, summary, sessionId, prUrl, branch, followUps } = write.release;
      const releasedAt = new Date().toISOString().replace(/\.\d+/, '');
      const fields = {
        ...storedFields({ status, releasedAt, summary }),
        ...storedFields({ sessionId, prUrl, branch }),
        follow_up_tasks: followUps.length > 0 ? followUps : undefined,
      };
      return { fields, section: releaseSection(write.release, showsTime ? releasedAt : undefined) };
    }
  }
}

/**
 * The patch without a sign of life that is no news, or whose claim is over. Null when nothing is left of it.
 * `seen` is the row as the patch's maker read it, and `now` as the store has it.
 */
export function patchStillDue(patch: RowPatch, seen: Row, now: Row): RowPatch | null {
  const { claimSeen, ...rest } = patch;
  const { claim } = now;
  const isSameClaim = now.status === 'in_progress' && now.sessionId === seen.sessionId && claim?.at === seen.claim?.at;
  if (isSameClaim && claim && Date.parse(claimSeen ?? '') > Date.parse(claim.seen ?? claim.at)) return patch;
  return Object.values(rest).some((value) => value !== undefined) ? rest : null;
}
