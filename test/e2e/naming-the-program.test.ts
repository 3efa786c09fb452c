import { expect, test } from 'vitest';
import { CLI, firstFix, threeTasks } from '../support/sandbox.js';

test('with no pkb-sync on the PATH, a fix uses the git alias wherever that works', () => {
  const { box, repo: main } = threeTasks();
  box.env.PATH = process.env.PATH;
  const repo = main.worktree('side');
  repo.tick('Two', '~');
  repo.commit();
  const fix = () => firstFix(repo.cli('check').out);
  expect(firstFix(repo.push().out)).toBe('git pkb-sync resolve t-2 --cancel');

  repo.write('node_modules/.bin/pkb-sync', '');
  expect(fix()).toBe('git pkb-sync resolve t-2 --cancel');
  for (const damage of [
    'echo exit > .git/pkb-sync/hooks/run',
    'echo /gone > .git/pkb-sync/hooks/program',
    'git config --unset alias.pkb-sync',
  ]) {
    main.ok('install');
    main.sh(damage);
    expect(fix(), damage).toBe('npx pkb-sync resolve t-2 --cancel');
  }
  repo.sh('rm -r node_modules');
  expect(fix()).toBe(`node ${CLI} resolve t-2 --cancel`);

  main.ok('install');
  repo.sh(fix());
  expect(box.status('t-2')).toBe('cancelled');
});

test('the help leads with the commands of a normal day', () => {
  const { repo } = threeTasks();
  const [, heading, list] = /\n\n(?!Options)([\w ]+):\n((?: .*\n)+)/.exec(repo.sh('git pkb-sync help'));
  expect([heading, list.match(/(?<=^ {2})\w+/gm).join(' ')]).toEqual([
    'Every day',
    'add board pull verify release status show log',
  ]);
});
