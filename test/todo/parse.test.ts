import { describe, expect, test } from 'vitest';
import { parseTodo } from '../../src/todo/summary.js';

const outline = (text) =>
  parseTodo(text).tasks.map(({ depth, state, title }) => `${'>'.repeat(depth)}${state} ${title}`);

describe('forms that real files hold', () => {
  test.each([
    [
      '- [ ] Oil\n- [X] Sweep\n- [-] Pond\n- [~] Hose\n- [>] Tap',
      ['active Oil', 'done Sweep', 'deferred Pond', 'superseded Hose', 'absorbed Tap'],
    ],
    [
      '* [x] Twine\n+ [ ] Beans\n\n2. [x] Dig\n\n1) [ ] Rake',
      ['done Twine', 'active Beans', 'done Dig', 'active Rake'],
    ],
    ['- [/] Paint\n- [D] Gravel', ['active Paint', 'unknown Gravel']],
    ['1. [x] Fence\n   - [x] Posts', ['done Fence', '>done Posts']],
    ['- [ ] Shed\n\t- [ ] Roof\n\t\t- [x] Felt', ['active Shed', '>active Roof', '>>done Felt']],
    ['- [x] Leak\n    - Cure\n        - [ ] Washer', ['done Leak', '>active Washer']],
    ['- [x] Prune\n  > Left the plum alone', ['done Prune']],
    ['1. [ ] Move the compost to\n       the north wall', ['active Move the compost to the north wall']],
    ['- [ ] Test the soil\nThe kit is in the shed.', ['active Test the soil']],
    ['> > - [ ] Net\n\n> [!TIP]\n> - [ ] Water', ['active Net', 'active Water']],
    ['---\nplot: east\nlist:\n- [x] Not one\n---\n- [ ] Mow', ['active Mow']],
    ['---\n- [ ] Under a rule\n\n---\n', ['active Under a rule']],
    ['<!--\n- [x] Hid\n- [x] Hid -->\n- [ ] Sow\n- [ ] Hoe\n- [ ] Dig', ['active Sow', 'active Hoe', 'active Dig']],
    ['- [x] Mow <!-- id:story-lawn --> <!-- gh:#3 -->', ['done Mow']],
    ['- [ ] T041 [P] [US2] Lay slabs', ['active T041 [P] [US2] Lay slabs']],
    ['1. [ ] Fill the `<!-- map -->` slot', ['active Fill the `<!-- map -->` slot']],
    ['- [x] Explain the `- [ ]` mark', ['done Explain the `- [ ]` mark']],
    ['- [x] 给番茄浇水：早晚各一次。', ['done 给番茄浇水：早晚各一次。']],
    ['\ufeff# Plot\r\n- [x] Dig\r\n- [ ] Mow  \r\n', ['done Dig', 'active Mow']],
    ['\ufeff- [x] Dig\r- [ ] Mow', ['done Dig', 'active Mow']],
    ['- [ ] Lawn\n\u200b\t- [ ] Mow', ['active Lawn', '>active Mow']],
    ['-\u00a0[x]\u00a0Dig\n\u00a0\u00a0- [\u00a0] Rake', ['done Dig', '>active Rake']],
    ['- [ ] Ring\u001b[31m bell\u0007', ['active Ring [31m bell']],
  ])('%j', (text, expected) => expect(outline(text)).toEqual(expected));

  test.each([
    '```md\n- [x] Sample\n```',
    '~~~\n- [x] Sample\n~~~',
    '> ```tasks\n> - [x] due\n> ```',
    '    - [x] Indented code',
    '<!-- key: [ ] open, [x] shut -->',
    '<!--\n- [x] Hidden\n-->',
    '## [ ] Autumn',
    'z - [ ] Not a list',
    '- Tick lines that start `- [ ]`',
    '- [x](https://example.com)',
    '- [ ] ',
  ])('%j holds no task', (text) => expect(parseTodo(text)).toEqual({ tasks: [], warnings: [] }));
});

describe('links', () => {
  test.each([
    ['PKB task-acba1234 — Implement X', 'task-acba1234', 'Implement X'],
    ['pkb: tide_7b2e44d1 - Parse', 'tide_7b2e44d1', 'Parse'],
    ['PKB tide_c05d9e83.1: Evict', 'tide_c05d9e83.1', 'Evict'],
    ['PKB epic_abcdefab Bundle', 'epic_abcdefab', 'Bundle'],
    ['Fix it (PKB task-12).', 'task-12', 'Fix it (PKB task-12).'],
    ['Ends in PKB task-12.', 'task-12', 'Ends in PKB task-12.'],
    ['Ask <!-- pkb: datum-question -->', 'datum-question', 'Ask'],
    ['After PKB t-1 <!-- pkb: real -->', 'real', 'After PKB t-1'],
    ['Fix PKB sync', null, 'Fix PKB sync'],
    ['Fix PKB auto-sync', null, 'Fix PKB auto-sync'],
    ['PKB v2 notes', null, 'PKB v2 notes'],
    ['Document `PKB task-12`', null, 'Document `PKB task-12`'],
    ['Document `<!-- pkb: x -->`', null, 'Document `<!-- pkb: x -->`'],
    ['Mow <!-- id: 7 -->', null, 'Mow'],
    ['Hose <!-- id:6 — see PKB t-1 -->', null, 'Hose'],
    ['Local\n  - see PKB task-12', null, 'Local'],
  ])('%j', (text, pkbId, title) => {
    expect(parseTodo(`- [ ] ${text}`).tasks).toEqual([{ line: 1, depth: 0, state: 'active', pkbId, title }]);
  });
});

describe('what cannot be read', () => {
  const nested = (depth) => Array.from({ length: depth }, (_, index) => `${'  '.repeat(index)}- [ ] T\n`).join('');

  test('conflict markers are named by line, unless they are an example in a fence', () => {
    const conflict = '<<<<<<< HEAD\n- [x] A\n=======\n- [ ] A\n>>>>>>> other\n';
    expect(() => parseTodo(`# T\n${conflict}`)).toThrow('todo.md:2 has a conflict marker');
    expect(outline(`\`\`\`\n${conflict}\`\`\`\n- [ ] B\n`)).toEqual(['active B']);
  });

  test('an unclosed fence or comment gets a warning', () => {
    expect(parseTodo('- [ ] A\n\n```\n- [x] B\n').warnings).toEqual([
      expect.stringContaining('todo.md:3 opens a fence'),
    ]);
    expect(parseTodo('<!-- oops\n- [x] B\n').warnings).toEqual([expect.stringContaining('todo.md:1 opens a comment')]);
  });

  test('the limits', () => {
    expect(parseTodo(nested(32)).tasks).toHaveLength(32);
    expect(() => parseTodo(nested(33))).toThrow('todo.md:33 is nested more than 32 deep');
    expect(() => parseTodo(`${'>'.repeat(100_000)} - [ ] A`)).toThrow('nested');
    for (const eol of ['\n', '\r\n', '\r']) {
      expect(parseTodo(`${eol.repeat(199_999)}- [ ] A${eol}`).tasks).toHaveLength(1);
      expect(() => parseTodo(`${eol.repeat(200_000)}- [ ] A`)).toThrow('limit of 200,000 lines');
    }
    expect(() => parseTodo('x'.repeat(10 * 1024 * 1024 + 1))).toThrow('10 MB');
  });

  test.each([
    ['tabs', (text) => text.replaceAll('    ', '\t')],
    ['non-breaking spaces', (text) => text.replaceAll('  ', '\u00a0\u00a0')],
    ['a quote', (text) => text.replace(/^(?=.)/gm, '> ')],
  ])('the depth limit is the same with %s', (_, save) => {
    expect(parseTodo(save(nested(32))).tasks.at(-1).depth).toBe(31);
    expect(() => parseTodo(save(nested(33)))).toThrow('todo.md:33 is nested more than 32 deep');
  });

  test('only tasks count towards the depth limit', () => {
    expect(parseTodo(`\`\`\`\n${nested(40)}\n\`\`\`\n- [ ] A\n`).tasks).toHaveLength(1);
    expect(parseTodo(`${nested(32)}\n${' '.repeat(64)}- A note\n${nested(32)}`).tasks).toHaveLength(64);
  });
});
