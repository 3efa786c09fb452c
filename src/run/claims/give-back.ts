import { attempt, SyncError } from '../../base/errors.js';
import { asBodyText } from '../../pkb/history/words.js';
import { noteText } from '../../pkb/history/write.js';
import { isClaimed } from '../../pkb/row.js';
import type { Claim } from '../../plan/claims/binding.js';
import { isStillHeldBy } from '../../plan/claims/holders.js';
import { givenUpLines, uncommittedNote, uncommittedWarning } from '../../plan/claims/left-behind.js';
import { sentBackTo } from '../../plan/completion/hand-off.js';
import { mayLand } from '../../plan/completion/ledger.js';
import { changeRow } from '../completion/change-row.js';
import type { Context } from '../context.js';
import { workContent } from '../proof/content.js';
import { leftBehindOn } from './quiet-claims.js';

/** Gives a row its earlier status, unless it has gone or moved on. Gives back the status that it set. */
export async function giveBack(context: Context, claim: Claim, session: string | null): Promise<string | null> {
  const result = await attempt(async () => {
    const remark = await wordOfWorkLeft(context, claim.row, session);
    return changeRow(context, claim.row, { kind: 'give-back', status: claim.previousStatus, session, remark });
  });
  if (!(result instanceof SyncError)) return result.hold ? null : result.status;
  if (result.kind === 'usage') return null;
  throw result;
}

/** Commits on the trunk are not stranded. */
async function wordOfWorkLeft(context: Context, id: string, session: string | null): Promise<string | undefined> {
  const row = await context.requirePkb().get(id);
  if (!row || !isClaimed(row) || !isStillHeldBy(session, row) || !context.hasSoundConfig) return undefined;
  const left = await leftBehindOn(context, row);
  const lines = (await context.trunk.is(left.branch)) ? [] : givenUpLines(left);
  return lines.length > 0 ? asBodyText(lines.join('\n')) : undefined;
}

/** After a release that stops short: notes this worktree's uncommitted files on the row. Gives back warnings. */
export async function noteUncommitted(context: Context, id: string, status: string): Promise<string[]> {
  const [pkb, { branch }] = [context.requirePkb(), context.repo];
  const files = Object.keys((await workContent(context)).changes).sort();
  if (files.length === 0) return [];
  const text = noteText(uncommittedNote(status, branch, files));
  const failure = await attempt(() => pkb.withRow(id, (row) => pkb.note(row, text)));
  const unnoted = failure instanceof SyncError ? [`${id} got no note of those files. ${failure.message}`] : [];
  return [uncommittedWarning(id, branch, files), ...unnoted];
}

/** A line for each row that this branch handed off and a reviewer has sent back. */
export async function sentBackNotes({ ledger, pkb, repo, bindings }: Context): Promise<string[]> {
  const [notes, claimed] = [new Set<string>(), bindings.boundRows()];
  for (const record of ledger.read().data.echoes.filter((each) => mayLand(each) && each.branch === repo.branch)) {
    const row = claimed.has(record.row) ? null : await attempt(() => pkb?.get(record.row));
    if (row && !(row instanceof SyncError) && repo.branch !== null && sentBackTo(row) === repo.branch)
      notes.add(
        `${row.id} "${row.title}" was sent back to this branch. Mend it here, and its merge closes it. \`pkb-sync show ${row.id}\` has the notes.`,
      );
  }
  return [...notes];
}
