import { attempt, SyncError } from '../../base/errors.js';
import type { Entry } from '../../devlog/entry.js';
import { isClosed } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { changeRow, orRefuse } from '../completion/change-row.js';
import type { Context } from '../context.js';
import type { Landed } from './landed.js';

/** Carries out the decisions to cancel that these entries have brought to the trunk, children first. */
export async function cancelDecided(context: Context, tree: Tree, entries: Entry[], landed: Landed): Promise<void> {
  const pkb = context.requirePkb();
  const all = tree.decisions().filter(({ entry }) => entries.includes(entry));
  if (all.length === 0) return;
  const notYet = (id: string, { problem }: SyncError): string =>
    `${id} is not cancelled yet. ${problem} Run \`pkb-sync sync\` once that is mended.`;
  const cancelAll = async (): Promise<void> => {
    const decided = new Map(all.map((each) => [each.row, each]));
    const cancel = async (id: string): Promise<void> => {
      const decision = decided.get(id);
      const first = decision && decided.delete(id) ? await pkb.get(id) : null;
      if (!decision || !first || isClosed(first)) return;
      for (const child of await pkb.descendants(first)) await cancel(child.id);
      const intent = { kind: 'cancel', by: decision.by, decision: decision.entry.meta.id, isForced: true } as const;
      const { row, hold } = orRefuse(await changeRow(context, id, intent));
      if (!hold) await pkb.whenKept(() => landed.cancelled.push({ pkbId: id, title: row.title }));
    };
    for (const id of [...decided.keys()]) {
      const failure = await attempt(() => cancel(id));
      if (failure instanceof SyncError) await pkb.whenKept(() => landed.warnings.push(notYet(id, failure)));
    }
  };
  const failure = await attempt(() => pkb.transaction(cancelAll));
  if (failure instanceof SyncError) landed.warnings.push(...new Set(all.map(({ row }) => notYet(row, failure))));
}
