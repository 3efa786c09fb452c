import { expect, test } from 'vitest';
import { failing } from '../support/faults.js';
import { firstFix, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const tick = (mark) => `sed "/One/s/\\[ \\]/[${mark}]/" todo.md > new && mv new todo.md && git commit -am tick`;

// test/rules/drift.test.ts has every kind. These are one of each shape of shell line.
test.each([
  ['undecided', tick('~')],
  ['unknown-id', `echo "- [ ] It's odd <!-- pkb: -x\\$(y)' -->" >> todo.md && git commit -am odd`],
  ['open-children', `sed "s/a note/[ ] A step/" todo.md > new && mv new todo.md && ${tick('x')}`],
  ['reverted', `${tick('x')} && git checkout HEAD~1 todo.md devlog.md && git commit --amend --allow-empty -m other`],
])('the first fix for %s runs as printed, from any folder', (kind, arrange) => {
  const { repo: top } = threeTasks();
  top.sh(arrange);
  const repo = top.in('sub');
  const { code, out } = repo.push();
  expect([code, out]).toEqual([1, expect.stringContaining(`✗ ${kind}:`)]);
  repo.sh(firstFix(out));
  expect([repo.push().code, repo.dirty()]).toEqual([0, '']);
});

test.each([
  ['is ignored', 'log/devlog.md', 'log/'],
  ['has ignored entries', 'log/{entry}.md', 'log/*.md'],
  ['is outside the sparse cone', 'log/devlog.md', ''],
  ['has entries outside the sparse cone', 'log/{entry}.md', ''],
])('the fixes that commit the devlog run as printed where it %s', (_, devlog, ignored) => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2']) box.addRow(id);
  const repo = box.repo('- [ ] PKB t-1 — One\n  - verify: `false`\n- [ ] PKB t-2 — Two\n', {
    files: { '.pkb-sync.yaml': `version: 1\ndevlog: ${devlog}\n`, '.gitignore': ignored },
  });
  if (!ignored) repo.git('sparse-checkout', 'set', '--cone', 'src');
  const fixWith = (words) =>
    repo
      .json('status')
      .drift.flatMap(({ fix }) => fix)
      .find((fix) => fix.includes(words));
  repo.sh(tick('x'));
  repo.sh(fixWith(' reopen '));
  expect([repo.push().code, repo.dirty(), repo.show()]).toEqual([0, '', expect.stringContaining('[ ] PKB t-1')]);

  const unhooked = repo.with({ PKB_SYNC: '0' });
  repo.tick('Two');
  unhooked.git('commit', '-qam', 'tick');
  unhooked.sh(fixWith(' checkpoint '));
  expect([repo.push().code, repo.dirty(), repo.logged()]).toEqual([0, '', ['done Two']]);
});

test('with a read-only PKB the push is blocked, and the first fix lets it pass', () => {
  const { box, repo: writable } = threeTasks();
  const repo = writable.with(failing({ code: 'EROFS', under: box.pkb }));
  repo.sh(tick('x'));
  const { out } = repo.push();
  expect(out).toContain('✗ unsynced:');
  repo.sh(firstFix(out));
  expect(repo.push().code).toBe(0);
});

test.each(['_notes/', '-', ':', '!', '^', '#', '.notes/', "it's my ", 'a[b]', 'é'])(
  'the fixes that commit run as printed where the files start with %j, and take no other file',
  (start) => {
    const box = new Sandbox();
    for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
    const [todo, kept, devlog] = ['todo', 'spec', 'log'].map((name) => `${start}${name}.md`);
    const config = `version: 1\ntodo: ${JSON.stringify(todo)}\nkeep: ${JSON.stringify(kept)}\ndevlog: ${JSON.stringify(devlog)}\n`;
    const bystanders = ['todo.md', 'abtodo.md', 'ablog.md'];
    const files = {
      '.pkb-sync.yaml': config,
      [todo]: '# Todo\n',
      [kept]: THREE_TASKS,
      ...Object.fromEntries(bystanders.map((name) => [name, ''])),
    };
    const repo = box.repo(null, { files });
    const runFix = (words) => {
      const fix = repo
        .json('check')
        .drift.flatMap((each) => each.fix)
        .find((line) => line.includes(words));
      expect(fix).toContain('git commit');
      for (const name of bystanders) repo.append(name, 'mine\n');
      repo.in('sub').sh(fix);
      expect([repo.kinds(), repo.dirty()]).toEqual([[], ' M ablog.md\n M abtodo.md\n M todo.md\n']);
    };
    repo.tick('Two', 'x', kept);
    repo.append(todo, '- [ ] Odd <!-- pkb: gone-1 -->\n');
    repo.commit();
    runFix('--accept');
    repo.tick('Two', ' ', kept);
    repo.commit();
    runFix('git add');
  },
);
