// A second opinion, from an emulator that other people wrote. It has no GraphQL, sub-issues or blockers.
import { createServer } from 'node:net';
import { createEmulator } from 'emulate';
import { expect, onTestFinished, test } from 'vitest';
import { openHub } from '../support/github/open.js';
import { readyIds } from '../support/ready-ids.js';
import { via } from '../support/row-changes.js';

async function freePort() {
  const server = createServer();
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}

test('the life of a family of rows, on emulate', async () => {
  const port = await freePort();
  const baseUrl = `http://127.0.0.1:${port}`;
  const seed = {
    tokens: { token: { login: 'ann', scopes: ['repo'] } },
    github: { users: [{ login: 'ann' }], repos: [{ owner: 'ann', name: 'api' }] },
  };
  const emulator = await createEmulator({ service: 'github', port, hostname: '127.0.0.1', baseUrl, seed });
  onTestFinished(() => emulator.close());
  const run = () => openHub({ GITHUB_API_URL: baseUrl, GH_ENTERPRISE_TOKEN: 'token' }, { name: 'ann/api' });
  const pkb = run();
  const task = { title: 'Task', type: 'task', parent: 'GH-1', priority: 1, tags: ['repo:ann/api'] };
  await pkb.create({ id: 'a', title: 'Epic', type: 'epic', goal: 'Aim' });
  await pkb.create({ id: 'b', ...task });
  await pkb.create({ id: 'c', ...task, dependsOn: ['GH-2'] });
  expect(await run().create({ id: 'b', ...task })).toMatchObject({ id: 'GH-2', ...task });
  expect([await readyIds(pkb), await pkb.get('GH-4')]).toEqual([['GH-2'], null]);

  const stale = await pkb.get('GH-2');
  await pkb.withRow('GH-2', (row) => via(pkb).claim(row, 'first'));
  await expect(via(run()).claim(stale, 'second')).rejects.toThrow('claimed by somebody else');
  expect(await pkb.get('GH-2')).toMatchObject({ status: 'in_progress', sessionId: 'first' });
  await expect(pkb.withRow('GH-1', (row) => via(pkb).complete(row, 'x'))).rejects.toThrow('open tasks below it');
  const release = { status: 'review', summary: 'S', evidence: 'E', sessionId: 'first', followUps: [] };
  await pkb.withRow('GH-2', (row) => via(pkb).release(row, release));
  expect(await pkb.get('GH-2')).toMatchObject({ status: 'review', summary: 'S' });
  await pkb.withRow('GH-2', (row) => via(pkb).complete(row, 'The evidence'));
  await pkb.withRow('GH-3', (row) => via(pkb).cancel(row));
  await pkb.withRow('GH-3', (row) => pkb.patch(row, { title: 'Dropped', priority: 3, tags: [] }));
  expect((await pkb.list({ statuses: ['done'], words: ['evidence'] })).rows).toMatchObject([{ id: 'GH-2' }]);
  expect(await pkb.get('GH-3')).toMatchObject({ status: 'cancelled', title: 'Dropped', priority: 3, tags: [] });
  await via(pkb).reopen('GH-2');
  expect(await pkb.get('GH-2')).toMatchObject({ status: 'queued', body: expect.stringContaining('The evidence') });
});
