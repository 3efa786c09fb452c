// todo.md as formatters, Obsidian and Kiro write it.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planArchive } from '../../src/plan/checkpoint/archive.js';
import { linkTasks, setState, unlinkTasks } from '../../src/todo/edit.js';
import { newItem } from '../../src/todo/insert.js';
import { itemText } from '../../src/todo/item-text.js';
import { mayLink } from '../../src/todo/link.js';
import { readTodo } from '../../src/todo/parse.js';

const read = (text) => readTodo(text, 'todo.md');
const reading = (text) => {
  const { tasks, warnings } = read(text);
  return [...tasks.map(({ depth, state, title }) => `${'>'.repeat(depth)}${state} ${title}`), ...warnings];
};

describe('boxes', () => {
  test.each([
    ['remark 15', '* \\[x] A\n  * \\[ ] B\n* \\[\\*] C\n', ['done A', '>active B', 'unknown C']],
    ['remark-gfm', '* \\[\\~] A\n* \\[-] B\n* \\[x]\\* C\n', ['superseded A', 'deferred B', 'done C']],
    ['mdformat 0.7.17', '- \\[x\\] A\n- \\[>\\] B\n- \\[ \\]\\* C\n', ['done A', 'absorbed B', 'active C']],
    ['Kiro', '- [x] P\n  - [ ]* Q\n- [x]* R\n', ['done P', '>active Q', 'done R']],
    ['Kiro and Prettier 3.6.2', '- [x]\\* A\n- [ ]_ B _\n', ['done A', 'active B _']],
    ['no box', '- \\[\\] A\n- [x]*bold*\n- [\\] B\n', ['unknown B']],
  ])('%s', (_, text, expected) => expect(reading(text)).toEqual(expected));

  test('an open optional task keeps its parent', () => {
    expect(planArchive(read('- [x] P\n  - [ ]* Q\n')).archived).toEqual([]);
  });

  test('an edit keeps the way that the box is written', () => {
    const todo = read('- \\[ \\] A\n- \\[\\~] B\n- [ ]* C\n- [ ]\\* D\n- [\\] E\n- [ ] * F\n');
    expect(setState(todo, todo.tasks, 'done').text).toBe(
      '- \\[x\\] A\n- \\[x] B\n- [x]* C\n- [x]\\* D\n- [x] E\n- [x] * F\n',
    );
    expect(linkTasks(todo, new Map([[todo.tasks[2], 't-1']])).lines[2]).toBe('- [ ]* PKB t-1 — C\n');
  });
});

describe('links', () => {
  test.each([
    ['PKB task*12ab34cd — Fix \\_it*', 'task_12ab34cd'],
    ['PKB task*22ab34cd.1 — Two \\* three*', 'task_22ab34cd.1'],
    ['_Fix_ (PKB task*42ab34cd) \\_it*', 'task_42ab34cd'],
    ['PKB a*b_c_52ab34cd — Fix* it\\_', 'a_b_c_52ab34cd'],
    ['PKB v-2*1 — Fix*', 'v-2_1'],
    ['PKB task\\_12ab34cd — Fix', 'task_12ab34cd'],
    ['PKB task\\*12ab34cd — Fix \\_it\\*', 'task_12ab34cd'],
    ['**PKB task_12ab34cd**Fix', 'task_12ab34cd'],
    ['\\_PKB t-1\\_ Fix', 't-1'],
    ['See *PKB t-1*s', 't-1'],
    ['Make the PKB size*2', null],
  ])('%j', (text, id) => {
    const todo = read(`- [x] ${text}`);
    expect(todo.tasks[0].pkbId).toBe(id);
    expect(mayLink(text, id ?? 'task_1')).toBe(id !== null);
    expect(unlinkTasks(todo, todo.tasks).tasks[0].pkbId).toBeNull();
  });

  test('a rewritten id is no part of the title', () => {
    expect(reading('- [x] PKB task\\_12ab34cd — Fix')).toEqual(['done Fix']);
  });

  test('a new task links its own row and keeps its title, whatever that holds', () => {
    const part = fc.constantFrom('\\', '\\', '<!--', '<!-- pkb: A -->', '-->', '`', ' x ', 'PKB t-9', ' ^a1');
    const property = fc.property(fc.array(part), fc.constantFrom('t-1', 'odd'), (parts, pkbId) => {
      const title = `Explain ${parts.join('')}`.replace(/ +/g, ' ').trim();
      expect(read(newItem(pkbId, title, title)).tasks).toMatchObject([{ pkbId, title, by: null }]);
    });
    fc.assert(property, { seed: 1, numRuns: 1000, examples: [[['\\', '<!-- pkb: A -->'], 't-1']] });
  });

  test('a comment that a title leaves open swallows no link', () => {
    const todo = read('- [ ] Explain <!-- marks');
    expect(linkTasks(todo, new Map([[todo.tasks[0], 'odd']])).tasks).toMatchObject([
      { pkbId: 'odd', title: 'Explain <!-- marks' },
    ]);
  });

  test.each([
    ['Job ^a1', 'Job <!-- pkb: odd --> <!-- pkb-by: t-2 --> ^a1'],
    ['Job\r\n  ^a-1', 'Job <!-- pkb: odd --> <!-- pkb-by: t-2 -->\r\n  ^a-1'],
    ['Raise x^2', 'Raise x^2 <!-- pkb: odd --> <!-- pkb-by: t-2 -->'],
  ])('a block id stays last: %j', (before, after) => {
    let todo = read(`- [ ] ${before}\n`);
    todo = linkTasks(todo, new Map([[todo.tasks[0], 'odd']]));
    for (const by of ['t-1', 't-2']) todo = setState(todo, todo.tasks, 'superseded', by);
    expect(todo.text).toBe(`- [~] ${after}\n`);
    expect(setState(todo, todo.tasks, 'active').text).toBe(`- [ ] ${after.replace(' <!-- pkb-by: t-2 -->', '')}\n`);
  });
});

describe("Obsidian's comments", () => {
  test.each([
    '%%\n- [x] Idea\n%%\n',
    '%%\n\n- [x] Idea\n\n%%\n',
    '%% - [x] One\n- [x] Two %%\n',
    'Later %%\n- [x] Idea\n%%\n',
    '> %%\n> - [x] Idea\n> %%\n',
    // Prettier, and remark.
    '%%\n\n- [x] Idea\n      %%\n',
    '%%\n\n* \\[x] Idea\n  %%\n',
  ])('%j holds no task, and stays', (comment) => {
    const text = `- [x] Before\n\n${comment}\n- [ ] After\n\n${comment}`;
    expect(reading(text)).toEqual(['done Before', 'active After']);
    expect(planArchive(read(text)).remaining).toBe(`${comment}\n- [ ] After\n\n${comment}`);
  });

  test.each([
    '%% never closed\n- [ ] A\n',
    '%% one line %%\n- [ ] A\n\n%% another %%\n',
    '```mermaid\n%% a\n```\n- [ ] A\n```mermaid\n%% b\n```\n',
    'Print 100%%\n- [ ] A\n\nEscape %% there, and %%\n\nOr 5%%\n',
    '- [ ] A\n\n%% kanban:settings\n```\n{}\n```\n%%\n',
  ])('%j hides nothing', (text) => expect(reading(text)).toEqual(['active A']));

  test('one moves with a task only when it is indented under it', () => {
    const [inside, outside] = ['- [x] A\n  %%\n  - [ ] Idea\n  %%\n', '%%\nMine\n\n%%\n'];
    const todo = read(inside + outside);
    expect([itemText(todo, todo.tasks[0]), planArchive(todo).remaining]).toEqual([inside, outside]);
  });

  test('a conflict in one is still a conflict', () => {
    expect(() => read('%%\n<<<<<<< HEAD\n%%\n')).toThrow('todo.md:2 has a conflict marker');
  });
});

describe('what looks like a task and is none', () => {
  test.each([
    ['<details>\n- [x] P\n</details>', 2, 'blank line between it and the HTML'],
    ['<details>\n\nText\n\n</details>\n1. \\[ ] P', 6, 'blank line between it and the HTML'],
    ['<img src="a.png">\n- [x] PKB t-1 — done', 2, 'blank line between it and the HTML'],
    ['Steps:\n2. [x] Dig', 2, 'blank lines'],
    ['- [ ] P\n        - [x] Far to the right', 2, 'Line it up'],
    ['-[x] Dig', 1, 'Start it with'],
    ['- [x]Dig', 1, 'Start it with'],
    ['- [ x] Dig', 1, 'Start it with'],
    ['- [] PKB t-1 — Dig', 1, 'Start it with'],
    ['[x] PKB t-1 — Dig', 1, 'Start it with'],
    ['<pre>\n\n- [x] Dig', 1, 'never closed'],
  ])('%j gets a warning', (text, line, advice) => {
    expect(read(text).warnings).toEqual([expect.stringMatching(`^todo.md:${line} .*${advice}`)]);
  });

  test.each([
    '<details>\n\n- [x] P\n</details>',
    '<details>\n<summary>Legend</summary>\n- [x] done\n- [ ] = still to do\n- [P] Can run in parallel\n</details>',
    '<pre>\n- [x] Sample\n</pre>',
    '<div><code>\n- [x] Sample\n</code>\n<!--\n- [x] Hidden\n-->\n```\n- [x] Sample\n```\n</div>',
    '[ ] open, [x] shut',
    '- [x]: done\n- [x][ref] link\n- [] is an empty array\n- [1]Source',
    '[x]: https://example.com',
    '- [ ] P\n\n  ```\n  -[x] Sample\n  ```',
  ])('%j gets none', (text) => expect(read(text).warnings).toEqual([]));

  test('many are counted, not listed', () => {
    expect(read('-[x] Dig\n'.repeat(50)).warnings.slice(5)).toEqual(['todo.md has 45 more like that.']);
  });
});

test('U+2028 starts no line', () => {
  expect(reading('- [x] A\n  - note\u2028<<<<<<< b\n')).toEqual(['done A']);
});
