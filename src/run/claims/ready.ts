import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow } from '../../pkb/backend.js';
import { isClosed } from '../../pkb/row.js';
import { otherHolder } from '../../plan/claims/holders.js';
import { isPutOff, isResolvedHere } from '../../plan/claims/mirror.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import type { Placed, Repositories } from '../rows/repository.js';
import { ancestorsOf } from './relatives.js';

export interface ReadyRows {
  rows: Placed<ListedRow>[];
  warnings: string[];
}

/** What can be started, in the order in which a bare `pull` takes it. */
export async function readyRows(context: Context, tree: Tree | null, repositories: Repositories): Promise<ReadyRows> {
  const { ids, among, warnings } = await candidates(context, tree, repositories);
  return { rows: await among(ids), warnings };
}

/** The same for one who wants the first few, so that thousands are not looked at. */
export async function* readyInTurn(
  context: Context,
  tree: Tree,
  repositories: Repositories,
): AsyncGenerator<ListedRow> {
  const { ids, among } = await candidates(context, tree, repositories);
  for (const id of ids) yield* await among([id]);
}

interface Candidates extends Pick<ReadyRows, 'warnings'> {
  /** What the PKB has as ready. */
  ids: string[];
  /** Those of them that are for this session to start. */
  among(ids: string[]): Promise<ReadyRows['rows']>;
}

async function candidates(context: Context, tree: Tree | null, repositories: Repositories): Promise<Candidates> {
  const pkb = context.requirePkb();
  const [ids, { rows, warnings }] = [await pkb.readyIds(), await pkb.list({ statuses: ['queued', 'in_progress'] })];
  const byId = new Map<string, ListedRow>();
  for (const row of rows) byId.set(row.id, row);
  const taken = await heldFamilies(context, rows);
  const ledger = context.ledger.read();
  const isPassedOver = (id: string): boolean =>
    taken.has(id) || (tree?.mayHave(id) === true && (isResolvedHere(id, tree, ledger) || isPutOff(id, tree)));
  const among = (some: string[]): Promise<ReadyRows['rows']> =>
    repositories.inSight(
      some.filter((id) => byId.has(id) && !isPassedOver(id)).map((id) => byId.get(id) as ListedRow),
      byId,
    );
  return { ids, among, warnings };
}

/** The rows that other sessions hold, with all above and below them. */
async function heldFamilies(context: Context, rows: ListedRow[]): Promise<Set<string>> {
  const pkb = context.requirePkb();
  const underWay = rows.filter((row) => row.status === 'in_progress').map((row) => row.id);
  const taken = new Set<string>();
  const held = new Set([...underWay, ...context.bindings.boundRows()]);
  if (held.size === 0) return taken;
  const claimant = context.claimant();
  for (const id of held) {
    const row = await attempt(() => pkb.get(id));
    if (!row || row instanceof SyncError || isClosed(row) || !otherHolder(claimant, row)) continue;
    const below = (await pkb.family(row)).descendants.map((each) => each.row);
    for (const each of [row, ...(await ancestorsOf(pkb, row)), ...below]) taken.add(each.id);
  }
  return taken;
}
