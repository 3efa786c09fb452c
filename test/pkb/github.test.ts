import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpoints, findToken, githubHost, proxyOf } from '../../src/pkb/github/host.js';
import { noteText } from '../../src/pkb/history/write.js';
import { goalOf } from '../../src/pkb/row.js';
import { lastHandOff } from '../../src/plan/completion/hand-off.js';
import { fateOf, holdsReceipt } from '../../src/plan/completion/receipt.js';
import { notesOf } from '../../src/plan/rows/row-notes.js';
import { newFolder, openHub, startHub } from '../support/github/open.js';
import { checksRest, restFaults } from '../support/github/schemas.mjs';
import { readyIds } from '../support/ready-ids.js';
import { via } from '../support/row-changes.js';

const EVIDENCE = 'Did it\n\nReceipt: pkb-sync abc';
const RELEASE = { status: 'merge_ready', summary: 'Did it', evidence: EVIDENCE, sessionId: 's', followUps: [] };
const DRAFT = { id: 'task_0000000a', title: 'New', type: 'task', tags: ['repo:acme/api'] };
const complete = (pkb) => pkb.withRow('GH-1', (row) => via(pkb).complete(row, EVIDENCE));
const release = (pkb) => pkb.withRow('GH-1', (row) => via(pkb).release(row, RELEASE));
const claim = (pkb, session) => pkb.withRow('GH-1', (row) => via(pkb).claim(row, session));
const loseReply = async (answer) => void (await answer());
const cut = () => undefined;

async function start(count = 1) {
  const hub = await startHub();
  for (let made = 0; made < count; made++) hub.add();
  return { hub, issue: hub.issue(1), run: (login?, options?) => openHub(hub.env(login), options) };
}

test.each([
  [{}, 'github.com', 'https://api.github.com', 'https://api.github.com/graphql'],
  [{ GH_HOST: 'A.ghe.com' }, 'a.ghe.com', 'https://api.a.ghe.com', 'https://api.a.ghe.com/graphql'],
  [{ GH_HOST: 'git.test' }, 'git.test', 'https://git.test/api/v3', 'https://git.test/api/graphql'],
  [
    { GITHUB_API_URL: 'https://api.github.com/', GH_HOST: 'git.test' },
    'github.com',
    'https://api.github.com',
    'https://api.github.com/graphql',
  ],
  [
    { GITHUB_API_URL: 'https://api.git.test/api/v3' },
    'api.git.test',
    'https://api.git.test/api/v3',
    'https://api.git.test/api/graphql',
  ],
])('the host of %j', (env, host, rest, graphql) => {
  expect([githubHost(env), endpoints(env)]).toEqual([host, { rest, graphql }]);
});

test("the token is found as gh finds it, and github.com's is for no other host", async () => {
  const PATH = newFolder();
  const tokens = { PATH, GH_TOKEN: 'a', GITHUB_TOKEN: 'b' };
  const find = (env) => findToken({ ...tokens, ...env }, 60_000);
  expect([await find({}), await find({ GH_TOKEN: '' })]).toEqual(['a', 'b']);
  expect(await find({ GITHUB_API_URL: 'https://git.test/api/v3' })).toBe('a');
  await expect(find({ GH_HOST: 'git.test' })).rejects.toThrow('set GH_ENTERPRISE_TOKEN');
  await expect(find({ GH_TOKEN: 'sec\nret' })).rejects.toThrow(/^There is no usable token for github.com/);
  writeFileSync(join(PATH, 'gh'), '#!/bin/sh\necho "$1-$2-$4"\n', { mode: 0o755 });
  expect(await find({ GH_HOST: 'git.test' })).toBe('auth-token-git.test');
  // A GUI's PATH lacks it.
  const HOME = newFolder();
  mkdirSync(join(HOME, '.local/bin'), { recursive: true });
  renameSync(join(PATH, 'gh'), join(HOME, '.local/bin/gh'));
  expect(await find({ GH_HOST: 'git.test', HOME })).toBe('auth-token-git.test');
  expect(() => githubHost({ GITHUB_API_URL: 'http://git.test' })).toThrow('not an https address');
});

test('a missing repository or a bad token is an outage, and a pull request is no row', async () => {
  const { hub, run } = await start();
  hub.add({ isPull: true });
  expect([await run().get('GH-2'), await run().get('GH-3'), await readyIds(run())]).toEqual([null, null, ['GH-1']]);
  await expect(run('ann', { name: 'acme/none' }).get('GH-1')).rejects.toThrow('has no repository acme/none');
  await expect(run('ann', { name: 'acme/..' }).get('GH-1')).rejects.toThrow('github:<owner>/<repo>');
  const failure = await openHub({ ...hub.env(), GH_ENTERPRISE_TOKEN: 'secret' })
    .get('GH-1')
    .catch((error) => error);
  expect([failure.kind, failure.problem]).toEqual(['unreachable', `${hub.url.slice(7)} did not accept the token.`]);
});

test('with 1,000 rows, a listing pages, and so does the search for a draft, once', async () => {
  const { hub, run } = await start(1000);
  const pkb = run();
  expect([(await readyIds(pkb)).length, hub.requests.length]).toEqual([1000, 10]);
  const stateFolder = newFolder();
  await run('ann', { stateFolder }).create(DRAFT);
  hub.requests = [];
  await run('ann', { stateFolder }).create({ ...DRAFT, id: 'other' });
  expect(hub.requests.filter((line) => line.includes('per_page'))).toHaveLength(1);
});

test("a tick makes 4 requests, also on a teammate's row", async () => {
  const { hub, issue, run } = await start();
  const stateFolder = newFolder();
  await claim(run('bob'), 'b');
  await run('ann', { stateFolder }).get('GH-1');
  hub.requests = [];
  const pkb = run('ann', { stateFolder });
  await pkb.get('GH-1');
  await complete(pkb);
  expect([hub.requests.length, issue.state, issue.reason, issue.labels]).toEqual([4, 'closed', 'completed', []]);
});

test('a receipt counts only from an author with write access, however many comments come first', async () => {
  const { hub, issue, run } = await start();
  const ours = (key) => `<!-- pkb-sync {"key":"${key}"} -->\r\n\r\nReceipt: pkb-sync ${key}`;
  issue.body = 'Receipt: pkb-sync body';
  for (let count = 0; count < 120; count++) hub.comment(issue, '+1', 'eve');
  for (const login of ['eve', 'rita', 'bob', 'github-actions']) hub.comment(issue, ours(login), login);
  hub.comment(issue, `> ${ours('quoted')}`, 'bob');
  const row = await run().get('GH-1');
  const keys = ['body', 'eve', 'rita', 'bob', 'github-actions', 'quoted'];
  expect(keys.filter((key) => holdsReceipt(row, [key]))).toEqual(['bob', 'github-actions']);
  expect([row.body.includes('+1'), notesOf(row).at(-1).text.includes('quoted')]).toEqual([false, true]);
});

test('of claims made at once, one holds the row and the others are refused', async () => {
  const { issue, run } = await start();
  const runs = ['ann', 'bob', 'ann', 'bob'].map((login) => run(login));
  const rows = await Promise.all(runs.map((pkb) => pkb.get('GH-1')));
  const claimOf = (index) => ({ at: new Date().toISOString(), by: 'Ann', branch: `b${index}` });
  const results = await Promise.allSettled(
    runs.map((pkb, index) => via(pkb).claim(rows[index], `s${index}`, claimOf(index))),
  );
  const winner = results.findIndex(({ status }) => status === 'fulfilled');
  expect(results.find(({ reason }) => reason).reason.message).toContain(`claimed by Ann on b${winner}`);
  expect(results.flatMap(({ reason }) => reason?.kind ?? [])).toEqual(['refused', 'refused', 'refused']);
  expect(await run().get('GH-1')).toMatchObject({ status: 'in_progress', sessionId: `s${winner}` });
  expect(issue.comments).toHaveLength(1);
  await claim(run(), 'by force');
  expect((await run().get('GH-1')).sessionId).toBe('by force');
});

test.each([
  [release, ['status:merge_ready']],
  [complete, []],
])('a claim that comes too late undoes nothing (%#)', async (finish, labels) => {
  const { issue, run } = await start();
  const slow = run('bob');
  const row = await slow.get('GH-1');
  await finish(run());
  await expect(via(slow).claim(row, 'late')).rejects.toMatchObject({ kind: 'refused' });
  expect([issue.labels, issue.comments.length]).toEqual([labels, 1]);
});

test('two completions at once leave one in the row', async () => {
  const { run } = await start();
  const runs = [run(), run('bob')];
  const rows = await Promise.all(runs.map((pkb) => pkb.get('GH-1')));
  await Promise.all(runs.map((pkb, index) => via(pkb).complete(rows[index], EVIDENCE)));
  expect((await run().get('GH-1')).body.match(/Completion Evidence/g)).toHaveLength(1);
});

test('a lost reply makes no second issue, even where the list lags', async () => {
  const { hub, run } = await start(2);
  const draft = { ...DRAFT, parent: 'GH-1', dependsOn: ['GH-2'] };
  hub.add({ author: 'eve', body: `<!-- pkb-sync {"draft":"${DRAFT.id}"} -->` });
  hub.lag = 1;
  hub.trap(/^POST .*issues$/, loseReply);
  hub.trap(/blocked_by/, cut);
  await expect(run().create(draft)).rejects.toMatchObject({ kind: 'unreachable' });
  expect(await run('bob').create(draft)).toMatchObject({ ...draft, id: 'GH-4' });
  expect(hub.issues).toHaveLength(4);
});

test.each([
  ['done', complete],
  ['merge_ready', release],
])('becoming %s adds one comment, and no receipt until it is whole', async (status, finish) => {
  const { hub, issue, run } = await start();
  await claim(run(), 's');
  hub.trap(/^POST .*comments/, loseReply);
  hub.trap(/^PATCH/, cut);
  await expect(finish(run())).rejects.toMatchObject({ kind: 'unreachable' });
  expect(holdsReceipt(await run().get('GH-1'), ['abc'])).toBe(false);
  await finish(run());
  const row = await run().get('GH-1');
  expect([row.status, holdsReceipt(row, ['abc']), issue.comments.length]).toEqual([status, true, 2]);
  hub.setState(issue, 'open');
  hub.label(issue, []);
  expect(await run().get('GH-1')).toMatchObject({ status: 'queued', body: expect.stringContaining(EVIDENCE) });
});

test('a completion that was left half made does not count after a claim', async () => {
  const { hub, run } = await start();
  hub.trap(/^PATCH/, cut);
  await expect(complete(run())).rejects.toThrow('Cannot reach');
  await claim(run('bob'), 'b');
  const row = await run().get('GH-1');
  expect([row.sessionId, holdsReceipt(row, ['abc'])]).toEqual(['b', false]);
});

test.each([
  ['completed', 'done', 'fulfilled'],
  ['not_planned', 'cancelled', 'rejected'],
])('an issue that was closed as %s first stays so', async (reason, status, outcome) => {
  const { hub, issue, run } = await start();
  await claim(run(), 's');
  hub.trap(/^PATCH/, (answer) => hub.setState(issue, 'closed', reason) ?? answer());
  const [result] = await Promise.allSettled([complete(run())]);
  expect([result.status, (await run().get('GH-1')).status]).toEqual([outcome, status]);
});

test('without write access nothing is written, and a dropped label is an error', async () => {
  const { hub, issue, run } = await start();
  await expect(complete(run('rita'))).rejects.toThrow('no write access');
  await expect(run('rita').create(DRAFT)).rejects.toThrow('no write access');
  hub.dropsLabels = true;
  await expect(claim(run(), 's')).rejects.toThrow('dropped the label status:in_progress');
  expect([issue.comments, hub.issues.length]).toEqual([[], 1]);
  await expect(run().create(DRAFT)).rejects.toThrow('dropped the label repo:acme/api');
});

test.each([
  [/comments/, 403, { 'retry-after': '0' }, { message: 'You have exceeded a secondary rate limit.' }],
  [/comments/, 429, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, {}],
  [/comments/, 422, { 'retry-after': '0' }, { errors: [{ message: 'was submitted too quickly' }] }],
  [/graphql/, 200, { 'retry-after': '0' }, { errors: [{ type: 'RATE_LIMITED', message: '' }] }],
])('a short rate limit on %s (%i) is waited for, and a long one is an outage', async (where, status, headers, data) => {
  const { hub, issue, run } = await start();
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.round(Date.now() / 1000) + 3000) };
  hub.trap(where, () => ({ status, data, headers: spent }));
  await expect(complete(run())).rejects.toThrow(/rate limit .* Try again at \d\d:\d\d/);
  hub.trap(where, () => ({ status, data, headers }));
  await complete(run());
  expect([issue.state, issue.comments.length]).toEqual(['closed', 1]);
});

test('a host that never answers costs only the patience', async () => {
  const { hub, run } = await start();
  hub.trap(/./, () => new Promise(() => {}));
  await expect(run('ann', { ms: 100 }).get('GH-1')).rejects.toThrow('took longer than we wait');
});

test('a renamed repository is followed, but no redirect to another host', async () => {
  const { hub, issue, run } = await start();
  Object.assign(hub, { oldName: hub.name, name: 'acme/new' });
  await complete(run());
  expect([issue.state, issue.comments.length]).toEqual(['closed', 1]);
  const other = await startHub();
  hub.trap(/./, () => ({ status: 307, headers: { location: `${other.url}/graphql` }, data: {} }));
  await expect(run().get('GH-1')).rejects.toThrow('gets no token');
  expect(other.requests).toEqual([]);
});

test('text mentions nobody, and comes back whole', async () => {
  const { hub, run } = await start(0);
  const text = '@bob --> (@acme/team)';
  const draft = { ...DRAFT, title: `${text} ${'x'.repeat(300)}`, tags: [`repo:${'y'.repeat(60)}`, 'status:paused'] };
  const pkb = run();
  await via(pkb).claim(await pkb.create({ ...draft, goal: text }), 's', { at: '2026', by: text, branch: text });
  await via(pkb).release(await pkb.get('GH-1'), {
    ...RELEASE,
    summary: text,
    evidence: `${text}\nNotes:${'z'.repeat(70_000)}\n${EVIDENCE}`,
  });
  const row = await pkb.get('GH-1');
  expect(JSON.stringify(hub.issues)).not.toMatch(/@\w/);
  expect(row).toMatchObject({ title: draft.title, tags: draft.tags, summary: text, claim: { by: text } });
  expect([goalOf(row), lastHandOff(row).summary, holdsReceipt(row, ['abc'])]).toEqual([text, text, true]);
});

test('an open blocker in another repository keeps a row from being ready, and is no local row', async () => {
  const { hub, issue, run } = await start(2);
  issue.blockers.push({ ...hub.issue(2), repository: 'acme/web' });
  expect([await readyIds(run()), (await run().get('GH-1')).dependsOn]).toEqual([['GH-2'], []]);
});

test.skipIf(!checksRest)("the stand-in's check of REST finds a bad request and a bad reply", () => {
  const request = { method: 'POST', route: '/repos/{owner}/{repo}/issues', query: [], body: { title: 'a', parent: 1 } };
  expect(restFaults(request, { status: 201, data: {} })).toHaveLength(2);
});

test('a draft that is made again leaves its issue as people have changed it since', async () => {
  const { run } = await start(0);
  const draft = { ...DRAFT, priority: 3, tags: ['passing'] };
  const pkb = run();
  const { id } = await pkb.create(draft);
  await pkb.withRow(id, (row) => pkb.note(row, 'Begun'));
  await pkb.withRow(id, (row) => pkb.patch(row, { priority: 4, tags: [] }));
  expect(await run('bob').create(draft)).toMatchObject({ id, priority: 4, tags: [] });
});

test('a hand-off that `Fixes` closed and a person reopened is queued, and its tick is spent', async () => {
  const { hub, issue, run } = await start();
  const state = async (receipt) => {
    const [row, { rows }] = [await run().get('GH-1'), await run().list({})];
    return [row.status, rows[0].status, fateOf(row, [receipt])].join(' ');
  };
  await release(run());
  expect(await state('abc')).toBe('merge_ready merge_ready pending');
  hub.setState(issue, 'closed');
  hub.setState(issue, 'open');
  expect(await state('abc')).toBe('queued queued spent');
  const pkb = run();
  await via(pkb).release(await pkb.get('GH-1'), { ...RELEASE, evidence: 'Again\n\nReceipt: pkb-sync def' });
  expect([await state('abc'), await state('def')]).toEqual([
    'merge_ready merge_ready spent',
    'merge_ready merge_ready pending',
  ]);
});

test('a long note is refused, and long evidence comes back whole after a failed try', async () => {
  const { hub, issue, run } = await start();
  const long = 'a 😀\n'.repeat(25_000);
  const pkb = run();
  await expect(pkb.note(await pkb.get('GH-1'), noteText(long))).rejects.toThrow('Nothing was written');
  expect(issue.comments).toEqual([]);
  const finish = (each) => each.withRow('GH-1', (row) => via(each).complete(row, long + EVIDENCE));
  hub.trap(/^PATCH/, cut);
  await expect(finish(run())).rejects.toThrow('Cannot reach');
  await finish(run());
  expect([(await run().get('GH-1')).body.includes(long + EVIDENCE), issue.comments.length]).toEqual([true, 3]);
});

test("a sign of life adds no comment, and one from a stale reading leaves the next holder's claim alone", async () => {
  const { issue, run } = await start();
  const [pkb, claimSeen] = [run(), '2026-03-05T12:00:00Z'];
  await via(pkb).claim(await pkb.get('GH-1'), 's', { at: '2026-03-05T10:00:00Z' });
  const held = await pkb.get('GH-1');
  const other = run('bob');
  await via(other).claim(await other.get('GH-1'), 'next', { at: '2026-03-05T11:00:00Z' });
  await pkb.patch(held, { claimSeen });
  expect(await run().get('GH-1')).toMatchObject({ sessionId: 'next', claim: { seen: null } });
  expect(issue.comments).toHaveLength(2);
});

test("GitHub's assignees are the row's, and you are your login", async () => {
  const { issue, run } = await start(3);
  const pkb = run();
  await pkb.patch(await pkb.get('GH-1'), { assignees: ['bob'] });
  await pkb.patch(await pkb.get('GH-3'), { assignees: ['ann'] });
  expect([issue.assignees, await readyIds(run())]).toEqual([['bob'], ['GH-3', 'GH-2']]);
});

/** A run whose waits are noted, in seconds, and take no time. */
function unhurried(run) {
  const waits = [];
  return { waits, pkb: run('ann', { sleep: async (ms) => waits.push(Math.round(ms / 1000)) }) };
}

test('after ten writes, each is a second after the one before', async () => {
  const { run } = await start();
  const { pkb, waits } = unhurried(run);
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  for (let count = 0; count < 13; count++) await pkb.note(await pkb.get('GH-1'), `Note ${count}`);
  // The clock stands still.
  expect(waits).toEqual([1, 2, 3]);
});

test.each([
  [403, {}, 'You have exceeded a secondary rate limit.', [60, 120]],
  [422, {}, 'Validation Failed: was submitted too quickly', [60, 120]],
  [429, { 'retry-after': '5' }, '', [5, 10, 20, 40]],
  [422, {}, 'Validation Failed', []],
])('a refusal that goes on (%i, %j, %s) is waited for longer each time', async (status, headers, message, wanted) => {
  const { hub, run } = await start();
  const { pkb, waits } = unhurried(run);
  for (let count = 0; count < 9; count++) hub.trap(/comments/, () => ({ status, headers, data: { message } }));
  await expect(complete(pkb)).rejects.toThrow(wanted.length > 0 ? /Try again at \d/ : 'Correct that');
  expect(waits).toEqual(wanted);
});

test.each([
  ['a 101st child', 100, (hub) => hub.add({ parent: hub.issue(1) }).parent],
  ['a ninth level', 7, (hub) => hub.add({ parent: hub.issues.at(-1) })],
])('%s is a child all the same', async (_, count, grow) => {
  const { hub, run } = await start();
  const top = Array.from({ length: count }, () => grow(hub)).at(-1);
  const [parent, other] = [`GH-${top.number}`, hub.add()];
  const moved = `GH-${hub.add({ parent: other }).number}`;
  const pkb = run();
  const { id } = await pkb.create({ ...DRAFT, parent });
  expect(await run().create({ ...DRAFT, parent })).toMatchObject({ id, parent });
  await pkb.patch(await pkb.get(moved), { parent });
  const childrenOf = async (each) => run().childIds(await run().get(each));
  expect([(await childrenOf(parent)).slice(-2), await childrenOf(`GH-${other.number}`)]).toEqual([[moved, id], []]);
  await pkb.patch(await pkb.get(id), { parent: `GH-${other.number}` });
  expect([(await childrenOf(parent)).at(-1), hub.issues.at(-1).parent]).toEqual([moved, other]);
});

test('a 51st dependency is kept', async () => {
  const { hub, run } = await start(52);
  const ids = hub.issues.map(({ number }) => `GH-${number}`);
  const pkb = run();
  const row = await pkb.create({ ...DRAFT, dependsOn: ids.slice(0, 51) });
  await pkb.patch(row, { dependsOn: ids.slice(1) });
  expect([row.dependsOn, (await pkb.get(row.id)).dependsOn]).toEqual([ids.slice(0, 51), ids.slice(1)]);
});

test.each([
  [
    { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: 'a.test' },
    { url: 'http://proxy.test:3128', except: 'a.test' },
  ],
  [
    { https_proxy: 'https://a.test', HTTPS_PROXY: 'b.test' },
    { url: 'https://a.test', except: '' },
  ],
  [{ HTTPS_PROXY: 'proxy.test', GITHUB_API_URL: 'http://127.0.0.1:1' }, null],
  [{ HTTP_PROXY: 'proxy.test' }, null],
])('the proxy of %j', (env, proxy) => expect(proxyOf(env)).toEqual(proxy));
