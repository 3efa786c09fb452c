import { expect, test } from 'vitest';
import { fateOf } from '../../src/plan/completion/receipt.js';

const EVENTS = {
  closed: (receipt) => ({ kind: 'completion', receipt }),
  handed: (receipt) => ({ kind: 'release', status: 'merge_ready', awaitsMerge: true, receipt }),
  noted: (receipt) => ({ kind: 'note', receipt, withdraws: null }),
  withdrawn: (withdraws) => ({ kind: 'note', receipt: null, withdraws }),
};

test.each([
  ['closed:other', 'new'],
  ['closed:other withdrawn:other', 'new'],
  ['closed:own', 'spent'],
  ['handed:own', 'pending'],
  ['handed:own closed:other', 'spent'],
  ['closed:own withdrawn:own', 'pending'],
  ['closed:own closed:other withdrawn:other', 'spent'],
  ['closed:other noted:own', 'spent'],
  ['closed:other noted:own withdrawn:other', 'pending'],
  ['closed:other noted:own noted:third withdrawn:other', 'pending'],
  ['closed:other noted:own withdrawn:other closed:third', 'spent'],
  ['closed:other noted:own closed:third withdrawn:third', 'spent'],
])('after %s, the tick is %s', (history, fate) => {
  const events = history.split(' ').map((word) => EVENTS[word.split(':')[0]](word.split(':')[1]));
  expect(fateOf({ history: { events } }, ['own'])).toBe(fate);
});
