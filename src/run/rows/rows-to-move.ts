import { uniqueBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import type { ListedRow } from '../../pkb/backend.js';
import { familyOf } from '../../pkb/family.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, type Row } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { ancestorsOf } from '../claims/relatives.js';
import type { Context } from '../context.js';
import { Repositories } from './repository.js';

export interface RowsToMove {
  /** Parents before their children. Rows keep their order, since a PKB orders its rows by age. */
  rows: Row[];
  /** Other repositories' rows that these wait for or are below. */
  needed: Row[];
  /** The rows that stay behind, and are below these or wait for them. */
  dependents: ListedRow[];
  /** The repositories that have rows which stay behind. */
  others: string[];
  warnings: string[];
}

/**
 * This repository's rows, which are those that it tags or links, with the unassigned ones that are in their families
 * or that they wait for. No other row of another repository moves, since the new PKB may have other readers.
 */
export async function rowsToMove(context: Context, source: Pkb, tree: Tree, all = false): Promise<RowsToMove> {
  const repositories = await Repositories.seenFrom(context, all, source);
  const listing = await source.list({});
  const warnings = [...listing.warnings];
  const tagged = (await repositories.inSight(listing.rows)).filter(({ repo }) => all || repo !== null);
  const found = new Map<string, Row>();
  const add = (row: Row): void => void found.set(row.id, found.get(row.id) ?? row);
  const read = async (id: string): Promise<Row | null> => {
    const row = found.get(id) ?? (await attempt(() => source.get(id)));
    if (!(row instanceof SyncError)) return row;
    if (row.kind === 'unreachable') throw row;
    warnings.push(`${id} was not copied. ${row.message}`);
    return null;
  };
  const own = new Set([...tagged.map(({ id }) => id), ...tree.allLinks().map(({ row }) => row)]);
  const isForeign = async (row: ListedRow): Promise<boolean> => (await repositories.inSight([row])).length === 0;
  const needed = new Map<string, Row>();
  /** Adds the row and its ancestors, up to the first that stays behind. Gives the topmost that it added. */
  const addWithAncestors = async (row: Row): Promise<Row | undefined> => {
    const line: Row[] = [];
    for (const each of [row, ...(await ancestorsOf(source, row))]) {
      if (!own.has(each.id) && (await isForeign(each))) {
        needed.set(each.id, each);
        break;
      }
      line.unshift(each);
    }
    for (const each of line) add(each);
    return line[0];
  };
  const order: string[] = [];
  const walked = new Set<string>();
  const children: ListedRow[] = [];
  for (const id of own) {
    const row = await read(id);
    const top = row && (await addWithAncestors(row));
    if (!top) continue;
    if (await isForeign(row))
      warnings.push(`${id} "${row.title}" is another repository's task, and is copied since a line here links it.`);
    if (walked.has(top.id)) continue;
    walked.add(top.id);
    const { descendants, damaged } = await familyOf(source, top);
    warnings.push(...damaged.map(({ message }) => message));
    for (const { row: listed, parentId } of descendants) {
      if (!found.has(parentId)) continue;
      // A parent may be named by its file, which the copy does not have.
      const below = { ...listed, parent: parentId };
      if (!own.has(below.id) && (await isForeign(below))) {
        children.push(below);
        continue;
      }
      found.set(below.id, below);
      order.push(below.id);
      if (own.has(parentId)) own.add(below.id);
    }
  }
  // A map's iterator also visits what is added on the way.
  for (const row of found.values())
    for (const id of row.dependsOn) {
      const need = await read(id);
      if (need) await addWithAncestors(need);
    }
  const staying = await (await Repositories.seenFrom(context, true, source)).inSight(
    listing.rows.filter(({ id }) => !found.has(id)),
  );
  const waiting = staying.filter((row) => !isClosed(row) && row.dependsOn.some((id) => found.has(id)));
  const depthOf = (row: Row | undefined, steps = 0): number =>
    row && steps <= found.size ? depthOf(found.get(row.parent ?? ''), steps + 1) : steps;
  const byAge = listing.rows.toSorted((a, b) => compareText(a.created ?? '', b.created ?? '')).map(({ id }) => id);
  const rows = [...new Set([...order, ...byAge, ...found.keys()])].flatMap((id) => found.get(id) ?? []);
  return {
    rows: rows.sort((a, b) => depthOf(a) - depthOf(b)),
    needed: [...needed.values()],
    dependents: uniqueBy([...children, ...waiting], ({ id }) => id),
    others: [...new Set(staying.flatMap(({ repo }) => repo ?? []))],
    warnings: [...new Set(warnings)],
  };
}
