import { expect, test } from 'vitest';
import { threeTasks, World } from '../support/world.js';

test.each([
  'pkb-sync done t-1 && restore',
  `tick One && commit --no-verify && push && revert`,
  'pkb-sync pull t-1 && pkb-sync release --pr https://example.com/1',
])('after `%s` and `resolve --reopen`, a new tick is echoed', async (earlier) => {
  const { box, repo } = threeTasks();
  await repo.run(`${earlier} && pkb-sync resolve t-1 --reopen`);
  expect(box.status('t-1')).toBe('queued');
  await repo.run(`tick One && commit`);
  expect(box.status('t-1')).toBe('done');
});

test('a tick that is still in todo.md does not close the row that `resolve --reopen` opened', async () => {
  const { box, repo } = threeTasks();
  await repo.run('pkb-sync done t-1 && pkb-sync resolve t-1 --reopen && commit && push && pkb-sync sync');
  expect(box.status('t-1')).toBe('queued');
});

test.each(['pkb-sync reopen t-1 && commit', 'revert && pkb-sync resolve t-1 --reopen'])(
  'a teammate runs `%s` and finishes the task on a branch: that is not my drift',
  async (undo) => {
    const { box, repo } = threeTasks();
    await repo.run(`tick One && commit && push`);
    const mate = box.clone('mate');
    await mate.run(`${undo} && push && branch redo && tick One && commit`);
    await repo.run('pull && commit');
    expect([await repo.push(), box.status('t-1')]).toMatchObject([{ code: 0, out: '' }, 'done']);
  },
);

test('once a push has seen the row open again, later pushes do not need the PKB', async () => {
  const { box, repo } = threeTasks();
  await repo.run(`tick One && commit && push && revert`);
  box.setStatus('t-1', 'queued');
  await repo.run('push && commit');
  box.outage();
  expect(await repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a waived revert does not need the PKB either', async () => {
  const { box, repo } = threeTasks();
  await repo.run(`tick One && commit && revert && pkb-sync resolve t-1 --waive --reason x`);
  box.outage();
  expect(await repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a row that `sync` took in as done, and that was then reopened, stays open for another clone', async () => {
  const { box, repo } = threeTasks();
  box.setStatus('t-1', 'done');
  await repo.run('pkb-sync sync && commit && push');
  box.setStatus('t-1', 'queued');
  const other = box.clone('other');
  await other.ok('sync');
  expect([box.status('t-1'), await other.kinds('status')]).toEqual(['queued', ['mismatch']]);
});

test('a ticked task that was released as blocked is not said to be reopened', async () => {
  const { repo } = threeTasks();
  await repo.run(`pkb-sync pull t-1 && tick One && commit && pkb-sync release --status blocked --reason why`);
  expect((await repo.cli('status')).out).toContain('in the PKB it was released as blocked');
});

test('`done` completes a row again after its tick was taken back and the row reopened by hand', async () => {
  const { box, repo } = threeTasks();
  await repo.run('pkb-sync done t-1 && restore');
  box.setStatus('t-1', 'queued');
  await repo.ok('done', 't-1');
  expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 2]);
});

test('a second release, and `done` on a row that was sent back, say that they changed nothing', async () => {
  const { box, repo } = threeTasks();
  await repo.run('pkb-sync pull t-1 && pkb-sync release --pr https://example.com/1');
  expect(await repo.ok('release', 't-1', '--pr', 'https://example.com/2')).toContain('was released before');
  box.setStatus('t-1', 'queued');
  expect([await repo.ok('done', 't-1'), box.status('t-1')]).toEqual([
    expect.stringContaining('was sent back'),
    'queued',
  ]);
});

test("a ledger's old records are put away, and still keep a reopened row from being completed again", async () => {
  const box = new World();
  const ids = Array.from({ length: 450 }, (_, n) => `t-${n}`);
  for (const id of ids) box.addRow(id, { status: 'done' });
  const repo = box.repo(ids.map((id) => `- [ ] PKB ${id} Task\n`).join(''));
  repo.write('todo.md', repo.read().replaceAll('[ ]', '[x]'));
  await repo.commit();
  expect(JSON.parse(repo.read('.git/pkb-sync/ledger.json')).echoes).toHaveLength(200);
  box.setStatus('t-0', 'queued');
  await repo.run('pkb-sync sync && push');
  expect(box.status('t-0')).toBe('queued');
  await repo.run('pkb-sync reopen t-0 && commit && pkb-sync done t-0 && commit && push');
  expect([box.status('t-0'), box.evidenceCount('t-0')]).toEqual(['done', 1]);
});

test('`done` on an archived task whose row was reopened says how to finish it anew', async () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  await repo.run('commit');
  box.setStatus('t-1', 'queued');
  expect((await repo.json('done', 't-1')).warnings).toEqual([expect.stringContaining('pkb-sync reopen t-1')]);
  await repo.run('pkb-sync reopen t-1 && pkb-sync done t-1');
  expect(box.status('t-1')).toBe('done');
});
