import { expect, test } from 'vitest';
import { apply } from '../../src/plan/completion/ledger-events.js';

const NOW = '2031-04-02T10:00:00.000Z';
const occasion = { worktree: 'here', now: new Date(NOW), newReceipt: () => 'new' };
const data = (echoes = [], more = {}) => ({ echoes, waivers: [], drafts: [], blocked: [], ...more });
const BASE = {
  row: 't-1',
  receipt: 'abc',
  title: 'One',
  branch: 'main',
  outcome: 'unsent',
  worktree: 'here',
  since: NOW,
};
const tick = (receipt = 'abc') => ({ row: 't-1', title: 'One', receipt });
const seen = (commit, receipt?) => ({ type: 'seen', tick: tick(receipt), origin: { commit, branch: 'main' } });
const answered = (outcome, detail?) => ({
  type: 'answered',
  tick: tick(),
  decision: { outcome, detail, closedRow: outcome === 'completed' || undefined },
});
const released = (status, more = {}) => ({
  type: 'released',
  row: 't-1',
  receipt: 'abc',
  status,
  isTicked: true,
  isUnchanged: false,
  ...more,
});
const about = (type, more = {}) => ({ type, row: 't-1', receipt: 'abc', ...more });
const CLOSED = { outcome: 'completed', closedRow: true };

test.each([
  ['a tick in the work tree waits, with a new receipt', null, seen(null, null), { receipt: 'new' }],
  ['a committed entry uses its receipt up', null, seen('c1'), { commit: 'c1', spent: true }],
  ['a committed tick that is still in todo.md does not', {}, seen('c1', null), { commit: 'c1' }],
  ['the first commit stays', { commit: 'c1', branch: 'old' }, seen('c2'), { commit: 'c1', branch: 'old', spent: true }],
  ['a tick that is seen again is retried again', { dormant: true }, seen(null), {}],
  ['a completion', { detail: 'Away' }, answered('completed'), CLOSED],
  ['a failure keeps its cause', {}, answered('failed', 'Away'), { outcome: 'failed', detail: 'Away' }],
  ['a settled echo stays settled', CLOSED, answered('failed', 'Away'), CLOSED],
  ["an outage makes no debt of a teammate's entry", null, answered('failed'), null],
  ['nor does a row that this PKB lacks', null, answered('no-row'), null],
  [
    "a teammate's entry for our row waits",
    null,
    answered('claimed'),
    { outcome: 'claimed', branch: null, spent: true },
  ],
  ['a ticked task released as done', {}, released('done'), CLOSED],
  ['a release that changed nothing', {}, released('done', { isUnchanged: true }), { ...CLOSED, closedRow: false }],
  ['a hand-off', {}, released('merge_ready'), { outcome: 'handed-off', status: 'merge_ready', wasTicked: true }],
  [
    'a hand-off with no tick',
    {},
    released('merge_ready', { isTicked: false }),
    { outcome: 'handed-off', status: 'merge_ready' },
  ],
  [
    'unfinished work leaves the next tick its own receipt',
    {},
    released('partial', { isTicked: false }),
    { outcome: 'handed-off', status: 'partial', spent: true },
  ],
  ['reopening retires a closing tick', CLOSED, about('reopened'), { ...CLOSED, closedRow: false, spent: true }],
  ['and a waiting one', {}, about('reopened'), { closedRow: false, spent: true, dormant: true }],
  [
    'but a tick in todo.md keeps its receipt',
    CLOSED,
    about('reopened', { keepsTick: true }),
    { ...CLOSED, closedRow: false },
  ],
  [
    "someone else's reopening retires a closing tick",
    CLOSED,
    about('outdated'),
    { ...CLOSED, closedRow: false, spent: true },
  ],
  ['and leaves a waiting one', {}, about('outdated'), {}],
  ['unbinding frees a waiting echo', { outcome: 'claimed' }, about('unbound'), {}],
  ['and leaves a settled one', CLOSED, about('unbound'), CLOSED],
  ['a missed tick no longer starts Node', {}, about('missed'), { dormant: true }],
])('%s', (_, before, event, after) => {
  const start = data(before ? [Object.freeze({ ...BASE, ...before })] : []);
  Object.freeze(start.echoes);
  const once = apply(start, [event], occasion);
  expect(once).toStrictEqual(data(after ? [{ ...BASE, ...after }] : []));
  expect(apply(once, [event], occasion)).toBe(once);
});

test('a waiver is kept once, and ends when its echo is settled', () => {
  const finding = { kind: 'unsynced', pkbId: 't-1', stamp: 'done' };
  const waive = (kind) => ({ type: 'waived', finding: { ...finding, kind, message: 'not stored' }, reason: 'later' });
  const waived = apply(data([BASE]), [waive('unsynced'), waive('unreachable')], occasion);
  expect(waived.waivers).toEqual([{ ...finding, reason: 'later', since: NOW }]);
  expect(apply(waived, [answered('failed')], occasion).waivers).toHaveLength(1);
  expect(apply(waived, [answered('completed')], occasion).waivers).toEqual([]);
});

test('a draft keeps its first id until the row is made, and each push replaces what blocked', () => {
  const drafted = apply(
    data(),
    ['a', 'b'].map((id) => ({ type: 'drafted', key: 'k', id })),
    occasion,
  );
  expect(drafted.drafts).toEqual([{ key: 'k', id: 'a' }]);
  expect(apply(drafted, [{ type: 'created', key: 'k' }], occasion).drafts).toEqual([]);
  expect(
    apply(data([], { blocked: [{ kind: 'undecided' }] }), [{ type: 'blocked', findings: [] }], occasion).blocked,
  ).toEqual([]);
});
