import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, Sandbox, snapshot, THREE_TASKS } from '../support/sandbox.js';

/** As Node on Windows: no file shows a run bit, and asking for X_OK asks only whether the file exists. */
const AS_ON_WINDOWS = `const fs = require('node:fs');
const { statSync, accessSync } = fs;
Object.defineProperty(process, 'platform', { value: 'win32' });
fs.statSync = (...args) => {
  const found = statSync(...args);
  if (found?.isFile() && typeof found.mode === 'number') found.mode &= ~0o111;
  return found;
};
fs.accessSync = (path, mode = 0) => accessSync(path, mode & ~fs.constants.X_OK);`;
const MINE = '#!/bin/sh\necho ran mine\n';

function onWindows(files, more = '') {
  const box = new Sandbox();
  box.addRow('t-1');
  const repo = box.emptyRepo();
  repo.write('todo.md', THREE_TASKS);
  for (const [path, text] of Object.entries(files)) repo.write(path, text, 0o755);
  put(join(box.root, 'windows.cjs'), AS_ON_WINDOWS + more);
  return { box, repo, windows: repo.with({ NODE_OPTIONS: `--require ${join(box.root, 'windows.cjs')}` }) };
}

test.each(['pre-commit', 'commit-msg', 'pre-commit.exe'])('on Windows an existing %s keeps running', (name) => {
  const { box, repo, windows } = onWindows({ 'package.json': '{}', [`.git/hooks/${name}`]: MINE });
  const before = snapshot(repo.path('.git/hooks'));
  windows.ok('init', '--pkb', box.pkb);
  expect([repo.has('.husky'), repo.has('.git/hooks.before-pkb-sync')]).toEqual([false, false]);
  // Git here needs the bit that git on Windows does not.
  repo.sh('chmod +x .git/hooks/*');
  windows.ok('doctor');
  repo.tick('One');
  expect([repo.commit(), box.status('t-1')]).toEqual([expect.stringContaining('ran mine'), 'done']);
  windows.ok('uninstall');
  expect(snapshot(repo.path('.git/hooks'))).toEqual(before);
});

test("on Windows husky's files count as set up", () => {
  const { box, windows } = onWindows({ 'package.json': '{}' });
  windows.ok('init', '--pkb', box.pkb);
  expect([windows.json('install').changes, windows.json('doctor').ok]).toEqual([[], true]);
});

test('on Windows a file that another program has open for a moment is still replaced', () => {
  const isOpen = `const { renameSync } = fs;
  let refusals = 3;
  fs.renameSync = (from, to) => {
    if (to.endsWith('todo.md') && refusals-- > 0) throw Object.assign(new Error('in use'), { code: 'EPERM' });
    renameSync(from, to);
  };`;
  const { box, repo, windows } = onWindows({}, isOpen);
  repo.ok('init', '--pkb', box.pkb);
  windows.ok('add', 'Four');
  expect(repo.read()).toContain('Four');
});

test("on Windows git's own sh serves where the PATH has none", () => {
  const { box, repo, windows } = onWindows({
    'Git/bin/sh.exe': `#!/bin/sh\nPATH='${process.env.PATH}' exec sh "$@"\n`,
  });
  repo.ok('init', '--pkb', box.pkb);
  repo.append('.pkb-sync.yaml', 'verify: echo ran >../proof\n');
  repo.sh('mkdir ../path && ln -s "$(command -v git)" ../path');
  const bare = windows.with({ PATH: join(box.root, 'path'), GIT_EXEC_PATH: repo.path('Git/mingw64/libexec/git-core') });
  bare.ok('doctor');
  bare.ok('verify', 'One');
  expect(repo.read('../proof')).toBe('ran\n');
});
