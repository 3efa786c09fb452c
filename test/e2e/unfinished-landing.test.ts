// The ledger retries new ticks. Whatever else a pull brings while the PKB is away has only its errand.
import { readdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox, THREE_TASKS } from '../support/sandbox.js';

/** A team whose trunk has t-1's work, and a teammate who is up to date. */
function team() {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const repo = box.repo(THREE_TASKS, { files: { '.pkb-sync.yaml': 'done: merge\n' } });
  repo.tick('One');
  repo.sh('git commit -qam work && git push -q && pkb-sync sync');
  const mate = box.clone('mate');
  mate.ok('install', '--pkb', box.pkb);
  const takeAway = () => {
    renameSync(box.pkb, `${box.pkb}.away`);
    return () => renameSync(`${box.pkb}.away`, box.pkb);
  };
  return { box, repo, mate, takeAway, errands: () => readdirSync(mate.path('.git/pkb-sync/outbox')) };
}

const REVERT = 'git revert --no-edit HEAD';
const NEXT = {
  command: (mate) => mate.ok('list'),
  commit: (mate) => mate.sh('git commit -q --allow-empty -m other 2>&1'),
  pull: (mate, repo) => {
    repo.sh('export PKB_SYNC=0; git commit -q --allow-empty -m other && git push -q');
    return mate.sh('git pull -q 2>&1');
  },
};

test.each([
  ['a revert', 'command', REVERT, 't-1', 'done', 'queued'],
  ['a revert', 'commit', REVERT, 't-1', 'done', 'queued'],
  ['a revert', 'pull', REVERT, 't-1', 'done', 'queued'],
  [
    'a decision to cancel',
    'command',
    'git checkout -qb drop && pkb-sync cancel t-2 --reason late && git commit -qam drop && git checkout -q main && PKB_SYNC=0 git merge -q drop',
    't-2',
    'queued',
    'cancelled',
  ],
])('%s that a pull brings while the PKB is away reaches it with the next %s', (_, next, change, id, before, after) => {
  const { box, repo, mate, takeAway, errands } = team();
  repo.sh(`${change} && PKB_SYNC=0 git push -q`);
  const bringBack = takeAway();
  expect(mate.trySh('git pull -q').out.match(/is not (queued|cancelled) yet/g)).toHaveLength(1);
  mate.trySh('pkb-sync list; pkb-sync list; pkb-sync list');
  bringBack();
  expect([box.status(id), errands().length]).toEqual([before, 1]);
  const out = NEXT[next](mate, repo);
  expect([out.includes(after), /yet|sync`/.test(out)], out).toEqual([true, false]);
  expect([box.status(id), errands()]).toEqual([after, []]);
});

test('a push does not try that again, and the landing of a push is made up for too', () => {
  const { box, mate, takeAway, errands } = team();
  mate.sh(`${REVERT} && git push -q`);
  const bringBack = takeAway();
  mate.cli('list');
  bringBack();
  mate.sh('git push -q origin main:copy');
  expect([box.status('t-1'), errands().length]).toEqual(['done', 1]);
  mate.ok('list');
  expect([box.status('t-1'), errands()]).toEqual(['queued', []]);
});

test('the landing outlasts the worktree that pulled', () => {
  const { box, repo, mate, takeAway } = team();
  const agent = mate.worktree('agent');
  repo.sh(`${REVERT} && PKB_SYNC=0 git push -q`);
  const bringBack = takeAway();
  agent.sh('git pull -q origin main');
  mate.git('worktree', 'remove', '--force', agent.dir);
  bringBack();
  expect([mate.ok('list'), box.status('t-1')]).toEqual([expect.stringContaining('so it is tried again'), 'queued']);
});

test.each([
  ['once it is merged', false],
  ['on its branch', true],
])('work that is redone in the outage, and reaches the PKB %s, outlasts the late revert', (_, isSentEarly) => {
  const { box, repo, mate, takeAway } = team();
  repo.sh(`${REVERT} && PKB_SYNC=0 git push -q`);
  const bringBack = takeAway();
  mate.sh('git pull -q');
  repo.git('checkout', '-qb', 'again');
  repo.tick('One');
  if (isSentEarly) bringBack();
  repo.sh('git commit -qam again && export PKB_SYNC=0 && git checkout -q main && git merge -q again && git push -q');
  if (!isSentEarly) bringBack();
  if (!isSentEarly) repo.sh('pkb-sync sync && git checkout -q todo.md');
  mate.ok('list');
  // A clone that is behind knows no better, unless the row tells it.
  expect(box.status('t-1')).toBe(isSentEarly ? 'queued' : 'done');
  mate.sh('git pull -q');
  expect([box.status('t-1'), mate.json('status').drift]).toEqual(['done', []]);
  for (const status of ['queued', 'done']) {
    repo.sh(`${REVERT} && PKB_SYNC=0 git push -q`);
    mate.sh('git pull -q');
    expect(box.status('t-1')).toBe(status);
  }
});

test('a damaged errand is reported once, and cleared away', () => {
  const { mate, errands } = team();
  mate.sh('mkdir -p .git/pkb-sync/outbox && : >.git/pkb-sync/outbox/1-a.json');
  expect([NEXT.commit(mate), errands(), NEXT.commit(mate)]).toEqual([
    expect.stringContaining('It was stopped'),
    [],
    '',
  ]);
});

test('a landing from a commit that git has since pruned looks at the whole trunk', () => {
  const { box, repo, mate, takeAway, errands } = team();
  repo.sh(`${REVERT} && PKB_SYNC=0 git push -q`);
  const bringBack = takeAway();
  mate.sh('git pull -q');
  bringBack();
  mate.replace(/[0-9a-f]{40}/, '1'.repeat(40), `.git/pkb-sync/outbox/${errands()[0]}`);
  mate.ok('list');
  expect([box.status('t-1'), errands()]).toEqual(['queued', []]);
});

test.each([
  ['a tick that comes back', `${REVERT} && git push -q && (cd ../mate && PKB_SYNC=1 git pull -q) && ${REVERT}`, 't-1'],
  [
    'a tick that no hook saw, whose line has gone',
    `sed '/t-2/s/ ]/x]/' todo.md >new && mv new todo.md && git commit -qam tick && sed /t-2/d todo.md >new && mv new todo.md && git commit -qam tidy`,
    't-2',
  ],
])('%s is made up for', (_, change, id) => {
  const { box, repo, mate, takeAway } = team();
  repo.sh(`export PKB_SYNC=0; ${change} && git push -q`);
  const bringBack = takeAway();
  mate.sh('git pull -q');
  bringBack();
  expect(box.status(id)).toBe('queued');
  expect([NEXT.commit(mate), box.status(id)]).toEqual([expect.stringContaining('tried again'), 'done']);
});
