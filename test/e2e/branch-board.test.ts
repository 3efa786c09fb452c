import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { threeTasksInGit } from '../support/git-pkb.js';

test("each write renews the branch's README in its own commit, and that is no row", () => {
  const { repo, pkb } = threeTasksInGit();
  const lastFiles = () => pkb.folder.git('show', '--format=', '--name-only').trim().split('\n');
  const { pkbId } = repo.json('add', 'Fresh');
  pkb.refresh();
  expect(pkb.folder.read('README.md')).toContain(`| Fresh | P4 | [\`${pkbId}\`](tasks/${pkbId}-fresh.md) |`);
  repo.tick('One');
  repo.commit();
  pkb.refresh();
  expect([pkb.log().length, lastFiles()]).toEqual([3, ['README.md', 'tasks/t-1.md']]);
  expect(pkb.folder.read('README.md')).toMatch(/Ready \(3\).*Done lately \(1\)\n\n.*\[`t-1`\]/s);
  expect([repo.cli('show', 'README').code, repo.json('search', 'board').rows]).toEqual([2, []]);
});

test("someone else's README stays, and a branch of other files gets none", () => {
  const { repo, pkb } = threeTasksInGit();
  const { folder } = pkb;
  const setUps = {
    'README.md': () => folder.write('README.md', '# Ours\n'),
    'readme.rst': () => folder.write('readme.rst', 'Ours\n'),
    'a link that leaves': () => symlinkSync('../elsewhere.md', folder.path('README.md')),
  };
  for (const [name, setUp] of Object.entries(setUps)) {
    for (const file of ['README.md', 'readme.rst']) rmSync(folder.path(file), { force: true });
    setUp();
    pkb.publish();
    repo.ok('note', 't-1', name);
    pkb.refresh();
    expect(folder.git('show', '--format=', '--name-only'), name).toBe('tasks/t-1.md\n');
  }
});
