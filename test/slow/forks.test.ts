// Forks and new names. Git's config leads the host's URLs to folders, so nothing is contacted.
import { expect, test } from 'vitest';
import { put, Repo, Sandbox } from '../support/sandbox.js';

const urlOf = (path) => `http://127.0.0.1/${path}.git`;
const ready = (repo) => repo.json('ready').rows.map(({ title }) => title);
const fixes = (out) => [...out.matchAll(/`(.*?)`/g)].map(([, line]) => line);

/** The test against Gitea covers much of these. */
const longTest = test.runIf(process.env.PKB_SYNC_TEST_LONG);

function team() {
  const box = new Sandbox();
  const host = new Repo(box, box.root).in('host');
  host.git('config', '--global', `url.${host.dir}/.insteadOf`, 'http://127.0.0.1/');
  host.git('init', '-q', '--bare', 'acme/api.git');
  const clone = (path, name) => {
    host.git('clone', '-q', urlOf(path), `../${name}`);
    return host.in(`../${name}`);
  };
  const lead = clone('acme/api', 'lead');
  lead.write('todo.md', '- [ ] One\n- [ ] Two\n- [ ] Three\n');
  lead.ok('init', '--team');
  const publish = () =>
    lead.with({ PKB_SYNC: '0' }).sh('git add -A && git commit -qm start && git push -q origin main');
  publish();
  const ids = lead.json('link', '--all').linked.map(({ pkbId }) => pkbId);
  publish();
  const forkOf = () => {
    host.git('clone', '-q', '--bare', '--single-branch', 'acme/api.git', 'guest/api.git');
    return clone('guest/api', 'guest');
  };
  /** For those who push with `WHO=guest`. */
  const deny = (words) =>
    put(host.path('acme/api.git/hooks/pre-receive'), `#!/bin/sh\n[ -z "$WHO" ] || ! echo '${words}'\n`, 0o755);
  return { host, lead, ids, clone, forkOf, deny };
}

longTest("a member who works in a fork shares the team's rows, and only the team's trunk lands a tick", () => {
  const { host, lead, ids, forkOf } = team();
  const fork = forkOf();
  expect(fork.ok('context')).toContain('In a fork, run');
  fork.sh(fixes(fork.cli('ready').out)[0]);
  expect(fork.json('pull').pkbId).toBe(ids[0]);
  fork.ok('add', 'Four', '--no-line');
  expect(lead.json('pull').pkbId).toBe(ids[1]);
  fork.tick('One');
  fork.sh('git commit -qam one && pkb-sync release && git push -q origin main && pkb-sync sync');
  expect([lead.json('show', ids[0]).status, ready(lead)]).toEqual(['merge_ready', ['Three', 'Four']]);
  host.sh('git -C acme/api.git fetch -q ../../guest/api.git main:main');
  fork.sh('git fetch -q upstream && pkb-sync sync');
  expect([lead.json('show', ids[0]).status, fork.git('ls-remote', 'origin', 'pkb')]).toEqual(['done', '']);
});

test("a contributor's claims stay local, give way to the team's, and are closed by the merge", () => {
  const { host, lead, ids, forkOf, deny } = team();
  const fork = forkOf().with({ WHO: 'guest' });
  fork.sh('pkb-sync install && git switch -qc work');
  deny('You are not allowed to push code to protected branches on this project.');
  expect(fork.cli('pull').code).toBe(1);
  deny('Permission to acme/api.git denied to guest.');
  expect(fork.with({ CI: 'true' }).cli('pull').code).toBe(1);
  expect(fork.ok('pull')).toContain('only local');
  for (const args of [
    ['add', 'Four'],
    ['note', ids[1], 'text'],
    ['edit', ids[0], '--priority', '0'],
  ])
    expect(fork.cli(...args), args[0]).toMatchObject({ code: 1, out: expect.stringContaining('denied to guest') });
  for (const title of ['One', 'Two']) fork.tick(title);
  expect(fork.sh('git commit -qam work && pkb-sync release')).not.toMatch(/only local|denied/);
  lead.ok('note', ids[0], 'Mind the cache');
  lead.ok('pull', ids[1]);
  expect(fork.json('show', ids[0])).toMatchObject({ status: 'merge_ready', rowNotes: [{ text: 'Mind the cache' }] });
  expect(fork.json('show', ids[1]).status).toBe('in_progress');
  expect(fork.push().code).toBe(0);
  fork.git('switch', '-qc', 'next', 'main');
  expect([ready(fork), ready(lead)]).toEqual([['Three'], ['One', 'Three']]);

  host.sh('git -C acme/api.git fetch -q ../../guest/api.git work:main');
  lead.sh('git checkout -q . && git pull -q origin main');
  expect(ids.map((id) => fork.json('show', id).status)).toEqual(['done', 'done', 'queued']);
  fork.with({ WHO: '' }).ok('pull');
  expect(lead.json('show', ids[2]).status).toBe('in_progress');
});

longTest('a repository keeps its rows under a new name, which its pull requests tell from a fork', () => {
  const { host, lead, clone } = team();
  host.sh('git -C acme/api.git update-ref refs/pull/1/head main && ln -s api.git acme/shop.git');
  const fresh = clone('acme/shop', 'fresh');
  expect(ready(fresh)).toEqual(['One', 'Two', 'Three']);
  fresh.sh(fixes(fresh.cli('doctor').stderr).at(-1));
  fresh.sh('pkb-sync add Four && git commit -qam name && git push -q');
  lead.git('pull', '-q', 'origin', 'main');
  expect([ready(lead).length, lead.json('init', '--team').changes, fresh.git('remote')]).toEqual([4, [], 'origin\n']);
});

test('a copy with another history reaches nothing, until it is made a project of its own', () => {
  const { host, lead } = team();
  const copy = host.in('../copy');
  host.sh('git init -q --bare other/app.git && cp ../lead/.pkb-sync.yaml ../copy');
  copy.sh(`git init -q && git add -A && git commit -qm copy && git remote add origin ${urlOf('other/app')}`);
  copy.git('push', '-q', 'origin', 'main');
  const out = copy.ok('install');
  expect([out, copy.git('remote'), copy.cli('add', 'Four').code]).toEqual([
    expect.stringContaining('shares no history'),
    'origin\n',
    1,
  ]);
  copy.sh(`${fixes(out)[1]} && pkb-sync add Four`);
  expect([ready(copy), ready(lead).length]).toEqual([['Four'], 3]);
});

test('`init --team` takes origin beside an upstream, and says how to choose the other', () => {
  const repo = new Sandbox().emptyRepo();
  repo.sh(`git remote set-url origin ${urlOf('acme/api')} && git remote add upstream ${urlOf('first/api')}`);
  const { stderr } = repo.cli('init', '--team');
  expect(repo.read('.pkb-sync.yaml')).toContain('repository: 127.0.0.1/acme/api\n');
  expect(repo.cli('init', '--team', '--remote', 'other').code).toBe(2);
  repo.sh(fixes(stderr).find((line) => line.includes('--remote')));
  expect(repo.read('.pkb-sync.yaml')).toMatch(/repository:\s*\[ 127.0.0.1\/first\/api, /);
});

test('with no team, a rename hides no rows from the old clone, or from a new one', () => {
  const box = new Sandbox();
  const old = box.emptyRepo();
  old.sh(`git remote set-url origin ${urlOf('me/api')} && pkb-sync init && pkb-sync add One && pkb-sync add Two`);
  old.sh(`PKB_SYNC=0 && export PKB_SYNC && git add -A && git commit -qm start && git push -q ${box.remote} main`);
  const fresh = box.clone('fresh');
  for (const repo of [old, fresh]) repo.git('remote', 'set-url', 'origin', urlOf('us/shop'));
  expect(fresh.ok('init')).toContain('Took me/api for an earlier name');
  expect([ready(old), ready(fresh)]).toEqual([
    ['One', 'Two'],
    ['One', 'Two'],
  ]);
  fresh.ok('init', '--team');
  expect(fresh.read('.pkb-sync.yaml')).toContain('repository: [ 127.0.0.1/us/shop, 127.0.0.1/me/api ]');
});
