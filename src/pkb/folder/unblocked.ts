import { groupBy } from '../../base/collections.js';
import { compareText } from '../../base/text.js';
import { isClosed } from '../row.js';
import type { Indexed } from './index-columns.js';

/** Queued, with nothing to wait for: the most urgent first, then the soonest due, then the oldest. */
export function readyAmong(rows: Indexed[], isClash: (files: Indexed[]) => boolean): string[] {
  const blocked = new Set(
    rows.filter((row) => row.blocks.length > 0 && !isClosed(row)).flatMap(({ blocks }) => blocks),
  );
  const queued = rows.filter((row) => row.status === 'queued' && row.isWork && !blocked.has(row.id));
  const needed = new Set(queued.filter(({ dependsOn }) => dependsOn.length > 0).flatMap(({ dependsOn }) => dependsOn));
  const needs = groupBy(
    rows.filter(({ id }) => needed.has(id)),
    ({ id }) => id,
  );
  const isFinished = (id: string): boolean => {
    const files = needs.get(id) ?? [];
    return files[0] !== undefined && !isClash(files) && isClosed(files[0]);
  };
  const ready = queued.filter(({ dependsOn }) => dependsOn.every(isFinished));
  ready.sort(
    (a, b) =>
      a.priority - b.priority ||
      compareText(a.due ?? '9999', b.due ?? '9999') ||
      compareText(a.created ?? '', b.created ?? ''),
  );
  return [...new Set(ready.map(({ id }) => id))];
}
