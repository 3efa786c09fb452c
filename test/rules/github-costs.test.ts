// Actions gives a repository 1,000 requests an hour, and an agent's session gives `context` one second.
import { expect, test } from 'vitest';
import { worldOnHub } from '../support/github/world.js';

const lines = (issues) => issues.map(({ number, title }) => `- [ ] PKB GH-${number} — ${title}\n`).join('');

/** A trunk with this many finished tasks, merged 25 at a time, and 30 open ones. */
async function team(finished) {
  const { hub, box, cost } = await worldOnHub();
  const issues = Array.from({ length: finished + 30 }, () => hub.add());
  const repo = box.repo(lines(issues), { '.pkb-sync.yaml': 'done: merge\ndevlog: devlog/{entry}.md\n' });
  let clones = 0;
  const fresh = () => box.clone(`clone-${clones++}`);
  /** As from a fork, so that no row hears of it. */
  const merge = async (some) => {
    for (const { number } of some) repo.tick(`GH-${number}`);
    repo.hasPkb = false;
    await repo.run('commit && push --no-verify');
  };
  for (let at = 0; at < finished; at += 25) await merge(issues.slice(at, at + 25));
  await fresh().ok('sync');
  return { hub, cost, fresh, merge, open: issues.slice(finished) };
}

const states = (issues) => issues.map(({ state }) => state);
const receipts = (issues) => issues.map(({ comments }) => comments.length);

test('a fresh clone pays for what is new, and not for what was ever finished', async () => {
  const costs = [];
  for (const finished of process.env.PKB_SYNC_TEST_LONG ? [25, 300] : [25, 75]) {
    const { cost, fresh, merge, open } = await team(finished);
    await merge([open[0]]);
    const [sync, agent] = [await cost(() => fresh().ok('sync')), fresh()];
    await agent.ok('pull', `GH-${open[1].number}`);
    const release = await cost(() => agent.ok('release', '--status', 'partial', '--summary', 'x', '--reason', 'y'));
    costs.push({ sync, release });
    expect(open[0].state).toBe('closed');
  }
  expect(costs[1].sync).toBeLessThanOrEqual(costs[0].sync);
  expect(costs[1].release).toBeLessThanOrEqual(costs[0].release);
});

test('runs that were missed are made up for, newest first', async () => {
  const { hub, fresh, merge, open } = await team(25);
  const [forgotten, ...fixed] = open.slice(0, 27);
  await merge([forgotten]);
  // `Fixes #26` closes an issue, and leaves it without the receipt that lets a person reopen it.
  for (const some of [fixed.slice(0, 13), fixed.slice(13)]) await merge(some);
  for (const issue of fixed) hub.setState(issue, 'closed');
  await merge([open[27]]);
  hub.requests = [];
  await fresh().ok('sync');
  const closed = hub.requests.flatMap((line) => /^PATCH .*\/(\d+)$/.exec(line)?.[1] ?? []);
  expect(closed.map(Number)).toEqual([open[27].number, forgotten.number]);
  expect(receipts(fixed)).toEqual(fixed.map(() => 1));
  for (const issue of [hub.issue(1), fixed[0]]) hub.setState(issue, 'open');
  await fresh().ok('sync');
  expect(states([hub.issue(1), fixed[0]])).toEqual(['open', 'open']);
});

test('`context` reads many rows in one request, and none twice', async () => {
  const { cost, fresh, open } = await team(0);
  const repo = fresh();
  for (const issue of open.slice(10)) issue.title = 'Reworded on GitHub';
  expect(await cost(() => repo.ok('context'))).toBe(2);
  for (const issue of open.slice(10)) issue.labels = [...issue.labels, 'status:review'];
  expect(await cost(() => repo.ok('context'))).toBe(3);
  await repo.ok('pull', 'GH-1');
  expect(await cost(() => repo.ok('context'))).toBe(4);
});

test.each([
  ['deleted', 'GH-1 was deleted on GitHub.'],
  ['acme/web/issues/7', 'GH-1 was transferred to acme/web#7,'],
])('an issue that is gone (%s) is named as such, and stops nothing', async (gone, words) => {
  const { hub, box } = await worldOnHub();
  const repo = box.repo(lines([hub.add({ gone })]));
  const mate = box.clone('mate');
  await mate.run(/`(.*)`/.exec((await mate.cli('pull', 'GH-1')).out)[1]);
  expect(mate.read()).toBe('- [ ] `PKB GH-1` — Issue 1\n');
  expect(await repo.cli('show', 'GH-1')).toMatchObject({ code: 2, out: expect.stringContaining(words) });
  expect(await repo.ok('context')).toContain(words);
  expect(await repo.ok('status')).not.toContain('wrong PKB');
  expect(await repo.run('tick GH-1 && commit && push')).toMatch(new RegExp(`no longer in your PKB[^]*${words}`));
  await box.clone('ci').ok('sync');
});

test('`check --require-pkb` does ask GitHub', async () => {
  const { hub, box } = await worldOnHub();
  const repo = box.repo('');
  await repo.ok('check', '--require-pkb');
  hub.name = 'acme/other';
  expect(await repo.cli('check', '--require-pkb')).toMatchObject({
    code: 1,
    out: expect.stringContaining('has no repo'),
  });
});
