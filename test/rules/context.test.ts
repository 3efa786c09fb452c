import { expect, test } from 'vitest';
import { count } from '../support/samples.js';
import { pulledEpic, World } from '../support/world.js';

test('context shows what is open, nested, with drift and recent work', async () => {
  const { box, repo } = await pulledEpic();
  box.addRow('h-1', { status: 'merge_ready' });
  repo.append('todo.md', '- [-] Someday\n  - [-] Its step\n- [ ] PKB h-1 Handed off\n- [~] PKB o-1 Other\n');
  await repo.commit();
  repo.tick('First');
  expect((await repo.ok('context')).replace(/\d{4}-\d\d-\d\d/, 'DATE')).toBe(`## Claimed Task

PKB e-1 — Epic
Goal: The goal of it.
When it is finished, tick it, commit, and run \`pkb-sync release --summary <text>\`. To stop short, add --status partial --reason <text>.
- [ ] PKB c-2 — Second

## Active Tasks

- [ ] PKB e-1 — Epic
  - [ ] PKB c-2 — Second

### Deferred

- [-] Someday
  - [-] Its step

## Blocking Problems

- undecided: o-1 "Other" is superseded here, but paused in the PKB.
  Fix: \`pkb-sync resolve o-1 --cancel\`

## Recently Resolved

- DATE superseded: Other
`);
});

test("--max-chars cuts at a task's boundary, and says what it left out", async () => {
  const repo = new World().repo(
    `${Array.from({ length: 900 }, (_, index) => `- [ ] Task ${index} end\n`).join('')}- [-] Later\n`,
  );
  const text = await repo.ok('context', '--max-chars', '300');
  const shown = text.match(/^- .*/gm);
  expect(text.length).toBeLessThanOrEqual(300);
  expect(shown).toEqual(shown.map((_, index) => `- [ ] Task ${index} end`));
  expect(text).toContain(`Left out: ${900 - shown.length} active tasks, 1 deferred task.`);
  expect((await repo.ok('context')).length).toBeLessThanOrEqual(8000);
});

test('context shows notes once, and leaves out a line whose row is done', async () => {
  const { repo } = await pulledEpic();
  await repo.worktree('side').ok('done', 'c-1');
  repo.replace('it.\n', 'it.\n  - use the v2 endpoint\n');
  repo.append('todo.md', '- [ ] Local\n\t- ask first\n');
  const text = await repo.ok('context');
  expect(text).toMatch(
    /--reason <text>.\n- use the v2 endpoint\n- \[ \] PKB c-2[\s\S]*- \[ \] Local\n {2}- ask first\n/,
  );
  expect([count(text, 'v2 endpoint'), count(text, 'c-1')]).toEqual([1, 0]);
});

test('notes give way to tasks, and a limit cuts the lists as it cuts the text', async () => {
  const repo = new World().repo(Array.from({ length: 200 }, (_, n) => `- [ ] Task ${n}\n  - a note\n`).join(''));
  const { text, active } = await repo.json('context', '--max-chars', '500');
  expect([active.length, count(text, 'a note')]).toEqual([count(text, '- [ ]'), 0]);
  expect((await repo.json('context')).active).toHaveLength(200);
});
