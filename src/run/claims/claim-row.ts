import { attempt, SyncError } from '../../base/errors.js';
import { asBodyText } from '../../pkb/history/words.js';
import { isClaimed, type Row } from '../../pkb/row.js';
import type { Binding, BindingRecord } from '../../plan/claims/binding.js';
import { bindingFor, isAgent, nameOfHolder, otherHolder } from '../../plan/claims/holders.js';
import { type LeftBehind, leftBehindLines } from '../../plan/claims/left-behind.js';
import { ROW_HEARS_EVERY_MS } from '../../plan/claims/quiet.js';
import { changeRow, checkChange, orRefuse } from '../completion/change-row.js';
import type { Context } from '../context.js';
import { leftBehindOn, quietness } from './quiet-claims.js';

export interface Claimed {
  row: Row;
  record: BindingRecord;
  /** Where another session held the row. */
  takenFrom: LeftBehind | null;
}

/** An agent's quiet claim is anyone's to take. */
function mayTakeOver(context: Context, row: Row): boolean {
  return quietness(context, row)?.isAgents === true;
}

/** Takes the first of these quiet claims that is still quiet. */
export async function claimQuiet(
  context: Context,
  rows: { id: string }[],
  claim: (row: Row) => Promise<Claimed>,
): Promise<Claimed | null> {
  for (const row of rows) {
    // Another pull may have taken it, or its holder come back.
    const claimed = await context
      .requirePkb()
      .withRow(row.id, async (fresh) => (mayTakeOver(context, fresh) ? claim(fresh) : null));
    if (claimed) return claimed;
  }
  return null;
}

/** The binding is written first, so that no crash leaves a claim whose earlier status is forgotten. */
export async function claimRow(
  context: Context,
  row: Row,
  old: Binding | undefined,
  isForced: boolean,
): Promise<Claimed> {
  const [{ bindings, repo, signs }, pkb] = [context, context.requirePkb()];
  if (!old) bindings.nameWorktree();
  const claimant = context.claimant();
  const holders = claimant.bindings.filter((binding) => binding.row === row.id && binding.files[0] !== old?.files[0]);
  const record = { ...bindingFor(claimant, row, old, context.now()), signName: signs.ownName };
  const claim = {
    at: record.since,
    by: context.author,
    branch: repo.branch,
    isAgent: isAgent(record.session, context.env) || context.options.isAgent === true,
    seen: null,
  };
  const wish = {
    kind: 'claim',
    session: record.session,
    claim,
    isForced: isForced || mayTakeOver(context, row),
  } as const;
  await checkChange(context, row, wish);
  const left = isClaimed(row) && otherHolder(claimant, row) ? await leftBehindOn(context, row) : null;
  // A script that pulls for its agent hands the task on in the same worktree, with nothing done yet.
  const isHandedOn = holders.some(({ worktree }) => worktree === repo.root) && !left?.commits?.length;
  const takenFrom = isHandedOn ? null : left;
  const intent = { ...wish, remark: takenFrom ? asBodyText(leftBehindLines(takenFrom).join('\n')) : undefined };

  const undo = bindings.save(record);
  pkb.whenDropped(undo);
  const failure = await attempt(async () => orRefuse(await changeRow(context, row, intent)));
  if (failure instanceof SyncError) {
    // After an outage the claim may have landed, so the binding stays for the next pull to finish.
    if (failure.kind !== 'unreachable') undo();
    throw failure;
  }
  await pkb.whenKept(() => {
    signs.show(repo);
    signs.tellRowsAt(new Date(context.now().getTime() + ROW_HEARS_EVERY_MS));
    const by = nameOfHolder(record.session, claim);
    for (const holder of holders) {
      // A session that has only changed its id, as after `/clear`, has nobody to tell.
      if (holder.worktree && holder.worktree !== repo.root && !holder.worktreeIsGone)
        bindings.remind(holder.session, holder.worktree, { row: row.id, why: 'taken', by });
      bindings.remove(holder);
    }
  });
  return { row, record, takenFrom };
}
