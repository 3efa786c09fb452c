import { expect, test } from 'vitest';
import { insertItem, withClosingLine, withSpacedTasks } from '../../src/todo/insert.js';
import { readTodo } from '../../src/todo/parse.js';

test.each([
  ['# Todo\n', '# Todo\n\n- [ ] New\n\nEND\n'],
  ['# Todo\n\n- [ ] One', '# Todo\n\n- [ ] One\n\n- [ ] New\n\nEND\n'],
  ['- [ ] One\r\n  - note\r\n\r\n', '- [ ] One\r\n  - note\r\n\r\n- [ ] New\r\n\r\nEND\r\n'],
  ['- [ ] One\n\n## Notes\n', '- [ ] One\n\n- [ ] New\n\nEND\n\n## Notes\n'],
  ['- [ ] One\n## Notes\n', '- [ ] One\n\n- [ ] New\n\nEND\n\n## Notes\n'],
])('once %j has its closing line, a new task is not the end of the file', (text, expected) => {
  const closed = withClosingLine(readTodo(text, 'todo.md'));
  expect(withClosingLine(closed).text).toBe(closed.text);
  expect(insertItem(closed, '- [ ] New\n', { spaced: true }).text.replace(/<!--.*-->/, 'END')).toBe(expected);
});

test.each([
  ['- [ ] A\n- [ ] B\n', '- [ ] A\n\n- [ ] B\n'],
  [
    '- [ ] A\n  - [ ] S\n    - note\n  - [x] T\n    - [ ] U\n    - [ ] V\n- [ ] B\n',
    '- [ ] A\n  - [ ] S\n    - note\n\n  - [x] T\n    - [ ] U\n\n    - [ ] V\n\n- [ ] B\n',
  ],
  ['- [ ] A\r\n\t- [ ] S\r\n\t- [ ] T\r\n', '- [ ] A\r\n\t- [ ] S\r\n\r\n\t- [ ] T\r\n'],
  ['> - [ ] A\n>   - [ ] S\n>   - [ ] T\n', '> - [ ] A\n>   - [ ] S\n>\n>   - [ ] T\n'],
])('%j is spaced at every level, once', (text, expected) => {
  const spaced = withSpacedTasks(readTodo(text, 'todo.md'));
  expect([spaced.text, withSpacedTasks(spaced).text]).toEqual([expected, expected]);
});
