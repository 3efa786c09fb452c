import pMap from 'p-map';

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Of several with one id, the last. */
export function byId<T extends { id: string }>(items: T[]): Map<string, T> {
  return items.reduce((map, item) => map.set(item.id, item), new Map<string, T>());
}

export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].map((group) => group[0] as T);
}

const PARALLEL_TASKS = 8;

export function mapInParallel<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  concurrency = PARALLEL_TASKS,
): Promise<R[]> {
  return pMap(items, (item) => work(item), { concurrency });
}
