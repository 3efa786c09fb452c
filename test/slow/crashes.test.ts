import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withEpic } from '../support/epic.js';
import { failing } from '../support/faults.js';
import { CLI, count, threeTasks } from '../support/sandbox.js';

const isLong = Boolean(process.env.PKB_SYNC_TEST_LONG);

/** Runs `line` from the same start again and again, failing its first write, then its second, and so on. */
async function atEachWrite({ box, repo }, code, line, recover) {
  const folders = [repo.dir, box.pkb];
  const copy = (from, to) => execFileSync('cp', ['-RPp', from, to]);
  for (const folder of folders) copy(folder, `${folder}.start`);
  const counter = join(box.root, 'writes');
  // A kill leaves the most behind, so only that is tried at every write of a short run.
  for (let at = 1; ; at += code === 'KILL' || isLong ? 1 : 3) {
    const result = await repo.with(failing({ code, at, counter })).start(line);
    if (statSync(counter).size < at) return expect(at).toBeGreaterThan(3);
    expect(result.out).not.toMatch(/^\s+at /m);
    // As if the five seconds had passed after which a dead process's lock is stale.
    const locks = folders.flatMap((folder) =>
      readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
    );
    for (const path of locks.filter((each) => /(pkb-sync-\w+|json|worktree)\.lock$/.test(each))) utimesSync(path, 0, 0);
    recover(result, `write ${at}: ${result.out}`);
    for (const path of [counter, ...folders]) rmSync(path, { recursive: true });
    for (const folder of folders) copy(`${folder}.start`, folder);
  }
}

function withTicks() {
  const start = threeTasks();
  start.repo.tick('One');
  start.repo.append('todo.md', '- [x] Twin\n- [ ] Twin\n');
  return start;
}

function expectFinished({ box, repo }, where) {
  const places = (word) => [count(repo.read(), word), count(repo.read('devlog.md'), word)];
  expect([places('t-1'), places('a note'), places('Twin'), places('t-2')], where).toEqual([
    [0, 1],
    [0, 1],
    [1, 1],
    [1, 0],
  ]);
  expect([box.evidenceCount('t-1'), box.status('t-2')], where).toEqual([1, 'queued']);
}

const expectNoTextLost = (repo, where) =>
  expect(repo.read() + repo.read('devlog.md'), where).toContain('PKB t-1 — One\n  - a note\n');

describe.each(['KILL', 'ENOSPC'])('%s at each write', (code) => {
  test('of a commit', async () => {
    const start = withTicks();
    const { repo } = start;
    await atEachWrite(start, code, 'git commit -qam work', (result, where) => {
      expect(result.code, where).toBe(0);
      expectNoTextLost(repo, where);
      repo.append('todo.md', '- [ ] Next\n');
      repo.git('commit', '-qam', 'next');
      expectFinished(start, where);
      expect(repo.git('status', '--porcelain', '-uno'), where).toBe('');
    });
  });

  test.each(['pkb-sync checkpoint', 'git commit -qam next'])('of a checkpoint, finished by %s', async (next) => {
    const start = withTicks();
    await atEachWrite(start, code, 'pkb-sync checkpoint', (_, where) => {
      expectNoTextLost(start.repo, where);
      start.repo.sh(next);
      expectFinished(start, where);
    });
  });

  test('of a pull that replaces another', async () => {
    const start = withEpic();
    const { box, repo } = start;
    repo.ok('pull', 'o-1');
    await atEachWrite(start, code, 'pkb-sync pull e-1', (_, where) => {
      repo.ok('pull', 'e-1');
      const tasks = repo.json('list').tasks.map(({ pkbId, state }) => `${pkbId} ${state}`);
      expect(tasks, where).toEqual(['o-1 deferred', 'e-1 active', 'c-1 active', 'c-2 active']);
      expect([box.status('o-1'), box.status('e-1')], where).toEqual(['paused', 'in_progress']);
      repo.ok('unbind');
      expect(box.status('e-1'), where).toBe('ready');
    });
  });

  test('of a release', async () => {
    const start = withEpic();
    const { box, repo } = start;
    repo.ok('pull', 'e-1');
    repo.write('todo.md', repo.read().replaceAll('[ ]', '[x]'));
    await atEachWrite(start, code, 'pkb-sync release', (_, where) => {
      repo.ok('release', 'e-1');
      expect(
        [box.evidenceCount('c-1'), box.evidenceCount('c-2'), count(box.rowText('e-1'), '## Release: done')],
        where,
      ).toEqual([1, 1, 1]);
      expect(repo.json('status'), where).toMatchObject({ bindings: [], waiting: [] });
    });
  });
});

test('a write that the kernel cuts short leaves the file whole', () => {
  const { repo } = threeTasks();
  repo.append('todo.md', `\n${'Prose. '.repeat(2000)}\n`);
  const before = repo.read();
  const { code, stderr } = repo.trySh(`ulimit -f 8; exec '${process.execPath}' '${CLI}' defer t-1`);
  expect([code, repo.read()]).toEqual([1, before]);
  expect(stderr).toContain('size limit');
  expect(existsSync(repo.path('.git/pkb-sync/worktree.lock'))).toBe(false);
});
