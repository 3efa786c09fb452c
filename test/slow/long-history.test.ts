import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const entry = (n) =>
  `<!-- pkb-sync {"v":1,"id":"old${n}","date":"2020-0${n}-01"} -->\n\n- [x] PKB old-${n} — Old é ${n}\n`;

test('past months read the same from their cache, and an edit to one is never missed', () => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  for (const n of [1, 2, 3]) box.addRow(`old-${n}`, { status: 'done' });
  const months = Object.fromEntries([1, 2, 3].map((n) => [`log/2020-0${n}/a.md`, entry(n)]));
  const repo = box.repo(THREE_TASKS, { files: { ...months, '.pkb-sync.yaml': 'devlog: log/{month}/{entry}.md\n' } });
  const all = [1, 2, 3].map((n) => `done Old é ${n}`);
  expect([repo.logged(), repo.logged(), repo.json('show', 'old-1').entry.file]).toEqual([all, all, 'log/2020-01/a.md']);
  const caches = readdirSync(repo.path('.git/pkb-sync/months'));
  expect(caches).toHaveLength(2);
  repo.write(`.git/pkb-sync/months/${caches[0]}`, '99 []\ncut short');

  repo.replace('Old é 1', 'Edited', 'log/2020-01/a.md');
  repo.write('log/2020-02/new.md', entry(4));
  expect(repo.logged()).toEqual(['done Edited', ...all.slice(1), 'done Old é 4']);
  repo.sh('git checkout -q log && git clean -qf log');

  // A stale copy's note goes into the old entry, in the commit and in the work tree.
  repo.append('todo.md', '- [x] PKB old-1 — Old é 1\n  - A late note\n');
  repo.tick('One');
  repo.commit();
  expect([repo.read('log/2020-01/a.md'), repo.dirty(), repo.logged().length, box.status('t-1')]).toEqual([
    `${entry(1)}  - A late note\n`,
    '',
    4,
    'done',
  ]);
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
  repo.replace('"date"', 'date', 'log/2020-02/a.md');
  repo.commit();
  expect(repo.push().out).toContain('log/2020-02/a.md:1 has a damaged entry');
});

test('of many pushed tags, those that others lead on from are judged with them', () => {
  const { repo } = threeTasks();
  repo.tick('One', '~');
  repo.sh(
    'git commit -qam one && git tag -a v1 -m v1 && git tag blob HEAD:todo.md && git commit -q --allow-empty -m two && git tag v2',
  );
  const { code, out } = repo.push('--tags');
  expect([code, out.split('✗ undecided').length]).toEqual([1, 2]);
});

test.each([0, 2])('`commit todo.md` takes along an entry that only the index has, after %i past months', (count) => {
  const months = Object.fromEntries([1, 2].slice(0, count).map((n) => [`log/2020-0${n}/a.md`, entry(n)]));
  const { repo } = threeTasks({ files: { ...months, '.pkb-sync.yaml': 'devlog: log/{month}/{entry}.md\n' } });
  repo.git('sparse-checkout', 'set', 'src');
  repo.tick('One');
  repo.sh('git commit -qam work && git sparse-checkout reapply');
  const files = repo.git('ls-tree', '-r', 'HEAD');
  repo.sh('git reset -q --soft HEAD^ && git commit -qm again todo.md');
  expect([repo.git('ls-tree', '-r', 'HEAD'), repo.dirty()]).toEqual([files, '']);
});
