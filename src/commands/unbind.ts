import { basename } from 'node:path';
import { SyncError } from '../base/errors.js';
import { isClaimed } from '../pkb/row.js';
import { giveBack, noBinding, ownBinding } from '../sync/claims.js';
import { type CloneOptions, withClone } from '../sync/clone.js';
import type { Changes } from './resolve.js';

/** `id` is a row, or the file name of a binding that cannot be read. */
export function unbind(options: CloneOptions & { id?: string | undefined }): Promise<Changes> {
  return withClone(options, async (clone) => {
    const { pkb } = clone;
    const key = options.id ?? ownBinding(clone)?.row;
    if (!key) throw noBinding(clone, 'unbind');
    const bindings = clone.bindings.all().filter(({ row, files }) => row === key || basename(files[0] ?? '') === key);
    const [binding] = bindings;
    const id = binding ? binding.row : key;

    let status: string | null = null;
    if (binding?.row && pkb) {
      if (binding.unfinished?.replaces) await giveBack(pkb, binding.unfinished.replaces, binding.session);
      status = await giveBack(pkb, { row: binding.row, previousStatus: binding.previousStatus }, binding.session);
    } else if (!binding) {
      // The claim may have been made in another clone, which alone knew the earlier status.
      const row = await pkb?.require(key);
      if (!pkb || !row || !isClaimed(row))
        throw new SyncError('refused', `No session holds ${key}.`, 'Run `pkb-sync status` to see the bindings.');
      status = await giveBack(pkb, { row: key, previousStatus: 'queued' }, null);
    }
    const waiting = await clone.ledger.update((ledger) => {
      const records = ledger.waiting().filter((record) => record.row === id);
      for (const record of records) ledger.setOutcome(record, 'unsent');
      return records.length > 0;
    });
    for (const each of bindings) clone.bindings.remove(each);
    const tick = waiting ? ['Its tick will be echoed by the next commit, push or sync'] : [];
    return { changes: [`Unbound ${key}${status ? `, which is ${status} again` : ''}`, ...tick] };
  });
}
