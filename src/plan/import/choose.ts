// Which of a backlog's rows come in, and with which ties.
import { isClosed, type Row } from '../../pkb/row.js';
import { inCreationOrder, ringsAmong, ringText } from './ties.js';

export interface Choosing {
  rows: Row[];
  placeOf(id: string): string;
  /** By old id, the rows that the PKB has already. */
  earlier: Map<string, Row>;
  /** Those, and the tasks whose rows a run that was cut short left unfinished. */
  begun: Set<string>;
  takesClosed: boolean;
  /** Rows of the PKB that a task may depend on. */
  outside: Set<string>;
}

export interface Choice {
  /** Those that came earlier too. Each is after its parent. */
  rows: Row[];
  /** Of the new rows. Each is a sentence that starts with its place. */
  badLinks: string[];
  leftOut: [kind: string, count: number][];
  /** Finished tasks that come as open epics, since they have open tasks below. */
  keptOpen: string[];
  /** The tasks that come with no parent. */
  orphans: Set<string>;
}

export function chooseRows({ rows: all, placeOf, earlier, begun, takesClosed, outside }: Choosing): Choice {
  const byId = new Map(all.map((row) => [row.id, row]));
  const bad: [id: string, fault: string][] = [];
  const parents = soundParents(all, byId, bad);
  const withAncestors = (rows: Row[]): Set<string> => {
    const ids = new Set(rows.map(({ id }) => id));
    for (const id of ids) if (parents.has(id)) ids.add(parents.get(id) as string);
    return ids;
  };
  const open = withAncestors(all.filter((row) => !isClosed(row)));
  const taken = withAncestors(all.filter(({ id }) => takesClosed || open.has(id) || begun.has(id)));
  const rows = all.filter(({ id }) => taken.has(id));
  // A row cannot close before its children. What waited for such a task is free to start, and must stay so.
  const keptOpen = new Set(rows.filter((row) => isClosed(row) && open.has(row.id)).map(({ id }) => id));

  let met = 0;
  const ties = rows.flatMap(({ id: from, dependsOn }) =>
    [...new Set(dependsOn)].flatMap((to) => {
      if (outside.has(to)) return { from, to };
      if (!byId.has(to)) bad.push([from, `depends on ${to}, which is no task there`]);
      else if (taken.has(to) && !keptOpen.has(to) && !keptOpen.has(from)) return { from, to };
      else if (!earlier.has(from)) met++;
      return [];
    }),
  );
  const rings = ringsAmong(
    [...parents].map(([child, parent]) => ({ from: parent, to: child })),
    ties,
  );
  for (const [{ from, to }, ring] of rings)
    bad.push([from, `depends on ${to}, which makes a cycle: ${ringText(ring)}`]);
  const needs = new Map(rows.map(({ id }) => [id, [] as string[]]));
  for (const tie of ties) if (!rings.has(tie)) needs.get(tie.from)?.push(tie.to);
  for (const [id, targets] of needs)
    for (const to of targets) {
      const row = earlier.get(id);
      if (row && !isClosed(row) && !begun.has(to) && open.has(to))
        bad.push([to, `comes before ${id}, which came earlier as ${row.id} and stays as it is`]);
    }
  for (const { id } of rows) {
    const above = earlier.get(parents.get(id) ?? '');
    if (!above || !isClosed(above) || !open.has(id) || earlier.has(id)) continue;
    bad.push([id, `has the parent ${parents.get(id)}, which is closed here as ${above.id}`]);
    parents.delete(id);
  }

  const ids = inCreationOrder(
    [...needs.keys()],
    (id) => parents.get(id),
    (id) => needs.get(id) ?? [],
  );
  return {
    rows: ids.map((id) => ({
      ...(byId.get(id) as Row),
      parent: parents.get(id) ?? null,
      dependsOn: needs.get(id) ?? [],
      ...(keptOpen.has(id) && { status: 'queued', type: 'epic' }),
    })),
    badLinks: bad.filter(([id]) => taken.has(id) && !earlier.has(id)).map(([id, fault]) => `${placeOf(id)} ${fault}.`),
    leftOut: [
      ['finished tasks (--closed takes them)', all.length - rows.length],
      ['dependencies on or of finished tasks', met],
    ],
    orphans: new Set(ids.filter((id) => !parents.has(id))),
    keptOpen: [...keptOpen].filter((id) => !earlier.has(id)),
  };
}

function soundParents(rows: Row[], byId: Map<string, Row>, bad: [string, string][]): Map<string, string> {
  const ties = rows.flatMap(({ id, parent }) => {
    if (parent !== null && byId.has(parent)) return { from: id, to: parent };
    if (parent !== null) bad.push([id, `has the parent ${parent}, which is no task there`]);
    return [];
  });
  const rings = ringsAmong<string, (typeof ties)[number]>([], ties);
  for (const [{ from, to }, ring] of rings)
    bad.push([from, `has the parent ${to}, which makes a cycle: ${ringText(ring)}`]);
  return new Map(ties.filter((tie) => !rings.has(tie)).map(({ from, to }) => [from, to]));
}
