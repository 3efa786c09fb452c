import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf, threeTasksInGit } from '../support/git-pkb.js';
import { count, put } from '../support/sandbox.js';

/** The commands that a stopped run prints: the one that restores, then the one that accepts. */
function fixesOf(repo, ...args) {
  const { code, stderr } = repo.cli('ready', ...args);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/was set back or replaced|is gone/)]);
  return [...stderr.matchAll(/`([^`]+)`/g)].map(([, line]) => line);
}
const titles = (repo, ...args) =>
  repo
    .json('ready', '--all', ...args)
    .rows.map(({ title }) => title)
    .filter((title) => !title.startsWith('Title of'))
    .sort();

/** The row X is added, and then lost to a forced push of an old local branch. */
function setBack() {
  const setting = threeTasksInGit();
  setting.repo.sh('git fetch -q && git branch -q pkb origin/pkb && pkb-sync add X --no-line');
  setting.repo.sh('git push -q --force --all --no-verify');
  return setting;
}

test('a branch that was set back stops every run, until it is restored as printed', () => {
  const { box, repo, pkb } = setBack();
  const [restore] = fixesOf(repo);
  expect(repo.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining(restore) });
  expect(repo.cli('add', 'Y').code).toBe(1);
  repo.tick('One');
  expect(repo.commit()).toContain('was set back');
  expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining(restore) });
  expect(pkb.log()).toEqual(['rows']);
  repo.sh(`git --git-dir ${copyOf(repo)}/store gc -q --prune=now`);

  repo.in('sub').sh(restore);
  expect([titles(repo), repo.push().code, repo.cli('doctor').code]).toEqual([['X'], 0, 0]);
  expect(pkb.refresh().evidenceCount('t-1')).toBe(1);
  expect(box.status('t-1')).toBe('done');
});

test('the new tip is accepted as printed, and only that once', () => {
  const { repo } = setBack();
  repo.sh(fixesOf(repo)[1]);
  expect([titles(repo), repo.cli('doctor').code]).toEqual([[], 0]);
  repo.sh('pkb-sync add Y --no-line && git push -q --force --all --no-verify');
  expect(fixesOf(repo)).toHaveLength(2);
});

test('restoring keeps what others wrote meanwhile, in the same row too', () => {
  const { box, repo, pkb } = threeTasksInGit();
  repo.sh('git fetch -q && git branch -q pkb origin/pkb && pkb-sync add X --no-line');
  repo.tick('One');
  repo.commit();
  repo.sh('pkb-sync edit t-2 --priority 1 && git push -q --force --no-verify origin pkb');
  const other = box.clone('other').with({ PKB_SYNC_PKB: 'git:origin' });
  other.sh(
    'pkb-sync add Y --no-line && pkb-sync note t-1 Theirs && pkb-sync pull t-1 && pkb-sync cancel t-2 --reason No',
  );
  repo.sh(fixesOf(repo)[0]);
  expect([titles(repo), titles(other)]).toEqual([
    ['X', 'Y'],
    ['X', 'Y'],
  ]);
  pkb.refresh();
  expect([box.status('t-1'), box.evidenceCount('t-1'), count(box.rowText('t-1'), 'Theirs')]).toEqual(['done', 1, 1]);
  expect(box.row('t-2')).toMatchObject({ status: 'cancelled', priority: 1 });
});

test.each(['git:origin', 'git:../remote.git#pkb'])('a branch that is deleted and made anew stops %s', (location) => {
  const { box, repo } = threeTasksInGit();
  const there = repo.with({ PKB_SYNC_PKB: location });
  there.sh('pkb-sync add X --no-line && git push -q --no-verify origin :pkb');
  expect(fixesOf(there)).toHaveLength(2);
  box.clone('fresh').ok('add', 'Y', '--no-line', '--pkb', 'git:origin');
  there.sh(fixesOf(there)[0]);
  expect([titles(there), there.json('show', 't-1').status]).toEqual([['X', 'Y'], 'queued']);
});

test('restoring takes over a deletion, and names a file that cannot be merged', () => {
  const { box, repo, pkb } = threeTasksInGit();
  pkb.folder.sh('git rm -q tasks/t-3.md && echo ours >notes.txt');
  pkb.publish();
  repo.ok('ready');
  pkb.folder.sh(`git reset -q --hard HEAD~ && echo theirs >notes.txt && git add -A && git commit -qm other`);
  pkb.folder.git('push', '-qf', box.remote, 'pkb');
  expect(repo.cli('ready').stderr).toContain('notes.txt cannot be merged');
  repo.sh(fixesOf(repo)[0]);
  pkb.refresh();
  expect([pkb.folder.has('tasks/t-3.md'), pkb.folder.read('notes.txt')]).toEqual([false, 'theirs\n']);
});

test('code that was pushed over the rows is not merged with them', () => {
  const { repo, pkb } = threeTasksInGit();
  repo.sh('pkb-sync ready && git push -q --force --no-verify origin main:pkb');
  repo.sh(fixesOf(repo)[0]);
  expect(pkb.log()).toEqual(['rows']);
});

test.each([
  ['its note is gone', (copy) => rmSync(join(copy, 'tip'))],
  ['its ref is damaged', (copy) => put(join(copy, 'store/refs/last-tip'), 'junk')],
  [
    'it is stored as the first release did',
    (copy) => {
      put(join(copy, 'tip'), readFileSync(join(copy, 'store/refs/last-tip')));
      for (const name of ['refs/last-tip', 'settings-checksum']) rmSync(join(copy, 'store', name));
    },
  ],
])('the last tip can be restored when %s', (_, damage) => {
  const { repo } = setBack();
  damage(copyOf(repo));
  repo.sh(fixesOf(repo)[0]);
  expect(titles(repo)).toEqual(['X']);
});

test('a clone that has lost its history still stops, and says that it cannot restore', () => {
  const { repo } = setBack();
  rmSync(join(copyOf(repo), 'store'), { recursive: true });
  expect(fixesOf(repo)).toEqual([expect.stringMatching(/^rm /)]);
});

test('files that are damaged while a run works are not pushed', () => {
  const { repo, pkb } = threeTasksInGit();
  repo.ok('ready');
  const trees = join(copyOf(repo), 'trees');
  // The fetch comes after the tree is checked.
  for (const damage of [`rm ${trees}/*/index`, `echo Junk >>"$(echo ${trees}/*/files/tasks/t-1.md)"`]) {
    pkb.intercept(repo, 'upload', `[ -e once ] || { touch once; ${damage}; }`);
    repo.ok('note', 't-1', 'Hello');
    rmSync(join(pkb.box.root, 'once'));
  }
  const box = pkb.refresh();
  expect(readdirSync(join(box.pkb, 'tasks'))).toEqual(['t-1.md', 't-2.md', 't-3.md']);
  expect([count(box.rowText('t-1'), 'Hello'), count(box.rowText('t-1'), 'Junk')]).toEqual([2, 0]);
});

test.each([
  ['error:\n\nerror: The branch is protected.\nerror:', 'The branch is protected.'],
  ['=======\nERROR:\nAsk Ann first\n=======', 'Ask Ann first.'],
  ['error: Rules broken.\n\n- Sign your commits.', 'Rules broken. Sign your commits.'],
  ['error:', '[remote rejected]'],
])('a push that is refused with %j gives its reason', (said, reason) => {
  const { box, repo } = threeTasksInGit();
  put(join(box.remote, 'hooks/pre-receive'), `#!/bin/sh\ncat >&2 <<END\n${said}\nEND\nexit 1\n`, 0o755);
  expect(repo.cli('add', 'New').stderr).toContain(`did not take the change: ${reason}`);
});

test('a pushurl that is passed over is named at the first write, and with each refusal', () => {
  const { box, repo, pkb } = threeTasksInGit();
  repo.sh('git init -q --bare ../fork.git && git config remote.origin.pushurl ../fork.git');
  const notice = `Tasks are pushed to ${box.remote}, where they are read, and not to origin's pushurl ../fork.git.`;
  expect([repo.cli('note', 't-1', 'a').stderr, repo.cli('note', 't-1', 'b').stderr]).toEqual([
    expect.stringContaining(notice),
    '',
  ]);
  repo.sh(`git --git-dir ${box.remote} update-ref refs/heads/pkb pkb~2`);
  repo.sh(fixesOf(repo)[0]);
  expect([pkb.log().length, existsSync(join(box.root, 'fork.git/refs/heads/pkb'))]).toEqual([3, false]);
  put(join(box.remote, 'hooks/pre-receive'), '#!/bin/sh\nexit 1\n', 0o755);
  expect(repo.cli('note', 't-1', 'c').stderr).toContain(notice);
});
