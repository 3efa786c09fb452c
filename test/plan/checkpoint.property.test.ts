import fc from 'fast-check';
import { expect, test } from 'vitest';
import { appendEntries } from '../../src/devlog/append.js';
import { itemOf, readEntries } from '../../src/devlog/entry.js';
import { planCheckpoint } from '../../src/plan/checkpoint/moves.js';
import { readTodo } from '../../src/todo/parse.js';

const lead = fc.constantFrom(
  '',
  '',
  '',
  '',
  ' ',
  '  ',
  '  ',
  '   ',
  '    ',
  '\t',
  '\t\t',
  '> ',
  '>   ',
  '> > ',
  '- ',
  '\u200b\t',
);
const marker = fc.constantFrom('- ', '- ', '- ', '* ', '+ ', '1. ', '2. ', '10) ', '-\t', '-   ');
const mark = fc.constantFrom(' ', ' ', 'x', 'x', 'X', '-', '~', '>', '/', '?');
const content = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .tuple(marker, mark, fc.constantFrom('WORD', 'PKB t-WORD — É', 'WORD  '))
      .map(([a, b, c]) => `${a}[${b}] ${c}`),
  },
  {
    weight: 4,
    arbitrary: fc.constantFrom(
      '',
      '',
      'WORD',
      '- WORD',
      '## WORD',
      '---',
      '===',
      '```',
      '<!-- WORD -->',
      '| WORD |',
      'key: WORD',
      '%%',
      '%% WORD',
      '- [x] WORD %%',
      '- \\[x\\] WORD',
      '- [ ]* WORD',
      'WORD\u2028<<<<<<< b',
    ),
  },
);
/** Each line has a word of its own, so that it can be followed. */
const document = fc
  .tuple(
    fc.constantFrom('', '\ufeff'),
    fc.array(fc.tuple(lead, content, fc.constantFrom('\n', '\n', '\r\n')), { maxLength: 25 }),
    fc.boolean(),
  )
  .map(([bom, lines, endsBare]) => {
    const text = lines.map((parts, index) => parts.join('').replace('WORD', `w${index}w`)).join('');
    return bom + (endsBare ? text.replace(/\r?\n$/, '') : text);
  });

const words = (text) => (text.match(/w\d+w/g) ?? []).sort();
const reading = (task) => [task.key, task.state, task.title, task.parent?.key];

function checkpoint(text) {
  let id = 0;
  const context = {
    date: '2031-04-02',
    author: null,
    devlog: 'd',
    earlierReceipt: () => undefined,
    wasClosed: () => false,
    idFor: () => `id${id++}`,
  };
  return planCheckpoint(readTodo(text, 'todo.md'), context);
}

test('one-line items read the same when the parser cannot take its short cut through them', () => {
  const run = fc.array(fc.tuple(fc.constantFrom('- ', '* '), mark), { maxLength: 4 });
  const lines = (items) => items.map(([bullet, box]) => `${bullet}[${box}] PKB t-1 x \n`).join('');
  const property = fc.property(document, run, document, run, (a, first, b, second) => {
    const text = `${a}\n${lines(first)}${b}\n${lines(second)}`;
    const read = (each) => readTodo(each, 'todo.md').tasks.map(({ parent, children, ...task }) => task);
    // A tab after the marker keeps a line off the short cut.
    expect(read(text)).toEqual(read(text.replace(/^([-*]) (?=\[.\] PKB t-1 x \n[-*+] \[)/gm, '$1\t')));
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.PKB_SYNC_TEST_LONG ? 100_000 : 1000) });
});

test('a checkpoint loses no text, alters no remaining byte or task, and changes nothing when repeated', () => {
  let archivedInAll = 0;
  const property = fc.property(document, (text) => {
    const { todo, moves } = checkpoint(text);
    const entries = moves.map(({ entry }) => entry);
    const [before, after] = [readTodo(text, 'todo.md'), readTodo(todo, 'todo.md')];
    const archived = readEntries(appendEntries(null, entries), 'd').flatMap((entry) => itemOf(entry).tasks);
    archivedInAll += archived.length;

    expect(words(todo + entries.map((entry) => entry.text).join(''))).toEqual(words(text));

    expect(after.bom).toBe(before.bom);
    let position = 0;
    for (const line of after.lines.filter((each) => /w\d+w|[`=]/.test(each))) {
      position = before.lines.indexOf(line, position) + 1;
      expect(position).toBeGreaterThan(0);
    }

    const gone = new Set(archived.map((task) => task.key));
    expect(after.tasks.map(reading)).toEqual(before.tasks.filter((task) => !gone.has(task.key)).map(reading));
    expect(archived.map(({ key, state }) => [key, state])).toEqual(
      before.tasks.filter((task) => gone.has(task.key)).map(({ key, state }) => [key, state]),
    );
    expect(archived.filter(({ state }) => !['done', 'superseded', 'absorbed'].includes(state))).toEqual([]);

    expect(checkpoint(todo)).toMatchObject({ todo, moves: [] });
  });
  fc.assert(property, { seed: 2, numRuns: Number(process.env.PKB_SYNC_TEST_LONG ? 200_000 : 3000) });
  expect(archivedInAll).toBeGreaterThan(1000);
});
