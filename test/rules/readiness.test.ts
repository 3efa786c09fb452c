import { expect, test } from 'vitest';
import { runIn } from '../../src/commands/execute.js';
import { pull } from '../../src/commands/pull.js';
import { World } from '../support/world.js';

function start(rows = {}, todo = '# Todo\n', files = {}) {
  const box = new World();
  for (const [id, fields] of Object.entries(rows)) box.addRow(id, { title: id, ...fields });
  const repo = box.repo(todo, files);
  const ready = async (where = repo, ...args) =>
    (await where.json('ready', ...args)).rows.map(({ id }) => id).join(' ');
  return { box, repo, ready };
}

const epic = (fields = {}) => ({ type: 'epic', ...fields });
const under = (parent, fields = {}) => ({ parent, ...fields });
const after = (...ids) => ({ depends_on: ids });
const HELD = { status: 'in_progress', session_id: 'far' };
const until = (date) => ({ status: 'paused', deferred_until: date });

test.each([
  ['only leaves that are tasks', { e: epic(), a: under('e'), b: under('a'), l: { type: 'learn' }, x: epic() }, 'b'],
  ['no parent of a closed row with an open child', { a: {}, b: under('a', { status: 'done' }), c: under('b') }, 'c'],
  ['nothing below what waits', { slab: {}, shed: epic(after('slab')), roof: under('shed') }, 'slab'],
  [
    'nothing below what is blocked or deferred',
    { e: epic({ status: 'blocked' }), a: under('e'), f: epic(until('2999-01-01')), b: under('f') },
    '',
  ],
  [
    'what was deferred until a past day',
    { e: epic(until('2001-01-01')), a: under('e'), b: until('2001-01-01') },
    'a b',
  ],
  ['the child that its epic comes after', { e: epic(after('b')), a: under('e'), b: under('e') }, 'b'],
  ['what that child needs', { e: epic(after('b')), a: under('e'), b: under('e', after('a')) }, 'a'],
  ['both children that their epic comes after', { e: epic(after('a', 'b')), a: under('e'), b: under('e') }, 'a b'],
  [
    'by inherited priority',
    { a: { priority: 2 }, e: epic({ priority: 1 }), b: under('e', { priority: 4 }), c: under('e') },
    'c a b',
  ],
  ['nothing that another blocks, or that needs a missing row', { a: {}, b: { blocks: ['a'] }, c: after('ghost') }, 'b'],
  [
    'what comes after an epic that only has to be closed',
    { e: epic(), a: under('e', { status: 'done' }), b: after('e') },
    'b',
  ],
  [
    "your own first, and not other people's",
    {
      a: { priority: 0, assignee: 'polecat' },
      b: { assignee: 'test user' },
      e: epic({ assignee: 'Bob' }),
      c: under('e'),
    },
    'b a',
  ],
  ['nothing in a ring', { a: after('b'), b: after('a'), c: under('d'), d: under('c') }, ''],
])('ready offers %s', async (_, rows, ids) => {
  expect(await start(rows).ready()).toBe(ids);
});

test('ties follow the lines, and context marks what is held or waits', async () => {
  const rows = { 'a-1': {}, 'b-1': {}, 'c-1': after('a-1'), 'd-1': HELD };
  const { repo, ready } = start(rows, ['b-1', 'a-1', 'c-1', 'd-1'].map((id) => `- [ ] PKB ${id} ${id}\n`).join(''));
  expect(await ready()).toBe('b-1 a-1');
  expect(await repo.ok('context')).toMatch(/a-1\n.*c-1 \(waits for a-1\)\n.*d-1 \(held by session far\)/);
});

test.each(['commit', 'merge'])('under done: %s, a dependency is met where its code is', async (done) => {
  const config = { '.pkb-sync.yaml': `version: 1\ndone: ${done}\n` };
  const { repo, ready } = start({ 'a-1': {}, 'b-1': after('a-1') }, '- [ ] PKB a-1 Slab\n', config);
  const side = repo.worktree('side');
  await side.run('tick Slab && commit');
  expect([await ready(side), await ready(repo)]).toEqual(['b-1', '']);
  expect((await repo.cli('pull')).out).toMatch(/Work will come free.*waits for a-1 \(on side\)/s);
  expect(await repo.ok('pull', 'b-1')).toContain('b-1 depends on a-1, whose work is on side');
  await repo.run('pkb-sync unbind && restore && fast-forward side');
  expect(await ready(repo)).toBe('b-1');
});

test.each([
  [{ a: { status: 'done' } }, 'finished'],
  [{ e: epic(), a: under('e', { status: 'done' }) }, 'finished'],
  [{ a: HELD, b: after('a') }, 'wait'],
  [{ a: { status: 'merge_ready' } }, 'wait'],
  [{ a: until('2999-01-01') }, 'wait'],
  [{ a: { status: 'paused' } }, 'person'],
  [{ e: epic(), a: under('e', { status: 'blocked' }), b: after('a') }, 'person'],
  [{ a: { assignee: 'Bob' }, b: after('a') }, 'person'],
  [{ a: after('b'), b: after('a') }, 'person'],
])('with %j, a bare pull says: %s', async (rows, outlook) => {
  const pulling = start(rows).repo.within({}, (context) => runIn(context, pull, {}));
  await expect(pulling).rejects.toMatchObject({ kind: 'refused', details: { outlook } });
});

test('defer holds in every clone, ends our claim but no other, and is ended by reopen, pull or its date', async () => {
  const { box, repo, ready } = start({ 'a-1': {} }, '- [ ] PKB a-1 Slab\n');
  const other = Object.assign(box.clone('other'), { remotes: repo.remotes });
  await repo.ok('pull', 'a-1');
  expect([(await other.cli('defer', 'a-1')).code, other.dirty()]).toEqual([1, '']);
  await repo.ok('defer', 'Slab', '--until', '2999-01-01');
  expect([await ready(other), (await repo.json('status')).bindings, repo.read()]).toEqual([
    '',
    [],
    '- [-] PKB a-1 Slab\n',
  ]);
  await other.run('pkb-sync pull a-1 && pkb-sync unbind && restore');
  expect([await ready(other), box.row('a-1').deferred_until]).toEqual(['a-1', undefined]);
  await repo.ok('defer', 'Slab', '--until', '2001-01-01');
  expect(await ready(repo)).toBe('a-1');
  await repo.ok('defer', 'Slab');
  expect(await ready(other)).toBe('');
  await repo.ok('reopen', 'Slab');
  expect([await ready(other), (await repo.cli('defer', 'Slab', '--until', '2027-02-30')).code]).toEqual(['a-1', 2]);
  box.outage();
  expect(await repo.ok('defer', 'Slab')).toContain('deferred only here');
});

test('done closes an epic with no line, once its children are closed', async () => {
  const { box, repo } = start({ 'e-1': epic(), 'a-1': under('e-1') });
  expect([(await repo.cli('done', 'e-1')).code, box.status('e-1')]).toEqual([2, 'queued']);
  box.setStatus('a-1', 'done');
  await repo.run(/`(pkb-sync done .*)`/.exec((await repo.cli('pull')).out)[1]);
  expect([box.status('e-1'), repo.dirty(), await repo.kinds('status')]).toEqual(['done', '', []]);
});

test('tags and assignees steer ready, search and pull', async () => {
  const { box, repo, ready } = start({}, '- [ ] Paint #ui `#code` #12\n');
  const add = async (...args) => (await repo.json('add', ...args)).pkbId;
  const paint = (await repo.json('link', 'Paint')).linked[0].pkbId;
  const top = await add('Shed', '--epic', '--tag', 'yard,#Wood');
  const roof = await add('Roof', '--parent', top, '--assign', 'Test User', '--body', 'Tin\n\nReceipt: pkb-sync abc');
  expect([box.row(paint).tags, await ready(repo, '--tag', 'wood'), await ready(repo, '--mine')]).toEqual([
    ['repo:app', 'ui'],
    roof,
    roof,
  ]);
  expect((await repo.json('show', roof)).description).toBe('Tin\n\nReceipt: pkb-sync abc');
  expect((await repo.json('search', 'o', '--tag', 'yard', '--mine')).rows).toMatchObject([{ id: roof }]);
  await repo.ok('edit', roof, '--assign', 'Bob');
  await repo.ok('edit', paint, '--untag', 'UI', '--tag', 'yard');
  expect([box.row(paint).tags, repo.read().includes('#ui')]).toEqual([['repo:app', 'yard'], false]);
  expect((await repo.cli('pull', '--tag', 'wood')).out).toContain('assigned to Bob');
  await repo.ok('edit', roof, '--unassign');
  expect((await repo.json('pull', '--tag', 'wood')).pkbId).toBe(roof);
});
