// A PKB on another machine. The remote has an ssh address, which git's config leads back to a folder.
import { existsSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { GitPkb } from '../support/git-pkb.js';
import { put, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });

/** While `hold` is in force, the PKB's end of each connection hangs. */
function farAway(config = '') {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const repo = box.repo(THREE_TASKS, { pkb: 'git:origin', files: { '.pkb-sync.yaml': `version: 1\n${config}` } });
  const pkb = new GitPkb(box);
  pkb.publish();
  const url = 'ssh://forge.invalid/app.git';
  repo.sh(`git remote set-url origin ${url} && git config --global url.${box.remote}.insteadOf ${url}`);
  const obstacles = '[ ! -f away ] || exit 1\nwhile [ -f held ]; do touch waiting; sleep 0.1; done';
  // Only our own connections forbid prompts, so the user's push gets through.
  for (const service of ['upload', 'receive'] as const)
    pkb.intercept(repo, service, `if [ "$SSH_ASKPASS_REQUIRE" ]; then\n${obstacles}\nfi`);
  const flag = (name) => {
    put(`${box.root}/${name}`, '');
    return () => rmSync(`${box.root}/${name}`);
  };
  const outbox = repo.path('.git/pkb-sync/outbox');
  const isIdle = () => !existsSync(`${outbox}.lock`) && (!existsSync(outbox) || readdirSync(outbox).length === 0);
  return { box, repo, pkb, flag, isIdle, outbox, status: (id) => pkb.refresh().status(id) };
}

test('commits return while the PKB hangs, share one run, and the gate waits for it', async () => {
  const { box, repo, flag, isIdle, status } = farAway();
  const letGo = flag('held');
  const debugged = repo.with({ PKB_SYNC_DEBUG: '1' });
  repo.tick('One');
  expect(debugged.commit()).toContain('a detached run updates it');
  await eventually(() => expect(existsSync(`${box.root}/waiting`)).toBe(true));
  repo.tick('Two');
  expect([debugged.commit(), status('t-1')]).toEqual([expect.stringContaining('the run under way'), 'queued']);
  const push = repo.start('git push -q');
  letGo();
  expect([(await push).code, status('t-1'), status('t-2')]).toEqual([0, 'done', 'done']);
  await eventually(() => expect(isIdle()).toBe(true));
});

test('a run that fails is reported and tried again, and its tick blocks the push meanwhile', async () => {
  const { repo, flag, outbox, status } = farAway();
  const bringBack = flag('away');
  repo.tick('One');
  repo.commit();
  await eventually(() => expect(repo.sh(`cat ${outbox}/*.json; [ ! -d ${outbox}.lock ]`)).toContain('failure'));
  bringBack();
  expect([repo.ok('list'), status('t-1')]).toEqual([
    expect.stringContaining('did not finish, so it is tried again'),
    'done',
  ]);
  flag('away');
  repo.tick('Two');
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining('t-2') });
});

test('after a run that was killed, and in CI, the hook does the work itself', () => {
  const { repo, outbox, status } = farAway();
  put(`${outbox}/1-a.json`, JSON.stringify({ version: 1, worktree: repo.dir, at: '2020-01-01T00:00:00Z' }));
  repo.tick('One');
  const out = repo.commit();
  expect([out.includes('It was stopped.'), out.includes('a detached run'), /t-1 (done|waiting)/.test(out)]).toEqual([
    true,
    false,
    true,
  ]);
  repo.tick('Two');
  expect(repo.with({ CI: 'true' }).commit()).toMatch(/t-2 (done|waiting)/);
  repo.ok('sync');
  expect([status('t-1'), status('t-2'), readdirSync(outbox)]).toEqual(['done', 'done', []]);
});

test('a push of the trunk lands by itself', async () => {
  const { repo, isIdle, status } = farAway('done: merge\n');
  repo.tick('One');
  repo.sh('git commit -qam work && git push -q');
  await eventually(() => expect([status('t-1'), isIdle()]).toEqual(['done', true]));
});

test('a hook shows that a claim is alive with no Node, and its row hears of that an hour later', async () => {
  const { box, repo } = threeTasks({ files: { '.pkb-sync.yaml': 'quiet-after: 1m\n' } });
  const agent = repo.worktree('agent').with({ CLAUDE_CODE_SESSION_ID: 'one' });
  agent.sh('pkb-sync pull t-1 && git checkout -qb later');
  const [sign, longAgo] = [repo.path('.git/pkb-sync/alive/agent'), new Date('2020-01-01')];
  const claim = `.git/pkb-sync/bindings/${readdirSync(repo.path('.git/pkb-sync/bindings'))[0]}`;
  repo.replace(/"since":"[^"]*"/, `"since":"${longAgo.toISOString()}"`, claim);
  utimesSync(sign, longAgo, longAgo);
  expect(repo.json('status').quiet).toMatchObject([{ pkbId: 't-1', isAgents: true }]);
  expect(agent.with({ PKB_SYNC_DEBUG: '1' }).commit()).not.toContain('a Node of its own');
  expect([repo.json('status').quiet, repo.read('.git/pkb-sync/alive/agent')]).toEqual([[], 'ref: refs/heads/later\n']);

  const before = box.rowText('t-1');
  utimesSync(`${sign}.due`, longAgo, longAgo);
  agent.commit();
  await eventually(() => expect([box.rowText('t-1') !== before, existsSync(`${sign}.due`)]).toEqual([true, true]));
  expect(box.status('t-1')).toBe('in_progress');
});

test('a write decides from the last copy, and only a rejection or a refusal costs a fetch', () => {
  const { box, repo, pkb, flag, status } = farAway();
  const run = (line) => {
    let result = {};
    const calls = pkb.connections(repo, (traced) => {
      result = traced.cli(...line.split(' '));
    });
    return { ...result, calls: calls.join() };
  };
  const othersWrite = (id, fields) => {
    pkb.refresh();
    box.addRow(id, fields);
    pkb.publish();
  };
  repo.ok('ready');
  for (const line of ['pull', 'note t-1 hello', 'release --status partial --reason tired'])
    expect(run(line)).toMatchObject({ code: 0, calls: 'push' });

  othersWrite('t-2', { status: 'in_progress', session_id: 'theirs' });
  expect(run('pull t-2')).toMatchObject({ code: 1, calls: 'push,fetch', out: expect.stringContaining('is held by') });
  expect(run('pull t-2')).toMatchObject({ code: 1, calls: 'fetch' });
  othersWrite('t-2', { status: 'queued' });
  expect(run('pull t-2')).toMatchObject({ code: 0, calls: 'fetch,push' });
  othersWrite('t-4', {});
  expect(run('note t-4 new')).toMatchObject({ code: 0, calls: 'fetch,push' });

  const bringBack = flag('away');
  const offline = run('pull t-3');
  expect(offline).toMatchObject({ code: 1, calls: 'push', out: expect.stringContaining('cannot be reached') });
  expect(offline.out).not.toContain('all the same');
  bringBack();
  expect(repo.json('status').bindings).toMatchObject([{ pkbId: 't-2' }]);

  repo.git('--git-dir', box.remote, 'update-ref', 'refs/heads/pkb', 'pkb^');
  const rewound = pkb.log('%H');
  expect(run('note t-3 late')).toMatchObject({ calls: 'push,fetch', out: expect.stringContaining('restore') });
  expect([pkb.log('%H'), status('t-2')]).toEqual([rewound, 'in_progress']);
});
