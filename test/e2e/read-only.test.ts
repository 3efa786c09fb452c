import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PROJECT, Repo, snapshot, threeTasks } from '../support/sandbox.js';

const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const WAY_OUT = 'outside the sandbox';

/** Permissions do not stop root, so root hands the sandbox to another user, who may not reach this package or Node. */
function guarded(box, repo, ...folders) {
  const copy = join(box.root, 'package');
  for (const name of ['dist', 'hooks', 'package.json'])
    cpSync(join(PROJECT, name), join(copy, name), { recursive: true });
  const hidden = NOBODY && spawnSync(process.execPath, ['-v'], { ...NOBODY, cwd: '/' }).status !== 0;
  const node = hidden ? join(box.root, 'node') : process.execPath;
  if (hidden) cpSync(process.execPath, node);
  repo.write('.git/pkb-sync/hooks/program', `${node}\n${copy}\n`);
  repo.sh('rm .git/pkb-sync/cache ../bin/pkb-sync');
  if (NOBODY) execFileSync('chown', ['-Rh', '65534:65534', box.root]);
  execFileSync('chmod', ['-R', 'a-w', ...folders]);
  onTestFinished(() => void execFileSync('chmod', ['-R', 'u+w', box.root]));
  const user = new Repo(box, repo.dir);
  user.run = (command, args) => {
    const options = { ...NOBODY, cwd: repo.dir, env: { ...box.env, ...repo.env }, encoding: 'utf8' };
    const { status, stdout, stderr } = spawnSync(command, args, options);
    return { code: status, stdout, stderr, out: stdout + stderr };
  };
  user.cli = (...args) => user.run(node, [join(copy, 'dist/cli.cjs'), ...args]);
  return user;
}

function expectRefused(user, lines) {
  const state = () => [snapshot(user.box.pkb), snapshot(user.dir)];
  const before = state();
  for (const line of lines)
    expect(user.cli(...line.split(' ')), line).toMatchObject({ code: 1, stderr: expect.stringContaining(WAY_OUT) });
  expect(state()).toEqual(before);
}

test('with .git and the PKB read-only, commands that only read work, and so does the gate', () => {
  const { box, repo } = threeTasks();
  repo.sh("echo 'done: merge' >> .pkb-sync.yaml && git switch -qc side");
  repo.tick('One');
  repo.commit();
  repo.tick('Two', '~');
  const user = guarded(box, repo, repo.path('.git'), box.pkb);
  const reads = ['list', 'check', 'context', 'log', 'show t-1', 'ready', 'search Title', 'board', 'doctor'];
  const dryRuns = ['pull t-3', 'sync', 'resolve t-2 --cancel'].map((line) => `${line} --dry-run`);
  for (const line of [...reads, ...dryRuns]) {
    const { code, out } = user.cli(...line.split(' '));
    expect([code, out], line).toEqual([0, expect.not.stringContaining('Cannot')]);
  }
  expect(user.json('status').tasks.superseded).toBe(1);
  expect(user.push().code).toBe(0);
});

test('with .git read-only, no row or file is changed, and a blocked push names the sandbox', () => {
  const { box, repo } = threeTasks();
  repo.tick('One');
  repo.with({ PKB_SYNC_PKB: join(box.root, 'away') }).commit();
  const user = guarded(box, repo, repo.path('.git'));
  expect(user.push()).toMatchObject({ code: 1, out: expect.stringMatching(/unsynced.*outside the sandbox/s) });
  expect(box.status('t-1')).toBe('queued');
  expectRefused(user, ['add New', 'pull t-2', 'sync', 'resolve t-2 --cancel', 'doctor --fix', 'uninstall']);
});

test('with the PKB read-only, no line is changed for its row, and a tick waits', () => {
  const { box, repo } = threeTasks();
  const user = guarded(box, repo, box.pkb);
  expectRefused(user, ['pull t-2', 'cancel t-2 --reason no', 'edit t-2 --title New']);
  expect(user.cli('done', 't-1').stderr).toContain(WAY_OUT);
  execFileSync('chmod', ['-R', 'u+w', box.pkb]);
  user.cli('sync');
  expect(box.status('t-1')).toBe('done');
});

test("no row is claimed where academicOps' binding cannot be written", () => {
  const { box, repo } = threeTasks();
  mkdirSync(join(box.home, '.aops'));
  repo.sh('pkb-sync pull t-1 && pkb-sync unbind');
  expectRefused(guarded(box, repo.with({ AOPS_SESSION_ID: 's' }), join(box.home, '.aops')), ['pull t-2']);
});

test("git's own failure to write names the sandbox too", () => {
  const { box, repo } = threeTasks();
  repo.sh("echo 'done: merge' >> .pkb-sync.yaml && git switch -qc side");
  repo.tick('Two', '~');
  const { stderr } = guarded(box, repo, repo.path('.git/objects')).cli('resolve', 't-2', '--cancel');
  expect(stderr).toMatch(/git hash-object failed.*outside the sandbox/);
});
