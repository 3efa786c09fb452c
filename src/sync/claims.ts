import { attempt, SyncError } from '../base/errors.js';
import type { Pkb } from '../pkb/pkb.js';
import { isClaimed, type Row } from '../pkb/row.js';
import type { Binding, Claim } from '../session/binding.js';
import { sessionId } from '../session/session-id.js';
import type { Clone } from './clone.js';

export function sessionOf({ repo, options }: Clone): string {
  return sessionId(repo.root, options.session);
}

export function ownBinding(clone: Clone): Binding | undefined {
  return clone.bindings.of(sessionOf(clone), clone.repo.root);
}

/** Another session's binding is never picked by default, even in this worktree: that could close its task. */
export function noBinding(clone: Clone, command: string): SyncError {
  const other = clone.bindings.all().find((binding) => binding.worktree === clone.repo.root);
  const next = other
    ? `Session ${other.session} has ${other.row} in this worktree; to ${command} that, run \`pkb-sync ${command} ${other.row}\`.`
    : 'Name a row, or run `pkb-sync pull` first.';
  return new SyncError('refused', `Session ${sessionOf(clone)} has no task bound here.`, next);
}

/** Who holds the row, if not this session in this worktree. */
export function otherHolder(clone: Clone, row: Row): string | null {
  const own = ownBinding(clone);
  const other = clone.bindings.all().find((binding) => binding.row === row.id && binding.files[0] !== own?.files[0]);
  if (other) return `session ${other.session}${other.worktree ? ` in ${other.worktree}` : ''}`;
  return isClaimed(row) && row.sessionId !== sessionOf(clone) ? `session ${row.sessionId}` : null;
}

/** Gives a row its earlier status, unless it has gone or moved on. Gives back the status that it set. */
export async function giveBack(
  pkb: Pkb,
  { row: id, previousStatus }: Claim,
  session: string | null,
): Promise<string | null> {
  const result = await attempt(() =>
    pkb.withRow(id, async (row) => {
      // academicOps claims a row without naming the session.
      const isStillHeld = row.status === 'in_progress' && (session === null || (row.sessionId ?? session) === session);
      if (isStillHeld) await pkb.giveBack(row, previousStatus);
      return isStillHeld ? previousStatus : null;
    }),
  );
  if (!(result instanceof SyncError)) return result;
  if (result.kind === 'usage') return null;
  throw result;
}
