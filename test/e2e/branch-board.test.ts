import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writeBacklog } from '../support/backlog.mjs';
import { threeTasksInGit } from '../support/git-pkb.js';
import { Gitea } from '../support/gitea.js';
import { lacks, Repo, Sandbox } from '../support/sandbox.js';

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

test.skipIf(!process.env.PKB_SYNC_TEST_LONG || lacks('gitea'))('Gitea shows it, with text as text', async () => {
  const box = new Sandbox();
  const gitea = await Gitea.start(box);
  const user = await gitea.addUser('ada');
  await gitea.api('POST', '/user/repos', { name: 'app', auto_init: true, default_branch: 'main' }, 'ada');
  await gitea.api('POST', '/repos/ada/app/issues', { title: 'First' }, 'ada');
  writeBacklog(box.pkb, 140);
  const url = gitea.urlOf('ada/app');
  new Repo(box, box.pkb, user.env).sh(
    `git init -qb pkb && git add -A && git commit -qm rows && git push -q ${url} pkb`,
  );
  const repo = gitea.clone(user, 'ada/app');
  repo.ok('init', '--pkb', 'git:origin');
  const { pkbId } = repo.json('add', 'Ask @ada | fix #1 <img src=x> [a](http://127.0.0.1/) :tada: $x$');
  repo.ok('pull', pkbId);
  repo.ok('release', '--status', 'blocked', '--reason', '**No** key');
  const page = await (await fetch(`${gitea.url}/ada/app/src/branch/pkb`)).text();
  const line = page.match(/<tr>.*?<\/tr>/gs).find((each) => each.includes('Ask @'));
  expect(line.replace(/<[^>]*>|\u200b/g, '')).toMatch(
    /Ask @ada \| fix #1 &lt;img src=x&gt; \[a\]\(http:\/\/127.0.0.1\/\) :tada: \$x\$.*Blocked: \*\*No\*\* key/s,
  );
  const links = [...line.matchAll(/href="([^"]*)"/g)].map(([, href]) => new URL(href, gitea.url));
  expect(links).toHaveLength(1);
  expect(await (await fetch(links[0])).text()).toContain('Release: blocked');
});
