import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { firstFix, snapshot, threeTasks } from '../support/sandbox.js';

function withDrift() {
  const { box, repo } = threeTasks();
  repo.tick('One', '~');
  repo.commit();
  return { box, repo };
}

test.each([
  ['an update', 'git push'],
  ['a force push', 'git reset -q --soft HEAD~1 && git commit -q --amend -m new && git push -f'],
  ['a new branch', 'git push origin HEAD:refs/heads/new'],
  ['a tag', 'git tag t && git push origin t'],
  ['an annotated tag', 'git tag -a -m t t && git push origin t'],
  ['HEAD~1', 'git commit -q --allow-empty -m more && git push origin HEAD~1:refs/heads/g'],
  ['a URL', 'git push ../remote.git HEAD:refs/heads/new'],
  ['a dry run', 'git push --dry-run'],
  [
    'a branch that is not checked out',
    'git checkout -qb other origin/main && git rm -q .pkb-sync.yaml && git push origin main',
  ],
  ['the second of two refs', 'git branch clean origin/main && git push origin clean main'],
])('%s is judged', (_, line) => {
  const { code, out } = withDrift().repo.trySh(line);
  expect([code, out]).toEqual([1, expect.stringContaining('undecided: t-1')]);
});

test('a force push over a remote that moved, unfetched, is judged', () => {
  const { box, repo } = withDrift();
  box.clone('mate').sh('git commit -q --allow-empty -m mate && git push -q');
  expect(repo.push('-f').out).toContain('undecided: t-1');
});

test.each([
  ['a deletion', 'git push --no-verify -q origin HEAD:refs/heads/old && git push -q origin :old'],
  ['an up-to-date push', 'git push --no-verify -q && git push -q'],
  ['a tag on a pushed commit', 'git push --no-verify -q && git tag t && git push -q origin t'],
  ['a tag on a blob', 'git tag t HEAD:todo.md && git push -q origin t'],
  ['the commit before the drift', 'git push -q origin HEAD~1:refs/heads/g'],
  [
    "a fork that lacks upstream's commits",
    'git push --no-verify -q && git init -q --bare ../fork && git remote add fork ../fork && git push -q fork main',
  ],
])('%s passes in silence', (_, line) => expect(withDrift().repo.sh(line)).toBe(''));

test('a known non-fast-forward is left to git', () => {
  const { box, repo } = withDrift();
  box.clone('mate').sh('git commit -q --allow-empty -m mate && git push -q');
  const { out } = repo.trySh('git fetch -q && git push');
  expect([out.includes('rejected'), out.includes('pkb-sync:')]).toEqual([true, false]);
});

test("the gate reads the tip's config and files, never the work tree, and writes none of them", () => {
  const { box, repo } = withDrift();
  repo.append('.pkb-sync.yaml', 'drift: { undecided: warn }\n');
  repo.tick('Two');
  const before = [repo.read(), repo.read('devlog.md')];
  expect([repo.push().code, box.status('t-2')]).toEqual([1, 'queued']);
  repo.git('commit', '.pkb-sync.yaml', '-m', 'warn');
  expect(repo.push()).toMatchObject({ code: 0, out: expect.stringContaining('! undecided') });
  expect([repo.read(), repo.read('devlog.md')]).toEqual(before);
});

test('`done` before its commit does not make the earlier commits drift', () => {
  const { repo } = threeTasks();
  repo.commit();
  repo.ok('done', 't-1');
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('an earlier commit can be pushed without the tick that follows it', () => {
  const { repo } = threeTasks();
  repo.commit();
  repo.tick('One');
  repo.commit();
  expect(repo.push('origin', 'HEAD~1:refs/heads/main')).toMatchObject({ code: 0, out: '' });
});

test('check gives the same verdict, and writes nothing', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.git('commit', '--no-verify', '-am', 'work');
  const before = snapshot(box.root);
  expect(repo.in('sub').cli('check').code).toBe(1);
  expect(repo.json('check').drift[0]).toEqual({
    kind: 'unsynced',
    level: 'block',
    pkbId: 't-1',
    message: expect.any(String),
    fix: expect.arrayContaining(['pkb-sync sync']),
  });
  expect(snapshot(box.root)).toEqual(before);
});

test('check --base works in a shallow clone, and says when the base is missing', () => {
  const { box, repo } = withDrift();
  repo.sh('git commit -q --allow-empty -m more && git push --no-verify -q origin HEAD:refs/heads/pr');
  const ci = box.clone('ci', '--depth', '1', '--branch', 'pr');
  expect(ci.cli('check', '--base', 'origin/main')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('fetch it'),
  });
  ci.git('fetch', '--depth', '1', 'origin', 'main:refs/remotes/origin/main');
  expect(ci.cli('check', '--base', 'origin/main')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no PKB'),
  });
  expect(ci.json('check', '--base', 'origin/main', '--pkb', box.pkb).drift).toMatchObject([{ kind: 'undecided' }]);
});

test('when the program has gone a commit goes on, and a push is refused with the remedy', () => {
  const { repo } = threeTasks();
  repo.write('.git/pkb-sync/hooks/program', `${process.execPath}\n/nowhere\n`);
  repo.tick('One');
  expect(repo.commit()).toContain('nothing was archived');
  expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining('pkb-sync install') });
  rmSync(repo.path('.git/pkb-sync'), { recursive: true });
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a push from the bare clone that holds the worktrees is judged like any other', () => {
  const { box } = threeTasks();
  const bare = box.clone('bare.git', '--bare');
  const agent = bare.worktree('agent');
  agent.ok('init', '--pkb', box.pkb);
  agent.tick('One', '~');
  agent.commit();
  const { code, out } = bare.push('origin', 'agent');
  expect([code, out]).toEqual([1, expect.stringMatching(/^pkb-sync: push blocked.*\n✗ undecided/)]);
  bare.sh(firstFix(out));
  expect(bare.push('origin', 'agent')).toMatchObject({ code: 0, out: '' });
});
