import { attempt, SyncError } from '../../base/errors.js';
import type { Pkb } from '../../pkb/pkb.js';
import type { Row } from '../../pkb/row.js';
import { ancestorsOf } from '../claims/relatives.js';

/** Refuses a parent that is below the row. */
export async function checkParent(pkb: Pkb, id: string, parent: Row): Promise<void> {
  const chain = [parent, ...(await ancestorsOf(pkb, parent))].map((each) => each.id);
  if (!chain.includes(id)) return;
  const ring = [id, ...chain.slice(0, chain.indexOf(id) + 1)].join(' → ');
  throw new SyncError('usage', `That would make a cycle of parents: ${ring}.`, 'Choose another parent.');
}

/**
 * Refuses a row that would wait for itself. A row waits for those that it comes after, and also for its children,
 * since it cannot close before them. So a child that comes after its own parent could never start.
 */
export async function checkOrder(pkb: Pkb, row: Pick<Row, 'id' | 'parent' | 'dependsOn'>): Promise<void> {
  const seen = new Set<string>();
  const pathBack = async (id: string): Promise<string[] | null> => {
    if (id === row.id) return [id];
    const found = seen.has(id) ? null : await attempt(() => pkb.get(id));
    seen.add(id);
    if (found instanceof SyncError && found.kind === 'unreachable') throw found;
    if (!found || found instanceof SyncError) return null;
    const children = (await pkb.childIds(found)).filter((child) => child !== row.id);
    return through(id, [...found.dependsOn, ...children, ...(id === row.parent ? [row.id] : [])]);
  };
  const through = async (id: string, next: string[]): Promise<string[] | null> => {
    for (const each of next) {
      const rest = await pathBack(each);
      if (rest) return [id, ...rest];
    }
    return null;
  };
  const ring = await through(row.id, row.dependsOn);
  if (!ring) return;
  throw new SyncError(
    'usage',
    `That would make a cycle, in which each task waits for the next: ${ring.join(' → ')}.`,
    ring.length === 2
      ? 'A task cannot come after itself: name another.'
      : 'A parent waits for its children too. Take one step out first, with `pkb-sync edit <task> --not-after <id>`.',
  );
}
