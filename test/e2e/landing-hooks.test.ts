import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Host } from '../support/host.js';
import { put, Sandbox } from '../support/sandbox.js';
import { serve } from '../support/server.js';

const TODO = '# Todo\n\n- [ ] PKB t-1 — One\n\n- [ ] PKB t-2 — Two\n\n- [ ] PKB t-3 — Three\n';
const CONFIG = { '.pkb-sync.yaml': 'done: merge\ndevlog: devlog/{month}/{entry}.md\n' };

function sandbox() {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  return box;
}

test.each([
  ['post-merge', 'git pull -q --no-rebase --no-edit', {}],
  ['post-rewrite', 'git pull -q --rebase', {}],
  ["husky's post-merge", 'git pull -q --no-rebase --no-edit', { 'package.json': '{}' }],
  ["husky's post-rewrite", 'git fetch -q && git rebase -q --apply origin/main', { 'package.json': '{}' }],
])('%s prints each row that it closes, writes no file, and starts Node only for a devlog', (_, pull, files) => {
  const box = sandbox();
  const repo = box.repo(TODO, { files: { ...CONFIG, ...files } });
  repo.git('checkout', '-qb', 'pr');
  for (const title of ['One', 'Two']) repo.tick(title);
  repo.sh('git commit -qam tick && git push -q origin pr && git checkout -q main');
  repo.sh('echo mine > mine && git add mine && git commit -qm mine');
  const host = new Host(box);
  host.repo.sh('echo code > code && git add code && git commit -qm code && git push -q');
  const started = join(box.root, 'started');
  put(join(box.root, 'spy.cjs'), `require('fs').appendFileSync(${JSON.stringify(started)}, process.argv[3] + '\\n')`);
  const watched = repo.with({ NODE_OPTIONS: `--require ${join(box.root, 'spy.cjs')}` });

  expect([watched.sh(pull), repo.has('code'), existsSync(started)]).toEqual(['', true, false]);
  host.accept('pr', 'squash');
  expect(watched.sh(pull)).toBe('pkb-sync: [x] One: t-1 done\npkb-sync: [x] Two: t-2 done\n');
  expect([repo.read('../started'), repo.dirty(), repo.git('diff', '--name-only', 'origin/main')]).toEqual([
    'land\n',
    '',
    'mine\n',
  ]);
});

test('a pull that brings a tick together with its revert queues the row', () => {
  const box = sandbox();
  const author = box.repo(TODO, { files: CONFIG });
  const mate = box.clone('mate');
  mate.ok('install', '--pkb', box.pkb);
  author.sh('git checkout -qb pr && pkb-sync done t-1 && git commit -qam tick && git push -q origin pr');
  const host = new Host(box);
  host.accept('pr', 'squash');
  author.sh('git checkout -q main && git pull -q');
  expect(box.status('t-1')).toBe('done');
  host.repo.sh('git revert --no-edit HEAD && git push -q');
  expect([mate.git('pull', '-q'), box.status('t-1')]).toEqual([expect.stringContaining('queued again'), 'queued']);
});

test('after a push of the trunk, the next command closes the rows of a merge that no hook saw', () => {
  const box = sandbox();
  const repo = box.repo(TODO, { files: CONFIG });
  repo.sh('git checkout -qb pr && pkb-sync done t-1 && git commit -qam tick && git push -q origin pr');
  const mate = box.clone('mate');
  mate.git('merge', '-q', '--no-ff', '--no-edit', 'origin/pr');
  mate.ok('install', '--pkb', box.pkb);
  expect(box.status('t-1')).toBe('merge_ready');
  expect([mate.push().code, mate.ok('list')]).toEqual([0, expect.stringContaining('t-1 is done')]);
  expect([box.status('t-1'), box.evidenceCount('t-1'), mate.dirty()]).toEqual(['done', 1, '']);
});

test('where `review` stands in for `merge_ready`, a merge closes a hand-off but not a real review', async () => {
  const box = sandbox();
  const { location } = await serve(box, { generation: 'later' });
  const repo = box.repo(TODO, { files: CONFIG, pkb: location });
  repo.sh('git checkout -qb pr && pkb-sync pull t-2 && pkb-sync pull t-3');
  for (const title of ['One', 'Two', 'Three']) repo.tick(title);
  repo.commit();
  repo.ok('release', 't-2', '--pr', 'https://example.com/1');
  repo.ok('release', 't-3', '--status', 'review', '--reason', 'Is this the right design?');
  repo.sh('git push -q origin pr && git checkout -q main');
  const statuses = () => ['t-1', 't-2', 't-3'].map((id) => box.status(id));
  expect(statuses()).toEqual(['review', 'review', 'review']);

  new Host(box).accept('pr', 'squash');
  box.clone('ci').with({ PKB_SYNC_PKB: location }).ok('sync');
  expect(statuses()).toEqual(['done', 'done', 'review']);
  expect([repo.git('pull', '-q'), statuses()]).toEqual(['', ['done', 'done', 'review']]);
});

test.each(['\ufeffdevlog: log.md', '"devlog": log.md', 'devlog:\n  log.md'])(
  'a merge closes its row under %j',
  (line) => {
    const box = sandbox();
    const repo = box.repo(TODO, { files: { '.pkb-sync.yaml': `${line}\ndone: merge\n` } });
    repo.git('checkout', '-qb', 'pr');
    repo.tick('One');
    repo.sh('git commit -qam tick && git checkout -q main');
    expect(box.status('t-1')).toBe('merge_ready');
    repo.sh(`HUSKY=0 git push -q --no-verify ${box.remote} pr:main && git pull -q`);
    expect(box.status('t-1')).toBe('done');
  },
);

test("reverted work that a local merge brings back is offered until it is pushed to the trunk of the team's remote", () => {
  const box = sandbox();
  const repo = box.repo(TODO, { files: CONFIG });
  repo.tick('One');
  repo.sh('git commit -qam work && git push -q && git revert --no-edit HEAD && git push -q && pkb-sync list');
  repo.sh('git checkout -qb again && git revert --no-edit HEAD && git push -q origin again');
  repo.sh('git init -q --bare ../staging.git && git remote add staging ../staging.git');
  repo.sh('git push -q staging again:main && git checkout -q main && git merge -q again');
  expect(box.status('t-1')).toBe('queued');
  expect([repo.sh('git push -q 2>&1'), box.status('t-1')]).toEqual([
    'pkb-sync: [x] One: t-1 done once merged\n',
    'merge_ready',
  ]);
  repo.ok('list');
  expect(box.status('t-1')).toBe('done');
});
