import { attempt, SyncError } from '../base/errors.js';
import type { Entry } from '../devlog/entry.js';
import { isClosed } from '../pkb/row.js';
import { mayLand } from '../plan/ledger.js';
import { mayHoldResolved } from '../plan/past-ticks.js';
import { holdsReceipt, receiptLine } from '../plan/receipt.js';
import type { Tree } from '../plan/tree.js';
import { keyOf } from '../todo/identity.js';
import type { Context } from './context.js';
import { type EchoReport, reconcile } from './reconcile.js';
import { readRevisions } from './revisions.js';

export interface Cancellation {
  pkbId: string;
  title: string;
}

export interface Landed {
  echoes: EchoReport[];
  cancelled: Cancellation[];
  warnings: string[];
}

/**
 * Brings rows up to date with the trunk. It looks at this clone's own hand-offs, and at the entries that are
 * new `since` a commit, or at `all`. It writes no tracked file, and nothing that fails here blocks a push.
 */
export async function land(context: Context, since: string | 'all' | null): Promise<Landed> {
  const landed: Landed = { echoes: [], cancelled: [], warnings: [] };
  const own = context.ledger.read().data.echoes.filter(mayLand);
  if (!context.pkb || (since === null && own.length === 0)) return landed;
  const { trunk } = context;
  const [tips, trees, branch] = [await trunk.tips(), await trunk.trees(), await trunk.name()];
  const [before] = since === null || since === 'all' ? [] : await readRevisions(context, [since]);
  for (const [at, tree] of trees.entries()) {
    const fresh =
      since === null
        ? []
        : tree.history.addedSince([...(before ? [before] : []), ...trees.slice(0, at)].map(({ history }) => history));
    // First, since a parent waits for its cancelled children too.
    await cancelDecided(context, tree, fresh, landed);
    // A tick that no hook archived has no entry.
    const bare = since === null ? [] : bareTicks(tree).filter((row) => before?.link(row)?.task.state !== 'done');
    // Most hand-offs still wait, and that shows without parsing the trunk's task files.
    const hasTicks = tree.names.some((name) => mayHoldResolved(tree.at(name).files.todo));
    const mayHaveLanded = (row: string): boolean => hasTicks || tree.archivedAs({ key: keyOf(row, '') }).length > 0;
    const rows = [...tree.rowsIn(fresh), ...own.map(({ row }) => row).filter(mayHaveLanded), ...bare];
    const left = rows.filter((row) => !landed.echoes.some(({ pkbId }) => pkbId === row));
    landed.echoes.push(
      ...(await reconcile(context, tree, { landed: left, waiting: 'parents' }, { commit: tips[at] ?? null, branch })),
    );
  }
  return landed;
}

function bareTicks(tree: Tree): string[] {
  const views = tree.names.map((name) => tree.at(name)).filter(({ files }) => mayHoldResolved(files.todo));
  return views.flatMap(({ todo }) => todo.tasks.flatMap(({ state, pkbId }) => (state === 'done' && pkbId) || []));
}

/** The receipt in the row keeps a decision from being carried out again once someone has reopened the row. */
async function cancelDecided(context: Context, tree: Tree, entries: Entry[], landed: Landed): Promise<void> {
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
      for (const child of await pkb.openDescendants(first)) await cancel(child.id);
      const receipt = decision.entry.meta.id;
      await pkb.withRow(id, async (row) => {
        if (isClosed(row) || holdsReceipt(row, [receipt])) return;
        await pkb.cancel(row, decision.by);
        await pkb.note(row, `Cancelled by a decision that was merged.\n\n${receiptLine(receipt)}`);
        await pkb.whenKept(() => landed.cancelled.push({ pkbId: id, title: row.title }));
      });
    };
    for (const id of [...decided.keys()]) {
      const failure = await attempt(() => cancel(id));
      if (failure instanceof SyncError) await pkb.whenKept(() => landed.warnings.push(notYet(id, failure)));
    }
  };
  const failure = await attempt(() => pkb.transaction(cancelAll));
  if (failure instanceof SyncError) landed.warnings.push(...new Set(all.map(({ row }) => notYet(row, failure))));
}

export function closedBy(landed: Landed | undefined): EchoReport[] {
  return landed?.echoes.filter(({ outcome }) => outcome === 'completed') ?? [];
}
