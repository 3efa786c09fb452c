// `verify` with a real shell and real git.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { CLI, ROT13, Sandbox } from '../support/sandbox.js';

function withCheck(command, files = {}) {
  const box = new Sandbox();
  box.addRow('t-1', { title: 'One' });
  const repo = box.repo(`- [ ] PKB t-1 — One\n  - verify: \`sh check.sh\`\n`, {
    files: { 'check.sh': `${command}\n`, 'src/a.txt': 'a\n', 'lib/b.txt': 'b\n', '.gitignore': 'ignored\n', ...files },
  });
  return { box, repo };
}

const finish = (repo, line = 'git add -A') => {
  repo.tick('One');
  return repo.sh(`${line} && git commit -qm work`);
};

test.each([
  [
    'new, changed, deleted and odd files',
    `echo x > 'a "new"\tfile' && echo y > "$(printf 'l\\nf')" && echo z > src/a.txt && rm lib/b.txt`,
  ],
  ['a link and a run bit', 'ln -s src/a.txt link && chmod +x src/a.txt && echo x > run && chmod +x run'],
  ['a file that is staged, and changed back', 'echo x > src/a.txt && git add src && echo a > src/a.txt'],
  ['a file that left the index', 'git rm -q --cached src/a.txt'],
  ['an ignored file', 'echo x > ignored'],
  ['a filter and CRLF', `${ROT13} && echo 'src/* filter=rot13 text' >> .gitattributes && printf 'x\\r\\n' > src/a.txt`],
  ['a sparse checkout', 'git sparse-checkout set src && echo x > src/a.txt'],
  ['a worktree inside this one', 'git worktree add -q .agents/one && echo x > src/a.txt', 'git add -u'],
  [
    'a submodule',
    'git -c protocol.file.allow=always submodule -q add ../remote.git sub && git -C sub commit -qm x --allow-empty',
  ],
])('a pass on %s counts for their commit', (_, change, stage) => {
  const { box, repo } = withCheck('true');
  repo.sh(`${change} && pkb-sync verify t-1`);
  expect([finish(repo, stage), box.status('t-1')]).toEqual([expect.stringContaining('t-1 done'), 'done']);
});

test.each([
  ['an untracked file', 'echo x > helper', 'git add -u', 'helper'],
  ['a run bit', 'chmod +x src/a.txt', 'git add todo.md', 'src/a.txt'],
  [
    'a file that git assumes unchanged',
    'git update-index --assume-unchanged src/a.txt && echo x > src/a.txt',
    'git add -A',
    'src/a.txt',
  ],
  [
    'an edit in a submodule',
    'git -c protocol.file.allow=always submodule -q add ../remote.git sub && echo x > sub/src/a.txt',
    'git add -A',
    'sub',
  ],
  [
    'what a formatter then changes',
    `echo x > src/a.txt && echo 'echo formatted > src/a.txt && git add src' >> .git/hooks/pre-commit`,
    'git add -A',
    'src/a.txt',
  ],
])('a pass that leaned on %s does not, and the commit names it', (_, change, stage, name) => {
  const { box, repo } = withCheck('true');
  repo.sh(`${change} && pkb-sync verify t-1`);
  expect([finish(repo, stage), box.status('t-1')]).toEqual([
    expect.stringContaining(`code that differs in ${name}.`),
    'queued',
  ]);
  expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining('✗ unverified: t-1') });
});

test.each(['git add -A', 'git add -u'])('a report that the check writes is no obstacle, with `%s`', (stage) => {
  const { box, repo } = withCheck('echo $$ > report');
  repo.sh('pkb-sync verify t-1 && echo x > src/a.txt && pkb-sync verify t-1');
  finish(repo, stage);
  expect(box.status('t-1')).toBe('done');
});

test('a check that rewrites the code has to pass again on what it wrote', () => {
  const { box, repo } = withCheck('echo formatted > src/a.txt');
  expect(repo.cli('verify', 't-1')).toMatchObject({
    code: 1,
    out: expect.stringContaining('src/a.txt changed while it ran'),
  });
  repo.ok('verify', 't-1');
  finish(repo);
  expect(box.status('t-1')).toBe('done');
});

test('worktrees share passes, and a rebase that changes nothing keeps them', () => {
  const { box, repo } = withCheck('test -f done');
  const other = repo.worktree('other');
  other.sh('touch done && pkb-sync verify t-1');
  repo.sh('touch done && git add done && git commit -qm first');
  const restore = box.outage();
  finish(repo);
  restore();
  repo.sh('git commit -q --amend -m reworded && git push -q');
  expect(box.status('t-1')).toBe('done');
});

test('it runs from the root, shows the command and its output, and keeps JSON apart', () => {
  const { repo } = withCheck('echo "in $PWD, $GIT_PREFIX"; echo oops >&2; exit 3');
  const { code, stdout } = repo.in('src').trySh('git pkb-sync verify t-1');
  expect([code, stdout]).toEqual([
    1,
    `$ sh check.sh\nin ${repo.dir}, \noops\n✗ \`sh check.sh\` failed with exit code 3.\n`,
  ]);
  expect(repo.json('verify', 't-1')).toMatchObject({ ok: false, checks: [{ passed: false, tasks: ['t-1'] }] });
});

test('no hook and no other command runs a check', () => {
  const { box, repo } = withCheck('touch ../ran');
  repo.ok('pull', 't-1');
  finish(repo);
  repo.trySh(
    'git push; for c in sync status check context release "done t-1" "verify --dry-run"; do pkb-sync $c; done',
  );
  expect([existsSync(`${box.root}/ran`), box.status('t-1')]).toEqual([false, 'in_progress']);
});

const isRunning = (pid) =>
  existsSync(`/proc/${pid}`) && !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
const LINGERS = `trap '' TERM INT; sleep 300 & echo $! > ../pids; setsid sleep 300 & echo $! >> ../pids; echo started`;

test.runIf(process.platform === 'linux').each([
  ['its end', ''],
  ['its time limit', '; wait'],
  ['SIGINT', '; wait'],
  ['SIGKILL', '; wait'],
])('no process of a check outlives %s', async (ending, rest) => {
  const { box, repo } = withCheck(LINGERS.replace(ending === 'SIGKILL' ? 'setsid ' : '', '') + rest);
  if (ending === 'its time limit') repo.git('config', 'pkb-sync.verifyTimeout', '2');
  const child = spawn(process.execPath, [CLI, 'verify', 't-1'], { cwd: repo.dir, env: box.env });
  let out = '';
  child.stdout.on('data', (chunk) => {
    out += chunk;
    if (ending.startsWith('SIG') && out.includes('started')) child.kill(ending);
  });
  const [code, signal] = await once(child, 'close');
  expect(signal ?? code).toBe({ 'its end': 0, 'its time limit': 1 }[ending] ?? ending);
  expect(out.includes('was stopped after 2s')).toBe(ending === 'its time limit');
  const pids = readFileSync(`${box.root}/pids`, 'utf8').trim().split('\n');
  await vi.waitFor(() => expect(pids.map(isRunning)).toEqual([false, false]), { timeout: 20_000 });
});

test('`verify --base` needs no PKB, and changes no row', () => {
  const { box, repo } = withCheck('test -f done');
  repo.git('checkout', '-qb', 'pr');
  finish(repo);
  repo.sh('git push -q --no-verify origin pr');
  const ci = box.clone('ci', '-b', 'pr');
  expect(ci.cli('verify', '--base', 'origin/main').code).toBe(1);
  repo.sh('touch done && git add done && git commit -qm mend && pkb-sync verify --base origin/main');
  expect(box.status('t-1')).toBe('queued');
});
