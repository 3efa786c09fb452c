import { expect, test } from 'vitest';
import { count, Sandbox, threeTasks } from '../support/sandbox.js';

const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];

const WAYS = [
  'git merge -q --no-edit NAME',
  'git cherry-pick NAME',
  'git rebase -q main NAME && git checkout -q main && git merge -q NAME',
];

test('eight branches that archive neighbours and add tasks come together cleanly, by merge, cherry-pick and rebase', () => {
  const box = new Sandbox();
  for (const n of EIGHT) box.addRow(`t-${n}`);
  const repo = box.repo(`# Todo\n\n${EIGHT.map((n) => `- [ ] PKB t-${n} Task\n  - same note\n`).join('')}`);
  for (const n of EIGHT) {
    repo.git('checkout', '-qb', `b${n}`, 'main');
    repo.tick(`t-${n}`);
    repo.append('todo.md', `- [ ] Task ${n}\n`);
    repo.commit();
  }
  for (const line of WAYS) {
    repo.git('checkout', '-qB', 'main', 'origin/main');
    for (const n of EIGHT) repo.sh(line.replaceAll('NAME', `b${n}`));
    expect(
      repo
        .json('list')
        .tasks.map(({ title }) => title)
        .sort(),
    ).toEqual(EIGHT.map((n) => `Task ${n}`));
    const devlog = repo.read('devlog.md');
    expect([count(devlog, 'Task\n  - same note\n'), count(devlog, '### Resolved')]).toEqual([8, 1]);
    expect(repo.push('--dry-run')).toMatchObject({ code: 0, out: '' });
    expect(EIGHT.map((n) => box.evidenceCount(`t-${n}`))).toEqual(EIGHT.map(() => 1));
  }
});

function twoCheckpoints() {
  const { repo } = threeTasks();
  for (const word of ['One', 'Two']) {
    repo.tick(word);
    repo.commit();
  }
  return repo;
}

test.each(['git revert --no-edit HEAD~1', 'git rebase -q --onto HEAD~2 HEAD~1'])(
  'after %s the dropped entry stays dropped',
  (line) => {
    const repo = twoCheckpoints();
    repo.sh(line);
    expect([repo.logged(), repo.read()]).toEqual([
      ['done Two'],
      '# Todo\n\n- [ ] PKB t-1 — One\n  - a note\n- [ ] PKB t-3 — Three\n',
    ]);
  },
);

test('edited here and archived there conflicts around that task alone', () => {
  const repo = twoCheckpoints();
  repo.git('checkout', '-qb', 'side', 'HEAD~2');
  repo.replace('Two', 'Two, urgently');
  repo.commit();
  expect(repo.trySh('git merge main').code).toBe(1);
  expect(repo.read()).toBe(
    '# Todo\n\n<<<<<<< ours\n- [ ] PKB t-2 — Two, urgently\n=======\n>>>>>>> theirs\n- [ ] PKB t-3 — Three\n',
  );
});

test.each(['rm -r .git/pkb-sync/hooks', 'printf "/no\\n/no\\n" > .git/pkb-sync/hooks/program'])(
  "after %s, git's ordinary merge takes over",
  (damage) => {
    const repo = twoCheckpoints();
    repo.sh(damage);
    expect(repo.trySh('git revert --no-edit HEAD~1').code).toBe(1);
    expect(repo.read()).toMatch(/<<<<<<< [\s\S]*One[\s\S]*>>>>>>> /);
  },
);

test('init replaces merge=union and says so; uninstall gives the line back', () => {
  const repo = new Sandbox().emptyRepo();
  const attributes = 'todo.md merge=union\r\n*.md merge=union text\r\n';
  repo.write('.gitattributes', attributes);
  expect(repo.ok('init')).toContain('Replaced merge=union on devlog.md and todo.md');
  expect(repo.git('check-attr', 'merge', 'todo.md', 'devlog.md', 'a.md')).toMatch(
    /pkb-sync-todo\n.*pkb-sync-devlog\n.*union/,
  );
  repo.ok('uninstall');
  expect(repo.read('.gitattributes')).toBe(attributes);
});
