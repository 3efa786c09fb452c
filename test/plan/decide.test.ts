import { expect, test } from 'vitest';
import { SyncError } from '../../src/base/errors.js';
import { appendEntries } from '../../src/devlog/append.js';
import { rowOf } from '../../src/pkb/row.js';
import { agreesWithRow, decide } from '../../src/plan/completion/decide.js';
import { Ledger } from '../../src/plan/completion/ledger.js';
import { owed } from '../../src/plan/completion/owed.js';
import { closingReceipt } from '../../src/plan/completion/receipt.js';
import { Tree } from '../../src/plan/files/tree.js';
import { NOBODY } from '../support/row-changes.js';

const entry = (id, text, meta = {}) => ({ meta: { id, date: '2031-04-02', ...meta }, text });
const treeOf = (todo, ...entries) =>
  new Tree({
    taskFiles: new Map([['todo.md', { text: todo, isKept: false }]]),
    todoName: 'todo.md',
    devlogs: new Map([['d', appendEntries(null, entries)]]),
  });
const ledgerOf = (...echoes) => new Ledger({ echoes, waivers: [], drafts: [], blocked: [] }, 'here');
const row = (status, body = '', fields = {}) => rowOf('t-1', { status, ...fields }, body);
const RECEIPT = '## Completion Evidence\n\nReceipt: pkb-sync abc';
const RELEASE = '## Release: done\n\nReceipt: pkb-sync abc\n\nBranch: b';
const WITHDRAWAL = '\n\n**2031-04-02 10:00 UTC**\n\nReverted.\n\nWithdrawn: pkb-sync abc\n\n';
const BOUND = { ...NOBODY, bindings: [{ row: 't-1', session: 's' }] };
const away = new SyncError('unreachable', 'Away.', 'Wait.');
const archived = treeOf('', entry('abc', '- [x] PKB t-1 A\n')).link('t-1');

test.each([
  ['an open row', { row: row('queued') }, 'unsent'],
  ['a row that waits, and was never released', { row: row('waiting') }, 'unsent'],
  ['a row in progress with no session', { row: row('in_progress') }, 'unsent'],
  ['no row', { row: null }, 'no-row'],
  ['a row that was not asked for', { row: undefined }, 'unsent'],
  ['a cancelled row', { row: row('cancelled', RECEIPT) }, 'cancelled'],
  ['a row that this tick closed', { row: row('done', RECEIPT) }, 'completed'],
  ['a row that someone else closed', { row: row('done') }, 'already-done'],
  ['a row that is ready to merge', { row: row('merge_ready') }, 'handed-off'],
  ['a row released for review', { row: row('review', '', { released_at: 'then' }) }, 'handed-off'],
  ['an open row with the receipt', { row: row('queued', RECEIPT) }, 'reopened'],
  ['an open row that was done when the tick came', { row: row('queued'), outcome: 'already-done' }, 'reopened'],
  ['an open row that has lost our completion', { row: row('queued'), outcome: 'completed' }, 'unsent'],
  ['a row bound here', { row: row('queued'), claimant: BOUND }, 'claimed'],
  ['a row claimed elsewhere', { row: row('in_progress', '', { session_id: 's' }) }, 'claimed'],
  ['a row with open rows below it', { row: row('queued'), below: [row('queued')] }, 'open-children'],
  ['an outage', { row: away }, 'failed'],
  ['an outage while the row is bound', { row: away, claimant: BOUND }, 'claimed'],
  ['an outage after the row was seen claimed', { row: away, outcome: 'claimed' }, 'claimed'],
  ['an outage after the echo', { row: away, outcome: 'completed' }, 'completed'],
])('a tick and %s', (_, { outcome, ...facts }, expected) => {
  const record = outcome && { receipt: 'abc', outcome };
  expect(decide(archived, record, { claimant: NOBODY, ...facts }).outcome).toBe(expected);
});

test('open lines below a tick hold it up, and an entry that found its row closed never closes it', () => {
  const parent = treeOf('- [x] PKB t-1 A\n  - [ ] Step\n  - [~] Dropped\n').link('t-1');
  expect(decide(parent, undefined, { row: row('queued'), claimant: NOBODY })).toEqual({
    outcome: 'open-children',
    detail: '"Step"',
  });
  const takenIn = treeOf('', entry('abc', '- [x] PKB t-1 A\n', { closed: ['t-1'] })).link('t-1');
  expect(decide(takenIn, undefined, { row: row('queued'), claimant: NOBODY }).outcome).toBe('reopened');
});

test.each([
  ['an echo', row('done', RECEIPT), {}, 'abc'],
  ['an echo, as the server shows it', row('done', `${RECEIPT}\n\n## Subtasks\n- a`), {}, 'abc'],
  [
    'the later of two echoes',
    row('done', `${RECEIPT}\n\n${RECEIPT.replace('abc', 'def')}`),
    { closedRow: true },
    'def',
  ],
  ['a person', row('done'), {}, null],
  ['a person, after we reopened it', row('done', RECEIPT), { outcome: 'completed', closedRow: false }, null],
  ['its merge, after we reopened it', row('done', RECEIPT), { outcome: 'reopened', closedRow: false }, 'abc'],
  ['a person, after a revert', row('done', `${RECEIPT}${WITHDRAWAL}`), {}, null],
  [
    'the revert of a revert',
    row('done', `${RECEIPT}${WITHDRAWAL}${RECEIPT}`),
    { outcome: 'completed', closedRow: false },
    'abc',
  ],
  ['an echo whose evidence was deleted', row('done'), { closedRow: true }, 'abc'],
  ["a teammate's release", row('done', RELEASE), {}, null],
  ['our release of a ticked task', row('done', RELEASE), { closedRow: true }, 'abc'],
  ['nobody', row('queued', RECEIPT), { closedRow: true }, null],
])('the closing receipt of a row closed by %s', (_, closed, record, receipt) =>
  expect(closingReceipt(closed, ledgerOf({ row: 't-1', receipt: 'abc', ...record }))).toBe(receipt),
);

test.each([
  ['done', ['done']],
  ['cancelled', ['superseded', 'absorbed']],
  ['merge_ready', ['active', 'deferred', 'unknown']],
])('the marks that agree with a %s row', (status, marks) =>
  expect(
    ['active', 'deferred', 'unknown', 'done', 'superseded', 'absorbed'].filter((state) =>
      agreesWithRow(state, row(status)),
    ),
  ).toEqual(marks),
);

test.each([
  [{ entries: ['a'] }, 'old-1', 'old-1'],
  [{ rows: ['t-1', 't-2', 'dup-1'] }, 't-1', 't-1'],
  [{ waiting: 'all' }, 'away-1 parent-1', 'away-1 parent-1'],
  [{ waiting: 'parents' }, 'parent-1', 'parent-1'],
  [{ all: {} }, 'old-1 away-1 parent-1 t-1', 't-1'],
  [{ all: { except: 't-1' } }, 'old-1 away-1 parent-1', ''],
])("the scope %j holds these ticks, of which those are this clone's debts", (scope, ticks, debts) => {
  const tree = treeOf(
    '- [x] PKB t-1 A\n- [ ] PKB t-2 B\n- [x] PKB dup-1 C\n- [x] PKB dup-1 D\n',
    entry('a', '- [x] PKB old-1 E\n  - [~] PKB old-2 F\n'),
    entry('b', '- [x] PKB away-1 G\n'),
    entry('c', '- [x] PKB parent-1 H\n'),
  );
  const ledger = ledgerOf(
    { row: 'away-1', receipt: 'b', outcome: 'failed' },
    { row: 'parent-1', receipt: 'c', outcome: 'open-children' },
    { row: 't-2', receipt: 'z', outcome: 'unsent', commit: 'gone' },
  );
  const found = owed(tree, ledger, scope);
  expect([found.ticks, found.debts].map((links) => links.map((link) => link.row).join(' '))).toEqual([ticks, debts]);
});
