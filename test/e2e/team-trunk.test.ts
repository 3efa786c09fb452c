// Under `done: merge`, only the trunk of the team's own remote lands a tick.
import { expect, test } from 'vitest';
import { Host } from '../support/host.js';
import { put, threeTasks } from '../support/sandbox.js';

const files = { '.pkb-sync.yaml': 'done: merge\ndevlog: devlog/{entry}.md\n' };

function tickedOnBranch() {
  const { box, repo } = threeTasks({ files });
  repo.git('checkout', '-qb', 'f');
  repo.tick('One');
  repo.commit();
  repo.sh('git checkout -q main && git init -q --bare ../other.git && git remote add other ../other.git');
  return { box, repo };
}

test.each([
  ['a trial merge', 'git merge -q f && pkb-sync sync && git reset -q --hard origin/main'],
  ["a contributor's main", 'git -C ../other.git fetch -q ../app f:main && git fetch -q other'],
  ['a push to a place to deploy', 'git push -q other f:main'],
])('%s lands nothing', (_, line) => {
  const { box, repo } = tickedOnBranch();
  repo.sh(`${line} && git commit -qm next --allow-empty && pkb-sync sync`);
  expect(box.status('t-1')).toBe('merge_ready');
});

test.each([
  'git commit -qm next --allow-empty',
  'git checkout -qb next',
  'git push -q origin HEAD:other',
  'pkb-sync status',
  'pkb-sync ready',
])('a tick on the local trunk lands once the remote has taken it, at `%s`', (next) => {
  const { box, repo } = threeTasks({ files });
  put(`${box.remote}/hooks/pre-receive`, '#!/bin/sh\n[ ! -f protected ]\n', 0o755);
  put(`${box.remote}/protected`, '');
  repo.tick('One');
  repo.commit();
  expect(repo.push().code).toBe(1);
  repo.sh('pkb-sync sync && git commit -qm more --allow-empty');
  expect(box.status('t-1')).toBe('merge_ready');
  repo.sh(`rm ${box.remote}/protected && git push -q && ${next}`);
  expect([box.status('t-1'), repo.has('.git/pkb-sync/pushed')]).toEqual(['done', false]);
});

test('when the default branch is renamed, `doctor` says so and follows the remote', () => {
  const { box, repo } = tickedOnBranch();
  repo.sh('git remote set-head origin main && git push -q origin f');
  expect(new Host(box).accept('f', 'squash').code).toBe(0);
  repo.sh(`git -C ${box.remote} branch -m main trunk && git fetch -q`);
  expect(repo.cli('doctor')).toMatchObject({
    code: 1,
    out: expect.stringContaining('default branch of origin is trunk'),
  });
  repo.git('fetch', '-q', '--prune');
  expect(repo.ok('status')).toContain('has seen no branch main on origin');
  expect(repo.sh('pkb-sync doctor --fix && pkb-sync sync')).toContain('The trunk is trunk.');
  expect(box.status('t-1')).toBe('done');
});

test('PKB_SYNC_DEBUG=1 tells which path ran, and why a row was or was not written', () => {
  const { repo } = threeTasks();
  const debugged = repo.with({ PKB_SYNC_DEBUG: '1' });
  expect(debugged.commit()).toMatch(/debug: pre-commit: no task file changed/);
  repo.ok('pull', 't-2');
  for (const title of ['One', 'Two']) repo.tick(title);
  const out = debugged.commit();
  expect(out).toMatch(/debug: post-commit runs in /);
  expect(out).toContain('tick on t-1, which is queued: written (complete), and now done');
  expect(out).toMatch(/tick on t-2, which is in_progress: not written \(claimed: Test User on main/);
});
