import { statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { put, Sandbox, snapshot, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const REFUSE = 'test ! -e refuse';
const HOOKS = {
  'sh that ends in exec': `#!/bin/sh\necho "ran $(basename "$0")"\nexec ${REFUSE}\n`,
  'sh that ends in exit, with no final newline': `#!/bin/sh\necho "ran \${0##*/}"\n${REFUSE} || exit 3\nexit 0`,
  'bash that relies on -e': `#!/usr/bin/env bash\nset -euo pipefail\nwords=(ran pre-commit)\necho "\${words[*]}"\n${REFUSE}\ntrue\n`,
  'sh with -e in its first line': `#!/bin/sh -e\necho ran pre-commit\n${REFUSE}\ntrue\n`,
  'bash that runs unless it is sourced': `#!/bin/bash\nmain() { echo ran pre-commit; ${REFUSE}; }\n(return 0 2>/dev/null) || main\n`,
  'Node with a helper beside it': `#!/usr/bin/env node\nconsole.log(require('./helper.js'), require('path').basename(__filename));\nprocess.exit(+require('fs').existsSync('refuse'));\n`,
};

function expectBothRun(box, repo) {
  repo.tick('One');
  repo.write('refuse', '');
  expect(repo.trySh('git commit -am work').code).toBe(1);
  expect([repo.git('diff', '--cached'), box.status('t-1')]).toEqual(['', 'queued']);
  expect(repo.sh('rm refuse && git commit -qam work')).toMatch(/^ran pre-commit\npkb-sync: .*t-1 done\n$/);
}

describe.each(Object.entries(HOOKS))('%s', (_, text) => {
  test('still runs, can refuse, and comes back byte for byte', () => {
    const box = new Sandbox();
    box.addRow('t-1');
    const repo = box.emptyRepo();
    repo.write('todo.md', THREE_TASKS);
    repo.write('.git/hooks/pre-commit', text, 0o750);
    repo.write('.git/hooks/helper.js', 'module.exports = "ran";');
    const before = snapshot(repo.path('.git/hooks'));
    repo.ok('init', '--pkb', box.pkb);
    repo.commit();
    expectBothRun(box, repo);

    repo.sh('chmod -x .git/hooks/pre-push && pkb-sync doctor --fix && pkb-sync install && pkb-sync uninstall');
    expect(snapshot(repo.path('.git/hooks'))).toEqual(before);
    expect(statSync(repo.path('.git/hooks/pre-commit')).mode & 0o777).toBe(0o750);
    expect([repo.has('.gitattributes'), repo.has('.git/hooks.before-pkb-sync')]).toEqual([false, false]);
  });
});

test('under husky, with steps added after init', () => {
  const original = 'echo ran pre-commit\n';
  const { box, repo } = threeTasks({ files: { '.husky/pre-commit': original } });
  repo.append('.husky/pre-commit', `${REFUSE}\nexec true\n`);
  expectBothRun(box, repo);
  repo.ok('uninstall');
  expect(repo.read('.husky/pre-commit')).toBe(`${original}${REFUSE}\nexec true\n`);
  expect([repo.has('.husky/pre-push'), repo.commit()]).toEqual([false, 'ran pre-commit\n']);
});

test('husky that we brought is taken away again', () => {
  const { repo } = threeTasks({ files: { 'package.json': '{}', '.gitattributes': '*.png binary' } });
  repo.ok('uninstall');
  expect([repo.has('.husky'), repo.trySh('git config core.hooksPath').code, repo.read('.gitattributes')]).toEqual([
    false,
    1,
    '*.png binary',
  ]);
});

test('a link to a dispatcher keeps its name, and a hook that was off stays off', () => {
  const { box, repo } = threeTasks({
    files: { 'package.json': '{}', '.git/hooks/dispatch': HOOKS['sh that ends in exec'] },
  });
  repo.ok('uninstall');
  symlinkSync('dispatch', repo.path('.git/hooks/pre-commit'));
  repo.write('.git/hooks/pre-push', '#!/bin/sh\nexit 1\n', 0o644);
  repo.ok('install');
  expect(repo.has('.husky')).toBe(false);
  expectBothRun(box, repo);
  expect(repo.push().code).toBe(0);
  repo.ok('uninstall');
  expect(repo.sh('readlink .git/hooks/pre-commit')).toBe('dispatch\n');
});

test.each(['.git/hooks', '.husky'])(
  "a pre-push hook in %s gets git's input and arguments, and so does the gate",
  (folder) => {
    const { repo } = threeTasks({ files: { [`${folder}/pre-push`]: '#!/bin/sh\necho "to $1"\nexec cat\n' } });
    repo.tick('One', '~');
    repo.commit();
    const { code, out } = repo.push();
    expect(code).toBe(1);
    expect(out).toMatch(/to origin\nHEAD \w+ refs\/heads\/main \w+\n[\s\S]*undecided/);
  },
);

test('a post-commit hook that fails or pushes finds the checkpoint finished', () => {
  const { repo } = threeTasks({
    files: { '.git/hooks/post-commit': '#!/bin/sh\ngit status --porcelain\ngit push -q\nexit 1\n' },
  });
  repo.tick('One');
  expect(repo.commit()).toBe('pkb-sync: [x] One → devlog.md, t-1 done\n');
  expect(repo.git('rev-parse', 'origin/main')).toBe(repo.git('rev-parse', 'HEAD'));
});

test('such a guard that is added after init is found and mended by doctor', () => {
  const { box, repo } = threeTasks({ files: { '.git/hooks/pre-commit': '#!/bin/bash\n' } });
  repo.append('.git/hooks/pre-commit', HOOKS['bash that runs unless it is sourced'].replace(/.*\n/, ''));
  expect(repo.cli('doctor')).toMatchObject({ code: 1, out: expect.stringContaining('asks whether it is sourced') });
  repo.ok('doctor', '--fix');
  expectBothRun(box, repo);
});

test('hooks that several clones share stay until the last one uninstalls', () => {
  const box = new Sandbox();
  const shared = join(box.home, 'hooks');
  put(join(shared, 'pre-commit'), '#!/bin/sh\ntrue\n', 0o755);
  const before = snapshot(shared);
  const [a, b] = ['a', 'b'].map((name) => box.emptyRepo(name));
  a.git('config', '--global', 'core.hooksPath', shared);
  for (const repo of [a, b]) repo.ok('init', '--pkb', box.pkb);
  b.ok('uninstall');
  for (const repo of [a, b]) repo.sh('echo "- [x] Local" >> todo.md && git add -A && git commit -m work');
  expect([a.logged(), b.logged()]).toEqual([['done Local'], []]);
  a.ok('uninstall');
  expect(snapshot(shared)).toEqual(before);
});
