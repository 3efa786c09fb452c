import { expect, test } from 'vitest';
import { goalIn, newBody, patchBody } from '../../src/pkb/body.js';
import { storedBody } from '../../src/pkb/mcp/replies.js';

const STAMP = '**2026-01-01 10:00 UTC**';

test.each([
  'Plain',
  '- a',
  '-5%',
  '# b',
  '<c>',
  '1. d',
  '2) e',
  '* f',
  '```',
  '---',
  '_g',
  '\\-h',
  '1\\. i',
  '\\\\host',
  '$&',
  STAMP,
])('the goal %j comes back as it was given', (goal) => {
  const bodies = ['', '# T', '# T\nOld\nMore', `${STAMP}\n\nNote`].map((body) => patchBody(body, 'T', { goal }));
  expect([newBody({ title: 'T', goal }), ...bodies].map(goalIn)).toEqual(Array(5).fill(goal));
});

test.each([
  ['# T', { goal: 'G' }, '# T\n\nG\n'],
  ['\n# T\n- [ ] a\n', { goal: 'G' }, '\n# T\n\nG\n\n- [ ] a\n'],
  [`# T\n\n${STAMP}\n\nNote\n`, { goal: 'G' }, `# T\n\nG\n\n${STAMP}\n\nNote\n`],
  ['# T\r\nOld\r\n- a', { title: 'N', goal: '' }, '# N\r\n- a'],
  ['# Mine\n\nT\n', { title: 'N' }, '# Mine\n\nT\n'],
  [`${STAMP}\n\n# T\n`, { title: 'N' }, `${STAMP}\n\n# T\n`],
])('%j with %j', (before, patch, after) => {
  expect(patchBody(before, 'T', patch)).toBe(after);
});

test.each([
  ['## Subtasks\n\nMine\n\n## Subtasks\n\n- [x] **a.1**: (One)\n', '## Subtasks\n\nMine', true],
  ['## Subtasks\n\nMine', null, true],
  ['Aim\n\n## Subtasks\n\n* a.1 in another form', null, false],
  ['Aim\n…[truncated, 900 bytes total]', null, false],
])("a server's body %j is written back only as it is stored", (body, stored, isExact) => {
  expect(storedBody({ body, subtasks: [{ id: 'a.1', title: '(One)' }] })).toEqual({ body: stored ?? body, isExact });
});
