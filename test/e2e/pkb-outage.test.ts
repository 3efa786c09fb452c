import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

function tickedWhileAway() {
  const { box, repo } = threeTasks();
  const restore = box.outage();
  repo.tick('One');
  return { box, repo, restore, out: repo.commit() };
}

test('the commit goes on, the echo waits, and the push is blocked', () => {
  const { box, repo, out } = tickedWhileAway();
  expect(out).toContain(`The PKB folder ${box.pkb} is missing`);
  expect(repo.logged()).toEqual(['done One']);
  expect(repo.json('status').waiting).toMatchObject([{ pkbId: 't-1', outcome: 'unreachable' }]);
  expect([repo.push().code, repo.cli('sync').code, existsSync(box.pkb)]).toEqual([1, 1, false]);
});

test.each([
  'git commit --allow-empty -m next',
  'git push',
  'pkb-sync sync',
  'pkb-sync checkpoint',
  'rm .git/pkb-sync/ledger.json && git push',
  'echo damaged > .git/pkb-sync/ledger.json && pkb-sync sync',
])('once the PKB is back, %s lands the echo', (line) => {
  const { box, repo, restore } = tickedWhileAway();
  restore();
  repo.sh(line);
  expect([box.status('t-1'), box.evidenceCount('t-1'), repo.json('status').waiting]).toEqual(['done', 1, []]);
});

test('an echo pushed with --no-verify still blocks, and a waived one is still retried', () => {
  const { box, repo, restore } = tickedWhileAway();
  repo.sh('git push -q --no-verify && git commit -q --allow-empty -m next');
  expect(repo.push().code).toBe(1);
  repo.ok('resolve', 't-1', '--waive', '--reason', 'later');
  expect(repo.push().code).toBe(0);
  restore();
  repo.commit();
  expect(box.status('t-1')).toBe('done');
});

test('a waiting echo whose tick was reset away is neither sent nor drift', () => {
  const { box, repo, restore } = tickedWhileAway();
  repo.git('reset', '-q', '--hard', 'HEAD~1');
  restore();
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
  repo.ok('sync');
  expect([box.status('t-1'), repo.has('.git/pkb-sync/waiting')]).toEqual(['queued', false]);
});

test('a push with nothing unsettled does not need the PKB, and a mere warning does not block for it', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.commit();
  box.outage();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
  repo.replace(/.*Two\n/, '');
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 0, out: expect.stringContaining('! unreachable') });
});

test('a row that was reopened on purpose stays open, even with the ledger lost', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.commit();
  box.setStatus('t-1', 'queued');
  repo.sh('rm .git/pkb-sync/ledger.json && pkb-sync sync');
  expect([box.status('t-1'), repo.kinds('status')]).toEqual(['queued', ['mismatch']]);
});
