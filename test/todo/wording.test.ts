import { expect, test } from 'vitest';
import { retitleTask, withGoal } from '../../src/todo/edit.js';
import { readTodo } from '../../src/todo/parse.js';
import { wordingOf } from '../../src/todo/wording.js';

test.each([
  ['Fix it #urgent #área/x ^a1', true],
  ['#urgent Fix it 📅 2026-01-02 ⏫ [due:: soon]', true],
  ['Fix it (PKB t-1)', true],
  ['Fix  it <!-- mine -->', true],
  ['Fix it #12', false],
  ['Fix it `#code`', false],
  ['fix it', false],
  ['Fix it in C#', false],
])('"%s" has the wording "Fix it": %s', (title, isSame) => {
  expect(wordingOf(title, 't-1') === 'Fix it').toBe(isSame);
});

test.each([
  ['- [ ] PKB t-1 — Old #tag ^id\r\n', 'New', '- [ ] PKB t-1 — New #tag ^id\r\n'],
  ['* [-] pkb: t-1: Old\n  wrapped\n  - note\n', 'New', '* [-] pkb: t-1: New\n  wrapped\n  - note\n'],
  ['- [ ] Old #a  \r\n  one #b\r\n  two\r\n', 'New', '- [ ] New #a  \r\n  one #b\r\n  two\r\n'],
  ['> - [ ] Old\n>   wrapped\n', 'New wrapped', '> - [ ] New\n>   wrapped\n'],
  ['- [ ] Old <!-- pkb:\n  t-1 --> more\n', 'New', '- [ ] New <!-- pkb:\n  t-1 --> more\n'],
  ['- [ ] Old (PKB\n  t-1) more\n', 'New', '- [ ] New (PKB\n  t-1) more\n'],
  ['- [ ] Old ^id\n  note <!-- pkb: t-1 -->\n', 'New', '- [ ] New ^id\n  note <!-- pkb: t-1 -->\n'],
  ['- [ ] PKB t-1 —\n  note\n', 'New', '- [ ] PKB t-1 — New\n  note\n'],
  ['- [ ] Old <!-- pkb: x --> ^id\n', 'New <!-- pkb: y -->', '- [ ] New \\<!-- pkb: y --> <!-- pkb: x --> ^id\n'],
  ['- [ ] Old (PKB t-1)\n', 'After PKB t-2', '- [ ] After `PKB t-2` (PKB t-1)\n'],
  ['- [ ] Local\n', 'See PKB t-2', '- [ ] See `PKB t-2`\n'],
  ['- [ ] PKB t-1\n', 'New', '- [ ] PKB t-1 — New\n'],
])('%j retitled %j is %j, with the same link', (text, title, expected) => {
  const todo = readTodo(text, 'todo.md');
  const after = retitleTask(todo, todo.tasks[0], title);
  expect([after.text, after.tasks[0].pkbId]).toEqual([expected, todo.tasks[0].pkbId]);
});

test.each([
  ['- [ ] A\r\n  - [ ] B\r\n    - Goal: b\r\n', '- [ ] A\r\n  - Goal: $1 new\r\n  - [ ] B\r\n    - Goal: b\r\n'],
  ['1. [ ] A\n   * Goal: old\n', '1. [ ] A\n   * Goal: $1 new\n'],
  ['- [ ] A', '- [ ] A\n  - Goal: $1 new\n'],
])('%j with a goal is %j', (text, expected) => {
  const todo = readTodo(text, 'todo.md');
  expect(withGoal(todo, todo.tasks[0], '$1 new').text).toBe(expected);
});
