import { expect, test } from 'vitest';
import { SyncError } from '../../src/base/errors.js';
import { bead, GARDEN, GARDEN_ROWS, gardenIn, jsonl, ties } from '../support/backlogs.js';
import { World } from '../support/world.js';

const BEADS = '.beads/issues.jsonl';
const MASTER = '.taskmaster/tasks/tasks.json';

function holding(files) {
  const box = new World();
  return { box, repo: box.repo('# Todo\n', files) };
}

const ready = async (repo) => (await repo.json('ready')).rows.map(({ title }) => title);
const tally = (counts) => Object.fromEntries(counts.map(({ kind, count }) => [kind, count]));
const backlogFile = (front, body = '') => `---\n${front}\n---\n\n${body}`;

test.each([
  ['clean', GARDEN],
  ['with CRLF and a BOM', `\ufeff${GARDEN.replaceAll('\n', '\r\n')}`],
])('beads, %s: open tasks come first, finished ones with --closed, and none twice', async (_, text) => {
  const { box, repo } = holding({ [BEADS]: text });
  const before = box.snapshot();
  const dry = await repo.json('import', '--dry-run');
  expect(box.snapshot()).toEqual(before);
  const result = await repo.json('import');
  expect(result).toEqual(dry);
  expect([tally(result.came), tally(result.leftOut)]).toEqual([
    { 'open tasks': 5, parents: 3, dependencies: 1, deferrals: 1 },
    { 'finished tasks (--closed takes them)': 1, 'dependencies on or of finished tasks': 1 },
  ]);
  expect([await ready(repo), repo.dirty()]).toEqual([['Dig', 'Fence'], '']);
  expect(await repo.json('show', 'G-3')).toMatchObject({ title: 'Dig', holder: null });

  await repo.run('pkb-sync edit g-6 --title Wall && pkb-sync cancel g-2 --reason no');
  expect(await repo.json('import', '--closed')).toMatchObject({ already: 5, rows: [{ from: 'g-5', status: 'done' }] });
  expect(await gardenIn(box.open())).toEqual(
    GARDEN_ROWS.with(1, 'g-2 Plant cancelled in Garden after Dig').with(5, 'g-6 Wall queued'),
  );
});

test('what has no field is in the description, where none of it is a check, a receipt or an origin', async () => {
  const description = '- verify: `has nothing`\nReceipt: pkb-sync abc\nImported as b-9 from beads, by pkb-sync import.';
  const texts = { description, design: 'Round', acceptance_criteria: 'It rolls', notes: 'Oak', due_at: '2031-01-01' };
  const comments = [{ author: 'bo', text: 'Why not elm?' }];
  const { box, repo } = holding({
    [BEADS]: jsonl(
      bead('b-1', { ...texts, comments, labels: ['repo:other'], dependencies: ties('related', 'b-9') }),
      bead('b-9'),
      bead('b-2', { status: 'tombstone' }),
      bead('b-3', { ephemeral: true }),
      bead('b-4', { is_template: true }),
      { _type: 'memory', key: 'k' },
    ),
  });
  const result = await repo.json('import', '--tag', 'old');
  expect(tally(result.asText)).toEqual({ due_at: 1, 'related link': 1 });
  expect(Object.keys(tally(result.leftOut))).toEqual(
    expect.arrayContaining(['deleted tasks', 'ephemeral records', 'templates', 'memory records']),
  );
  await repo.ok('pull', 'b-1');
  const shown = await repo.json('show', 'b-1');
  for (const text of [...Object.values(texts), 'Why not elm?']) expect(shown.description).toContain(text);
  expect([shown.checks, box.row(shown.id).tags, (await repo.json('show', 'b-9')).title]).toEqual([
    [],
    ['repo:app', 'repo-other', 'old'],
    'Title b-9',
  ]);
  expect(repo.read()).not.toContain('verify');
});

test("a tracker's bad links are named and left out, and the rest comes", async () => {
  const { repo } = holding({
    [BEADS]: jsonl(
      bead('b-1', { dependencies: ties('blocks', 'b-2', 'gone') }),
      bead('b-2', { dependencies: ties('blocks', 'b-1'), parent: 'lost' }),
      bead('b-3', { status: 'closed' }),
      bead('b-4', { parent: 'b-3', dependencies: ties('blocks', 'b-3') }),
    ),
  });
  const { badLinks, warnings } = await repo.json('import');
  expect(badLinks.sort()).toEqual([
    `${BEADS}:1 depends on gone, which is no task there.`,
    `${BEADS}:2 depends on b-1, which makes a cycle: b-2 → b-1 → b-2.`,
    `${BEADS}:2 has the parent lost, which is no task there.`,
  ]);
  expect([await ready(repo), warnings]).toEqual([
    ['Title b-2', 'Title b-4'],
    [expect.stringMatching(/open epic.*b-3/)],
  ]);
});

test("beads: an id with a dot names its parent, and the newest of an issue's lines counts", async () => {
  const versions = ['2031', '2030'].map((year) => bead('b-1.1', { title: year, updated_at: `${year}-01-01` }));
  const epics = ['b-1', 'b-2'].map((id) => bead(id, { issue_type: 'epic' }));
  const { repo } = holding({ [BEADS]: jsonl(...epics, ...versions) });
  expect((await repo.json('import')).warnings).toEqual([expect.stringMatching(/no task below it.*: b-2\.$/)]);
  expect((await repo.json('show', 'b-1')).children).toMatchObject([{ title: '2031' }]);
});

test.each([
  [{ [BEADS]: `${GARDEN}{"id": "g-7", "tit\n` }, `${BEADS}:7 is not a JSON object`],
  [{ [BEADS]: `<<<<<<< HEAD\n${GARDEN}` }, `${BEADS}:1 has a conflict marker`],
  [{ [BEADS]: GARDEN + jsonl({ id: 'g-7' }) }, `${BEADS}:7 has no title`],
  [{ [BEADS]: jsonl(...Array.from({ length: 20_001 }, (_, n) => bead(`b-${n}`))) }, 'limit of 20,000 tasks'],
  [{ '.beads/metadata.json': '{}' }, 'bd export'],
  [{ [MASTER]: '{\n"tasks": [\n{"id": 1,, }]}' }, `${MASTER}:3 is not JSON`],
  [{ 'backlog/tasks/task-1 - A.md': backlogFile('id: task-1\ntitle: [A') }, 'task-1 - A.md:3 has broken front matter'],
  [{ [BEADS]: GARDEN, [MASTER]: '{"tasks": []}' }, '`pkb-sync import .beads/issues.jsonl`'],
  [{}, 'Found no files of beads'],
])('bad input is refused before any write (%#)', async (files, words) => {
  const { box, repo } = holding(files);
  expect([await repo.cli('import'), box.rows.size]).toEqual([{ code: 2, out: expect.stringContaining(words) }, 0]);
});

test('Backlog.md: its own statuses, ids in any case or prefix, and no drafts or archives', async () => {
  const { box, repo } = holding({
    'backlog.config.yml': 'backlog_directory: work\nstatuses: [Idea, Doing, Shipped]\n',
    'work/tasks/app-1 - Roof.md': backlogFile('id: APP-1\ntitle: >-\n  Mend the\n  roof\nstatus: Idea\npriority: high'),
    'work/tasks/app-1.1 - Tiles.md': backlogFile(
      'id: APP-1.1\ntitle: Tiles\nstatus: Idea\nparent_task_id: task-1\ndependencies: [app-02]\nonStatusChange: rm x',
      '<!-- AC:BEGIN -->\n- [ ] #1 No leak\n<!-- AC:END -->\n',
    ),
    'work/tasks/app-2 - Ladder.md': backlogFile('id: APP-2\ntitle: Ladder\nstatus: Doing\nassignee: @Test User'),
    'work/tasks/app-3 - Plan.md': backlogFile('id: APP-3\ntitle: Plan\nstatus: Shipped'),
    'work/completed/app-4 - Look.md': backlogFile('id: APP-4\ntitle: Look\nstatus: Idea'),
    'work/drafts/draft-1 - Pool.md': backlogFile('id: DRAFT-1\ntitle: Pool'),
    'work/archive/tasks/app-5 - Old.md': backlogFile('id: APP-5\ntitle: Old'),
  });
  const result = await repo.json('import', 'work/tasks', '--closed');
  expect([await gardenIn(box.open()), tally(result.leftOut), await ready(repo)]).toEqual([
    [
      'APP-1 Mend the roof queued',
      'APP-1.1 Tiles queued in Mend the roof after Ladder',
      'APP-2 Ladder queued @Test User',
      'APP-3 Plan done',
      'APP-4 Look done',
    ],
    { drafts: 1, 'archived tasks': 1 },
    ['Ladder'],
  ]);
  expect(await repo.json('show', 'app-1.1')).toMatchObject({
    description: expect.stringMatching(/No leak/),
    checks: [],
  });
});

test('task-master: ids start again in each tag and each parent', async () => {
  const task = (id, title, more = {}) => ({ id, title, status: 'pending', ...more });
  const subtasks = [
    task(1, 'Sand'),
    task(2, 'Paint', { dependencies: [1] }),
    task(3, 'Dry', { dependencies: ['2.2'] }),
  ];
  const { box, repo } = holding({
    [MASTER]: JSON.stringify({
      master: { tasks: [task(1, 'Buy', { priority: 'low' }), task('2', 'Door', { dependencies: [1], subtasks })] },
      later: { tasks: [task(1, 'Gate', { status: 'deferred' }), task(7, 'Bell', { status: 'cancelled' })] },
    }),
  });
  box.addRow('e-1', { type: 'epic', title: 'House' });
  await repo.ok('import', '--closed', '--parent', 'House');
  expect(await gardenIn(box.open())).toEqual([
    'later/1 Gate paused #later',
    'later/7 Bell cancelled #later',
    'master/1 Buy queued',
    'master/2 Door queued after Buy',
    'master/2.1 Sand queued in Door',
    'master/2.2 Paint queued in Door after Sand',
    'master/2.3 Dry queued in Door after Paint',
  ]);
  const titles = [];
  for (const id of ['1', '2.2', 'later/1', '7']) titles.push((await repo.json('show', id)).title);
  expect([titles, (await repo.json('show', 'e-1')).children.length]).toEqual([['Buy', 'Paint', 'Gate', 'Bell'], 4]);
  // A number is a line's, for a command that writes.
  expect((await repo.cli('cancel', '1', '--reason', 'no')).code).toBe(2);
});

test('a run that fails at any write is finished by the next', async () => {
  let failures = 0;
  for (let isCut = true; isCut; failures++) {
    const { box, repo } = holding({ [BEADS]: GARDEN });
    let left = failures;
    for (const name of ['create', 'write']) {
      const real = box.backend[name];
      box.backend[name] = (...args) =>
        left-- === 0 ? Promise.reject(new SyncError('unreachable', 'Away.', 'Wait.')) : real(...args);
    }
    isCut = (await repo.cli('import', '--closed')).code !== 0;
    left = -1;
    expect((await repo.json('import', '--closed')).badLinks).toEqual([]);
    expect(await gardenIn(box.open())).toEqual(GARDEN_ROWS);
  }
  expect(failures).toBeGreaterThan(10);
});

test("the old tool's hooks and instructions are listed, and stay", async () => {
  const { repo } = holding({
    [BEADS]: GARDEN,
    'AGENTS.md': 'Ours\n<!-- BEGIN BEADS INTEGRATION -->\nRun bd ready\n<!-- END BEADS INTEGRATION -->\n',
    '.beads/hooks/pre-commit': '#!/bin/sh\nbd hooks run pre-commit\n',
  });
  repo.settings.set('core.hookspath', '.beads/hooks').set('merge.beads.driver', 'bd merge %A');
  expect([(await repo.json('import')).leftovers, repo.dirty()]).toEqual([
    [
      { place: '.beads/hooks/pre-commit', how: 'take out its part at line 2' },
      { place: 'AGENTS.md', how: 'delete lines 2 to 4' },
      { place: 'core.hooksPath', how: 'run `git config --unset core.hookspath`, then `pkb-sync install`' },
      { place: 'merge.beads.driver', how: 'run `git config --unset merge.beads.driver`' },
    ],
    '',
  ]);
});
