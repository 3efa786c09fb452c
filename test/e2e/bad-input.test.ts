import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLI, put, Repo, Sandbox, snapshot, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const TICKED = THREE_TASKS.replace('[ ]', '[x]');

describe.each([
  ['todo.md', `${TICKED}<<<<<<< HEAD\n=======\n>>>>>>> b\n`, 'todo.md:7 has a conflict marker'],
  ['todo.md', Buffer.from('- [x] Café\n', 'latin1'), 'todo.md is not UTF-8'],
  ['todo.md', Buffer.from(TICKED, 'utf16le'), 'todo.md is not UTF-8'],
  ['devlog.md', '# Devlog\n<<<<<<< HEAD\n', 'devlog.md:2 has a conflict marker'],
  ['.pkb-sync.yaml', 'version: 1\ndevlg: a.md\n', '.pkb-sync.yaml:2: unknown key "devlg"'],
  ['.pkb-sync.yaml', Buffer.from('\ufeffversion: 1\n', 'utf16le'), '.pkb-sync.yaml is not UTF-8'],
])('a bad %s (case %#)', (name, content, message) => {
  test('is named, changes nothing, refuses no commit, and blocks the push', () => {
    const { box, repo } = threeTasks();
    repo.tick('One');
    repo.write(name, content);
    const before = snapshot(box.root);
    for (const command of ['status', 'checkpoint', 'sync']) {
      expect(repo.cli(command)).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringMatching(/^pkb-sync: [^\n]*\n$/),
      });
    }
    expect(repo.json('sync').error).toEqual({ kind: 'unreadable', message: expect.stringContaining(message) });
    expect(snapshot(box.root)).toEqual(before);
    expect(repo.commit()).toContain(message);
    expect([repo.dirty(), box.status('t-1')]).toEqual(['', 'queued']);
    expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining(message) });
  });
});

test('one damaged row does not hide the others', () => {
  const { box, repo } = threeTasks();
  put(box.rowPath('t-1'), '---\nid: t-1\nstatus: [\n---\n');
  repo.tick('One');
  repo.tick('Two');
  expect(repo.commit()).toContain(`${box.rowPath('t-1')}:`);
  expect([box.status('t-2'), repo.kinds('status')]).toEqual(['done', ['unreadable']]);
});

test('no repository, no config, and wrong usage exit with 2 and a next step', () => {
  const box = new Sandbox();
  const nowhere = new Repo(box, box.home);
  expect(nowhere.cli('status')).toMatchObject({ code: 2, stderr: expect.stringContaining('git init') });
  nowhere.write('any.md', '- [x] PKB t-1 — A\n  - [ ] B\n');
  expect(nowhere.json('list', '--file', 'any.md').tasks).toEqual([
    { line: 1, depth: 0, state: 'done', title: 'A', pkbId: 't-1', file: 'any.md' },
    { line: 2, depth: 1, state: 'active', title: 'B', pkbId: null, file: 'any.md' },
  ]);
  const repo = box.emptyRepo();
  expect(repo.cli('sync')).toMatchObject({ code: 2, stderr: expect.stringContaining('pkb-sync init') });
  for (const args of [
    ['nope'],
    ['list', '--nope'],
    ['list', '--file', 'no.md'],
    ['resolve', 't-1'],
    ['log', '--since', '2031-02-30'],
    ['init', '--todo', '../a.md'],
  ]) {
    expect(repo.cli(...args).code, args.join(' ')).toBe(2);
  }
  expect([repo.cli('--help').code, repo.has('.pkb-sync.yaml')]).toEqual([0, false]);
});

test('a devlog that links out of the repository is never written', () => {
  const { box, repo } = threeTasks();
  put(join(box.home, 'private'), 'mine\n');
  rmSync(repo.path('devlog.md'));
  symlinkSync(join(box.home, 'private'), repo.path('devlog.md'));
  repo.tick('One');
  expect(repo.cli('checkpoint').stderr).toContain('leads out of the repository');
  expect(repo.commit()).toContain('leads out of the repository');
  expect([repo.read('devlog.md'), repo.read()]).toEqual(['mine\n', TICKED]);
});

test.each([
  ['x'.repeat(10 * 1024 * 1024 + 1), '10 MB'],
  ['\n'.repeat(10_000_000), '200,000 lines'],
  ['- [ ] a\n'.repeat(1_000_000), '200,000 lines'],
  [Array.from({ length: 199_000 }, (_, n) => `- [ ] PKB t-${n} A\n`).join(''), '50,000 tasks'],
  [
    `${'- [ ] A task\n'.repeat(100_000)}${Array.from({ length: 40 }, (_, depth) => `${'  '.repeat(depth)}- [ ] T\n`).join('')}`,
    '32 deep',
  ],
])('input past a limit is refused under a 256 MB heap (case %#)', (text, message) => {
  const repo = new Sandbox().emptyRepo();
  repo.write('big.md', text);
  expect(repo.run(process.execPath, ['--max-old-space-size=256', CLI, 'list', '--file', 'big.md'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test('control characters in a title reach no terminal, and NO_COLOR is honoured', () => {
  const { repo } = threeTasks();
  repo.replace('One', 'One \u001b]0;owned\u0007\u009b2J');
  repo.tick('One', '~');
  const shown =
    repo.ok('list') + repo.commit() + repo.push().out + repo.ok('log') + repo.cli('status').out + repo.ok('context');
  expect([...shown].filter((character) => character !== '\n' && /\p{Cc}/u.test(character))).toEqual([]);
  expect(repo.with({ FORCE_COLOR: '1' }).ok('log')).toContain('\u001b[');
  expect(repo.with({ FORCE_COLOR: '1', NO_COLOR: '1' }).ok('log')).not.toContain('\u001b[');
});

test("a conflict that is only quoted in the devlog's prose stops nothing", () => {
  const { box, repo } = threeTasks({ files: { 'devlog.md': '```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n```\n' } });
  repo.tick('One');
  repo.commit();
  expect([repo.logged(), box.status('t-1'), repo.push().code]).toEqual([['done One'], 'done', 0]);
});

test('wrong usage is JSON too, where JSON was asked for', () => {
  const { repo } = threeTasks();
  expect(repo.json('done')).toEqual({
    ok: false,
    error: { kind: 'usage', message: "missing required argument 'task'" },
  });
});

test('doctor names a missing todo.md and a damaged ledger, and --fix sends what was forgotten', () => {
  const { box, repo } = threeTasks();
  const restore = box.outage();
  repo.tick('One');
  repo.commit();
  restore();
  repo.sh('echo { > .git/pkb-sync/ledger.json && rm todo.md');
  expect(repo.cli('doctor').out).toMatch(/todo.md is missing[\s\S]*ledger.json is damaged/);
  repo.sh('git checkout todo.md && pkb-sync doctor --fix');
  expect(box.status('t-1')).toBe('done');
});
