import { expect, test } from 'vitest';
import { Repo, Sandbox, threeTasks } from '../support/sandbox.js';

/** Each task with its evidence, then why any commit has none. */
function why(repo, target) {
  const { tasks, unknown, uncommitted } = repo.json('why', target);
  return [
    ...tasks.map(({ title, commits }) => `${title} ${commits.map(({ via }) => via)}`),
    ...unknown.map(({ cause }) => cause),
    ...uncommitted.map((lines) => `uncommitted ${lines}`),
  ];
}

/** On the branch `fix`, a.js gets a line, and then another with the tick. Meanwhile main gets b.js, and then a task. */
function branched() {
  const { box, repo } = threeTasks();
  repo.sh('git checkout -qb fix && echo first > a.js && git add . && git commit -qm first && echo second >> a.js');
  repo.tick('One');
  repo.sh('git commit -qam second && git checkout -q main && echo other > b.js && git add . && git commit -qm other');
  repo.tick('Three');
  repo.commit('three');
  const commits = () => repo.json('show', 't-1').commits.map(({ subject, role }) => `${subject} ${role}`);
  return { box, repo, commits };
}

test('after a merge and a rename', () => {
  const { box, repo, commits } = branched();
  repo.sh('git tag v1 && git checkout -q fix && git merge -q main && git checkout -q main');
  repo.sh('git merge -q --no-ff -m merged fix && mkdir lib && git mv a.js "lib/é c.js"');
  expect(why(repo, 'lib/é c.js:2')).toEqual(['One commit']);
  repo.commit('rename');
  expect(why(repo.in('lib'), 'é c.js:1')).toEqual(['One merge']);
  expect([why(repo, 'b.js'), why(repo, 'HEAD^')]).toEqual([['no-task'], ['One merge']]);
  expect(
    repo
      .ok('why', 'lib/é c.js')
      .replace(/\b[0-9a-f]{12}\b/g, 'SHA')
      .replace(/\d{4}-\d\d-\d\d/, 'DAY'),
  ).toBe(
    [
      'One t-1',
      'Status      done on DAY by Test User',
      'Notes       - a note',
      'Proof       no check',
      'Commit      SHA second (line 2)',
      '            SHA first (line 1)',
      '              Its merge brought this task.',
      'Merged in   SHA merged\n',
    ].join('\n'),
  );
  expect(commits()).toEqual(['first branch', 'second resolved', 'merged merge']);
  // The tick is older than the tag, and was merged after it.
  expect(repo.ok('log', '--since', 'v1', '--by-epic')).toBe('## Changes\n\n- One (t-1)\n');
  const outside = new Repo(box, box.home, { PKB_SYNC_PKB: box.pkb });
  expect(outside.json('log', '--all').entries.map(({ pkbId }) => pkbId)).toEqual(['t-1', 't-3']);
});

test('after a squash, in clones with no PKB, and past a formatter', () => {
  const { box, repo, commits } = branched();
  repo.sh('git merge -q --squash fix && git commit -qm squashed && git branch -qD fix');
  expect(commits()).toEqual(['squashed resolved']);
  repo.sh(
    "printf 'first;\\nsecond;\\n' > a.js && git commit -qam format && git rev-parse HEAD > .git-blame-ignore-revs",
  );
  repo.sh('git add . && git commit -qm ignore && git push -q --no-verify');
  const clone = box.clone('clone');
  clone.sh("git config blame.ignoreRevsFile missing && printf 'new\\r\\nfirst;\\r\\nsecond;\\r\\n' > a.js");
  expect(why(clone, 'a.js')).toEqual(['One commit', 'uncommitted 1,1']);
  const shallow = box.clone('shallow', '--depth=1');
  expect(shallow.ok('why', 'a.js:1')).toMatch(/^No task is known for line 1: .*git fetch --unshallow/);
  shallow.git('fetch', '-q', '--unshallow');
  expect(why(shallow, 'a.js:1')).toEqual(['One commit']);
});

test('after a rebase, also of a tick whose entry names the commit that it replaced', () => {
  const { repo, commits } = branched();
  repo.git('checkout', '-q', 'fix');
  repo.tick('Two');
  repo.sh('echo third >> a.js && git commit --no-verify -qam third && pkb-sync checkpoint');
  repo.sh('echo fourth >> a.js && git commit -qam fourth && git rebase -q main');
  expect(why(repo, 'a.js:1')).toEqual(['One branch', 'Two branch']);
  repo.sh('git checkout -q main && git merge -q --ff-only fix');
  expect([1, 2, 3, 4].map((line) => why(repo, `a.js:${line}`))).toEqual([
    ['no-task'],
    ['One commit'],
    ['Two commit'],
    ['no-task'],
  ]);
  expect(commits()).toEqual(['second resolved']);
});

test('what is no committed line gets a plain answer', () => {
  const repo = new Sandbox().repo('# Todo\n', { files: { 'lib/a.js': 'a\n', 'gone.js': 'a\n' } });
  repo.sh('rm gone.js && echo a > new.js');
  expect([why(repo, 'gone.js:1'), why(repo, 'new.js')]).toEqual([['no-task'], ['uncommitted 1,1']]);
  for (const [target, cause] of [
    ['lib/a.js:2', 'has 1 line.'],
    ['lib', 'is a folder'],
    ['../home/.gitconfig', 'no file of this repository'],
    ['^HEAD', 'no commit'],
  ])
    expect(repo.cli('why', target)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test('an entry in the first commit has no check before it', () => {
  const entry = '<!-- pkb-sync {"v":1,"id":"055c35c57d76","date":"2026-01-01"} -->\n\n- [x] One\n';
  const repo = new Sandbox().repo('# Todo\n', { files: { 'devlog.md': entry }, init: ['--keep', 'specs/*/tasks.md'] });
  expect(repo.json('why', 'HEAD').tasks).toMatchObject([{ title: 'One', proof: 'none' }]);
});
