import { expect, test } from 'vitest';
import { arrivalsIn, isUpdate } from '../../src/plan/provenance/arrivals.js';

test.each([
  ["Merge branch 'main' into fix", true],
  ["Merge branch 'main' of github.com:acme/api", true],
  ["Merge remote-tracking branch 'origin/main' into fix", true],
  ['Merge main into fix', true],
  ["Merge branch 'fix/a' of github.com:acme/api into fix/a", true],
  ["Merge remote-tracking branch 'origin/fix/a' into fix/a", true],
  ["Merge branch 'fix' into main", false],
  ["Merge branch 'fix/main'", false],
  ["Merge branch 'maintenance'", false],
  ["Merge remote-tracking branch 'origin/fix'", false],
  ['Merge pull request #1 from ana/main', false],
])('%s only brings a branch up to date: %s', (subject, expected) => {
  expect(isUpdate({ subject }, 'main')).toBe(expected);
});

// Each commit is a letter and then its parents. `u` is a merge of main into a branch.
test.each([
  ['a branch', 'mbd dc ca ba a', 'm', { c: 'm', d: 'm' }],
  ['a branch of a branch', 'man ncd da ca a', 'm', { n: 'm', c: 'm', d: 'n' }],
  ['a branch that is merged twice', 'nmd dc mac ca a', 'n', { c: 'm', d: 'n' }],
  ['a branch that took in main', 'mbu ucb ca ba a', 'm', { u: 'm', c: 'm' }],
  ['the same, fast-forwarded', 'ucb ca ba a', 'u', {}],
  ['an octopus', 'mabc ba ca a', 'm', { b: 'm', c: 'm' }],
  ['an open branch that took in main under any subject', 'xcb ca ba a', 'bx', {}],
])('the merge that brought each commit of %s', (_, history, tips, merges) => {
  const graph = history
    .split(' ')
    .map(([sha, ...parents]) => ({ sha, parents, subject: sha === 'u' ? "Merge branch 'main' into fix" : '' }));
  const arrivals = [...arrivalsIn(graph, [...tips], 'main')];
  expect(arrivals).toHaveLength(graph.length);
  expect(Object.fromEntries(arrivals.flatMap(([sha, { merge }]) => (merge ? [[sha, merge]] : [])))).toEqual(merges);
});
