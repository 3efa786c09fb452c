// Made-up files of other trackers.
export const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
export const bead = (id, more = {}) => ({ id, title: `Title ${id}`, status: 'open', ...more });
export const ties = (type, ...ids) => ids.map((id) => ({ depends_on_id: id, type }));

export const GARDEN = jsonl(
  bead('g-1', { title: 'Garden', issue_type: 'epic', priority: 1 }),
  bead('g-2', { title: 'Plant', dependencies: [...ties('parent-child', 'g-1'), ...ties('blocks', 'g-3', 'g-5')] }),
  bead('g-3', {
    title: 'Dig',
    status: 'in_progress',
    labels: ['heavy work'],
    dependencies: ties('parent_child', 'g-1'),
  }),
  bead('g-4', { title: 'Prune', status: 'deferred', defer_until: '2999-01-02', assignee: 'ann', parent: 'g-1' }),
  bead('g-5', { title: 'Measure', status: 'closed', closed_at: '2020-01-01T00:00:00Z', parent: 'g-1' }),
  bead('g-6', { title: 'Fence', description: 'Two metres.' }),
);

/** What a PKB shows of GARDEN, under --closed. */
export const GARDEN_ROWS = [
  'g-1 Garden queued',
  'g-2 Plant queued in Garden after Dig,Measure',
  'g-3 Dig queued in Garden #heavy work',
  'g-4 Prune paused in Garden until 2999-01-02 @ann',
  'g-5 Measure done in Garden',
  'g-6 Fence queued',
];

/** Reads them from any `Pkb`. */
export async function gardenIn(pkb) {
  const all = await Promise.all((await pkb.list({})).rows.map(({ id }) => pkb.get(id)));
  const rows = all.filter(({ body }) => body.includes('Imported as'));
  const titleOf = (id) => rows.find((row) => row.id === id)?.title;
  const words = (row) => [
    /Imported as (\S+)/.exec(row.body)[1],
    row.title,
    row.status,
    titleOf(row.parent) && `in ${titleOf(row.parent)}`,
    row.dependsOn.length > 0 && `after ${row.dependsOn.map(titleOf).sort()}`,
    row.deferredUntil && `until ${row.deferredUntil}`,
    ...row.tags.filter((tag) => !tag.startsWith('repo:')).map((tag) => `#${tag}`),
    ...row.assignees.map((name) => `@${name}`),
  ];
  return rows.map((row) => words(row).filter(Boolean).join(' ')).sort();
}
