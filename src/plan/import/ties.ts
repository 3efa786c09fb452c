// The graph of parents and dependencies among tasks that have no rows yet. Nothing here recurses: a chain may be long.

export interface Tie<T> {
  /** Waits for `to`. */
  from: T;
  to: T;
}

/**
 * The ties that would close a ring, each with that ring. `fixed` have none among them, and earlier ties win.
 * A parent waits for its children, so those are fixed ties.
 */
export function ringsAmong<T, Each extends Tie<T>>(fixed: Tie<T>[], ties: Each[]): Map<Each, T[]> {
  const suspects = onOrBehindRings([...fixed, ...ties]);
  const next = new Map([...suspects].map((node) => [node, [] as T[]]));
  const isSuspect = ({ from, to }: Tie<T>): boolean => suspects.has(from) && suspects.has(to);
  for (const { from, to } of fixed.filter(isSuspect)) next.get(from)?.push(to);
  const rings = new Map<Each, T[]>();
  for (const tie of ties.filter(isSuspect)) {
    const back = pathBetween(tie.to, tie.from, next);
    if (back) rings.set(tie, [tie.from, ...back]);
    else next.get(tie.from)?.push(tie.to);
  }
  return rings;
}

/** What is left once each node that nothing waits for is taken away, again and again. */
function onOrBehindRings<T>(ties: Tie<T>[]): Set<T> {
  const [waiters, next] = [new Map<T, number>(), new Map<T, T[]>()];
  for (const { from, to } of ties) {
    waiters.set(to, (waiters.get(to) ?? 0) + 1);
    if (!next.get(from)?.push(to)) next.set(from, [to]);
  }
  const free = [...next.keys()].filter((node) => !waiters.has(node));
  for (const node of free)
    for (const to of next.get(node) ?? []) {
      const left = (waiters.get(to) as number) - 1;
      if (left > 0) waiters.set(to, left);
      else if (waiters.delete(to)) free.push(to);
    }
  return new Set(waiters.keys());
}

function pathBetween<T>(start: T, end: T, next: Map<T, T[]>): T[] | null {
  const cameFrom = new Map<T, T | undefined>([[start, undefined]]);
  // A map's iterator also visits what is added on the way.
  for (const [node] of cameFrom) {
    if (cameFrom.has(end)) break;
    for (const to of next.get(node) ?? []) if (!cameFrom.has(to)) cameFrom.set(to, node);
  }
  const path: T[] = [];
  for (let node = cameFrom.has(end) ? end : undefined; node !== undefined; node = cameFrom.get(node)) path.push(node);
  return path.length > 0 ? path.reverse() : null;
}

export function ringText(names: string[]): string {
  return (names.length > 8 ? [...names.slice(0, 5), '…', ...names.slice(-2)] : names).join(' → ');
}

/**
 * Each after its parent, and after its dependencies where both can hold: a parent may depend on its own child.
 * Otherwise the order stays.
 */
export function inCreationOrder<T>(items: T[], parentOf: (item: T) => T | undefined, needsOf: (item: T) => T[]): T[] {
  const [unseen, placed] = [new Set(items), new Set<T>()];
  const wanted = new Set(items);
  const place = (item: T): void => {
    const line: T[] = [];
    for (let each: T | undefined = item; each && wanted.has(each) && !placed.has(each); each = parentOf(each))
      line.push(each);
    for (const each of line.reverse()) placed.add(each);
  };
  for (const first of items) {
    const stack = [{ item: first, isOpened: false }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { item, isOpened } = top;
      if (isOpened) place(item);
      else if (unseen.delete(item)) {
        stack.push({ item, isOpened: true });
        for (const before of [...needsOf(item).toReversed(), parentOf(item)])
          if (before) stack.push({ item: before, isOpened: false });
      }
    }
  }
  return [...placed];
}
