import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { checkDepth } from '../../src/todo/depth.js';

const nested = (depth) => Array.from({ length: depth }, (_, index) => `${'  '.repeat(index)}- [ ] T`).join('\n');
const BLOCKS = [
  ...[nested(32), nested(33), `${' '.repeat(64)}- [ ] Deeper`, `${' '.repeat(70)}Far to the right`],
  ...['```', ' ~~~', '  ```', '<!--', '  <!--', '-->', '<div>', '', 'Prose', '# Heading', '1. [ ] First', '- [ ] One'],
  // Longer than the stretch that is parsed at first.
  Array(550).fill('- [ ] Task\n  A note').join('\n'),
];

/** The line of the first item past the limit, from a parse of the whole file. */
function firstTooDeep(text) {
  let depth = 0;
  for (const { type, nesting, map } of new MarkdownIt('commonmark', { maxNesting: 200 }).parse(text, {})) {
    if (type.startsWith('list_item')) depth += nesting;
    if (depth > 32) return map[0] + 1;
  }
  return null;
}

function refusedLine(text) {
  try {
    checkDepth(text.split('\n'), 'todo.md', () => true);
    return null;
  } catch (error) {
    return Number(/^todo\.md:(\d+) is nested/.exec(error.message)[1]);
  }
}

test('parsing only around deep lines finds what a parse of the whole file finds', () => {
  const files = fc.array(fc.constantFrom(...BLOCKS), { minLength: 4, maxLength: 12 });
  fc.assert(
    fc.property(files, (blocks) => {
      const text = blocks.join('\n');
      expect(refusedLine(text)).toBe(firstTooDeep(text));
    }),
    { seed: 1, numRuns: process.env.PKB_SYNC_TEST_LONG ? 20_000 : 600 },
  );
});

test.each([
  ['fence', '```', '```'],
  ['comment', '<!--', '-->'],
])('a long %s hides the nesting in it, and not the nesting after it', (_, open, close) => {
  const example = [open, ...Array(5).fill(BLOCKS.at(-1)), nested(33), close].join('\n');
  expect(refusedLine(example)).toBe(null);
  expect(refusedLine(`${example}\n${nested(33)}`)).toBe(example.split('\n').length + 33);
});
