import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pulledEpic, withEpic } from '../support/epic.js';
import { failing } from '../support/faults.js';
import { count, put, snapshot } from '../support/sandbox.js';

const MIRROR =
  '# Todo\n\n- [ ] PKB e-1 — Epic\n  - Goal: The goal of it.\n  - [ ] PKB c-1 — First\n  - [ ] PKB c-2 — Second\n';

test('pull claims the row and mirrors it once; a later row waits for the next pull', () => {
  const { box, repo } = pulledEpic();
  expect([repo.read(), box.row('e-1')]).toMatchObject([MIRROR, { status: 'in_progress', session_id: 'session-a' }]);
  box.addRow('g-1', { title: 'Later', parent: 'c-1' });
  repo.sh('pkb-sync sync && git commit -q --allow-empty -m x && git push -q');
  expect(repo.read()).toBe(MIRROR);
  repo.ok('pull', 'e-1');
  expect(repo.read()).toBe(MIRROR.replace('First\n', 'First\n    - [ ] PKB g-1 — Later\n'));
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

test('with a read-only PKB, pull and release leave things as they were, and finish when run again', () => {
  const { box, repo } = withEpic();
  const readOnly = repo.with(failing({ code: 'EROFS', under: box.pkb }));
  expect(readOnly.cli('pull', 'o-1')).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
  expect([repo.json('status').bindings, repo.dirty()]).toEqual([[], '']);
  repo.ok('pull', 'o-1');
  expect(readOnly.cli('release', '--status', 'done').code).toBe(1);
  repo.ok('release', '--status', 'done');
  expect([box.status('o-1'), count(box.rowText('o-1'), '## Release')]).toEqual(['done', 1]);
});

test("one academicOps session's pull in a second repository leaves its claim in the first", () => {
  const { box, repo } = withEpic();
  const [first, second] = [repo, box.emptyRepo('second')].map((each) => each.with({ AOPS_SESSION_ID: 's1' }));
  first.ok('pull', 'c-1');
  second.ok('init', '--pkb', box.pkb);
  second.ok('pull', 'c-2');
  expect([box.status('c-1'), box.status('c-2')]).toEqual(['in_progress', 'in_progress']);
  expect(first.json('release', '--status', 'done').pkbId).toBe('c-1');
});

test.each([
  { VISUAL: 'false' },
  { SSH_ASKPASS: 'false' },
  { PREFIX: '/usr' },
  { GIT_ICASE_PATHSPECS: '1' },
  { GIT_SSH_COMMAND: 'false' },
])('a take-over names the files that the last holder left uncommitted, with %o set', (env) => {
  const { box, repo } = withEpic();
  const side = repo.worktree('side').with({ CLAUDE_CODE_SESSION_ID: 'other' });
  side.ok('pull', 'o-1');
  side.write('draft.txt', 'half');
  repo.with(env).ok('pull', 'o-1', '--force');
  expect(box.rowText('o-1')).toContain('draft.txt');
});
