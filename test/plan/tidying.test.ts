import { expect, test } from 'vitest';
import { revertedTidying } from '../../src/plan/trunk/tidying.js';

// Oldest first. A move with `!` reverts the one before it. A number is the place of the tick that did the work.
test.each([
  ['', null],
  ['tick', null],
  ['tick delete', null],
  ['tick delete tick', null],
  ['tick delete! tick!', null],
  ['tick open tick!', null],
  ['tick delete tick!', 0],
  ['tick delete tick! delete! tick!', 0],
  ['tick delete tick! delete tick!', 0],
  ['tick delete! tick! delete tick!', 0],
  ['tick delete! tick delete tick!', 2],
  ['tick open tick delete tick!', 2],
  ['delete tick!', 'older than the search'],
])('after "%s", the work behind a reverted tidying is %s', async (history, expected) => {
  const words = history.split(' ').filter(Boolean);
  const moves = words.map((word, step) => ({ step, did: word.replace('!', '') })).toReversed();
  const found = await revertedTidying(moves, async (step) => words[step].endsWith('!'));
  expect(found && (found.work ?? 'older than the search')).toBe(expected);
});
