import { expect, test } from 'vitest';
import { count, threeTasks } from '../support/sandbox.js';

/** `side` holds an unarchived tick, and with `clash` a change that conflicts with main's. */
function diverged(clash = false) {
  const { box, repo } = threeTasks({ files: { file: 'base\n' } });
  repo.git('checkout', '-qb', 'side');
  repo.tick('One');
  if (clash) repo.write('file', 'side\n');
  repo.sh('git commit --no-verify -qam side && git checkout -q main && echo main > file && git commit -qam main');
  return { box, repo };
}

test.each([
  ['a clean merge', false, 'git merge side -m merge'],
  ['a conflicted merge', true, 'git merge side; git add -A && git commit -m merge'],
  ['a rebase', false, 'git checkout -q side && git rebase main'],
  ['a rebase, continued', true, 'git checkout -q side; git rebase main; git add -A && git rebase --continue'],
  ['a reword', false, 'git checkout -q side && GIT_SEQUENCE_EDITOR="sed -i.bak s/^pick/reword/" git rebase -i main'],
  [
    'an amend at an edit stop',
    false,
    'git checkout -q side && GIT_SEQUENCE_EDITOR="sed -i.bak s/^pick/edit/" git rebase -i main && echo >> todo.md && git commit --amend -am x && git rebase --continue',
  ],
  ['rebase --apply', false, 'git checkout -q side && git rebase --apply main'],
  ['a stash', false, 'git checkout -q side && echo >> todo.md && git stash && git stash pop && git checkout todo.md'],
  ['a clean cherry-pick', false, 'git cherry-pick side'],
  ['a conflicted cherry-pick', true, 'git cherry-pick side; git add -A && git cherry-pick --continue'],
  ['revert -n', false, 'git merge side -m merge && git revert -n main~1 && echo >> todo.md && git commit -am revert'],
])('%s is not checkpointed, and the push echoes its tick', (_, clash, line) => {
  const { box, repo } = diverged(clash);
  repo.sh(line);
  expect([repo.show().includes('- [x] PKB t-1'), repo.show('HEAD:devlog.md'), box.status('t-1'), repo.dirty()]).toEqual(
    [true, '# Devlog\n', 'queued', ''],
  );
  const { code, out } = repo.push();
  expect([code, box.status('t-1')]).toEqual([0, 'done']);
  expect(out).toContain('unarchived');
});

test('the commit after merge --squash is checkpointed', () => {
  const { box, repo } = diverged();
  repo.sh('git merge --squash side && git commit -m squash');
  expect([repo.logged(), box.status('t-1'), repo.dirty()]).toEqual([['done One'], 'done', '']);
});

test.each([
  'git commit --amend -m again',
  'git rebase --force-rebase HEAD~1',
  'git checkout -qb other HEAD~1 && git cherry-pick main',
  'git reset -q HEAD~1 && git commit -am again',
])('%s does not echo again onto a row that was reopened', (line) => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.commit();
  box.setStatus('t-1', 'queued');
  repo.sh(line);
  expect(repo.push().code).toBe(0);
  expect([box.status('t-1'), box.evidenceCount('t-1'), count(repo.read('devlog.md'), 'One')]).toEqual(['queued', 1, 1]);
});

test('a clean revert reopens the task and drops the entry, which is drift', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.commit();
  repo.git('revert', '--no-edit', 'HEAD');
  expect([repo.logged(), box.status('t-1'), repo.kinds()]).toEqual([[], 'done', ['reverted']]);
});
