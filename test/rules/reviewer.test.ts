import { expect, test } from 'vitest';
import { World } from '../support/world.js';

const TODO = `- [ ] PKB t-1 — Fixes #3 for @ann
  - verify: \`has one\`

- [ ] PKB t-2 — Two

- [ ] PKB t-3 — Three

- [ ] PKB t-4 — Four

- [ ] PKB t-5 — Five
  - verify: \`has five\`
`;

async function pullRequest(config = '') {
  const box = new World();
  for (const id of ['t-1', 't-2', 't-3', 't-4', 't-5']) box.addRow(id);
  const repo = box.repo(TODO, { '.pkb-sync.yaml': `done: merge\n${config}` });
  await repo.run('tick Four && touch all && commit && pkb-sync verify && push --no-verify && branch pr');
  return { box, repo };
}

test('`check --base` says what a change closes, cancels, reopens and adds, and which checks it changes or waives', async () => {
  const { repo } = await pullRequest();
  await repo.run('touch one && pkb-sync verify t-1 && tick Fixes && tick Two && tick Three ~ && commit');
  await repo.run("pkb-sync reopen t-4 && pkb-sync add New && pkb-sync edit t-5 --verify 'has less'");
  await repo.commit({ message: 'PKB-Waive: t-3 it stays open' });
  expect((await repo.ok('check', '--base', 'origin/main')).replace(/task_\w+/, 'id')).toBe(`Closes
  - Fixes #3 for @ann (t-1): check passed, \`has one\`
  - Two (t-2): no check
Cancels
  - Three (t-3)
Reopens
  - Four (t-4)
Adds
  - New (id)
Changes checks
  - Five (t-5): \`has five\` is now \`has less\`
Waives
  - t-3: it stays open
✓ Nothing blocks a push.
`);
  const markdown = await repo.ok('check', '--base', 'origin/main', '--markdown');
  expect([/#3|@ann/.test(markdown), markdown.includes('**Closes**'), /^ +PKB-Waive: t-3 \S/m.test(markdown)]).toEqual([
    false,
    true,
    true,
  ]);
});

test("a change to the repository's check shows, though nothing is ticked", async () => {
  const { repo } = await pullRequest('verify: has all\n');
  repo.replace('verify: has all\n', '', '.pkb-sync.yaml');
  await repo.run('commit');
  expect(await repo.ok('check', '--base', 'origin/main')).toContain('The repository: `has all` is now nothing');
});

test('CI offers only the waiver that it can see, and that one still holds after a squash', async () => {
  const { box, repo } = await pullRequest();
  await repo.run('tick Three ~ && commit');
  const [{ fix }] = (await repo.with({ CI: 'true' }).json('check', '--base', 'origin/main')).drift;
  const waivers = fix.filter((line) => /waive/i.test(line));
  expect(waivers).toEqual([expect.stringContaining('PKB-Waive: t-3')]);
  await repo.run(`${waivers[0]} && push`);
  box.squash('pr', 'Work (#1)\n\n* Waive t-3\n\nPKB-Waive: t-3 the row stays open');
  const mate = box.clone('mate');
  expect(await mate.kinds('status')).not.toContain('undecided');
  await mate.run('pkb-sync reopen t-3 && commit && tick Three > && commit');
  expect(await mate.kinds()).toEqual(['undecided']);
});
