import { expect, test } from 'vitest';
import { count, firstFix, Sandbox, threeTasks } from '../support/sandbox.js';

const places = (repo, id) => [count(repo.read(), `PKB ${id}`), count(repo.read('devlog.md'), `PKB ${id}`)];

test('a task that was added after the worktree which finished it ends done, with one entry', () => {
  const { box, repo } = threeTasks();
  box.addRow('a-1');
  const side = repo.worktree('side');
  repo.sh('echo "- [ ] PKB a-1 Late" >> todo.md && git commit -am late');
  side.sh('pkb-sync pull a-1 && pkb-sync done a-1 && git commit -am work && pkb-sync release');
  repo.git('merge', '--no-edit', 'side');
  repo.sh(firstFix(repo.push().out));
  expect([repo.push().code, box.status('a-1'), places(repo, 'a-1')]).toEqual([0, 'done', [0, 1]]);
});

test('taking in a tick from another worktree, and then merging that, makes one entry', () => {
  const { repo } = threeTasks();
  repo.worktree('side').sh('pkb-sync done t-1 && git commit -am work');
  repo.sh(`${repo.json('status').drift[0].fix[0]} && git merge --no-edit side`);
  expect([places(repo, 't-1'), repo.push(), repo.kinds('status')]).toMatchObject([[0, 1], { code: 0, out: '' }, []]);
});

test('two clones that archive ticks made with no hooks make the same entries, under whoever ticked', () => {
  const { box, repo } = threeTasks();
  repo.sh('echo "- [ ] Local" >> todo.md && git commit -am local');
  repo.tick('One');
  repo.tick('Local');
  repo.sh('git commit -nam web --author "Web Editor <w@example.com>" --date 2021-03-04T12:00 && git push --no-verify');
  const mate = box.clone('mate');
  mate.sh(`pkb-sync init --pkb '${box.pkb}' && echo "- [ ] Theirs" >> todo.md && git commit -am edit && git push`);
  repo.sh('echo "- [ ] Mine" >> todo.md && git commit -am edit && git pull --no-rebase --no-edit');
  const entry = { date: '2021-03-04', author: 'Web Editor' };
  expect([repo.json('log').entries, places(repo, 't-1')]).toMatchObject([
    [entry, entry],
    [0, 1],
  ]);
});

test('ticks from before `init` keep their dates, also across a rename and a long history', () => {
  const repo = new Sandbox().emptyRepo();
  repo.write('old.md', '- [x] First\n- [ ] Second\n');
  repo.sh('git add -A && git commit -m one --date 2019-01-02T12:00 && git mv old.md todo.md && git commit -m move');
  repo.tick('Second');
  repo.sh(
    'git commit -am two --date 2020-05-06T12:00 && for n in $(seq 31); do echo >> todo.md; git commit -am more; done',
  );
  repo.sh('pkb-sync init && pkb-sync checkpoint');
  expect(repo.json('log').entries.map(({ date }) => date)).toEqual(['2019-01-02', '2020-05-06']);
});

test.each([
  ['git checkout main todo.md', 'duplicate-id'],
  ['git checkout HEAD todo.md && git checkout main devlog.md', 'dropped'],
])('a conflict that is resolved by `%s` is found in a fresh clone', (resolution, kind) => {
  const { box, repo } = threeTasks();
  repo.sh('git checkout -b f && pkb-sync done t-1 && git commit -am tick && git checkout main');
  repo.replace('One', 'One, reworded');
  repo.sh(
    `git commit -am reword && git push && git checkout f && git merge main; ${resolution} && git commit -am merge && git push --no-verify origin f`,
  );
  const ci = box.clone('ci', '--branch', 'f');
  for (const pkb of [[], ['--pkb', box.pkb]])
    expect(ci.json('check', '--base', 'origin/main', ...pkb).drift).toMatchObject([{ kind, pkbId: 't-1' }]);
});

test('the first fix for a tag clears that push', () => {
  const { repo } = threeTasks();
  repo.sh('echo "- [ ] PKB t-9 Typo" >> todo.md && git commit -am typo && git tag v1');
  repo.sh(firstFix(repo.push('origin', 'v1').out));
  expect(repo.push('origin', 'v1').code).toBe(0);
});

test("a submodule's fix runs as printed in the superproject", () => {
  const { box } = threeTasks();
  const top = box.emptyRepo('top');
  top.sh(
    `git init -q --bare ../top.git && git remote set-url origin ../top.git && git commit --allow-empty -m start && git push origin main && git -c protocol.file.allow=always submodule add '${box.remote}' sub`,
  );
  top.in('sub').sh(`pkb-sync init --pkb '${box.pkb}' && echo "- [~] PKB t-4 Old" >> todo.md && git commit -am old`);
  box.addRow('t-4');
  top.commit();
  const push = () => top.push('--recurse-submodules=on-demand', 'origin', 'main');
  top.sh(firstFix(push().out));
  expect([push().code, box.status('t-4')]).toEqual([0, 'cancelled']);
});
