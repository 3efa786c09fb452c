import { mkdirSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox, threeTasks } from '../support/sandbox.js';
import { serve } from '../support/server.js';

const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];

async function eightWorktrees(kind, todo = '') {
  const box = new Sandbox();
  for (const n of EIGHT) box.addRow(`t-${n}`);
  const repo = box.repo(todo, { pkb: kind === 'folder' ? box.pkb : (await serve(box)).location });
  return { box, repo, add: () => EIGHT.map((n) => repo.worktree(`w${n}`)) };
}

async function atOnce(repos, lineFor) {
  const results = await Promise.all(repos.map((repo, n) => repo.start(lineFor(n))));
  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  return results.map(({ out }) => out);
}

test.each(['folder', 'server'])(
  'eight pulls at once from a %s get eight different tasks, even in one session',
  async (kind) => {
    const { box, repo, add } = await eightWorktrees(kind);
    const worktrees = add();
    const outputs = await atOnce(worktrees, () => 'pkb-sync pull --json --session shared 2>/dev/null');
    const pulled = outputs.map((out) => JSON.parse(out).pkbId);
    expect(pulled.toSorted()).toEqual(EIGHT.map((n) => `t-${n}`));
    await atOnce(
      worktrees,
      (n) =>
        `pkb-sync done ${pulled[n]} && git commit -qam work && git push -q origin HEAD && pkb-sync release --session shared`,
    );
    expect([EIGHT.map((n) => box.status(`t-${n}`)), repo.json('status').bindings]).toEqual([
      EIGHT.map(() => 'done'),
      [],
    ]);
  },
);

test.each(['folder', 'server'])(
  'eight worktrees that commit and push overlapping ticks to a %s echo each once',
  async (kind) => {
    const { box, repo, add } = await eightWorktrees(kind, EIGHT.map((n) => `- [ ] PKB t-${n} Task\n`).join(''));
    const worktrees = add();
    for (const [n, worktree] of worktrees.entries()) for (const id of new Set([n, 0, 1])) worktree.tick(`t-${id}`);
    await atOnce(worktrees, () => 'git commit -qam work && git push -q origin HEAD');
    expect(EIGHT.map((n) => box.evidenceCount(`t-${n}`))).toEqual(EIGHT.map(() => 1));
    const { echoes } = JSON.parse(repo.read('.git/pkb-sync/ledger.json'));
    expect([echoes.length, echoes.filter(({ closedRow }) => closedRow).length]).toEqual([22, 8]);
    expect(readdirSync(box.pkb)).toEqual(['tasks']);
  },
);

test('eight commands at once in one worktree lose no line', async () => {
  const repo = new Sandbox().repo('');
  await atOnce(
    EIGHT.map(() => repo),
    (n) => `pkb-sync add "Task ${n}"`,
  );
  expect(
    repo
      .json('list')
      .tasks.map(({ title }) => title)
      .sort(),
  ).toEqual(EIGHT.map((n) => `Task ${n}`));
});

test('locks left by a killed process clear themselves', () => {
  const { box, repo } = threeTasks();
  for (const name of ['ledger.json.lock', 'worktree.lock']) mkdirSync(repo.path(`.git/pkb-sync/${name}`));
  repo.tick('One');
  repo.commit();
  expect([box.status('t-1'), repo.dirty()]).toEqual(['done', '']);
});
