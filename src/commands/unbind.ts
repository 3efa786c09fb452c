import { basename } from 'node:path';
import { SyncError } from '../base/errors.js';
import { isClaimed } from '../pkb/row.js';
import { bindingInSight, noBinding } from '../plan/claims/holders.js';
import { giveBack } from '../run/claims/give-back.js';
import type { Context } from '../run/context.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';
import type { Changes } from './resolve.js';

/** `id` is a row, or the file name of a binding that cannot be read. */
export const unbind: Command<{ id?: string | undefined }, Changes> = {
  name: 'unbind',
  summary: 'give up a claim; the task gets its earlier status back',
  params: { id: { type: 'text', positional: 'optional', value: 'id', help: "by default this session's task" } },
  access: 'writes',
  tool: { description: 'Give up a claim. The task gets its earlier status back.', takesSession: true },
  needsNoConfig: true,
  run,
  render: ({ changes }, colors) => changeLines(changes, colors),
};

async function run(context: Context, input: { id?: string | undefined }): Promise<Changes> {
  const { pkb } = context;
  const key = input.id ?? bindingInSight(context.claimant())?.row;
  if (!key) throw noBinding(context.claimant(), 'unbind');
  const bindings = context.bindings.all().filter(({ row, files }) => row === key || basename(files[0] ?? '') === key);
  const [binding] = bindings;
  const id = binding ? binding.row : key;

  let status: string | null = null;
  if (binding?.row && pkb) {
    if (binding.unfinished?.replaces) await giveBack(context, binding.unfinished.replaces, binding.session);
    status = await giveBack(context, { row: binding.row, previousStatus: binding.previousStatus }, binding.session);
  } else if (!binding) {
    // The claim may have been made in another clone, which alone knew the earlier status.
    const row = await pkb?.require(key);
    if (!pkb || !row || !isClaimed(row))
      throw new SyncError('refused', `No session holds ${key}.`, 'Run `pkb-sync status` to see what is claimed.');
    status = await giveBack(context, { row: key, previousStatus: 'queued' }, null);
  }
  const ledger = await context.ledger.record(id === null ? [] : [{ type: 'unbound', row: id }]);
  const waiting = ledger.waiting().some((record) => record.row === id);
  for (const each of bindings) context.bindings.remove(each);
  const tick = waiting ? ['It is ticked, so the next commit, push or sync sends that to the PKB'] : [];
  return { changes: [`Ended the claim on ${key}${status ? `, which is ${status} again` : ''}`, ...tick] };
}
