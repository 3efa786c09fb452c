import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localDate } from '../../src/base/time.js';
import { appendEntries } from '../../src/devlog/append.js';
import { pulledEpic } from '../support/epic.js';
import { failing } from '../support/faults.js';
import { Sandbox, snapshot, THREE_TASKS, threeTasks } from '../support/sandbox.js';

test("add makes a queued row with a random id in its parent's project, and nests its line", () => {
  const { box, repo } = threeTasks();
  box.addRow('t-2', { project: 'Tide-Tables' });
  const [first, second] = [1, 2].map(() => repo.in('sub').json('add', 'Same: "title"', '--parent', 't-2'));
  expect(first).toEqual({
    line: 6,
    depth: 1,
    state: 'active',
    title: 'Same: "title"',
    pkbId: expect.stringMatching(/^tide_tables_[0-9a-f]{8}$/),
  });
  expect(second.pkbId).not.toBe(first.pkbId);
  expect(box.row(first.pkbId)).toMatchObject({ title: 'Same: "title"', status: 'queued', parent: 't-2' });
});

test('an add that failed halfway makes no second row when it is run again', () => {
  const { box, repo } = threeTasks();
  expect(repo.with(failing({ code: 'ENOSPC', under: repo.path('todo.md') })).cli('add', 'New').stderr).toContain(
    'the disk is full',
  );
  repo.ok('add', 'New');
  expect([readdirSync(join(box.pkb, 'tasks')).length, repo.json('list').tasks.length]).toEqual([4, 4]);
});

test('link --all gives open lines rows, each under the row above it', () => {
  const box = new Sandbox();
  const repo = box.repo('- [ ] Top <!-- id: 7 -->\n  - [-] Twin\n  - [ ] Twin\n- [x] Finished\n- [P] means parallel\n');
  const [top, ...twins] = repo.json('link', '--all').linked;
  expect(twins.map(({ pkbId }) => box.row(pkbId).parent)).toEqual([top.pkbId, top.pkbId]);
  expect(repo.read()).toBe(
    `- [ ] PKB ${top.pkbId} — Top <!-- id: 7 -->\n  - [-] PKB ${twins[0].pkbId} — Twin\n  - [ ] PKB ${twins[1].pkbId} — Twin\n- [x] Finished\n- [P] means parallel\n`,
  );
  expect(repo.json('link', '--all').linked).toEqual([]);
});

test('done echoes only its own task, and the entry later takes the same receipt', () => {
  const { box, repo } = threeTasks();
  repo.tick('Two');
  repo.ok('done', '3');
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['done', 'queued']);
  repo.commit();
  expect(repo.read('devlog.md')).toContain(`"id":"${/Receipt: pkb-sync (\w+)/.exec(box.rowText('t-1'))[1]}"`);
  expect([repo.cli('done', 't-1').code, box.evidenceCount('t-1')]).toEqual([0, 1]);
});

test('--by is recorded in the entry, and offered in the fix', () => {
  const { box, repo } = threeTasks();
  repo.sh('pkb-sync supersede t-1 --by t-3 && pkb-sync defer three');
  repo.commit();
  expect(repo.json('log').entries).toEqual([
    { date: localDate(), state: 'superseded', title: 'One', pkbId: 't-1', by: 't-3', author: 'Test User' },
  ]);
  expect([box.status('t-1'), repo.json('list').tasks[1].state]).toEqual(['queued', 'deferred']);
  repo.sh(repo.json('check').drift[0].fix[0]);
  expect(box.row('t-1')).toMatchObject({ status: 'cancelled', superseded_by: 't-3' });
});

test('reopen brings a task back with its notes, reopens its row, and a new tick closes it again', () => {
  const { box, repo } = threeTasks();
  repo.sh('pkb-sync done t-1 && git commit -qam done && git push -q');
  const devlog = repo.read('devlog.md');
  repo.ok('reopen', 'one');
  expect(repo.read()).toContain('- [ ] PKB t-1 — One\n  - a note\n');
  repo.sh('pkb-sync reopen t-1 && git commit -qm again todo.md && git push -q && pkb-sync sync');
  expect([box.status('t-1'), repo.logged(), repo.dirty(), repo.read('devlog.md').startsWith(devlog)]).toEqual([
    'queued',
    [],
    '',
    true,
  ]);
  repo.tick('One');
  repo.commit();
  expect([box.status('t-1'), repo.logged()]).toEqual(['done', ['done One']]);
});

test('a reopened child goes back under its parent', () => {
  const { repo } = pulledEpic();
  repo.sh('pkb-sync done c-1 && git commit -qam done && pkb-sync reopen c-1');
  expect(repo.json('list').tasks.at(-1)).toMatchObject({ pkbId: 'c-1', depth: 1, state: 'active' });
});

test('sync takes in rows that others closed, but not one that a tick on another branch closed', () => {
  const { box, repo } = threeTasks();
  repo.worktree('side').sh('pkb-sync done t-3 && git commit -qam done');
  box.setStatus('t-1', 'completed');
  box.setStatus('t-2', 'cancelled');
  expect(repo.kinds('status')).toEqual(['behind', 'behind', 'behind']);
  repo.ok('sync');
  expect([repo.logged(), repo.read(), box.evidenceCount('t-1')]).toEqual([
    ['done One', 'superseded Two'],
    '# Todo\n\n- [ ] PKB t-3 — Three\n',
    0,
  ]);
  expect(repo.ok('sync')).toBe('');
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('--dry-run reports the outcome and changes nothing', () => {
  const { box, repo } = pulledEpic();
  repo.sh('pkb-sync supersede c-2 && git commit -qam replaced');
  repo.tick('First');
  repo.append('todo.md', '- [ ] Local\n');
  const before = snapshot(box.root);
  expect(repo.json('sync', '--dry-run')).toMatchObject({
    archived: [{ pkbId: 'c-1' }],
    echoes: [{ outcome: 'completed' }],
  });
  const lines =
    'checkpoint|add New|link --all|done Local|defer Local|absorb Local|reopen c-2|pull o-1|release --pr x|unbind|resolve c-2 --cancel|resolve c-2 --accept|resolve c-2 --waive --reason x|uninstall|doctor --fix|instructions write';
  for (const line of lines.split('|'))
    expect(repo.cli(...line.split(' '), '--dry-run'), line).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('dry run'),
    });
  expect(snapshot(box.root)).toEqual(before);
});

test('log filters, and --stats counts the three states apart', () => {
  const entry = (id, date, author, text) => ({ meta: { id, date, author }, text });
  const devlog = appendEntries(null, [
    entry('a', '2031-04-06', 'Ana', '- [x] Sunday\n  - [~] Its child\n'),
    entry('b', '2031-04-07', 'Ana', '- [x] Monday\n'),
    entry('c', '2031-04-09', 'Bo', '- [>] Wednesday\n'),
  ]);
  const repo = new Sandbox().repo(THREE_TASKS, { files: { 'devlog.md': devlog } });
  expect(repo.json('log', '--since', '2031-04-07', '--state', 'done').entries.map(({ title }) => title)).toEqual([
    'Monday',
  ]);
  expect(repo.json('log', '--stats').stats).toEqual({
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
  expect(repo.ok('log', '--stats')).toMatch(/^Ana +2 +1 +0 {2}██▒$/m);
});
