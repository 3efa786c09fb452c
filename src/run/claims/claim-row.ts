import { attempt, SyncError } from '../../base/errors.js';
import type { Row } from '../../pkb/row.js';
import type { Binding, BindingRecord } from '../../plan/claims/binding.js';
import { bindingFor } from '../../plan/claims/holders.js';
import { changeRow, checkChange, orRefuse } from '../completion/change-row.js';
import type { Context } from '../context.js';

export interface Claimed {
  row: Row;
  record: BindingRecord;
}

/** The binding is written first, so that no crash leaves a claim whose earlier status is forgotten. */
export async function claimRow(
  context: Context,
  row: Row,
  old: Binding | undefined,
  isForced: boolean,
): Promise<Claimed> {
  const [{ bindings }, pkb] = [context, context.requirePkb()];
  const claimant = context.claimant();
  const holders = claimant.bindings.filter((binding) => binding.row === row.id);
  const record = bindingFor(claimant, row, old, context.now());
  const claim = { at: record.since, by: context.author, branch: context.repo.branch };
  const intent = { kind: 'claim', session: record.session, claim, isForced } as const;
  await checkChange(context, row, intent);
  const undo = bindings.save(record);
  pkb.whenDropped(undo);
  const failure = await attempt(async () => orRefuse(await changeRow(context, row, intent)));
  if (failure instanceof SyncError) {
    // After an outage the claim may have landed, so the binding stays for the next pull to finish.
    if (failure.kind !== 'unreachable') undo();
    throw failure;
  }
  await pkb.whenKept(() => {
    for (const holder of holders.filter((each) => each.files[0] !== old?.files[0])) bindings.remove(holder);
  });
  return { row, record };
}
