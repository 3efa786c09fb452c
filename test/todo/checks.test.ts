import { expect, test } from 'vitest';
import { checksOf, withCheck } from '../../src/todo/checks.js';
import { readTodo } from '../../src/todo/parse.js';

const found = (text) => {
  const todo = readTodo(text, 'todo.md');
  return checksOf(todo, todo.tasks[0]).map((check) => check.command ?? `fault on line ${check.line + 1}`);
};

test.each([
  ['  - verify: `npm test -- retry`\n', ['npm test -- retry']],
  ['\t* Verify: `a` (see `b.ts`)\r\n', ['a']],
  ['  - **verify:** `a`\n  1. VERIFY: run ``echo `b` `` twice\n', ['a', 'echo `b`']],
  ['  - verify: `npm test\n    -- retry`\n', ['npm test -- retry']],
  ['\n  verify: `a`\n', ['a']],
  ['  - verify: that it loads\n', ['fault on line 2']],
  ['  - verify: ``\n', ['fault on line 2']],
  ['  verify: `a`\n', ['fault on line 2']],
  ['  - Goal: wrapped just before\n    verify: `evil`\n', ['fault on line 3']],
  ['  - Goal: verify: `evil`\n', []],
  ['  - [ ] verify: `a child`\n    - verify: `its check`\n', []],
  ['  ```\n  - verify: `an example`\n  ```\n', []],
  ['  <!--\n  - verify: `off`\n  -->\n', []],
  ['  > - verify: `quoted`\n', []],
])('the checks in %j', (notes, commands) => expect(found(`- [ ] Task\n${notes}`)).toEqual(commands));

test('a title is no check, and a task in a quote has its own', () => {
  expect([found('- [ ] verify: `a`\n  - note\n'), found('> - [ ] Task\n>   - verify: `a`\n')]).toEqual([[], ['a']]);
});

test.each(['a', 'echo `b`', '`a`', 'grep  "<!-- *x* -->" \\[a] && b'])('%j is written as the only check', (command) => {
  const todo = readTodo('- [ ] Task\r\n  - verify: `old`\r\n  - note\r\n  - verify: `older`\r\n', 'todo.md');
  const { text } = withCheck(todo, todo.tasks[0], command);
  expect([found(text), text.endsWith('`\r\n  - note\r\n')]).toEqual([[command], true]);
});
