import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { count, PROJECT, Sandbox, snapshot, THREE_TASKS, threeTasks } from '../support/sandbox.js';

function expectChecksAndCheckpoint(box, repo) {
  repo.tick('One');
  repo.sh('git add todo.md && touch .git/refuse');
  repo.tick('Two');
  expect(repo.trySh('git commit -m work').code).toBe(1);
  expect([repo.show(':devlog.md'), box.status('t-1')]).toEqual(['# Devlog\n', 'queued']);
  repo.sh('rm .git/refuse && git commit -m work');
  expect([count(repo.show('HEAD:devlog.md'), 'PKB t-'), box.evidenceCount('t-1'), box.status('t-2')]).toEqual([
    1,
    1,
    'queued',
  ]);
  expect([repo.dirty(), count(repo.read(), '[x]')]).toEqual([' M todo.md\n', 1]);
}

test('lint-staged reformats first, and its result is what is archived', () => {
  const { box, repo } = threeTasks({
    files: {
      'package.json': JSON.stringify({ 'lint-staged': { 'todo.md': 'sh format.sh' } }),
      'format.sh': 'test ! -e .git/refuse && sed s/^#.Todo/#\\ Tasks/ todo.md > .git/tmp && cat .git/tmp > todo.md\n',
      '.husky/pre-commit': `'${join(PROJECT, 'node_modules/.bin/lint-staged')}' --quiet\n`,
    },
  });
  repo.replace('# Todo\n\n', '# Todo\n\nA\n\nB\n\n');
  repo.git('commit', '--no-verify', '-am', 'room between the edits');
  expectChecksAndCheckpoint(box, repo);
  expect(repo.show()).toMatch(/^# Tasks/);
});

const MANAGERS = {
  lefthook: { 'lefthook.yml': 'pre-commit:\n  commands:\n    check:\n      run: test ! -e .git/refuse\n' },
  'pre-commit': {
    '.pre-commit-config.yaml':
      'repos:\n- repo: local\n  hooks:\n  - { id: c, name: c, language: system, pass_filenames: false, entry: test ! -e .git/refuse }\n',
  },
};

// .ci/run installs both tools.
describe.each(Object.entries(MANAGERS))('%s', (tool, files) => {
  const isMissing = !process.env.CI && spawnSync(tool, ['--version']).error;

  test.skipIf(isMissing)('installed before us, it keeps its checks and gets its bytes back', () => {
    const box = new Sandbox();
    for (const id of ['t-1', 't-2']) box.addRow(id);
    const repo = box.emptyRepo();
    for (const [name, text] of Object.entries({ ...files, 'package.json': '{}', 'todo.md': THREE_TASKS }))
      repo.write(name, text);
    repo.sh(`${tool} install`);
    const before = snapshot(repo.path('.git/hooks'));
    repo.ok('init', '--pkb', box.pkb);
    repo.commit();
    expectChecksAndCheckpoint(box, repo);
    repo.sh('pkb-sync doctor --fix && pkb-sync install && pkb-sync uninstall');
    expect(snapshot(repo.path('.git/hooks'))).toEqual(before);
  });

  test.skipIf(isMissing)('installed after us, it replaces our hook, and doctor --fix puts both right', () => {
    const { box, repo } = threeTasks({ files });
    repo.sh(`${tool} install`);
    expect(repo.cli('doctor').code).toBe(1);
    repo.ok('doctor', '--fix');
    expectChecksAndCheckpoint(box, repo);
  });
});
