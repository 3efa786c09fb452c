import { expect, test } from 'vitest';
import { digest } from '../../src/base/ids.js';
import { localDate } from '../../src/base/time.js';
import { appendEntries } from '../../src/devlog/append.js';
import { pulledEpic, THREE_TASKS, threeTasks, World } from '../support/world.js';

test("add makes a queued row with a random id in its parent's project, and nests its line", async () => {
  const { box, repo } = threeTasks();
  box.addRow('t-2', { project: 'Tide-Tables' });
  const add = () => repo.json('add', 'Same: "title"', '--parent', 't-2');
  const [first, second] = [await add(), await add()];
  expect(first).toEqual({
    file: 'todo.md',
    line: 6,
    depth: 1,
    state: 'active',
    title: 'Same: "title"',
    pkbId: expect.stringMatching(/^tide_tables_[0-9a-f]{8}$/),
  });
  expect(second.pkbId).not.toBe(first.pkbId);
  expect(box.row(first.pkbId)).toMatchObject({ title: 'Same: "title"', status: 'queued', parent: 't-2' });
});

test('link --all gives open lines rows, each under the row above it', async () => {
  const box = new World();
  const repo = box.repo('- [ ] Top <!-- id: 7 -->\n  - [-] Twin\n  - [ ] Twin\n- [x] Finished\n- [P] means parallel\n');
  const [top, ...twins] = (await repo.json('link', '--all')).linked;
  expect(twins.map(({ pkbId }) => box.row(pkbId).parent)).toEqual([top.pkbId, top.pkbId]);
  expect(repo.read()).toBe(
    `- [ ] PKB ${top.pkbId} — Top <!-- id: 7 -->\n  - [-] PKB ${twins[0].pkbId} — Twin\n  - [ ] PKB ${twins[1].pkbId} — Twin\n- [x] Finished\n- [P] means parallel\n`,
  );
  expect((await repo.json('link', '--all')).linked).toEqual([]);
});

test('done echoes only its own task, and the entry later takes the same receipt', async () => {
  const { box, repo } = threeTasks();
  repo.tick('Two');
  await repo.ok('done', '3');
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['done', 'queued']);
  await repo.commit();
  expect(repo.read('devlog.md')).toContain(`"id":"${/Receipt: pkb-sync (\w+)/.exec(box.rowText('t-1'))[1]}"`);
  expect([(await repo.cli('done', 't-1')).code, box.evidenceCount('t-1')]).toEqual([0, 1]);
});

test('--by is recorded in the entry, and offered in the fix', async () => {
  const { box, repo } = threeTasks();
  await repo.run('pkb-sync supersede t-1 --by t-3 && pkb-sync defer three');
  await repo.commit();
  expect((await repo.json('log')).entries).toEqual([
    { date: localDate(), state: 'superseded', title: 'One', pkbId: 't-1', by: 't-3', author: 'Test User' },
  ]);
  expect([box.status('t-1'), (await repo.json('list')).tasks[1].state]).toEqual(['queued', 'deferred']);
  await repo.run((await repo.json('check')).drift[0].fix[0]);
  expect(box.row('t-1')).toMatchObject({ status: 'cancelled', superseded_by: 't-3' });
});

test('reopen brings a task back with its notes, reopens its row, and a new tick closes it again', async () => {
  const { box, repo } = threeTasks();
  await repo.run('pkb-sync done t-1 && commit && push');
  const devlog = repo.read('devlog.md');
  await repo.ok('reopen', 'one');
  expect(repo.read()).toContain('- [ ] PKB t-1 — One\n  - a note\n');
  await repo.run('pkb-sync reopen t-1 && git commit todo.md && push && pkb-sync sync');
  expect([box.status('t-1'), await repo.logged(), repo.dirty(), repo.read('devlog.md').startsWith(devlog)]).toEqual([
    'queued',
    [],
    '',
    true,
  ]);
  repo.tick('One');
  await repo.commit();
  expect([box.status('t-1'), await repo.logged()]).toEqual(['done', ['done One']]);
});

test('a reopened child goes back under its parent', async () => {
  const { repo } = await pulledEpic();
  await repo.run('pkb-sync done c-1 && commit && pkb-sync reopen c-1');
  expect((await repo.json('list')).tasks.at(-1)).toMatchObject({ pkbId: 'c-1', depth: 1, state: 'active' });
});

test('sync takes in rows that others closed, but not one that a tick on another branch closed', async () => {
  const { box, repo } = threeTasks();
  await repo.worktree('side').run('pkb-sync done t-3 && commit');
  box.setStatus('t-1', 'completed');
  box.setStatus('t-2', 'cancelled');
  expect(await repo.kinds('status')).toEqual(['behind', 'behind', 'behind']);
  await repo.ok('sync');
  expect([await repo.logged(), repo.read(), box.evidenceCount('t-1')]).toEqual([
    ['done One', 'superseded Two'],
    '# Todo\n\n- [ ] PKB t-3 — Three\n',
    0,
  ]);
  expect(await repo.ok('sync')).toMatch(/^Nothing to do/);
  await repo.commit();
  expect(await repo.push()).toMatchObject({ code: 0, out: '' });
});

test('log filters, and --stats counts the three states apart', async () => {
  const entry = (id, date, author, text) => ({ meta: { id, date, author }, text });
  const devlog = appendEntries(null, [
    entry('a', '2031-04-06', 'Ana', '- [x] Sunday\n  - [~] Its child\n'),
    entry('b', '2031-04-07', 'Ana', '- [x] Monday\n'),
    entry('c', '2031-04-09', 'Bo', '- [>] Wednesday\n'),
  ]);
  const repo = new World().repo(THREE_TASKS, { 'devlog.md': devlog });
  expect(
    (await repo.json('log', '--since', '2031-04-07', '--state', 'done')).entries.map(({ title }) => title),
  ).toEqual(['Monday']);
  expect((await repo.json('log', '--stats')).stats).toEqual({
    total: { done: 2, superseded: 1, absorbed: 1 },
    byWeek: [
      { week: '2031-03-31', done: 1, superseded: 1, absorbed: 0 },
      { week: '2031-04-07', done: 1, superseded: 0, absorbed: 1 },
    ],
    byAuthor: [
      { author: 'Ana', done: 2, superseded: 1, absorbed: 0 },
      { author: 'Bo', done: 0, superseded: 0, absorbed: 1 },
    ],
  });
  expect(await repo.ok('log', '--stats')).toMatch(/^Ana +2 +1 +0 {2}██▒$/m);
});

test('a link that the first release left half done makes no second row', async () => {
  const box = new World();
  const repo = box.repo('- [ ] Twin\n- [ ] Twin\n');
  box.addRow('task_0000abcd', { title: 'Twin' });
  const drafts = [{ key: digest(`${repo.dir}\nTwin\n`), id: 'task_0000abcd' }];
  repo.write('.git/pkb-sync/ledger.json', JSON.stringify({ version: 1, echoes: [], waivers: [], drafts, blocked: [] }));
  const [first, second] = (await repo.json('link', '--all')).linked;
  expect([first.pkbId, [...box.rows.keys()]]).toEqual(['task_0000abcd', ['task_0000abcd', second.pkbId]]);
  expect(JSON.parse(repo.read('.git/pkb-sync/ledger.json')).drafts).toEqual([]);
});

test.each([1, 2, 3])('`link --all --epic` that fails at row %i and is run again makes one epic', async (failing) => {
  const box = new World();
  const repo = box.repo('# Shop\n\n- [ ] One\n- [ ] Two\n');
  box.addRow('w-1', { title: 'Shop', type: 'epic', tags: ['repo:web'] }, 'The tasks of todo.md');
  const { create } = box.backend;
  let calls = 0;
  box.backend.create = (row) => (++calls === failing ? Promise.reject(new Error('killed')) : create(row));
  await expect(repo.cli('link', '--all', '--epic')).rejects.toThrow('killed');
  const { epics, linked } = await repo.json('link', '--all', '--epic');
  expect([
    [...box.rows.keys()].map((id) => box.row(id).title),
    linked.map(({ pkbId }) => box.row(pkbId).parent),
  ]).toEqual([
    ['Shop', 'Shop', 'One', 'Two'],
    [epics[0].pkbId, epics[0].pkbId],
  ]);
});

test.each(['notes.md', 'notes.md:1'])('`link %s` says that the config does not name that file', async (query) => {
  const repo = new World().repo('- [ ] One\n', { 'notes.md': '- [ ] Two\n' });
  expect(await repo.cli('link', query)).toEqual({
    code: 2,
    out: expect.stringContaining('notes.md is no task file here, since .pkb-sync.yaml does not name it'),
  });
});
