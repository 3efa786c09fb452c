import { expect, test, vi } from 'vitest';
import { count, Sandbox, snapshot, THREE_TASKS } from '../support/sandbox.js';
import { freePort, repoOver, serve } from '../support/server.js';

/** With `inMemory`, no git and no hook process is started. */
async function ticked(options, inMemory = false) {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const server = await serve(box, options);
  const repo = inMemory ? repoOver(box, server.location) : box.repo(THREE_TASKS, { pkb: server.location });
  repo.tick('One');
  return { box, repo, server };
}

test.each([
  [{ httpStatus: 401 }, 'needs a token (401)'],
  [{ httpStatus: 403 }, 'forbids access (403)'],
  [{ httpStatus: 503 }, 'server error (503)'],
  [{ garble: 'text' }, 'malformed reply'],
  [{ garble: 'frame' }, 'malformed reply'],
  [{ hangOn: 'get_task' }, 'took longer than we wait'],
  [{ prefix: 'pkb__' }, 'pkb-sync.toolPrefix'],
  [{ refuseWith: 'Method not found' }, 'lacks a PKB tool'],
  [{ refuseWith: 'Tool not found: get_task' }, 'lacks a PKB tool'],
  [{ refuseWith: 'Upstream not found' }, 'cannot read t-1'],
  [{ loseReplyTo: 'complete_task' }, 'closed the connection'],
  [{ transport: 'stdio', loseReplyTo: 'complete_task' }, 'exited before it answered'],
  [{ transport: 'stdio', startDelay: 60_000 }, 'did not start within 3 s'],
  [{ transport: 'stdio', lacksModel: true }, 'pkb reindex'],
])('with %j the commit goes on, and the retry writes one evidence', async (fault, message) => {
  const { box, repo, server } = await ticked(fault, true);
  expect(await repo.commit()).toContain(message);
  expect([await repo.logged(), repo.dirty()]).toEqual([['done One'], '']);
  server.set({});
  expect((await repo.push()).code).toBe(0);
  expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
});

test('a refused connection and a request that times out are told apart', async () => {
  const { repo } = await ticked({ hangOn: 'get_task' });
  repo.git('config', 'pkb-sync.timeout', '1');
  expect(repo.cli('sync')).toMatchObject({ code: 1, stderr: expect.stringContaining('pkb-sync.timeout') });
  expect(repo.cli('sync', '--pkb', `http://127.0.0.1:${await freePort()}/mcp`).stderr).toContain(
    'refused the connection',
  );
});

test('the token is sent, and never printed or stored', async () => {
  const { box, repo } = await ticked({ token: 'right-token' });
  const out = repo.with({ PKB_MCP_TOKEN: 'wrong-token' }).commit();
  expect(out).toContain('rejected the token');
  expect(out + JSON.stringify(snapshot(repo.dir))).not.toContain('wrong-token');
  expect([repo.with({ PKB_MCP_TOKEN: 'right-token' }).push().code, box.status('t-1')]).toEqual([0, 'done']);
});

test("a gateway's prefix is put before each tool name", async () => {
  const { box, repo } = await ticked({ prefix: 'pkb__' });
  repo.git('config', 'pkb-sync.toolPrefix', 'pkb__');
  repo.ok('sync');
  expect(box.status('t-1')).toBe('done');
});

test('a slow start shows progress outside a commit', async () => {
  const { box, repo } = await ticked({ transport: 'stdio', startDelay: 3500 });
  expect(repo.ok('sync')).toContain('Waiting for the PKB');
  expect(box.status('t-1')).toBe('done');
});

test('a server with a write in flight outlives the commit, and finishes it', async () => {
  const { box, repo, server } = await ticked({ transport: 'stdio', writeDelay: 7000 });
  expect(repo.commit()).toContain('t-1 waiting');
  expect(server.calls('complete_task')).toHaveLength(1);
  await vi.waitFor(() => expect(box.evidenceCount('t-1')).toBe(1), { timeout: 60_000 });
  repo.ok('sync');
  expect(box.evidenceCount('t-1')).toBe(1);
});

test("a spawned server starts once a run, offline, with none of git's repository variables", async () => {
  const { repo, server } = await ticked({ transport: 'stdio' });
  const side = repo.worktree('side');
  side.tick('One');
  side.tick('Two');
  side.git('-c', 'a.b=c', 'commit', '-am', 'work');
  const starts = server.events().flatMap((event) => event.started ?? []);
  expect(starts).toMatchObject([{ AOPS_OFFLINE: '1' }]);
  const local = repo.git('rev-parse', '--local-env-vars').trim().split('\n');
  expect(local.filter((name) => name in starts[0])).toEqual([]);
});

test('a release whose reply was lost keeps the binding, and the retry releases once', async () => {
  const { box, repo, server } = await ticked({ loseReplyTo: 'release_task' }, true);
  await repo.ok('pull', 't-2');
  expect([(await repo.cli('release', '--pr', 'x')).code, (await repo.json('status')).bindings.length]).toEqual([1, 1]);
  server.set({});
  await repo.ok('release', '--pr', 'x');
  expect([count(box.rowText('t-2'), '## Release'), (await repo.json('status')).bindings]).toEqual([1, []]);
});

test('a pull whose reply was lost is finished by the next', async () => {
  const { box, repo, server } = await ticked({ loseReplyTo: 'update_task' }, true);
  expect((await repo.cli('pull')).code).toBe(1);
  server.set({});
  expect((await repo.json('pull')).pkbId).toBe('t-2');
  await repo.ok('unbind');
  expect([box.status('t-2'), box.status('t-3')]).toEqual(['queued', 'queued']);
});

test("the later server's own refusals reach the user, and keep the binding", async () => {
  const { box, repo } = await ticked({ generation: 'later' }, true);
  box.addRow('t-2', {}, '- [ ] A criterion');
  await repo.ok('pull', 't-2');
  expect(await repo.cli('release', '--status', 'done')).toMatchObject({
    code: 1,
    out: expect.stringContaining('unticked acceptance item'),
  });
  expect((await repo.cli('release', '--status', 'blocked', '--reason', 'x')).out).toContain('Invalid status "blocked"');
  expect(box.status('t-2')).toBe('in_progress');
});

test('400 waiting echoes at 30 ms a request drain in one push, over one connection, with progress', async () => {
  const box = new Sandbox();
  const ids = Array.from({ length: 400 }, (_, index) => `t-${index}`);
  for (const id of ids) box.addRow(id);
  const server = await serve(box, { httpStatus: 503 });
  const repo = box.repo(ids.map((id) => `- [ ] PKB ${id} Task\n`).join(''), { pkb: server.location });
  repo.write('todo.md', repo.read().replaceAll('[ ]', '[x]'));
  expect(repo.commit()).toContain('400 tasks → devlog.md, 400 tasks waiting');
  server.set({ delay: 30 });
  expect(await repo.start('git push -q')).toMatchObject({
    code: 0,
    out: expect.stringMatching(/Updated \d+ of 400[\s\S]*400 tasks done/),
  });
  expect(ids.filter((id) => box.evidenceCount(id) !== 1)).toEqual([]);
  expect(server.events().filter((event) => event.initialized)).toHaveLength(1);
});

test('a server that never finished starting is not left behind', async () => {
  const { repo, server } = await ticked({ transport: 'stdio', startDelay: 600_000 });
  repo.commit();
  const [{ pid }] = server.events();
  // A zombie has ended too: a container may have nothing that reaps it.
  await vi.waitFor(() => expect(repo.run('ps', ['-o', 'stat=', '-p', `${pid}`]).stdout).toMatch(/^(Z|$)/), {
    timeout: 60_000,
  });
});
