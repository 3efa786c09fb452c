import { attempt, SyncError } from '../../base/errors.js';
import type { Entry } from '../../devlog/entry.js';
import { rowsBelow } from '../../pkb/family.js';
import { isClosed } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { changeRow, orRefuse } from '../completion/change-row.js';
import type { OpenRows } from '../completion/old-ticks.js';
import type { Context } from '../context.js';
import { type Landed, noteFailure } from './landed.js';

/** A listing leaves out subtasks, and can lag. */
const ALWAYS_READ = 5;

/** Carries out the decisions to cancel that these entries have brought to the trunk, children first. `open` saves reading the rows of old ones. */
export async function cancelDecided(
  context: Context,
  tree: Tree,
  entries: Entry[],
  landed: Landed,
  open?: OpenRows,
): Promise<void> {
  const pkb = context.requirePkb();
  const brought = tree.decisions().filter(({ entry }) => entries.includes(entry));
  const all = brought.filter(
    ({ row }, at) => !open || open.mayLack || open.has(row) || at >= brought.length - ALWAYS_READ,
  );
  if (all.length === 0) return;
  const notYet = (id: string, failure: SyncError): void => noteFailure(landed, `${id} is not cancelled yet.`, failure);
  const cancelAll = async (): Promise<void> => {
    const decided = new Map(all.map((each) => [each.row, each]));
    const cancel = async (id: string): Promise<void> => {
      const decision = decided.get(id);
      const first = decision && decided.delete(id) ? await pkb.get(id) : null;
      if (!decision || !first || isClosed(first)) return;
      for (const child of await rowsBelow(pkb, first)) await cancel(child.id);
      const intent = { kind: 'cancel', by: decision.by, decision: decision.entry.meta.id, isForced: true } as const;
      const { row, hold } = orRefuse(await changeRow(context, id, intent));
      if (!hold) await pkb.whenKept(() => landed.cancelled.push({ pkbId: id, title: row.title }));
    };
    for (const id of [...decided.keys()]) {
      const failure = await attempt(() => cancel(id));
      if (failure instanceof SyncError) await pkb.whenKept(() => notYet(id, failure));
    }
  };
  const failure = await attempt(() => pkb.transaction(cancelAll));
  if (failure instanceof SyncError) for (const { row } of all) notYet(row, failure);
}
