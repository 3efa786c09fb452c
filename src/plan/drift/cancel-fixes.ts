import type { Row } from '../../pkb/row.js';
import type { Fix } from './fix.js';
import type { Judging, RowFacts } from './judging.js';

/** A row closes only after the rows below it. Null unless the tree gave all of those up. */
export function cancellingBelow(openRows: Row[], { fixes, givenUp, stage }: Judging): Fix[] | null {
  const undecided = openRows.filter(({ id }) => !stage.toBeCancelled?.has(id));
  if (!undecided.every((each) => givenUp.has(each.id))) return null;
  return undecided.toReversed().map((each) => fixes.run('resolve', each.id, { cancel: true }));
}

export function cancelling({ row, openBelow, successor }: RowFacts, judging: Judging): Fix[] {
  const below = cancellingBelow(openBelow, judging);
  const own = judging.fixes.run('resolve', row.id, { cancel: true, ...(successor && { by: successor }) });
  return below ? judging.fixes.cancelling([...below, own], row.id) : [];
}
