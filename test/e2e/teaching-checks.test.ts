import { expect, test } from 'vitest';
import { count, Sandbox, threeTasks } from '../support/sandbox.js';

test('the block gains its rule for checks with the first check, and keeps it after the last', () => {
  const { repo } = threeTasks({ init: ['--agents'] });
  const state = () => [
    repo.json('instructions', 'check').files[0].state,
    count(repo.read('AGENTS.md'), 'pkb-sync verify'),
  ];
  expect(state()).toEqual(['current', 0]);
  repo.ok('edit', 't-1', '--verify', 'true');
  expect(state()).toEqual(['outdated', 0]);
  repo.ok('instructions', 'write');
  expect(state()).toEqual(['current', 1]);
  expect(repo.read('AGENTS.md')).toMatch(/^3\. Run `git pkb-sync verify`.*\n4\. Commit .*\n5\. .*release/m);
  repo.git('checkout', 'todo.md');
  repo.ok('instructions', 'write');
  expect(state()).toEqual(['current', 1]);
});

const manifest = (test) => JSON.stringify({ scripts: { test } });

test.each([
  [{ 'package.json': manifest('vitest') }, 'npm test'],
  [{ 'package.json': `\ufeff${manifest('vitest')}`, 'bun.lock': '' }, 'bun run test'],
  [{ 'package.json': manifest('echo "Error: no test specified" && exit 1') }, undefined],
  [{ 'package.json': manifest('vitest'), '.pkb-sync.yaml': 'verify: make\n' }, undefined],
  [{ 'package.json': 'null' }, undefined],
])('with %j, init suggests the check %s', (files, command) => {
  const repo = new Sandbox().emptyRepo();
  for (const [name, text] of Object.entries(files)) repo.write(name, text);
  expect(/add `verify: (.*)`/.exec(repo.ok('init'))?.[1]).toBe(command);
});
