import { describe, expect, test } from 'vitest';
import { count, threeTasks } from '../support/sandbox.js';

function ticked() {
  const { box, repo } = threeTasks({ files: { '.git/hooks/commit-msg': '#!/bin/sh\n! grep -q refuse "$1"\n' } });
  repo.tick('One');
  repo.git('add', 'todo.md');
  return { box, repo };
}
const state = (repo) => [
  repo.git('ls-files', '-s'),
  repo.read(),
  repo.read('devlog.md'),
  repo.git('rev-parse', 'HEAD'),
];

function expectOneEntry(box, repo) {
  expect([
    count(repo.show('HEAD:devlog.md'), 'PKB t-1'),
    count(repo.show(), 'PKB t-1'),
    box.evidenceCount('t-1'),
  ]).toEqual([1, 0, 1]);
  expect(repo.dirty()).toBe('');
}

test.each([
  'git commit -m refuse',
  'git commit -am refuse',
  'git commit todo.md -m refuse',
  'git commit',
  'git -c gpg.program=false commit -S -m work',
])('%s leaves no trace', (line) => {
  const { box, repo } = ticked();
  const before = state(repo);
  expect(repo.trySh(line).code).not.toBe(0);
  expect(state(repo)).toEqual(before);
  expect(box.status('t-1')).toBe('queued');
});

describe.each([
  ['a refused message', (repo) => expect(repo.trySh('git commit -m refuse').code).toBe(1)],
  // Our checkpoint is always the last step, so this stands for git being killed right after it.
  ['a stop straight after pre-commit', (repo) => repo.sh('.git/hooks/pre-commit')],
])('after %s', (_, abort) => {
  test.each([
    'git commit -m work',
    'git add -A && git commit -m work',
    'git add todo.md && git commit -m work',
    'echo prose >> devlog.md && git add devlog.md && git commit -m work',
    'git commit todo.md -m work',
    'git commit -am work',
  ])('%s makes one entry', (retry) => {
    const { box, repo } = ticked();
    abort(repo);
    repo.sh(retry);
    expectOneEntry(box, repo);
  });

  test('an untick makes no entry and no echo', () => {
    const { box, repo } = ticked();
    abort(repo);
    repo.tick('One', '-');
    repo.sh('git add todo.md && git commit -m work');
    expect([repo.show('HEAD:devlog.md'), box.status('t-1'), repo.dirty()]).toEqual(['# Devlog\n', 'queued', '']);
  });
});

test('an abort with a new devlog leaves it out of the index, and -a then takes it', () => {
  const { box, repo } = ticked();
  repo.sh('git rm -q devlog.md && git commit -qm gone devlog.md');
  expect(repo.trySh('git commit -m refuse').code).toBe(1);
  expect(repo.git('ls-files', 'devlog.md')).toBe('');
  repo.git('commit', '-am', 'work');
  expectOneEntry(box, repo);
});

test('an edit made while the message editor is open survives, unstaged', () => {
  const { repo } = ticked();
  repo.with({ GIT_EDITOR: 'echo "- [ ] Late" >> todo.md; echo work >' }).git('commit');
  expect([repo.show().includes('Late'), repo.read().includes('Late'), repo.read().includes('One')]).toEqual([
    false,
    true,
    false,
  ]);
  expect(repo.dirty()).toBe(' M todo.md\n');
});

test.each([
  'git commit --allow-empty -m next',
  'git commit -a --allow-empty -m next',
  'touch f && git add f && git commit f -m next',
  'pkb-sync sync',
])('when post-commit died, %s repairs the files and echoes once', (next) => {
  const { box, repo } = ticked();
  repo.sh('chmod -x .git/hooks/post-commit && git commit -m work && chmod +x .git/hooks/post-commit');
  expect(repo.dirty()).toBe('M  devlog.md\nM  todo.md\n');
  repo.sh(next);
  expectOneEntry(box, repo);
});

test('a commit of another path, after a stop straight after pre-commit, puts the real index back', () => {
  const { repo } = ticked();
  expect(repo.trySh('git commit -F nothing').code).not.toBe(0);
  repo.sh('touch other && git add other && git commit other -m other');
  expect(repo.dirty()).toBe('M  todo.md\n');
  expect(repo.show(':todo.md')).toContain('[x] PKB t-1');
});
