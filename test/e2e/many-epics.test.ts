import { renameSync } from 'node:fs';
import { join } from 'node:path';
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

test("a folder's index gives an epic the progress that its family has, however they are tied", () => {
  const box = new Sandbox();
  box.addRow('e-1', { type: 'epic', children: ['c-1', 'c-4'], parent: 'c-5' });
  renameSync(box.rowPath('e-1'), join(box.pkb, 'tasks/first-epic.md'));
  box.addRow('c-1', { parent: 'e-1', status: 'done' });
  box.addRow('c-2', { parent: 'E-1', type: 'subtask' });
  box.addRow('c-3', { parent: 'first-epic', status: 'cancelled' });
  box.addRow('c-4', { status: 'done' });
  box.addRow('c-5', { parent: 'c-3' });
  const repo = box.repo('# Todo\n');
  const { progress } = repo.json('board').epics.find(({ id }) => id === 'e-1');
  expect(progress).toEqual({ done: 2, total: 4 });
});
