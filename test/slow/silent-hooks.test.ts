import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

const HUSKY = { files: { 'package.json': '{}' } };
const crlf = (path) => `awk '{ printf "%s\\r\\n", $0 }' ${path} > tmp && cat tmp > ${path} && rm tmp`;

test.each([
  ['core.hooksPath moved', {}, 'git config core.hooksPath .git/elsewhere', '.git/elsewhere/pre-commit is missing'],
  ['core.hooksPath unset under husky', HUSKY, 'git config --unset core.hooksPath', 'core.hooksPath'],
  ['the run bit lost', {}, 'chmod -x .git/hooks/post-commit', 'not executable'],
  ["the run bit lost on husky's stub", HUSKY, 'chmod -x .husky/_/pre-commit', 'not executable'],
  ['CRLF in a script', {}, `echo true >> .git/hooks/pre-commit && ${crlf('.git/hooks/pre-commit')}`, 'CRLF'],
  ['.husky/_ missing', HUSKY, 'rm -r .husky/_', '.husky/_ is missing'],
  ['an earlier exit', HUSKY, '(echo "exit 0"; cat .husky/pre-commit) > tmp && mv tmp .husky/pre-commit', '`exit`'],
  ['a hook rewritten', {}, 'printf "#!/bin/sh\\nexit 0\\n" > .git/hooks/pre-commit', 'another tool'],
  ["husky's stub rewritten", HUSKY, 'printf "#!/bin/sh\\nexit 0\\n" > .husky/_/pre-commit', 'another tool'],
  ['a stale Node path', {}, 'printf "/old/node\\n/old/pkb-sync\\n" > .git/pkb-sync/hooks/program', '/old/node'],
  ['our scripts deleted', {}, 'rm .git/pkb-sync/hooks/lib', 'hook scripts'],
  ['the driver unset', {}, 'git config --remove-section merge.pkb-sync-todo', 'merge driver'],
  ['merge=union added', {}, 'echo "*.md merge=union" >> .gitattributes', 'merge=union'],
])('doctor finds %s, and --fix makes commits work again', (_, options, damage, message) => {
  const { box, repo } = threeTasks(options);
  repo.sh(damage);
  expect(repo.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
  repo.ok('doctor', '--fix');
  repo.tick('One');
  repo.commit();
  expect([box.status('t-1'), repo.dirty(), repo.cli('doctor').code]).toEqual(['done', '', 0]);
});

test("doctor runs the hooks but none of the user's steps, and sees what no file shows", () => {
  const { box, repo } = threeTasks({
    files: { '.husky/pre-commit': 'touch ran\n', '.husky/post-commit': 'touch ran\n' },
  });
  expect([repo.cli('doctor').code, repo.has('ran')]).toEqual([0, false]);
  repo.write('../home/.config/husky/init.sh', 'export HUSKY=0\n');
  expect(repo.cli('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('ends before it reaches pkb-sync'),
  });
  expect(box.status('t-1')).toBe('queued');
});

test('doctor reports the PKB, failed echoes, stale bindings and a broken config; status notices missing hooks', () => {
  const { box, repo } = threeTasks();
  const failed = () => repo.json('doctor').checks.flatMap(({ name, ok }) => (ok ? [] : name));
  repo.ok('pull', 't-2');
  const restore = box.outage();
  repo.ok('done', 't-1');
  expect(failed()).toEqual(['pkb', 'echoes']);
  restore();
  box.setStatus('t-2', 'done');
  expect(repo.cli('doctor', '--fix').stdout).toContain('Marked t-1 done');
  expect(failed()).toEqual(['bindings']);
  repo.sh('rm .git/hooks/pre-push');
  expect(repo.cli('status').stderr).toContain('pkb-sync doctor');
  repo.write('.pkb-sync.yaml', 'a: b');
  expect(failed()).toEqual(['config', 'hooks']);
});
