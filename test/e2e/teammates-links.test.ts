import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

/** A teammate with no PKB has pushed links, and resolved tasks, whose rows I lack. */
function withTeammate() {
  const { box, repo } = threeTasks();
  const mate = box.clone('mate');
  mate.ok('install');
  mate.append('todo.md', '- [ ] PKB m-1 Theirs\n- [x] PKB m-2 Finished\n- [~] PKB m-3 Replaced\n');
  mate.tick('Two', '~');
  mate.replace(/.*Three\n/, '');
  mate.commit();
  expect(mate.push()).toMatchObject({ code: 0, out: expect.stringContaining('no PKB') });
  return { box, repo, mate };
}

test.each(['--no-rebase', '--rebase'])("after git pull %s, a teammate's tasks are not my drift", (how) => {
  const { box, repo } = withTeammate();
  repo.tick('One');
  repo.commit();
  repo.git('pull', '-q', how);
  box.outage();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('for a teammate who never installed it, the tracked hooks do nothing', () => {
  const { box, repo } = threeTasks({ files: { 'package.json': '{}', '.husky/pre-commit': 'echo theirs ran\n' } });
  const mate = box.clone('mate');
  mate.sh(`cp -R '${repo.path('.husky/_')}' .husky/_ && git config core.hooksPath .husky/_`);
  mate.tick('One');
  expect(mate.commit()).toBe('theirs ran\n');
  expect([mate.push().out, mate.show().includes('[x]')]).toEqual(['', true]);
});

test('renaming todo.md rewrites no link', () => {
  const { repo } = withTeammate();
  repo.sh('git pull -q && git mv todo.md tasks.md');
  repo.replace('todo.md', 'tasks.md', '.pkb-sync.yaml');
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a pull completes my task that a teammate ticked with a PKB of their own', () => {
  const { box, repo } = threeTasks();
  const mate = box.clone('mate');
  mate.sh(`mkdir -p ../their-pkb/tasks && pkb-sync init --pkb ../their-pkb`);
  mate.tick('One');
  expect([mate.commit(), mate.push().code]).toEqual([expect.stringContaining('t-1 not in your PKB'), 0]);
  repo.git('pull', '-q');
  expect(box.status('t-1')).toBe('done');
});
