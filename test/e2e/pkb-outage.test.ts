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
  expect(repo.json('status').waiting).toMatchObject([{ pkbId: 't-1', outcome: 'failed', cause: 'unreachable' }]);
  expect([repo.push().code, repo.cli('sync').code, existsSync(box.pkb)]).toEqual([1, 1, false]);
});
