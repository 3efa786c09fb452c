import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { isRunning } from '../support/processes.js';
import { count, put, threeTasks } from '../support/sandbox.js';

/** `steps` run as the commit-msg hook, while pre-commit's Node waits. `$node` is its process id. */
function ticked(steps = '', files = {}) {
  const { box, repo: plain } = threeTasks({ files });
  const log = join(box.root, 'processes');
  const hooks = 'package.json' in files ? '.husky' : '.git/hooks';
  if (steps) plain.write(`${hooks}/commit-msg`, `#!/bin/sh\nread -r _ node _ <"${log}"\n${steps}\n`, 0o755);
  const preload = join(import.meta.dirname, '../support/process-log.cjs');
  const repo = plain.with({ NODE_OPTIONS: `--require "${preload}"`, TEST_PROCESSES: log, TEST_STOPS_CLOCK: '1' });
  repo.tick('One');
  const started = () => readFileSync(log, 'utf8').trim().split('\n');
  const nodes = () => started().flatMap((line) => (/^node \d+ p\w+-/.test(line) ? [line.split(' ')] : []));
  const expectNothingLeft = () => {
    expect(nodes().filter(([, pid]) => isRunning(pid))).toEqual([]);
    expect(readdirSync(repo.path('.git/pkb-sync')).filter((name) => name.startsWith('relay'))).toEqual([]);
  };
  return { box, repo, log, started, hooksOfNodes: () => nodes().map(([, , hook]) => hook), expectNothingLeft };
}

const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

function expectFinished(box, repo) {
  expect([box.status('t-1'), box.evidenceCount('t-1'), count(repo.read('devlog.md'), 'PKB t-1')]).toEqual([
    'done',
    1,
    1,
  ]);
  expect([count(repo.read(), 'PKB t-1'), repo.has('.git/pkb-sync/commit.journal')]).toEqual([0, false]);
}

const canWait = existsSync('/proc/1/comm') && !/^(?:sleep|tail|cat)\n/.test(readFileSync('/proc/1/comm', 'utf8'));

describe.skipIf(!canWait)("pre-commit's Node", () => {
  const [ONE, TWO] = [['pre-commit'], ['pre-commit', 'post-commit']];

  test.each([
    ['git commit -qam work', {}, ONE],
    ['git commit -q todo.md -m work', {}, ONE],
    ['git commit -qam work', { 'package.json': '{}' }, ONE],
    ["DEBUG='*' git commit -qam work", {}, ONE],
    ['git commit -qaem work', {}, TWO],
    ['mkdir ../no && ln -s /bin/false ../no/mkfifo && PATH=$PWD/../no:$PATH git commit -qam work', {}, TWO],
  ])('%s with %j starts Node for %j', async (line, files, hooks) => {
    const { box, repo, hooksOfNodes, expectNothingLeft } = ticked('', files);
    expect(repo.sh(line)).toBe('pkb-sync: [x] One → devlog.md, t-1 done\n');
    expect([hooksOfNodes(), repo.dirty()]).toEqual([hooks, '']);
    expectFinished(box, repo);
    await eventually(expectNothingLeft);
  });

  test.each([
    ['is refused', 'exit 1'],
    ['is killed', 'kill -9 $PPID'],
  ])('leaves with a commit that %s', async (_, steps) => {
    const { box, repo, expectNothingLeft } = ticked(`kill -0 "$node" && echo waiting; ${steps}`);
    const before = repo.read();
    const { code, out } = repo.trySh('git add todo.md && git commit -qm work');
    expect([code === 0, out]).toEqual([false, expect.stringContaining('waiting')]);
    await eventually(expectNothingLeft);
    expect([box.status('t-1'), repo.read(), repo.dirty()]).toEqual(['queued', before, 'M  todo.md\n']);
  });

  test.each([
    ['is killed', 'kill -9 "$node"'],
    ['has stopped waiting', 'while grep -qs ") [^Z]" "/proc/$node/stat"; do sleep 0.2; done'],
  ])('is replaced if it %s', async (_, steps) => {
    const { box, repo, hooksOfNodes, expectNothingLeft } = ticked(steps);
    expect(repo.sh('TEST_STOPS_CLOCK= git commit -qam work')).toBe('pkb-sync: [x] One → devlog.md, t-1 done\n');
    expect(hooksOfNodes()).toEqual(TWO);
    expectFinished(box, repo);
    await eventually(expectNothingLeft);
  });

  test('holds no lock while it waits, and goes by the files as they then are', () => {
    const locks = 'find .git/pkb-sync ../pkb -name "*.lock"';
    const { box, repo, hooksOfNodes } = ticked(`${locks}; echo '- [ ] Typed meanwhile' >> todo.md`);
    expect([repo.sh('git commit -qam work'), hooksOfNodes()]).toEqual([
      'pkb-sync: [x] One → devlog.md, t-1 done\n',
      ONE,
    ]);
    expectFinished(box, repo);
    expect([repo.read(), repo.dirty()]).toEqual([expect.stringContaining('Typed meanwhile'), ' M todo.md\n']);
  });

  test.each([
    ['is added', 'cp ../child ../pkb/tasks/c-1.md'],
    ['is added in a new folder', 'mkdir ../pkb/new && cp ../child ../pkb/new/c-1.md'],
    ['is moved under it', 'cat ../child > ../pkb/tasks/t-3.md'],
  ])('sees a child that %s while it waits', (_, steps) => {
    const { box, repo } = ticked(steps);
    put(join(box.root, 'child'), '---\nid: c-1\ntype: task\nstatus: queued\nparent: t-1\n---\n');
    expect(repo.sh('git commit -qam work')).toContain('c-1');
    expect(box.status('t-1')).toBe('queued');
  });

  test("goes by git's config as it is after the commit", () => {
    const { box, repo } = ticked('cp -R ../pkb ../other && git config pkb-sync.pkb "$PWD/../other"');
    repo.sh('git commit -qam work');
    expect([box.status('t-1'), repo.read('../other/tasks/t-1.md')]).toEqual([
      'queued',
      expect.stringContaining('status: done'),
    ]);
  });

  test('shows its warnings', () => {
    const { box, repo } = ticked();
    repo.append('todo.md', '\n```\n');
    expect(repo.sh('git commit -qam work')).toMatch(/^pkb-sync: todo.md:\d+ opens a fence.*\npkb-sync: \[x\] One/);
    expectFinished(box, repo);
  });
});

test("the script's answers are all that a plain push needs", () => {
  const { repo, log, started } = ticked();
  repo.sh('git commit -qam work');
  put(log, '');
  expect([repo.push().code, started()]).toEqual([0, [expect.stringMatching(/^node \d+ pre-push$/)]]);
});
