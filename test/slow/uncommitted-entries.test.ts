import { expect, test } from 'vitest';
import { firstFix, ROT13, threeTasks } from '../support/sandbox.js';

const REDONE = 'git commit -am work && git reset HEAD~ && git commit -nam again';
const HIDDEN = 'git commit -am work && git sparse-checkout set src && git reset HEAD~ && git commit -nam again';

test.each([
  ['docs/{entry}.md', 'One', REDONE],
  ['docs/{entry}.md', 'Local', REDONE],
  ['docs/{month}.md', 'One', REDONE],
  ['docs/devlog.md', 'One', 'pkb-sync checkpoint && git commit -n todo.md -m work'],
  ['docs/devlog.md', 'One', `git sparse-checkout set src && ${REDONE}`],
  ['docs/devlog.md', 'One', HIDDEN],
  ['docs/{entry}.md', 'Local', HIDDEN],
])('with %s, a push that lacks the entry of %s is blocked, and its fix commits it: %s', (devlog, word, line) => {
  const { repo } = threeTasks({ files: { '.pkb-sync.yaml': `devlog: ${devlog}\n`, 'src/a': '' } });
  repo.sh('echo "- [ ] Local" >> todo.md && git commit -am local');
  repo.tick(word);
  repo.sh(line);
  const before = repo.dirty();
  const { code, out } = repo.push();
  expect([code, out.match(/^[✗!] [\w-]+/gm), repo.dirty()]).toEqual([1, ['✗ uncommitted'], before]);
  repo.sh(firstFix(out));
  expect([repo.push().out, repo.dirty(), repo.git('grep', '-c', word, 'origin/main', '--', 'docs')]).toEqual([
    '',
    '',
    expect.stringMatching(/^\S+:1\n$/),
  ]);
});

test.each(['git reset --hard HEAD~', 'git revert --no-edit HEAD', 'git checkout -b side HEAD~'])(
  'the push names a task whose entry was committed later and then left: %s',
  (line) => {
    const { repo } = threeTasks({ files: { '.pkb-sync.yaml': 'devlog: docs/{entry}.md\n' } });
    repo.tick('One');
    repo.sh(`${REDONE} && git add docs && git commit -m entry && ${line}`);
    repo.sh(firstFix(repo.push('origin', 'HEAD').out));
    expect(repo.git('grep', '-c', 'PKB t-1', 'HEAD')).toMatch(/^\S+:1\n$/);
  },
);

test('an entry blocks nothing while the commits still have its line, or never had it', () => {
  const { repo } = threeTasks();
  repo.tick('One');
  repo.sh('echo "- [x] Local" >> todo.md && pkb-sync checkpoint && git commit --allow-empty -m code');
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test("another branch's committed entry does not block a branch that deleted the task", () => {
  const { repo } = threeTasks();
  repo.sh('git checkout -b side && sed -i.old /One/d todo.md && git commit -am deleted && git checkout main');
  repo.tick('One');
  repo.git('commit', '-am', 'work');
  expect(repo.push('origin', 'side').code).toBe(0);
});

test('a filter does not hide that a task left', () => {
  const { repo } = threeTasks({ files: { '.pkb-sync.yaml': 'devlog: docs/{entry}.md\n' } });
  repo.sh(
    `${ROT13} && echo 'todo.md filter=rot13' >> .gitattributes && echo "- [ ] Local" >> todo.md && git commit -am local`,
  );
  repo.tick('Local');
  repo.sh(REDONE);
  expect(repo.push().out).toContain('✗ uncommitted');
});

test('the fix takes no edit of todo.md along', () => {
  const { repo } = threeTasks({ files: { '.pkb-sync.yaml': 'devlog: docs/{entry}.md\n' } });
  repo.tick('One');
  repo.sh(`${REDONE} && echo "- [ ] Unstaged" >> todo.md`);
  repo.sh(firstFix(repo.push().out));
  expect([repo.push().out, repo.dirty()]).toEqual(['', ' M todo.md\n']);
});

test('`reopen` retires both entries of a task with no link that two branches ticked', () => {
  const { repo } = threeTasks({ files: { '.pkb-sync.yaml': 'devlog: docs/{entry}.md\n' } });
  repo.sh('echo "- [ ] Local" >> todo.md && git commit -am local');
  for (const name of ['a', 'b']) {
    repo.git('checkout', '-b', name, 'main');
    repo.tick('Local');
    repo.commit(name);
  }
  repo.git('merge', '--no-edit', 'a');
  expect(repo.logged()).toEqual(['done Local']);
  repo.ok('reopen', 'Local');
  expect(repo.logged()).toEqual([]);
});
