import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lacks, put, Repo, Sandbox, THREE_TASKS } from '../support/sandbox.js';

const [COMPOSED, DECOMPOSED] = ['Caf\u00e9', 'Cafe\u0301'];

/** As on macOS: both spellings name one folder, the disk gives the decomposed one, and git the other. */
function asOnMacOs(box) {
  symlinkSync(DECOMPOSED, join(box.root, COMPOSED));
  const git = new Repo(box, box.root).sh('command -v git').trim();
  const respelled = `out=$('${git}' "$@") || exit\nprintf '%s\\n' "$out" | sed 's/${DECOMPOSED}/${COMPOSED}/'\nexit`;
  const script = `case "$*" in *rev-parse*|*'worktree list'*) ${respelled} ;; esac\nexec '${git}' "$@"`;
  put(join(box.root, 'bin/git'), `#!/bin/sh\n${script}\n`, 0o755);
  put(join(box.root, 'macos.cjs'), "Object.defineProperty(process, 'platform', { value: 'darwin' });");
  box.env.NODE_OPTIONS = `--require ${join(box.root, 'macos.cjs')}`;
}

test('a repository under a folder with a decomposed name', () => {
  const box = new Sandbox();
  box.addRow('t-1');
  mkdirSync(join(box.root, DECOMPOSED));
  if (process.platform !== 'darwin') asOnMacOs(box);
  const repo = box.emptyRepo(`${DECOMPOSED}/app`);
  repo.write('docs/todo.md', THREE_TASKS);
  repo.write('package.json', '{}');
  repo.in('docs').ok('init', '--pkb', box.pkb, '--todo', 'todo.md');
  repo.commit();
  const side = repo.worktree(`${DECOMPOSED}/side`);
  side.ok('doctor');
  side.tick('One', 'x', 'docs/todo.md');
  side.commit();
  expect([box.status('t-1'), side.dirty(), repo.json('install').changes]).toEqual(['done', '', []]);
});

const TOO_OLD = /needs git 2\.31 or later, and this is git 2\./;

test('git 2.30 is named as too old, and a git PKB refuses it', () => {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  const git = repo.sh('command -v git').trim();
  const script = `[ "$1" != --version ] || exec echo 'git version 2.30.1 (Apple Git-130)'\nexec '${git}' "$@"`;
  put(join(box.root, 'bin/git'), `#!/bin/sh\n${script}\n`, 0o755);
  expect(repo.ok('init', '--pkb', 'git:origin')).toMatch(TOO_OLD);
  for (const command of [['doctor'], ['add', 'One']])
    expect(repo.cli(...command)).toMatchObject({ code: 1, out: expect.stringMatching(TOO_OLD) });
});

test.skipIf(lacks('oldgit'))('a git that lacks our options is named as the cause', () => {
  const repo = new Sandbox().emptyRepo();
  repo.sh('ln -s "$(command -v oldgit)" ../bin/git');
  expect(repo.cli('init')).toMatchObject({ code: 1, stderr: expect.stringMatching(TOO_OLD) });
});
