import { expect, test } from 'vitest';
import { pulledEpic, withEpic } from '../support/world.js';

const MIRROR =
  '# Todo\n\n- [ ] PKB e-1 — Epic\n  - Goal: The goal of it.\n  - [ ] PKB c-1 — First\n  - [ ] PKB c-2 — Second\n';
const tickAll = (repo) => repo.write('todo.md', repo.read().replaceAll('[ ]', '[x]'));

test("a child's row turns done on commit or with `done`; the parent only on release, with the whole payload", async () => {
  const { box, repo } = await pulledEpic();
  repo.tick('First');
  expect(box.status('c-1')).toBe('queued');
  await repo.commit();
  expect(await repo.ok('status')).toMatch(new RegExp(`e-1 Epic, 1 of 2 done\n.*session-a in ${repo.dir}`));
  await repo.ok('done', 'Second');
  expect([box.status('c-1'), box.status('c-2')]).toEqual(['done', 'done']);
  expect(await repo.ok('done', 'e-1')).toContain('waiting for release');
  await repo.commit();
  expect(await repo.push()).toMatchObject({ code: 0, out: expect.stringContaining('! unreleased') });
  await repo.ok('sync');
  expect(box.status('e-1')).toBe('in_progress');

  await repo.ok('release', '--summary', 'All of it', '--pr', 'https://example.com/1', '--follow-up', 'o-1');
  expect(box.row('e-1')).toMatchObject({
    status: 'merge_ready',
    release_summary: 'All of it',
    branch: 'main',
    pr_url: 'https://example.com/1',
    session_id: 'session-a',
    follow_up_tasks: ['o-1'],
  });
  expect(await repo.json('status')).toMatchObject({ bindings: [], waiting: [], drift: [] });
  expect([repo.dirty(), box.evidenceCount('c-2')]).toEqual(['', 1]);
});

test('a bound task blocks no push, even while the PKB is away', async () => {
  const { box, repo } = await pulledEpic();
  await repo.run('pkb-sync done c-1 && pkb-sync done c-2');
  box.outage();
  tickAll(repo);
  await repo.commit();
  expect((await repo.push()).code).toBe(0);
});

test('release catches a missed echo, leaves open children open, and leaves todo.md alone', async () => {
  const { box, repo } = await pulledEpic();
  repo.tick('First');
  const before = repo.read();
  expect(await repo.cli('release')).toMatchObject({
    code: 1,
    out: expect.stringMatching(/open: c-2.*--status partial/),
  });
  expect((await repo.json('status')).bindings).toHaveLength(1);
  await repo.ok('release', '--status', 'partial', '--reason', 'Out of time');
  expect(['e-1', 'c-1', 'c-2'].map((id) => box.status(id))).toEqual(['partial', 'done', 'queued']);
  expect([box.rowText('c-1').includes('reconciled at session close'), repo.read()]).toEqual([true, before]);
  // The work is finished later, and that tick must not be taken for the release's.
  tickAll(repo);
  await repo.commit();
  expect(box.status('e-1')).toBe('done');
});

test('unlinked tasks, deleted lines, [~] and [>] are never echoed', async () => {
  const { box, repo } = await pulledEpic();
  repo.tick('First', '~');
  repo.replace(/.*Second\n/, '  - [x] Title of c-2\n- [>] PKB o-1 Other\n');
  await repo.commit();
  await repo.ok('release', '--pr', 'https://example.com/1');
  expect(['c-1', 'c-2', 'o-1'].map((id) => box.status(id))).toEqual(['queued', 'queued', 'paused']);
});

test('a second pull gives the first row back and defers its lines, unless it is ticked', async () => {
  const { box, repo } = await pulledEpic();
  await repo.ok('pull', 'o-1');
  expect(repo.read()).toBe(`${MIRROR.replaceAll('[ ]', '[-]')}- [ ] PKB o-1 — Other\n`);
  expect([box.status('e-1'), box.row('e-1').session_id, (await repo.json('status')).bindings.length]).toEqual([
    'ready',
    undefined,
    1,
  ]);
  await repo.ok('pull', 'e-1');
  expect([repo.read(), box.status('o-1')]).toEqual([`${MIRROR}- [-] PKB o-1 — Other\n`, 'paused']);
  tickAll(repo);
  await repo.commit();
  expect(await repo.cli('pull', 'o-1')).toMatchObject({ code: 1, out: expect.stringContaining('release') });
});

test.each(['before', 'after'])(
  'a row that a reviewer sends back stays open, when ticked %s the release',
  async (when) => {
    const { box, repo } = withEpic();
    const tick = () => repo.run('pkb-sync done o-1 && commit');
    await repo.ok('pull', 'o-1');
    if (when === 'before') await tick();
    await repo.ok('release', '--pr', 'https://example.com/1');
    box.setStatus('o-1', 'queued');
    if (when === 'after') await tick();
    await repo.run('push && lose-ledger && pkb-sync sync');
    expect(box.status('o-1')).toBe('queued');
    await repo.ok('pull', 'o-1');
    await tick();
    await repo.ok('release');
    expect([box.status('o-1'), (await repo.push()).code]).toEqual(['done', 0]);
  },
);

test('with no id, pull takes the most urgent queued row that waits for nothing', async () => {
  const { box, repo } = withEpic();
  box.addRow('c-1', { priority: 0, depends_on: 'o-1, c-2' });
  box.addRow('c-2', { priority: 3 });
  box.addRow('u-1', { priority: 1 });
  expect([
    (await repo.json('pull', '--session', 'a')).pkbId,
    (await repo.json('pull', '--session', 'b')).pkbId,
  ]).toEqual(['u-1', 'c-2']);
  expect(await repo.cli('pull')).toMatchObject({ code: 1, out: expect.stringContaining('Nothing is ready') });
});

test("another session's row is refused without --force, and is never released for a named session", async () => {
  const { box, repo } = await pulledEpic();
  const other = repo.with({ CLAUDE_CODE_SESSION_ID: 'session-b' });
  expect(await other.cli('pull', 'e-1')).toMatchObject({
    code: 1,
    out: expect.stringContaining('held by Test User on main (session session-a'),
  });
  expect(await other.cli('release', '--session', 'b')).toMatchObject({
    code: 1,
    out: expect.stringContaining('run `pkb-sync release e-1`'),
  });
  await other.ok('pull', 'e-1', '--force');
  expect((await repo.json('status')).bindings).toMatchObject([{ session: 'session-b' }]);
  await other.ok('unbind');
  expect(box.status('e-1')).toBe('ready');
});

test('a row that another clone has claimed waits for that release', async () => {
  const { box, repo } = withEpic();
  box.addRow('o-1', { status: 'in_progress', session_id: 'elsewhere' });
  repo.append('todo.md', '\n- [x] PKB o-1 Other\n');
  await repo.commit();
  expect([box.status('o-1'), (await repo.push()).code, await repo.kinds('status')]).toEqual([
    'in_progress',
    0,
    ['unreleased'],
  ]);
});

test('bad input gets a clear message and changes nothing', async () => {
  const { box, repo } = await pulledEpic();
  box.setStatus('o-1', 'done');
  repo.tick('Epic', '-');
  const before = box.snapshot();
  for (const [args, code, message] of [
    [['pull', 'x-9'], 2, 'has no task x-9'],
    [['pull', 'o-1'], 1, 'already done'],
    [['release'], 2, '--status'],
    [['release', '--status', 'blocked'], 2, 'needs a reason'],
    [['release', '--status', 'done', '--follow-up', 'x-9'], 2, 'has no task x-9'],
    [['release', '--session', 'nobody'], 1, 'claimed no task'],
    [['unbind', 'c-1'], 1, 'No session holds c-1'],
    [['done', 's'], 2, 'line 5: First\n  line 6: Second'],
    [['done', '99'], 2, 'No task starts at todo.md:99'],
    [['add', 'New', '--parent', 'o-1'], 1, 'already done'],
    [['add', ' '], 2, 'empty'],
  ]) {
    expect(await repo.cli(...args), args.join(' ')).toMatchObject({ code, out: expect.stringContaining(message) });
  }
  expect(box.snapshot()).toEqual(before);
});

test('a row that another clone has taken over is not released from here', async () => {
  const { box, repo } = withEpic();
  await repo.ok('pull', 'c-1');
  const other = box.clone('other');
  await other.ok('pull', 'c-1', '--force', '--session', 'b');
  expect(await repo.cli('release')).toMatchObject({
    code: 1,
    out: expect.stringContaining('taken over by Test User on main (session b)'),
  });
  expect(box.row('c-1')).toMatchObject({ status: 'in_progress', session_id: 'b' });
});

test.each([
  ['marked [-]', (_, repo) => repo.write('todo.md', '- [-] PKB c-1 First\n- [-] Later\n  - [ ] PKB c-2 Second\n')],
  ['below a held row', (_, repo) => repo.worktree('side').ok('pull', 'e-1')],
  ['below a row that another clone holds', (box) => box.addRow('e-1', { status: 'in_progress', session_id: 'far' })],
  [
    'above a held row',
    (box) =>
      ['c-1', 'c-2'].map((id) => box.addRow(`${id}.1`, { parent: id, status: 'in_progress', session_id: 'far' })),
  ],
])('a bare pull passes over rows that are %s', async (_, arrange) => {
  const { box, repo } = withEpic();
  await arrange(box, repo);
  expect(await repo.cli('pull')).toMatchObject({ code: 1, out: expect.stringContaining('Nothing is ready') });
});

test.each([
  [{ status: 'blocked' }, 'c-1 was blocked: No API key.'],
  [{ depends_on: ['c-2', 'o-1', 'x-9'] }, 'c-1 depends on c-2, x-9, which are still open.'],
])('pulling a row with %j warns, naming the cause', async (fields, warning) => {
  const { box, repo } = withEpic();
  box.addRow('c-1', fields, '## Release: blocked\n\nReason: No API key');
  box.setStatus('o-1', 'done');
  expect((await repo.json('pull', 'c-1')).warnings).toEqual([expect.stringContaining(warning)]);
});

test('after /clear, the release that `context` names works', async () => {
  const { box, repo } = withEpic();
  await repo.ok('pull', 'o-1');
  const cleared = repo.with({ CLAUDE_CODE_SESSION_ID: 'two' });
  await cleared.run(`tick Other && commit && ${/`(.* release .*)`/.exec(await cleared.ok('context'))[1]}`);
  expect([box.status('o-1'), (await repo.json('status')).bindings]).toEqual(['done', []]);
});
