import { expect, test } from 'vitest';
import { pulledEpic } from '../support/epic.js';
import { Sandbox } from '../support/sandbox.js';
import { serve } from '../support/server.js';

test('context shows what is open, nested, with drift and recent work', () => {
  const { box, repo } = pulledEpic();
  box.addRow('h-1', { status: 'merge_ready' });
  repo.append('todo.md', '- [-] Someday\n  - [-] Its step\n- [ ] PKB h-1 Handed off\n- [~] PKB o-1 Other\n');
  repo.commit();
  repo.tick('First');
  expect(repo.ok('context').replace(/\d{4}-\d\d-\d\d/, 'DATE')).toBe(`## Bound Task

PKB e-1 — Epic
Goal: The goal of it.
When the work is over, hand it off with \`pkb-sync release --summary <text>\`.
- [ ] PKB c-2 — Second

## Active Tasks

- [ ] PKB e-1 — Epic
  - [ ] PKB c-2 — Second

### Deferred

- [-] Someday
  - [-] Its step

## Blocking Drift

- undecided: o-1 "Other" is superseded here, but its row is paused.
  Fix: \`pkb-sync resolve o-1 --cancel\`

## Recently Resolved

- DATE superseded: Other
`);
});

test('it answers when the PKB hangs, and still leaves out what was released', async () => {
  const { box, repo } = pulledEpic();
  repo.ok('release', '--pr', 'x');
  const { location } = await serve(box, { hangOn: 'get_task' });
  repo.git('config', 'pkb-sync.timeout', '3600');
  expect(repo.json('context', '--pkb', location)).toMatchObject({
    active: [{ pkbId: 'c-1' }, { pkbId: 'c-2' }],
    drift: [],
    notes: [expect.stringContaining('did not answer')],
  });
});

test("--max-chars cuts at a task's boundary, and says what it left out", () => {
  const repo = new Sandbox().repo(
    `${Array.from({ length: 900 }, (_, index) => `- [ ] Task ${index} end\n`).join('')}- [-] Later\n`,
  );
  const text = repo.ok('context', '--max-chars', '300');
  const shown = text.match(/^- .*/gm);
  expect(text.length).toBeLessThanOrEqual(300);
  expect(shown).toEqual(shown.map((_, index) => `- [ ] Task ${index} end`));
  expect(text).toContain(`Left out: ${900 - shown.length} active tasks, 1 deferred task.`);
  expect(repo.ok('context').length).toBeLessThanOrEqual(8000);
});
