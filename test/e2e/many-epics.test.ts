import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

test("the board's text counts the epics that it shows, and its JSON counts all", () => {
  const box = new Sandbox();
  for (let at = 0; at < 10; at++) {
    box.addRow(`e-${at}`, { type: 'epic', status: 'paused' });
    box.addRow(`c-${at}`, { parent: `e-${at}`, status: 'done' });
  }
  const repo = box.repo('# Todo\n');
  expect(repo.ok('board')).toMatch(/Epics \(10\)\n(?:.* 1\/1\n){8} {2}and 2 more/);
  expect(repo.json('board').epics.map(({ progress }) => progress)).toEqual(Array(10).fill({ done: 1, total: 1 }));
});
