import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pulledEpic, withEpic } from '../support/epic.js';
import { failing } from '../support/faults.js';
import { count, put, snapshot } from '../support/sandbox.js';

const MIRROR =
  '# Todo\n\n- [ ] PKB e-1 — Epic\n  - Goal: The goal of it.\n  - [ ] PKB c-1 — First\n  - [ ] PKB c-2 — Second\n';
const tickAll = (repo) => repo.write('todo.md', repo.read().replaceAll('[ ]', '[x]'));

test('pull claims the row and mirrors it once; a later row waits for the next pull', () => {
  const { box, repo } = pulledEpic();
  expect([repo.read(), box.row('e-1')]).toMatchObject([MIRROR, { status: 'in_progress', session_id: 'session-a' }]);
  box.addRow('g-1', { title: 'Later', parent: 'c-1' });
  repo.sh('pkb-sync sync && git commit -q --allow-empty -m x && git push -q');
  expect(repo.read()).toBe(MIRROR);
  repo.ok('pull', 'e-1');
  expect(repo.read()).toBe(MIRROR.replace('First\n', 'First\n    - [ ] PKB g-1 — Later\n'));
});

test("a child's row turns done on commit or with `done`; the parent only on release, with the whole payload", () => {
  const { box, repo } = pulledEpic();
  repo.tick('First');
  expect(box.status('c-1')).toBe('queued');
  repo.commit();
  expect(repo.ok('status')).toMatch(new RegExp(`e-1 Epic, 1 of 2 done\n.*session-a in ${repo.dir}`));
  repo.ok('done', 'Second');
  expect([box.status('c-1'), box.status('c-2')]).toEqual(['done', 'done']);
  expect(repo.ok('done', 'e-1')).toContain('waiting for release');
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 0, out: expect.stringContaining('! unreleased') });
  repo.ok('sync');
  expect(box.status('e-1')).toBe('in_progress');

  repo.ok('release', '--summary', 'All of it', '--pr', 'https://example.com/1', '--follow-up', 'o-1');
  expect(box.row('e-1')).toMatchObject({
    status: 'merge_ready',
    release_summary: 'All of it',
    branch: 'main',
    pr_url: 'https://example.com/1',
    session_id: 'session-a',
    follow_up_tasks: ['o-1'],
  });
  expect(repo.json('status')).toMatchObject({ bindings: [], waiting: [], drift: [] });
  expect([repo.dirty(), box.evidenceCount('c-2')]).toEqual(['', 1]);
});

test('a bound task blocks no push, even while the PKB is away', () => {
  const { box, repo } = pulledEpic();
  repo.sh('pkb-sync done c-1 && pkb-sync done c-2');
  box.outage();
  tickAll(repo);
  repo.commit();
  expect(repo.push().code).toBe(0);
});

test('release catches a missed echo, leaves open children open, and leaves todo.md alone', () => {
  const { box, repo } = pulledEpic();
  repo.tick('First');
  const before = repo.read();
  expect(repo.cli('release')).toMatchObject({ code: 1, stderr: expect.stringMatching(/open: c-2.*--status partial/) });
  expect(repo.json('status').bindings).toHaveLength(1);
  repo.ok('release', '--status', 'partial', '--reason', 'Out of time');
  expect(['e-1', 'c-1', 'c-2'].map((id) => box.status(id))).toEqual(['partial', 'done', 'queued']);
  expect([box.rowText('c-1').includes('reconciled at session close'), repo.read()]).toEqual([true, before]);
  // The work is finished later, and that tick must not be taken for the release's.
  tickAll(repo);
  repo.commit();
  expect(box.status('e-1')).toBe('done');
});

test('unlinked tasks, deleted lines, [~] and [>] are never echoed', () => {
  const { box, repo } = pulledEpic();
  repo.tick('First', '~');
  repo.replace(/.*Second\n/, '  - [x] Title of c-2\n- [>] PKB o-1 Other\n');
  repo.commit();
  repo.ok('release', '--pr', 'https://example.com/1');
  expect(['c-1', 'c-2', 'o-1'].map((id) => box.status(id))).toEqual(['queued', 'queued', 'paused']);
});

test('a second pull gives the first row back and defers its lines, unless it is ticked', () => {
  const { box, repo } = pulledEpic();
  repo.ok('pull', 'o-1');
  expect(repo.read()).toBe(`${MIRROR.replaceAll('[ ]', '[-]')}- [ ] PKB o-1 — Other\n`);
  expect([box.status('e-1'), box.row('e-1').session_id, repo.json('status').bindings.length]).toEqual([
    'ready',
    undefined,
    1,
  ]);
  repo.ok('pull', 'e-1');
  expect([repo.read(), box.status('o-1')]).toEqual([`${MIRROR}- [-] PKB o-1 — Other\n`, 'paused']);
  tickAll(repo);
  repo.commit();
  expect(repo.cli('pull', 'o-1')).toMatchObject({ code: 1, stderr: expect.stringContaining('release') });
});

test.each(['before', 'after'])('a row that a reviewer sends back stays open, when ticked %s the release', (when) => {
  const { box, repo } = withEpic();
  const tick = () => repo.sh('pkb-sync done o-1 && git commit -qam tick');
  repo.ok('pull', 'o-1');
  if (when === 'before') tick();
  repo.ok('release', '--pr', 'https://example.com/1');
  box.setStatus('o-1', 'queued');
  if (when === 'after') tick();
  repo.sh('git push -q && rm .git/pkb-sync/ledger.json && pkb-sync sync');
  expect(box.status('o-1')).toBe('queued');
  repo.ok('pull', 'o-1');
  tick();
  repo.ok('release');
  expect([box.status('o-1'), repo.push().code]).toEqual(['done', 0]);
});

test('a binding whose worktree was deleted is stale, and its fix frees the row and its tick', () => {
  const { box, repo } = withEpic();
  const side = repo.worktree('side');
  side.sh('pkb-sync pull o-1 && pkb-sync done o-1 && git commit -qam tick');
  rmSync(side.dir, { recursive: true });
  repo.git('merge', '-q', 'side');
  const stale = repo.json('status').drift.find(({ kind }) => kind === 'stale-binding');
  expect(stale.message).toContain('worktree that is gone');
  repo.sh(stale.fix[0]);
  expect(box.status('o-1')).toBe('paused');
  repo.commit();
  expect(box.status('o-1')).toBe('done');
});

test('with no id, pull takes the most urgent queued row that waits for nothing', () => {
  const { box, repo } = withEpic();
  box.addRow('c-1', { priority: 0, depends_on: 'o-1, c-2' });
  box.addRow('c-2', { priority: 3 });
  box.addRow('u-1', { priority: 1 });
  expect(['a', 'b'].map((session) => repo.json('pull', '--session', session).pkbId)).toEqual(['u-1', 'c-2']);
  expect(repo.cli('pull')).toMatchObject({ code: 1, stderr: expect.stringContaining('No queued row') });
});

test("another session's row is refused without --force, and is never released by default", () => {
  const { box, repo } = pulledEpic();
  const other = repo.with({ CLAUDE_CODE_SESSION_ID: 'session-b' });
  expect(other.cli('pull', 'e-1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('held by session session-a'),
  });
  expect(other.cli('release')).toMatchObject({ code: 1, stderr: expect.stringContaining('release e-1') });
  other.ok('pull', 'e-1', '--force');
  expect(repo.json('status').bindings).toMatchObject([{ session: 'session-b' }]);
  other.ok('unbind');
  expect(box.status('e-1')).toBe('ready');
});

test('a row that another clone has claimed waits for that release', () => {
  const { box, repo } = withEpic();
  box.addRow('o-1', { status: 'in_progress', session_id: 'elsewhere' });
  repo.append('todo.md', '\n- [x] PKB o-1 Other\n');
  repo.commit();
  expect([box.status('o-1'), repo.push().code, repo.kinds('status')]).toEqual(['in_progress', 0, ['unreleased']]);
});

test("academicOps' binding files are read, written and removed", () => {
  const { box, repo } = withEpic();
  const file = join(box.home, 'state/s1-bound-task.txt');
  const aops = repo.with({ AOPS_SESSION_ID: 's1', AOPS_SESSION_STATE_DIR: join(box.home, 'state') });
  put(file, ' o-1 \nignored\n');
  utimesSync(file, 0, 0);
  aops.append('todo.md', '\n- [x] PKB o-1 Other\n');
  aops.commit();
  expect([box.status('o-1'), aops.kinds('status')]).toEqual(['paused', ['unreleased', 'stale-binding']]);
  aops.ok('release');
  expect([box.status('o-1'), existsSync(file)]).toEqual(['done', false]);
  aops.sh('pkb-sync pull c-1 && pkb-sync pull c-2');
  expect([readFileSync(file, 'utf8'), aops.json('status').bindings.length]).toEqual(['c-2\n', 1]);
  aops.ok('unbind');
  expect(existsSync(file)).toBe(false);
});

test('a session id or a title never becomes a path outside its folder', () => {
  const { box, repo } = withEpic();
  const { pkbId } = repo.json('add', '../../../evil/x');
  repo.with({ AOPS_SESSION_ID: '../../../evil/y' }).ok('pull', pkbId);
  expect(readdirSync(join(box.home, '.aops/sessions'))).toEqual([expect.stringMatching(/^evil-y-\w+-bound-task.txt$/)]);
  expect(Object.keys(snapshot(box.root)).filter((path) => path.includes('evil/'))).toEqual([]);
  expect(box.rowPath(pkbId)).toMatch(/tasks\/task_[0-9a-f]{8}-evil-x.md$/);
});

test('bad input gets a clear message and changes nothing', () => {
  const { box, repo } = pulledEpic();
  box.setStatus('o-1', 'done');
  repo.tick('Epic', '-');
  const before = snapshot(box.root);
  for (const [args, code, message] of [
    [['pull', 'x-9'], 2, 'has no row x-9'],
    [['pull', 'o-1'], 1, 'already done'],
    [['release'], 2, '--status'],
    [['release', '--status', 'blocked'], 2, 'needs a reason'],
    [['release', '--status', 'done', '--follow-up', 'x-9'], 2, 'has no row x-9'],
    [['release', '--session', 'nobody'], 1, 'no task bound'],
    [['unbind', 'c-1'], 1, 'No session holds c-1'],
    [['done', 's'], 2, 'line 5: First\n  line 6: Second'],
    [['done', '99'], 2, 'No task starts at todo.md:99'],
    [['add', 'New', '--parent', 'o-1'], 1, 'already done'],
    [['add', ' '], 2, 'empty'],
  ]) {
    expect(repo.cli(...args), args.join(' ')).toMatchObject({ code, stderr: expect.stringContaining(message) });
  }
  expect(snapshot(box.root)).toEqual(before);
});

test('with a read-only PKB, pull and release leave things as they were, and finish when run again', () => {
  const { box, repo } = withEpic();
  const readOnly = repo.with(failing({ code: 'EROFS', under: box.pkb }));
  expect(readOnly.cli('pull', 'o-1')).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
  expect([repo.json('status').bindings, repo.dirty()]).toEqual([[], '']);
  repo.ok('pull', 'o-1');
  expect(readOnly.cli('release').code).toBe(1);
  repo.ok('release');
  expect([box.status('o-1'), count(box.rowText('o-1'), '## Release')]).toEqual(['done', 1]);
});

test('a row that another clone has taken over is not released from here', () => {
  const { box, repo } = withEpic();
  repo.ok('pull', 'c-1');
  const other = box.clone('other');
  other.ok('init', '--pkb', box.pkb);
  other.ok('pull', 'c-1', '--force', '--session', 'b');
  expect(repo.cli('release')).toMatchObject({ code: 1, stderr: expect.stringContaining('held by session b') });
  expect(box.row('c-1')).toMatchObject({ status: 'in_progress', session_id: 'b' });
});

test("one academicOps session's pull in a second repository leaves its claim in the first", () => {
  const { box, repo } = withEpic();
  const [first, second] = [repo, box.emptyRepo('second')].map((each) => each.with({ AOPS_SESSION_ID: 's1' }));
  first.ok('pull', 'c-1');
  second.ok('init', '--pkb', box.pkb);
  second.ok('pull', 'c-2');
  expect([box.status('c-1'), box.status('c-2')]).toEqual(['in_progress', 'in_progress']);
  expect(first.json('release').pkbId).toBe('c-1');
});
