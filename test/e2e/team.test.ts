import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { lacks, Sandbox, snapshot, threeTasks } from '../support/sandbox.js';

const WORKFLOW = '.github/workflows/pkb-sync.yml';
const BASE = `"\${QUEUE_BASE:-origin/$GITHUB_BASE_REF}"`;
const manifest = (fields = {}) =>
  `${JSON.stringify({ name: 'app', ...fields, devDependencies: { 'pkb-sync': '*' } }, null, '\t')}\n`;

test('`init --team` converts a repository in use, says how, and is safe to repeat', () => {
  const config = '# Ours\nversion: 1\ndevlog: devlog.md # the log\ndrift: {behind: off}\n';
  const { box, repo } = threeTasks({ files: { '.pkb-sync.yaml': config, 'package.json': manifest() } });
  repo.tick('One');
  repo.commit();
  const before = repo.read('devlog.md');
  expect(repo.ok('init', '--team')).toMatch(
    /old-devlogs: devlog.md, done: merge.*\n.*blank lines.*\n.*a comment.*\n.*prepare script/,
  );
  expect(repo.read('.pkb-sync.yaml')).toBe(
    `${config.replace('devlog.md', 'devlog/{month}/{entry}.md')}old-devlogs: devlog.md\ndone: merge\n`,
  );
  expect(repo.read()).toMatch(/Two\n\n- .*Three\n\n<!--.*-->\n$/);
  expect(repo.has(WORKFLOW)).toBe(false);
  repo.commit();
  expect([repo.ok('init', '--team'), repo.dirty()]).toEqual(['Everything is set up already.\n', '']);

  repo.git('switch', '-qc', 'work');
  repo.tick('Two');
  repo.commit();
  expect([box.status('t-2'), repo.read('devlog.md')]).toEqual(['merge_ready', before]);
  expect(repo.logged()).toEqual(['done One', 'done Two']);
  repo.ok('uninstall');
  expect(repo.read('package.json')).toBe(manifest());
});

test("a teammate's prepare script wires the hooks, and fails nowhere", () => {
  const { box } = threeTasks({ files: { 'package.json': manifest() }, init: ['--team'] });
  const mate = box.clone('mate');
  const { prepare } = JSON.parse(mate.read('package.json')).scripts;
  const withOnly = (name, programs) => {
    const folder = mate.in(`../${name}`).dir;
    for (const each of programs) symlinkSync(mate.sh(`command -v ${each}`).trim(), join(folder, each));
    return mate.with({ PATH: folder }).trySh(prepare);
  };
  expect(withOnly('omit-dev', ['sh', 'node', 'git'])).toMatchObject({ code: 0, stdout: '' });
  expect(withOnly('no-git', ['sh', 'node', 'pkb-sync'])).toMatchObject({ code: 0, stdout: '' });
  mate.with({ CI: 'true' }).sh(`npm run --silent prepare`);
  expect([mate.json('doctor').ok, mate.dirty()]).toEqual([true, '']);
  rmSync(mate.path('.git'), { recursive: true });
  expect(mate.trySh(prepare)).toMatchObject({ code: 0, stdout: '' });
});

test.each([
  ['echo built', 0],
  ['echo built;', 0],
  ['echo built # why', 0],
  ['echo built && false', 1],
])('the prepare script `%s` keeps its result, and comes back on uninstall', (prepare, code) => {
  const repo = new Sandbox().emptyRepo();
  repo.write('package.json', manifest({ scripts: { prepare } }));
  repo.ok('init', '--team');
  const { stdout, ...result } = repo.trySh(JSON.parse(repo.read('package.json')).scripts.prepare);
  expect([result.code, stdout.includes('built'), stdout.includes('hooks')]).toEqual([code, true, code === 0]);
  repo.ok('uninstall');
  expect(repo.read('package.json')).toBe(manifest({ scripts: { prepare } }));
});

test('a new repository on GitHub gets a workflow for its own trunk', () => {
  const repo = new Sandbox().emptyRepo();
  repo.sh('git remote set-url origin git@github.com:us/app.git && git symbolic-ref HEAD refs/heads/master');
  repo.write('package.json', '{}\n');
  repo.write('package-lock.json', '{}\n');
  const before = snapshot(repo.dir);
  expect(repo.cli('init', '--team', '--devlog', 'log.md').code).toBe(2);
  repo.ok('init', '--team', '--dry-run');
  expect(snapshot(repo.dir)).toEqual(before);

  expect(repo.cli('init', '--team')).toMatchObject({
    stdout: expect.stringContaining('done: merge, trunk: master'),
    stderr: expect.stringContaining('package.json does not list pkb-sync'),
  });
  const { on, permissions, jobs } = parse(repo.read(WORKFLOW));
  expect(on).toEqual({ pull_request: null, push: { branches: ['master'] }, merge_group: null });
  expect(permissions).toEqual({ contents: 'write' });
  expect(jobs.tasks.steps.filter(({ run }) => run).map(({ run, env }) => [run, Object.keys(env ?? {})])).toEqual([
    ['npm ci', []],
    [`npx --no pkb-sync check --base ${BASE}`, []],
    ['npx --no pkb-sync sync', []],
    ['npx --no pkb-sync verify', []],
  ]);
  repo.append(WORKFLOW, '# ours\n');
  expect(repo.json('init', '--team').changes).toEqual([]);
  expect(repo.ok('uninstall')).toContain(`${WORKFLOW} still runs`);
});

function hostedAt(url, files = {}) {
  const repo = new Sandbox().emptyRepo();
  repo.git('remote', 'set-url', 'origin', url);
  for (const [name, text] of Object.entries({ 'package.json': manifest(), ...files })) repo.write(name, text);
  return repo;
}

test.each([
  ['https://gitea.example.com/us/app', {}, '.gitea/workflows/pkb-sync.yml', 'ubuntu-latest'],
  ['git@codeberg.org:us/app.git', {}, '.forgejo/workflows/pkb-sync.yml', 'docker'],
  ['git@codeberg.org:us/app.git', { '.github/workflows/test.yml': '' }, WORKFLOW, 'docker'],
])('%s gets a workflow where it hides no other', (url, files, path, runner) => {
  const repo = hostedAt(url, files);
  repo.ok('init', '--team');
  const { on, jobs } = parse(repo.read(path));
  expect([Object.keys(on), jobs.tasks['runs-on']]).toEqual([['pull_request', 'push'], runner]);
});

test('a host that is not known gets no workflow, and a word on CI', () => {
  const repo = hostedAt('git@code.example.com:us/app.git');
  repo.sh(/`(.*--ci.*)`/.exec(repo.ok('init', '--team'))[1]);
  expect([repo.has('.gitea/workflows/pkb-sync.yml'), repo.ok('init', '--team')]).toEqual([
    true,
    'Everything is set up already.\n',
  ]);
});

test.skipIf(lacks('actionlint'))('actionlint finds no fault in a workflow', () => {
  const repo = hostedAt('git@github.com:us/app.git');
  for (const pkb of ['git:origin', 'github:us/app', repo.box.pkb]) {
    repo.sh('rm -rf .github .pkb-sync.yaml');
    repo.ok('init', '--team', '--pkb', pkb);
    expect(repo.trySh(`actionlint ${WORKFLOW}`), pkb).toMatchObject({ code: 0, out: '' });
  }
});

test.each([
  ['git+file:///home/me/pkb-sync', 2, true],
  ['file:../pkb-sync.tgz', 0, true],
  ['file:ignored/pkb-sync.tgz', 0, true],
  ['file:vendor/pkb-sync.tgz', 0, false],
])('an install from %s', (source, code, isNamed) => {
  const repo = new Sandbox().emptyRepo();
  repo.write('package.json', manifest().replace('*', source));
  repo.write('.gitignore', 'ignored/\n');
  const result = repo.cli('init', '--team');
  expect([result.code, result.out.includes(source), repo.has('todo.md')]).toEqual([code, isNamed, code === 0]);
});

test('under Yarn 4 the script is postinstall, unless that would be published', () => {
  const repo = new Sandbox().emptyRepo();
  repo.write('yarn.lock', '__metadata:\n  version: 8\n');
  repo.write('package.json', manifest());
  expect([repo.ok('init', '--team'), repo.read('package.json')]).toEqual([
    expect.stringContaining('wires no hooks'),
    manifest(),
  ]);
  repo.write('package.json', manifest({ private: true }));
  repo.ok('init', '--team');
  expect(Object.keys(JSON.parse(repo.read('package.json')).scripts)).toEqual(['postinstall']);
  repo.ok('uninstall');
  expect(repo.read('package.json')).toBe(manifest({ private: true }));
});

test('checks run in a job that has no secret and cannot write, and an unedited workflow of 0.2.0 gets that job', () => {
  const repo = new Sandbox().emptyRepo();
  repo.sh('git remote set-url origin git@github.com:us/app.git');
  repo.write('package.json', manifest());
  const released = `name: pkb-sync
on:
  pull_request:
  push:
    branches: ["main"]
permissions:
  contents: write
jobs:
  tasks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm install
      - name: Check the pull request
        if: github.event_name == 'pull_request'
        run: npx --no pkb-sync check --base "origin/$GITHUB_BASE_REF"
      - name: Close the rows whose ticks were merged
        if: github.event_name == 'push'
        run: npx --no pkb-sync sync
`;
  repo.write(WORKFLOW, `${released}# ours\n`);
  repo.ok('init', '--team');
  expect(repo.read(WORKFLOW)).toBe(`${released}# ours\n`);
  repo.write(WORKFLOW, released.replaceAll('\n', '\r\n'));
  repo.write('package-lock.json', '{}\n');
  expect(repo.ok('init', '--team')).toContain(`Renewed ${WORKFLOW}`);
  expect([repo.json('init', '--team').changes, /[^\r]\n/.test(repo.read(WORKFLOW))]).toEqual([[], false]);
  const { verify } = parse(repo.read(WORKFLOW)).jobs;
  expect([verify.permissions, verify.steps[0].with['persist-credentials']]).toEqual([{ contents: 'read' }, false]);
  expect(verify.steps.flatMap(({ run }) => run ?? [])).toEqual(['npm ci', `npx --no pkb-sync verify --base ${BASE}`]);
  expect(JSON.stringify(verify)).not.toMatch(/secrets|"env"/);
});

test("the workflow's checks run where the shared PKB is out of reach", () => {
  const files = { '.pkb-sync.yaml': 'pkb: git:origin\nverify: test -f mended\n' };
  const { box, repo } = threeTasks({ files, init: ['--team'] });
  repo.tick('One');
  repo.sh('git switch -qc work && PKB_SYNC=0 git commit -qam work && git push -q --no-verify origin work');
  const ci = box.clone('ci', '-b', 'work');
  rmSync(box.remote, { recursive: true });
  const verify = () => ci.cli('verify', '--base', 'origin/main');
  expect(verify()).toMatchObject({ code: 1, stdout: expect.stringContaining('`test -f mended` failed') });
  ci.sh('touch mended && git add mended && git commit -qm mend');
  expect(verify()).toMatchObject({ code: 0, stdout: expect.stringContaining('passed') });
});

test('under Actions, findings are annotations on their lines, until a trailer waives them', () => {
  const { box, repo } = threeTasks({ init: ['--team'] });
  repo.git('switch', '-qc', 'work');
  repo.replace('Two', '100% <b>|@you');
  repo.tick('t-2', '~');
  repo.sh("echo '\n- [~] PKB t-4 — New' >> todo.md");
  box.addRow('t-4');
  repo.commit();
  repo.git('push', '-q', '--no-verify', 'origin', 'work');
  const summary = join(box.root, 'summary.md');
  const ci = box.clone('ci', '-b', 'work').with({ GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary });
  const check = (...args) => ci.cli('check', '--base', 'origin/main', ...args);

  const { code, stdout } = check('--pkb', box.pkb);
  const found = [...stdout.matchAll(/^::error file=(.*?),line=(\d+),title=pkb-sync%3A undecided::(.*)/gm)];
  expect([code, ...found.map(([, file, line]) => ci.read(file).split('\n')[line - 1])]).toEqual([
    1,
    '- [~] PKB t-2 — 100% <b>|@you',
    '- [~] PKB t-4 — New',
  ]);
  expect(found[0][3]).toMatch(/"100%25 <b>\|@you".*%0AFix: .*PKB-Waive: t-2/);
  expect(ci.read('../summary.md')).toContain('"100% \\<b\\>\\|@\u200byou"');

  ci.git('commit', '--allow-empty', '-m', 'Waive', '-m', 'PKB-Waive: t-2 later\nPKB-Waive: t-4 later');
  expect(check('--pkb', box.pkb, '--require-pkb')).toMatchObject({
    code: 0,
    out: expect.stringMatching(/t-4: later\n✓ Nothing blocks a push.\n$/),
  });
  const missing = ['--pkb', join(box.root, 'missing')];
  expect([check().code, check('--require-pkb').code, check('--require-pkb', ...missing).code]).toEqual([0, 1, 1]);
});

test("a teammate's branch that is not fetched yet is not abandoned", () => {
  const { box, repo } = threeTasks({ init: ['--team'] });
  const mate = box.clone('mate');
  mate.ok('install', '--pkb', box.pkb);
  repo.sh('git fetch -q && touch -t 202001010000 .git/FETCH_HEAD');
  mate.git('switch', '-qc', 'work');
  mate.tick('One');
  mate.commit();
  mate.push();
  expect([box.status('t-1'), repo.kinds('status')]).toEqual(['merge_ready', []]);
  mate.push('origin', '--delete', 'work');
  repo.git('fetch', '-q', '--prune');
  const firstFix = () => repo.json('status').drift.map(({ kind, fix }) => [kind, /--waive|--reopen/.exec(fix[0])[0]]);
  // It could as well be unpushed, until this clone has had its commit.
  expect(firstFix()).toEqual([['abandoned', '--waive']]);
  mate.push();
  repo.git('fetch', '-q');
  mate.push('origin', '--delete', 'work');
  repo.git('fetch', '-q', '--prune');
  expect(firstFix()).toEqual([['abandoned', '--reopen']]);
});

test("a task waits for a teammate's finished dependency that they have yet to push", () => {
  const { box, repo } = threeTasks();
  box.addRow('t-2', { depends_on: ['t-1'] });
  const mate = box.clone('mate');
  mate.ok('install', '--pkb', box.pkb);
  mate.tick('One');
  mate.commit();
  repo.sh('git fetch -q && touch -t 209001010000 .git/FETCH_HEAD');
  const ready = () => repo.json('ready').rows.map(({ id }) => id);
  expect([box.status('t-1'), ready()]).toEqual(['done', ['t-3']]);
  mate.push();
  repo.git('pull', '-q');
  expect(ready()).toEqual(['t-2', 't-3']);
});
