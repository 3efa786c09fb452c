import { readableBelow } from '../../pkb/family.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { otherHolder } from '../../plan/claims/holders.js';
import type { Context } from '../context.js';

/** Nearest first. */
export async function ancestorsOf(pkb: Pkb, row: Row): Promise<Row[]> {
  const ancestors: Row[] = [];
  for (let id = row.parent; id !== null && id !== row.id && !ancestors.some((each) => each.id === id); ) {
    const parent = await pkb.get(id);
    if (parent) ancestors.push(parent);
    id = parent?.parent ?? null;
  }
  return ancestors;
}

/** A row above or below this one that another session holds. Pulling both would give two sessions the same lines. */
export async function heldRelative(
  context: Context,
  pkb: Pkb,
  row: Row,
): Promise<{ id: string; holder: string } | undefined> {
  const claimant = context.claimant();
  const relatives = [...(await ancestorsOf(pkb, row)), ...(await readableBelow(pkb, row))];
  return relatives.flatMap((each) => {
    const holder = isClosed(each) ? null : otherHolder(claimant, each);
    return holder ? { id: each.id, holder } : [];
  })[0];
}
