// The hooks under other programs, other settings and damaged state.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { failing } from '../support/faults.js';
import { CLI, lacks, put, Repo, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const HUSKY = { files: { 'package.json': '{}' } };

test('a damaged code cache is dropped', () => {
  const { box, repo } = threeTasks();
  const cache = repo.path('.git/pkb-sync/cache');
  // The sandboxes share theirs.
  fs.unlinkSync(cache);
  repo.tick('One');
  repo.commit();
  const files = fs
    .readdirSync(cache)
    .map((name) => join(cache, name))
    .filter((path) => fs.statSync(path).size > 0);
  expect(files).not.toEqual([]);
  for (const path of files) put(path, fs.readFileSync(path).fill(0, 1000));
  repo.tick('Two');
  expect([repo.commit(), box.status('t-2')]).toEqual(['pkb-sync: [x] Two → devlog.md, t-2 done\n', 'done']);
  for (const path of files) expect(fs.readFileSync(path).subarray(1000).some(Boolean)).toBe(true);
});

test.each(['GIT_GLOB_PATHSPECS', 'GIT_ICASE_PATHSPECS'])('%s brings no message and leaves no trace', (name) => {
  const repo = threeTasks().repo.with({ [name]: '1' });
  repo.tick('One');
  expect(repo.trySh("git add -u && git commit -m ''").out).not.toContain('fatal');
  expect(repo.dirty()).toBe('M  todo.md\n');
  expect(repo.commit()).toBe('pkb-sync: [x] One → devlog.md, t-1 done\n');
});

test('git in another language is understood', ({ skip }) => {
  const { box } = threeTasks();
  const german = { LC_ALL: 'C.UTF-8', LANGUAGE: 'de' };
  const outside = new Repo(box, box.home, german);
  skip(outside.trySh('git status').out.includes('not a git'), 'this git has no German');
  expect(outside.cli('status')).toMatchObject({ code: 2, out: expect.stringContaining('git init') });
  const bare = box.clone('bare.git', '--bare').with(german);
  bare.worktree('side').ok('init', '--pkb', box.pkb);
  expect(bare.push('origin', 'side')).toMatchObject({ code: 0, out: '' });
});

// .ci/run gives a current git this name.
test.skipIf(lacks('newgit')).each(['cherry-pick side', 'revert side'])(
  'under reftable, `git %s` is concluded as it is',
  (line) => {
    const box = new Sandbox();
    box.addRow('t-1');
    put(join(box.root, 'bin/git'), '#!/bin/sh\nexec newgit "$@"\n', 0o755);
    box.env.GIT_DEFAULT_REF_FORMAT = 'reftable';
    box.setUp(THREE_TASKS, { files: { a: '1' }, name: 'app', pkb: box.pkb, init: [] });
    const repo = new Repo(box, join(box.root, 'app'));
    repo.sh(
      'git checkout -b side && echo 2 > a && git commit -am two && git checkout main && echo 3 > a && git commit -am three',
    );
    expect([repo.has('.git/reftable'), repo.trySh(`git ${line}`).code]).toEqual([true, 1]);
    repo.tick('One');
    repo.commit();
    expect([repo.show(), box.status('t-1')]).toEqual([expect.stringContaining('[x] PKB t-1'), 'queued']);
    repo.append('todo.md', '- [ ] Next\n');
    repo.commit();
    expect(box.status('t-1')).toBe('done');
  },
);

test.skipIf(lacks('git-lfs')).each([
  ['husky', HUSKY, {}],
  ['plain hooks and PKB_SYNC=0', {}, { PKB_SYNC: '0' }],
])('Git LFS, taken up after init, still uploads under %s', (_, options, env) => {
  const { box, repo } = threeTasks(options);
  repo.sh("git lfs install --skip-repo && git lfs track '*.bin' && echo content > a.bin");
  repo.commit();
  expect(repo.with(env).push().code).toBe(0);
  expect([repo.show('HEAD:a.bin'), box.clone('other').read('a.bin')]).toEqual([
    expect.stringContaining('oid sha256'),
    'content\n',
  ]);
});

test.skipIf(lacks('lefthook'))('the hooks outlast an edit of lefthook.yml, and `lefthook install`', () => {
  const job = (name) => `${name}:\n  commands:\n    a:\n      run: "true"\n`;
  const { box, repo } = threeTasks({ files: { 'lefthook.yml': job('pre-commit') } });
  repo.sh('lefthook install && pkb-sync doctor --fix');
  repo.append('lefthook.yml', job('pre-push') + job('post-commit'));
  // lefthook overlooks an edit within the second of its install.
  fs.utimesSync(repo.path('lefthook.yml'), 1, 1);
  repo.tick('One');
  expect(repo.commit()).toContain('put its lines back');
  repo.tick('Two');
  repo.tick('Three', '~');
  expect(repo.commit()).not.toContain('rewrote');
  expect([box.status('t-1'), box.status('t-2'), repo.push().out]).toEqual([
    'done',
    'done',
    expect.stringContaining('undecided'),
  ]);
  repo.sh('lefthook install');
  expect([repo.commit(), repo.cli('doctor').code]).toEqual([expect.stringContaining('put its lines back'), 0]);
});

describe.each(['node12', 'node16', 'node18'])('%s', (name) => {
  // .ci/run gives old Nodes these names.
  test.skipIf(lacks(name))('is told that Node 20 is needed, by commands, hooks and doctor', () => {
    const { box, repo } = threeTasks();
    const needed = { code: 1, out: expect.stringContaining('Node 20 or later is needed') };
    expect(repo.run(name, [CLI, 'init'])).toMatchObject(needed);
    repo.replace(process.execPath, repo.sh(`command -v ${name}`).trim(), '.git/pkb-sync/hooks/program');
    repo.tick('One');
    expect([repo.commit(), repo.push(), repo.cli('doctor')]).toMatchObject([needed.out, needed, needed]);
    repo.ok('doctor', '--fix');
    expect([repo.push().code, box.status('t-1')]).toEqual([0, 'done']);
  });
});

test('the built-in PKB is found when the home folder is at another path', () => {
  const box = new Sandbox();
  const host = box.emptyRepo();
  host.sh('pkb-sync init && pkb-sync add One');
  host.commit();
  const pinned = host.git('config', 'pkb-sync.pkb');
  fs.renameSync(box.home, join(box.root, 'container'));
  const repo = host.with({ HOME: join(box.root, 'container') });
  repo.tick('One');
  expect([repo.commit(), repo.push().code]).toEqual([expect.stringMatching(/ done\n$/), 0]);
  repo.ok('install');
  expect(repo.git('config', 'pkb-sync.pkb')).toBe(pinned);
});

test('with the program gone, only a push that could hold drift is refused', () => {
  const { repo } = threeTasks({ init: ['--devlog', 'logs/{user}.md'] });
  repo.write('.git/pkb-sync/hooks/program', `${process.execPath}\n/nowhere\n`);
  const pushed = (line) => {
    repo.sh(`git reset -q --hard origin/main && ${line}`);
    repo.commit();
    return repo.push().code;
  };
  expect([
    pushed('echo a > README.md'),
    repo.push('origin', 'HEAD:refs/heads/new').code,
    pushed('echo >> todo.md'),
    pushed('echo >> .pkb-sync.yaml'),
    pushed('mkdir logs && echo a > logs/me.md'),
    pushed('echo b > README.md && touch .git/pkb-sync/waiting'),
  ]).toEqual([0, 0, 1, 1, 1, 1]);
});

test("what a write that is killed leaves is out of git's sight, and a later write clears it", () => {
  const { repo } = threeTasks();
  const files = () => fs.readdirSync(repo.dir, { recursive: true }).filter((name) => !name.startsWith('.git/'));
  const before = files();
  repo.with(failing({ code: 'KILL', under: repo.path('todo.md') })).cli('defer', 't-1');
  const left = files().filter((name) => !before.includes(name));
  expect([left.length > 0, repo.sh('git add -A && git status --porcelain')]).toEqual([true, '']);
  for (const name of [...left, '.git/pkb-sync/worktree.lock']) fs.utimesSync(repo.path(name), 0, 0);
  repo.ok('defer', 't-1');
  expect(files()).toEqual(before);
});
