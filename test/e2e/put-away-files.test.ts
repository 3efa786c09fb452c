import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

const SPEC = 'openspec/changes/login/tasks.md';
const ARCHIVE = 'mkdir openspec/changes/archive && git mv openspec/changes/login openspec/changes/archive/';
const TASKS =
  '# Tasks for the login page\n\n- [x] 1.1 Before us\n- [ ] 1.2 Form <!-- pkb: t-9 -->\n- [ ] 1.3 Styles\n\nSome prose, so that git finds the file again under its new name.\nAnd a second line of it.\n';

test.each([
  `git commit -nam tick && ${ARCHIVE} && git commit -m archive`,
  `${ARCHIVE} && git commit -nam both`,
  'git commit -nam tick && git rm -r openspec && git commit -m gone',
  `git commit -am tick && ${ARCHIVE} && git commit -m archive`,
])('`sync` leaves each tick of a kept file that has left with one entry: %s', (line) => {
  const { box, repo } = threeTasks({
    files: { '.pkb-sync.yaml': 'keep: openspec/changes/*/tasks.md\n', [SPEC]: TASKS },
  });
  box.addRow('t-9');
  repo.write(SPEC, TASKS.replaceAll('[ ]', '[x]'));
  repo.sh(`${line} && pkb-sync sync && git commit --allow-empty -am sync && pkb-sync sync`);
  expect([repo.logged(), box.status('t-9'), repo.dirty()]).toEqual([['done 1.2 Form', 'done 1.3 Styles'], 'done', '']);
  repo.sh('pkb-sync reopen Styles && git commit -am reopen && pkb-sync sync');
  expect(repo.logged()).toEqual(['done 1.2 Form']);
});
