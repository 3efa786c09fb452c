import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { count, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const WITHOUT_ONE = '# Todo\n\n- [ ] PKB t-2 — Two\n- [ ] PKB t-3 — Three\n';

function expectArchivedOnce(box, repo) {
  expect(repo.show()).toBe(WITHOUT_ONE);
  expect(count(repo.show('HEAD:devlog.md'), '- [x] PKB t-1 — One\n  - a note\n')).toBe(1);
  expect([box.status('t-1'), box.evidenceCount('t-1'), box.status('t-2')]).toEqual(['done', 1, 'queued']);
}

test.each([
  'git add todo.md && git commit -m work',
  'git commit -am work',
  'git commit -i todo.md -m work',
  'git commit --amend -am work',
  'git commit todo.md -m work',
  'mkdir sub && cd sub && git commit ../todo.md -m work',
  'git --literal-pathspecs -c core.editor=true -c core.sshCommand=ssh commit -am work',
  'GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=credential.helper GIT_CONFIG_VALUE_0=store git commit -am work',
])('%s archives and echoes in that commit', (line) => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  const out = repo.sh(line);
  expectArchivedOnce(box, repo);
  expect(repo.trySh('git diff-index --quiet HEAD').code).toBe(0);
  expect(repo.dirty()).toBe('');
  expect(out).toContain(`[main ${repo.git('rev-parse', '--short', 'HEAD').trim()}]`);
  expect(out.match(/^pkb-sync.*/gm)).toEqual(['pkb-sync: [x] One → devlog.md, t-1 done']);
  expect(box.rowText('t-1')).toContain(
    `Ticked as done: One\n\nCommit: ${repo.git('rev-parse', 'HEAD')}Branch: main\nReceipt: pkb-sync `,
  );
});

test('commit <paths> from a linked worktree keeps a separately staged devlog edit', () => {
  const { box, repo } = threeTasks();
  const side = repo.worktree('side');
  side.append('devlog.md', '\nMy prose.\n');
  side.tick('One');
  side.sh('git add devlog.md && git commit todo.md -m work');
  expectArchivedOnce(box, side);
  expect(side.show('HEAD:devlog.md')).not.toContain('My prose');
  expect(side.show(':devlog.md')).toMatch(/My prose[\s\S]*One/);
  expect(side.dirty()).toBe('M  devlog.md\n');
});

test('the first commit of a repository', () => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2']) box.addRow(id);
  const repo = box.emptyRepo();
  repo.write('todo.md', THREE_TASKS.replace('[ ]', '[x]'));
  repo.ok('init', '--pkb', box.pkb);
  repo.commit();
  expectArchivedOnce(box, repo);
  expect(repo.dirty()).toBe('');
});

test.each(['git config core.autocrlf true', 'echo "*.md eol=crlf" >> .gitattributes'])(
  'under %s the work tree stays CRLF',
  (line) => {
    const { box, repo } = threeTasks();
    repo.sh(`${line} && rm todo.md devlog.md && git checkout -q todo.md devlog.md`);
    repo.tick('One');
    repo.commit();
    expectArchivedOnce(box, repo);
    expect(repo.read()).toBe(WITHOUT_ONE.replaceAll('\n', '\r\n'));
    expect(repo.read('devlog.md')).not.toMatch(/[^\r]\n/);
    expect(repo.dirty()).toBe('');
  },
);

test.each(['git commit -m work', 'printf "y\\n" | git commit -p -m work other'])(
  '%s leaves unstaged edits unstaged and unechoed',
  (line) => {
    const { box, repo } = threeTasks({ files: { other: 'a\n' } });
    repo.tick('One');
    repo.git('add', 'todo.md');
    repo.tick('Two');
    repo.append('devlog.md', '\nMy prose.\n');
    repo.write('other', 'b\n');
    repo.sh(line);
    expectArchivedOnce(box, repo);
    expect(repo.read()).toBe(WITHOUT_ONE.replace('[ ]', '[x]'));
    expect(repo.read('devlog.md')).toMatch(/My prose[\s\S]*One/);
    expect(repo.git('diff', '--cached')).toBe('');
  },
);

test('an unstaged note on the archived task moves with it, unstaged', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.git('add', 'todo.md');
  repo.replace('a note\n', 'a note\n  - late thought\n');
  repo.git('commit', '-m', 'work');
  expectArchivedOnce(box, repo);
  expect(repo.read('devlog.md')).toContain('  - a note\n  - late thought\n');
  expect(repo.dirty()).toBe(' M devlog.md\n');
});

test('an unstaged open child keeps its item in the work tree', () => {
  const { repo } = threeTasks();
  repo.tick('One');
  repo.git('add', 'todo.md');
  repo.replace('a note\n', 'a note\n  - [ ] More to do\n');
  const before = repo.read();
  repo.git('commit', '-m', 'work');
  expect([repo.show(), repo.read()]).toEqual([WITHOUT_ONE, before]);
});

test('--no-verify changes and echoes nothing', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.git('commit', '--no-verify', '-am', 'work');
  expect([repo.show().includes('[x]'), box.status('t-1'), repo.dirty()]).toEqual([true, 'queued', '']);
});

test('a commit that leaves todo.md alone is unchanged, silent, and starts no Node', () => {
  const { repo } = threeTasks({ files: { 'package.json': '{}' } });
  repo.tick('One');
  repo.git('commit', '--no-verify', '-am', 'tick');
  repo.write('.git/spy', '#!/bin/sh\necho node started\n', 0o755);
  repo.replace(/^.*/, repo.path('.git/spy'), '.git/pkb-sync/hooks/program');
  repo.write('other', 'a');
  expect(repo.commit()).toBe('');
  expect(repo.git('show', '--name-only', '--format=')).toBe('other\n');
  repo.tick('Two');
  expect(repo.commit()).toContain('node started');
});

test('PKB_SYNC=0, or a branch with no config, turns the hooks off', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.with({ PKB_SYNC: '0' }).sh('git commit -am work && git push -q');
  repo.tick('Two');
  repo.sh('git rm -q .pkb-sync.yaml && git commit -am work && git push -q');
  expect([count(repo.show(), '[x]'), box.status('t-1'), box.status('t-2')]).toEqual([2, 'queued', 'queued']);
});

test('after `checkpoint`, a commit of todo.md alone takes the entry along, and only that', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.ok('checkpoint');
  repo.append('devlog.md', '\nMy prose.\n');
  repo.git('commit', 'todo.md', '-m', 'work');
  expectArchivedOnce(box, repo);
  expect(repo.git('diff', '--stat')).toContain('2 insertions');
});

test('a tick that is staged and then archived by hand is one entry', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.git('add', 'todo.md');
  repo.ok('checkpoint');
  repo.git('commit', '-m', 'work');
  expectArchivedOnce(box, repo);
  expect(repo.dirty()).toBe('');
});

test('the same title resolved twice is two entries, and a twin that is not staged stays', () => {
  const repo = new Sandbox().repo('- [ ] Weed\n- [ ] Weed\n');
  repo.tick('Weed');
  repo.git('add', 'todo.md');
  repo.replace('[ ]', '[x]');
  repo.git('commit', '-m', 'one');
  expect(repo.read()).toBe('- [x] Weed\n');
  repo.commit();
  expect(repo.logged()).toEqual(['done Weed', 'done Weed']);
});

test('only [x] is echoed, leaves first, and never onto a closed or handed-off row', () => {
  const box = new Sandbox();
  const statuses = {
    'p-1': 'queued',
    'c-1': 'queued',
    's-1': 'queued',
    'a-1': 'queued',
    'k-1': 'dead',
    'm-1': 'merge_ready',
    'w-1': 'waiting',
  };
  for (const [id, status] of Object.entries(statuses))
    box.addRow(id, { status, parent: id === 'c-1' ? 'p-1' : undefined });
  const repo = box.repo('');
  repo.write(
    'todo.md',
    '- [x] PKB p-1 P\n  - [x] PKB c-1 C\n  - [~] PKB s-1 S\n- [>] PKB a-1 A\n- [x] PKB k-1 K\n- [x] PKB m-1 M\n- [x] PKB w-1 W\n',
  );
  chmodSync(repo.path('todo.md'), 0o755);
  repo.commit();
  expect(Object.keys(statuses).map((id) => box.status(id))).toEqual([
    'done',
    'done',
    'queued',
    'queued',
    'dead',
    'merge_ready',
    'done',
  ]);
  expect([repo.read(), repo.dirty()]).toEqual(['', '']);
});

test('after `checkpoint`, the entry of a task that was reworded as it was ticked goes along too', () => {
  const repo = new Sandbox().repo('- [ ] Fix the bug\n');
  repo.write('todo.md', '- [x] Fixed the bug\n');
  repo.sh('pkb-sync checkpoint && git commit todo.md -m work');
  expect([repo.show('HEAD:devlog.md').includes('Fixed the bug'), repo.dirty()]).toEqual([true, '']);
});
