import { expect, test } from 'vitest';
import { RevertChains } from '../../src/plan/trunk/revert-chains.js';
import { namedAsReverted, quotedAsReverted } from '../../src/plan/trunk/reverts.js';

test.each([
  ['Revert "Add login"', 'Add login'],
  ['Revert "Add login (#1)" (#2)', 'Add login'],
  ['Revert "Revert "Add login (#1)" (#2)" (#3)', 'Revert "Add login (#1)"'],
  ['Reapply "Add login (#1)" (#3)', 'Revert "Add login (#1)"'],
  ['Revert "Add login" in part', undefined],
  ['Revert the login', undefined],
])('the title %j quotes %j', (title, quoted) => expect(quotedAsReverted(title)).toBe(quoted));

const SHA = 'a'.repeat(40);
test.each([
  [`This reverts commit ${SHA}.`, [SHA]],
  [`This reverts commit ${SHA}, reversing\nchanges made to ${'b'.repeat(40)}.`, [SHA]],
  [`This reverts commit ${SHA}\r\n\r\nIt broke the build.`, [SHA]],
  [`This reverts commit ${SHA} for one file only.`, []],
])('the message %j names %j', (message, named) => expect(namedAsReverted(message)).toEqual(named));

/** Newest first, as `commit:parents`. `m` merges `t` and `s`, after the branch took in `b` from the trunk. */
const HISTORY = ['3:2', '2:1', '1:m', 'm:bs', 's:tb', 'b:a', 't:a', 'a:'];
const chains = new RevertChains(
  HISTORY.map((text) => ({ sha: text[0], parents: [...text.slice(2)], subject: `Commit ${text[0]}` })),
);

test.each([
  ['1:t', { t: '1 1' }, ''],
  ['1:m', { m: '1 1', s: '1 1', t: '1 1' }, ''],
  ['2:1 1:m', { 1: '2 2' }, 'mst'],
  ['3:2 2:1 1:t', { 2: '3 3', t: '1 3' }, '1'],
  ['3:t 2:1 1:t', { t: '3 3', 1: '2 2' }, ''],
])('the reverts %s leave %j undone and %j restored', (reverts, undone, restored) => {
  const found = chains.outcome(reverts.split(' ').map((text) => ({ commit: text[0], targets: [text[2]] })));
  expect(Object.fromEntries([...found.undone].map(([sha, { first, last }]) => [sha, `${first} ${last}`]))).toEqual(
    undone,
  );
  expect([...found.restored].join('')).toBe(restored);
});
