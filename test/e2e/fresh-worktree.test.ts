import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstFix, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

function expectWholeJob(box, repo) {
  repo.tick('One');
  repo.tick('Two', '~');
  repo.commit();
  expect([box.status('t-1'), repo.dirty()]).toEqual(['done', '']);
  repo.sh(firstFix(repo.push().out));
  expect([repo.push().code, box.status('t-2')]).toEqual([0, 'cancelled']);
}

test.each([
  ['husky', { 'package.json': '{}' }],
  ['plain hooks, with no package.json', {}],
])('under %s, a new worktree with no node_modules runs every hook', (_, files) => {
  const { box, repo } = threeTasks({ files, name: "my app's folder" });
  expect(repo.has('.husky/_')).toBe('package.json' in files);
  expectWholeJob(box, repo.worktree('side'));
});

test('a worktree made before the install gets the hooks too', () => {
  const { box, repo } = threeTasks({ files: { 'package.json': '{}' } });
  const side = repo.with({ HUSKY: '0' }).worktree('side');
  repo.ok('install');
  expectWholeJob(box, side.with({ HUSKY: '1' }));
});

test("a GUI's PATH, with neither Node nor pkb-sync, is enough for the hooks and their fixes", () => {
  const { box, repo } = threeTasks({ files: { 'package.json': '{}' } });
  const bin = join(box.root, 'short');
  mkdirSync(bin);
  for (const name of ['git', 'sh', 'basename', 'dirname'])
    symlinkSync(repo.sh(`command -v ${name}`).trim(), join(bin, name));
  expectWholeJob(box, repo.with({ PATH: bin }));
});

test('a package.json and husky below the git root', () => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const repo = box.emptyRepo();
  repo.write('web/package.json', '{}');
  repo.write('web/.husky/pre-commit', 'cd web\necho linted\n');
  repo.write('web/my tasks.md', THREE_TASKS);
  repo.git('config', 'core.hooksPath', 'web/.husky/_');
  repo.in('web').ok('init', '--todo', 'my tasks.md', '--pkb', '../../pkb');
  repo.commit();
  const side = repo.worktree('side');
  side.tick('One', 'x', 'web/my tasks.md');
  expect(side.in('web').commit()).toMatch(/^linted\n.*t-1 done/);
});

test('no tracked hook is written over while a sparse checkout leaves its folder out', () => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const repo = box.emptyRepo();
  repo.write('todo.md', THREE_TASKS);
  repo.write('my hooks/pre-commit', '#!/bin/sh\necho mine\n');
  repo.sh('chmod +x my*/pre-commit && git config core.hooksPath "my hooks"');
  repo.ok('init', '--pkb', box.pkb);
  repo.commit();
  repo.git('sparse-checkout', 'set', '--cone', 'src');
  const { code, out } = repo.cli('doctor', '--fix');
  expect([code, repo.dirty()]).toEqual([1, '']);
  repo.sh(/`(git -C [^`]+)`/.exec(out)[1]);
  repo.tick('One');
  expect(repo.commit()).toMatch(/^mine\n.*t-1 done/);
});

test('a clone with core.autocrlf=true still has hooks that run', () => {
  const { box } = threeTasks({ files: { 'package.json': '{}', '.husky/pre-commit': 'true\n\ntrue\n' } });
  const clone = box.clone('windows', '-c', 'core.autocrlf=true');
  expect(clone.read('.pkb-sync.yaml')).toContain('\r\n');
  clone.ok('install', '--pkb', box.pkb);
  expect(clone.dirty()).toBe('');
  expectWholeJob(box, clone);
});
