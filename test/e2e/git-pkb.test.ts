import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { copyOf, GitPkb, threeTasksInGit } from '../support/git-pkb.js';
import { isRunning } from '../support/processes.js';
import { count, put, Repo, Sandbox } from '../support/sandbox.js';

test("a commit's ticks make one fetch and one push, and touch nothing of the user's", () => {
  const { box, repo, pkb } = threeTasksInGit();
  const tree = repo.worktree('side');
  const hooks = join(box.root, 'global-hooks');
  for (const name of ['pre-push', 'reference-transaction', 'post-index-change'])
    put(join(hooks, name), `#!/bin/sh\ncase "$GIT_DIR" in *store) echo ${name} >>${box.root}/ran;; esac\n`, 0o755);
  repo.sh(`git config core.hooksPath "$PWD/.git/hooks" && git config commit.gpgSign false
    for pair in core.hooksPath=${hooks} commit.gpgSign=true push.gpgSign=true gpg.program=false core.autocrlf=true; do
      git config --global "\${pair%%=*}" "\${pair#*=}"; done`);
  const others = () => repo.sh('git for-each-ref | grep -v side; git ls-files --stage; cat .git/config; ls .git');
  const before = others();
  for (const id of ['t-1', 't-2']) tree.tick(id);
  // In a linked worktree the hooks inherit an absolute GIT_DIR and GIT_INDEX_FILE.
  const commit = (traced) => traced.git('commit', '-qam', 'work', '--author', 'Other <other@example.com>');
  expect(pkb.connections(tree, commit)).toEqual(['fetch', 'push']);
  expect(existsSync(join(box.root, 'ran'))).toBe(false);
  expect(pkb.log('%an: %s')).toEqual(['Test User: Complete t-1, and 1 more', 'Test User: rows']);
  expect([others(), tree.dirty(), tree.git('log', '--format=%s')]).toEqual([before, '', 'work\nstart\n']);
  expect(tree.git('ls-files')).not.toContain('tasks/');
  expect(pkb.folder.git('--git-dir', box.remote, 'show', 'pkb:tasks/t-1.md')).toMatch(/^[^\r]*status: done[^\r]*$/);
  expect(pkb.connections(tree, (traced) => traced.commit('no tick'))).toEqual([]);
});

test('the first write makes the branch, with no identity; link --all and a pull each make one commit', () => {
  const box = new Sandbox();
  const repo = box.repo('- [ ] Same\n  - [ ] Below\n- [ ] Same\n', { pkb: 'git:origin' });
  const pkb = new GitPkb(box);
  put(join(box.home, '.gitconfig'), '');
  expect(pkb.connections(repo, (traced) => traced.ok('link', '--all', '--dry-run'))).not.toContain('push');
  const ids = repo.json('link', '--all').linked.map(({ pkbId }) => pkbId);
  expect([new Set(ids).size, pkb.log('%an')]).toEqual([3, ['pkb-sync']]);
  expect(pkb.refresh().row(ids[1]).parent).toBe(ids[0]);
  box.addRow('t-9');
  pkb.folder.sh(`git add -A && git -c user.name=A -c user.email=a@b commit -qm row && git push -q ${box.remote} pkb`);
  repo.ok('pull', ids[2]);
  expect(pkb.connections(repo, (traced) => traced.ok('pull', 't-9'))).toEqual(['fetch', 'push']);
  expect(pkb.refresh().row('t-9')).toMatchObject({ status: 'in_progress', tags: [expect.stringMatching(/^repo:/)] });
  expect(box.status(ids[2])).toBe('queued');
});

test('offline, reads say how old they are, and nothing is decided from the copy', () => {
  const { box, repo, pkb } = threeTasksInGit();
  repo.ok('ready');
  const then = new Date(Date.now() - 2.5 * 3_600_000);
  utimesSync(join(copyOf(repo), 'tip'), then, then);
  box.addRow('t-4');
  pkb.publish();
  renameSync(box.remote, `${box.remote}.away`);

  expect(repo.cli('show', 't-1')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Title of t-1'),
    stderr: expect.stringMatching(/cannot be reached: .* This is its last copy, from 2 hours ago\./),
  });
  expect(repo.json('context').text).toContain('2 hours ago');
  expect(repo.cli('pull', 't-2')).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot be reached') });
  expect(repo.json('status').bindings).toEqual([]);
  repo.append('todo.md', '- [x] New elsewhere (PKB t-4)\n');
  expect(repo.commit()).toContain('cannot be reached');
  expect([repo.kinds('status'), repo.kinds('check')]).toEqual([['unreachable'], ['unreachable']]);

  renameSync(`${box.remote}.away`, box.remote);
  expect(repo.push().code).toBe(0);
  expect(pkb.refresh().evidenceCount('t-4')).toBe(1);
});

test('a rejected push is decided again, and its first decision leaves no trace', () => {
  const { box, repo, pkb } = threeTasksInGit('# Tasks\n');
  const first = (script) =>
    pkb.intercept(repo, 'receive', `[ -e raced ] || (touch raced; unset GIT_DIR; cd pkb; ${script}) >&2 </dev/null`);
  const push = `git commit -qam rival && git push -q ${box.remote} pkb`;
  box.addRow('t-1', { status: 'in_progress', session_id: 'rival' });
  first(push);
  expect(repo.cli('pull', 't-1').stderr).toContain('t-1 is held by session rival');
  expect([repo.json('status').bindings, repo.read(), pkb.log()]).toEqual([[], '# Tasks\n', ['rival', 'rows']]);

  rmSync(join(box.root, 'raced'));
  box.setStatus('t-3', 'paused');
  expect(repo.json('edit', 't-2', '--priority', '0').changes).toHaveLength(1);
  expect([pkb.refresh().row('t-2').priority, box.status('t-3')]).toEqual([0, 'paused']);
});

test('a push whose reply is lost counts once, and one that is refused not at all', () => {
  const { box, repo, pkb } = threeTasksInGit();
  const hook = join(box.remote, 'hooks/reference-transaction');
  put(hook, '#!/bin/sh\n[ "$1" != committed ] || kill -9 $PPID\n', 0o755);
  repo.ok('note', 't-1', 'Only once');
  expect(count(pkb.refresh().rowText('t-1'), 'Only once')).toBe(1);
  rmSync(hook);

  put(join(box.remote, 'hooks/pre-receive'), '#!/bin/sh\necho protected >&2; exit 1\n', 0o755);
  const before = repo.read();
  for (const args of [
    ['add', 'New'],
    ['pull', 't-2'],
  ])
    expect(repo.cli(...args).stderr).toContain('did not take the change: protected');
  expect([repo.read(), repo.json('status').bindings, repo.json('search', 'New').rows]).toEqual([before, [], []]);
  repo.tick('t-3');
  expect(repo.commit()).toContain('did not take the change');
  rmSync(join(box.remote, 'hooks/pre-receive'));
  repo.ok('sync');
  expect(pkb.refresh().evidenceCount('t-3')).toBe(1);
});

test('a remote that hangs is stopped, also when we are killed, and holds up no other run', async () => {
  const { box, repo, pkb } = threeTasksInGit();
  const hung = join(box.root, 'hung');
  const hasEnded = () => vi.waitFor(() => expect(isRunning(Number(readFileSync(hung, 'utf8')))).toBe(false), 20_000);
  pkb.intercept(repo, 'receive', '[ -e hung ] || { echo $$ >pid; mv pid hung; exec sleep 600; }');
  const pull = repo.start('echo $$ >../pull; exec pkb-sync pull t-1');
  await vi.waitFor(() => expect(existsSync(hung)).toBe(true), 60_000);
  // Its claim is written but not pushed.
  expect(repo.worktree('side').json('show', 't-1').status).toBe('queued');
  process.kill(Number(readFileSync(join(box.root, 'pull'), 'utf8')), 'SIGKILL');
  await Promise.all([pull, hasEnded()]);

  box.addRow('t-1', { status: 'in_progress', session_id: 'rival' });
  pkb.publish();
  const trees = join(copyOf(repo), 'trees');
  for (const name of readdirSync(trees)) utimesSync(join(trees, name), 0, 0);
  expect(repo.json('pull')).toMatchObject({ pkbId: 't-2', replaced: null });
  expect([readdirSync(trees).length, pkb.refresh().row('t-1').session_id]).toEqual([1, 'rival']);

  rmSync(hung);
  pkb.intercept(repo, 'upload', '[ -e hung ] || { trap "" TERM; echo $$ >hung; exec sleep 600; }');
  repo.tick('t-3');
  expect(repo.commit()).toContain('took longer than we wait here');
  await hasEnded();
  repo.ok('sync');
  expect(pkb.refresh().evidenceCount('t-3')).toBe(1);
});

test("the project's code, a bad location and a deleted branch are no PKB", () => {
  const { box, repo, pkb } = threeTasksInGit();
  repo.sh(`git push -q --no-verify origin main:feature && git clone -q --bare ${box.remote} ../fork.git`);
  const refs = () => repo.sh('git ls-remote origin; git ls-remote ../fork.git');
  const before = refs();
  for (const [location, problem] of [
    ['git:origin#main', "holds this project's code"],
    ['git:origin#feature', "holds this project's code"],
    [`git:file://${box.remote}`, "holds this project's code"],
    ['git:../fork.git', "holds this project's code"],
    ['git:nowhere', 'names no remote'],
    ['git:origin#a:b', 'no valid branch name'],
  ])
    expect(repo.cli('add', 'New', '--pkb', location).stderr, location).toContain(problem);
  expect(refs()).toBe(before);

  repo.ok('ready');
  repo.sh('git push -q --no-verify origin :pkb');
  const restore = /`(git .*?)`/.exec(repo.cli('add', 'New').stderr)[1];
  repo.sh(restore);
  expect(pkb.log()).toEqual(['rows']);
});

test("a URL's default branch is read outside a repository, and no link leads out of it", () => {
  const box = new Sandbox();
  box.addRow('t-1');
  box.addRow('t-2');
  renameSync(box.rowPath('t-2'), join(box.home, 'private.md'));
  symlinkSync(join(box.home, 'private.md'), box.rowPath('t-2'));
  const pkb = new GitPkb(box);
  const outside = new Repo(box, box.home);
  outside.git('init', '-q', '--bare', '-b', 'pkb', box.remote);
  pkb.publish();
  const ready = (each) => each.json('ready', '--all', '--pkb', 'git:../remote.git');
  expect(JSON.stringify(ready(outside)).match(/t-\d(?=")/g)).toEqual(['t-1', 't-1']);
  expect(pkb.connections(outside, ready)).toEqual(['fetch']);
  expect(readdirSync(box.home).sort()).toEqual(['.cache', '.gitconfig', 'private.md']);
});

test("the clone's own credentials are sent, none is shown, and none is asked for", async () => {
  const { box, repo } = threeTasksInGit();
  const headers = [];
  const server = createServer((request, response) => {
    headers.push(request.headers['x-token']);
    response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="pkb"' }).end();
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  put(join(box.root, 'ask'), `#!/bin/sh\ntouch ${box.root}/asked\n`, 0o755);
  repo.sh(`git config http.extraHeader 'X-Token: local' && git config --global core.askPass ${box.root}/ask`);
  for (const user of ['', 'me:s3cret@']) {
    const { out } = await repo.start(`pkb-sync ready --pkb 'git:http://${user}${host}/pkb.git#rows'`);
    expect(out).toMatch(/git:http:\/\/127.0.0.1:\d+\/pkb.git#rows cannot be reached.*credential helper/);
    expect(out).not.toContain('s3cret');
  }
  expect([new Set(headers), existsSync(join(box.root, 'asked'))]).toEqual([new Set(['local']), false]);
});
