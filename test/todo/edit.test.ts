import { expect, test } from 'vitest';
import { planArchive } from '../../src/plan/checkpoint/archive.js';
import { linkTasks, setState, unlinkTasks } from '../../src/todo/edit.js';
import { insertItem, newItem } from '../../src/todo/insert.js';
import { itemText } from '../../src/todo/item-text.js';
import { readTodo } from '../../src/todo/parse.js';

const read = (text) => readTodo(text, 'todo.md');

test.each([
  ['a resolved child leaves its open parent', '- [ ] P\n  - [x] c\n  - [ ] d\n', '- [ ] P\n  - [ ] d\n'],
  [
    'a resolved parent stays while a task below it does',
    '- [x] P\n  - [x] c\n  - n\n    - [-] d\n',
    '- [x] P\n  - n\n    - [-] d\n',
  ],
  ['an unknown mark counts as open', '- [x] P\n  - [?] c\n', '- [x] P\n  - [?] c\n'],
  ['two tasks with one link both stay', '- [x] PKB t-1 a\n- [ ] PKB t-1 b\n', '- [x] PKB t-1 a\n- [ ] PKB t-1 b\n'],
  ['blank lines do not pile up', '- [ ] a\n\n- [x] b\n\n- [ ] c\n', '- [ ] a\n\n- [ ] c\n'],
  ['no blank line is left at the end', '# T\n\n- [x] a\n\n- [x] b\n', '# T\n'],
  ['a list that now starts at 2 gets a blank line', 'Intro\n1. [x] a\n2. [ ] b\n', 'Intro\n\n2. [ ] b\n'],
  ['a numbered list that goes on does not', '1. [ ] a\n2. [x] b\n3. [ ] c\n', '1. [ ] a\n3. [ ] c\n'],
  ['a sibling does not become a child', '- [ ] a\n - [x] b\n  - [ ] c\n', '- [ ] a\n <!-- -->\n  - [ ] c\n'],
  ['prose does not become a heading', 'Intro\n- [x] a\n---\n', 'Intro\n\n---\n'],
  [
    'a rule does not become front matter',
    '- [x] a\n---\nk: v\n- [ ] b\n- [ ] c\n---\n',
    '\n---\nk: v\n- [ ] b\n- [ ] c\n---\n',
  ],
  ['BOM and mixed line ends stay', '\ufeff- [x] a\r\n- [ ] b\n- [ ] c\r\n- [x] d', '\ufeff- [ ] b\n- [ ] c\r\n'],
])('%s', (_, before, after) => expect(planArchive(read(before)).remaining).toBe(after));

test.each([
  ['- [ ] P\n  - [x] c\n    note\n', '- [x] c\n  note\n'],
  ['- [ ] P\n\t- [x] c\n\t\t- note\n', '- [x] c\n\t- note\n'],
  ['> > - [x] c\n> >   - note\n> >\n> >   more\n', '- [x] c\n  - note\n\n  more\n'],
  ['- [ ] P\r\n  1. [x] c\r\n     ```\r\n       code\r\n     ```\r\n', '1. [x] c\n   ```\n     code\n   ```\n'],
])('%j stands alone', (text, expected) => {
  const todo = read(text);
  expect(itemText(todo, todo.tasks.at(-1))).toBe(expected);
});

test('setting a mark or a link changes nothing else', () => {
  const todo = read('\ufeff1.\t[ ]  Mow [x] <!-- id: 7 -->  \r\n- [X] Dig');
  expect(setState(todo, todo.tasks, 'done').text).toBe('\ufeff1.\t[x]  Mow [x] <!-- id: 7 -->  \r\n- [X] Dig');
  expect(setState(todo, [todo.tasks[1]], 'absorbed', 't-9').tasks[1]).toMatchObject({
    state: 'absorbed',
    by: 't-9',
    title: 'Dig',
  });
  const linked = linkTasks(todo, new Map([[todo.tasks[1], 't-1']]));
  expect(linked.lines[1]).toBe('- [X] PKB t-1 — Dig');
  expect(unlinkTasks(linked, [linked.tasks[1]]).lines[1]).toBe('- [X] `PKB t-1` — Dig');
  expect(linkTasks(todo, new Map([[todo.tasks[1], 'odd']])).lines[1]).toBe('- [X] Dig <!-- pkb: odd -->');
});

test.each([
  ['# T\n', undefined, '# T\n\n- [ ] PKB t-1 — New\n'],
  [
    '* [ ] a\r\n\r\n## Later\r\n\r\n* [-] b\r\n',
    undefined,
    '* [ ] a\r\n* [ ] PKB t-1 — New\r\n\r\n## Later\r\n\r\n* [-] b\r\n',
  ],
  ['10. [ ] a\n    note', 0, '10. [ ] a\n    note\n    - [ ] PKB t-1 — New\n'],
  ['> - [ ] a\n>\t- [ ] b\n', 0, '> - [ ] a\n>\t- [ ] b\n>\t- [ ] PKB t-1 — New\n'],
])('a new task in %j', (text, parent, expected) => {
  const todo = read(text);
  expect(insertItem(todo, newItem('t-1', 'New'), { parent: todo.tasks[parent] }).text).toBe(expected);
});

test('a title cannot forge a task or a link, and a task is never put in an open fence', () => {
  const { tasks } = insertItem(read(''), newItem('t-1', 'a\n- [x] b <!-- pkb: t-2 -->'));
  expect(tasks.map(({ pkbId, title }) => [pkbId, title])).toEqual([['t-1', 'a - [x] b <!-- pkb: t-2 -->']]);
  expect(() => insertItem(read('```\n'), newItem('t-1', 'a'))).toThrow('never closed');
});
