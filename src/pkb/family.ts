// The rows below a row.
import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import type { ListedRow } from './backend.js';
import type { Pkb } from './pkb.js';
import type { Row } from './row.js';

export interface Descendant {
  row: Row;
  parentId: string;
}

export interface Family {
  /** Parents before their children. */
  descendants: Descendant[];
  damaged: SyncError[];
}

export async function familyOf(pkb: Pkb, root: Row): Promise<Family> {
  const family: Family = { descendants: [], damaged: [] };
  const seen = new Set([root.id]);
  const visit = async (parent: Row): Promise<void> => {
    const ids = (await pkb.childIds(parent)).filter((id) => !seen.has(id) && seen.add(id));
    for (const row of await pkb.inParallel(ids, (id) => attempt(() => pkb.get(id)))) {
      if (row instanceof SyncError) {
        if (row.kind === 'unreachable') throw row;
        family.damaged.push(row);
      } else if (row) {
        family.descendants.push({ row, parentId: parent.id });
        await visit(row);
      }
    }
  };
  await visit(root);
  return family;
}

/** Every row below this one, parents first. One that is damaged may be open, so it is thrown. */
export async function rowsBelow(pkb: Pkb, row: Row): Promise<Row[]> {
  const { descendants, damaged } = await familyOf(pkb, row);
  if (damaged[0]) throw damaged[0];
  return descendants.map((each) => each.row);
}

/** As `rowsBelow`, without those that are damaged. */
export async function readableBelow(pkb: Pkb, row: Row): Promise<Row[]> {
  return (await familyOf(pkb, row)).descendants.map((each) => each.row);
}

/** By row, the statuses of all the rows below it. For showing. */
export async function statusesBelow(pkb: Pkb, ids: string[]): Promise<Map<string, string[]>> {
  const outline = ids.length > 0 ? await pkb.outline() : undefined;
  const below = async (id: string): Promise<ListedRow[]> => {
    if (!outline) {
      const row = await pkb.get(id);
      return row ? readableBelow(pkb, row) : [];
    }
    const found = new Set(outline.get(id));
    // A set's iterator also visits what is added on the way.
    for (const row of found) for (const child of outline.get(row.id) ?? []) found.add(child);
    return [...found].filter((row) => row.id !== id);
  };
  return new Map(await mapInParallel(ids, async (id) => [id, (await below(id)).map(({ status }) => status)] as const));
}
