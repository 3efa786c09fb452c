// What came with an import, and what did not.
import { listOf, plural } from '../../base/text.js';
import { headingIn } from '../../pkb/body.js';
import type { Backlog } from '../../pkb/import/backlog.js';
import { isClosed, type Row } from '../../pkb/row.js';
import type { Choice } from './choose.js';

export interface Count {
  kind: string;
  count: number;
}

export interface Report {
  /** The new rows. `from` is a task's old id, or in a plan its place. */
  rows: { from: string; pkbId: string; title: string; status: string }[];
  /** How many of its tasks had their rows before. */
  already: number;
  came: Count[];
  /** Fields and links that are only in descriptions. */
  asText: Count[];
  leftOut: Count[];
  badLinks: string[];
  notes: string[];
}

type Outcome = Omit<Choice, 'rows'> & Record<'fresh' | 'earlier', Map<string, Row>>;

const counts = (pairs: Iterable<[string, number]>): Count[] =>
  [...pairs].flatMap(([kind, count]) => (count > 0 ? { kind, count } : []));

export function reportOf(backlog: Backlog, outcome: Outcome, nameBy: 'id' | 'place'): Report {
  const { fresh, earlier, badLinks, keptOpen } = outcome;
  const nameOf = (id: string): string => backlog.tasks.get(id)?.[nameBy] ?? id;
  const rows = [...fresh.values()];
  const tasks = [...fresh.keys()].flatMap((id) => backlog.tasks.get(id) ?? []);
  const asText = new Map<string, number>();
  for (const kind of tasks.flatMap((task) => task.asText ?? [])) asText.set(kind, (asText.get(kind) ?? 0) + 1);
  const assigned = rows.filter((row) => !isClosed(row) && row.assignees.length > 0);
  const people = listOf([...new Set(assigned.flatMap(({ assignees }) => assignees))]);
  const differing = [...earlier].flatMap(([id, row]) => {
    const task = backlog.tasks.get(id);
    const isRetitled = task?.title !== row.title && task?.title !== headingIn(row.body);
    return task && (isRetitled || (isClosed(task) && !isClosed(row) && row.type !== 'epic')) ? id : [];
  });
  const parents = new Set([...rows, ...earlier.values()].map(({ parent }) => parent));
  const bare = [...fresh].filter(([, row]) => row.type === 'epic' && !isClosed(row) && !parents.has(row.id));
  const note = (ids: string[], words: string): string[] =>
    ids.length > 0 ? [`${words}: ${listOf(ids.map(nameOf))}.`] : [];
  return {
    rows: [...fresh].map(([id, { id: pkbId, title, status }]) => ({ from: nameOf(id), pkbId, title, status })),
    already: earlier.size,
    came: counts([
      ['open tasks', rows.filter((row) => !isClosed(row)).length],
      ['finished tasks', rows.filter(isClosed).length],
      ['parents', tasks.filter(({ id, parent }) => parent && !outcome.orphans.has(id)).length],
      ['dependencies', rows.reduce((sum, { dependsOn }) => sum + dependsOn.length, 0)],
      ['deferrals', rows.filter(({ status }) => status === 'paused').length],
    ]),
    asText: counts(asText),
    leftOut: counts([...outcome.leftOut, ...backlog.leftOut]),
    badLinks,
    notes: [
      ...note(
        tasks.flatMap(({ id, wasClaimed }) => (wasClaimed ? id : [])),
        'In progress there, and queued here with no claim',
      ),
      ...note(keptOpen, 'Finished there, and an open epic here, because of open tasks below'),
      ...note(
        bare.map(([id]) => id),
        'An epic with no task below it, which is offered to nobody',
      ),
      ...note(differing, 'Finished or retitled there since an earlier import, and left as it is here'),
      ...(assigned.length > 0
        ? [
            `${plural(assigned.length, 'open task has', 'open tasks have')} an assignee (${people}), and nobody else is offered such a task. \`pkb-sync edit <task> --unassign\` frees one.`,
          ]
        : []),
    ],
  };
}
