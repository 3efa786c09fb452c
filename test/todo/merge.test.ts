import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeTodo } from '../../src/todo/merge.js';

/** One letter or phrase a line, between bars. A line that starts with a small letter or a space is a task. */
const file = (short) =>
  short
    .split('|')
    .map(
      (line) => `${line.replace(/^( *)(?:(\[.\]) )?(?=[a-z])/, (_, indent, box) => `${indent}- ${box ?? '[ ]'} `)}\n`,
    )
    .join('');
const merge = (base, ours, theirs) => mergeTodo({ base: file(base), ours: file(ours), theirs: file(theirs) });
const conflict = (ours, theirs) =>
  `<<<<<<< ours\n${ours && file(ours)}=======\n${theirs && file(theirs)}>>>>>>> theirs\n`;

test.each([
  ['neighbours removed', 'a|b|c|d', 'a|c|d', 'a|b|d', 'a|d'],
  ['neighbours ticked', 'a|b', '[x] a|b', 'a|[~] b', '[x] a|[~] b'],
  ['additions at one place', 'a', 'a|b', 'a|c', 'a|b|c'],
  ['the last removed, one appended', 'a|b', 'a', 'a|b|c', 'a|c'],
  ['both removed one, and each added one', 'a|b', 'a|c', 'a|d', 'a|c|d'],
  ['a child stays with its parent', 'a', 'a|b', 'a|  c', 'a|  c|b'],
  ['sibling children archived', 'p|  a|  b|  c', 'p|  b|  c', 'p|  a|  c', 'p|  c'],
  ['one task added twice', 'a', 'a|b', 'a|b|c', 'a|b|c'],
  ['one task added twice, beside an archived look-alike', 'fix a|z', 'fix b|fix a|z', 'fix b|z', 'fix b|z'],
  ['moved here, ticked there', '# A|a|b|# B|c', '# A|b|# B|c|a', '# A|[x] a|b|# B|c', '# A|b|# B|c|[x] a'],
  ['moved here, archived there', '# A|a|b|# B|c', '# A|b|# B|c|a', '# A|b|# B|c', '# A|b|# B|c'],
  ['a note added beside a removal', 'a|b', 'a|  Note|b', 'a', 'a|  Note'],
  ['prose edited beside a removal', 'Intro|a|b', 'Preface|a|b', 'Intro|b', 'Preface|b'],
  ['ticked here, archived there', 'a|b|  Note', 'a|[x] b|  Note', 'a', 'a'],
  ['a family ticked here, archived there', 'p|  a|q', '[x] p|  [~] a|q', 'q', 'q'],
  ['given a successor here, archived there', 'a|b ^1', 'a|[~] b <!-- pkb-by: t-1 --> ^1', 'a', 'a'],
  ['ticked beside an addition here, archived there', 'a|b', 'a|[x] b|c', 'a', 'a|c'],
  ['formatted here, archived there', 'a|b _c_', 'a|* \\[ ] b _c_', 'a', 'a'],
  ['the only task archived, one appended', '# T||a', '# T', '# T||a|b', '# T||b'],
  ['reopened here, its finished line taken out there', '[x] a|  Note||b', 'a|  Note||b', '[x] b', 'a|  Note||[x] b'],
  ['a revert, after its line was taken out', 'z||[x] b||c', 'z||[x] c', 'z||[x] a||b||c', 'z||[x] a||b||[x] c'],
  ['a family reopened here, taken out there', '[x] p|  [x] a|q', 'p|  a|q', '[x] q', 'p|  a|[x] q'],
  ['a loose list', 'a||b||c||d', 'a||c||d', 'a||b||d', 'a||d'],
  ['a repeated title', 'p|  weed|q|  weed', 'p|q|  weed', 'p|  weed|q', 'p|q'],
  ['both made the same heading', 'a', 'a||# New||b', 'a||# New||c', 'a||# New||b|c'],
])('%s', (_, base, ours, theirs, expected) => {
  expect(merge(base, ours, theirs)).toEqual({ text: file(expected), conflicts: 0 });
  expect(merge(base, theirs, ours).conflicts).toBe(0);
});

test.each([
  ['marked both ways', 'a|b|c', 'a|[x] b|c', '[-] a|[~] b', file('[-] a') + conflict('[x] b', '[~] b')],
  [
    'reworded both ways',
    'a|paint shed',
    'a|paint shed red',
    'a|paint shed blue',
    file('a') + conflict('paint shed red', 'paint shed blue'),
  ],
  ['reworded here, archived there', 'a|mow|c', 'a|mow lawn|c', 'c', conflict('mow lawn', '') + file('c')],
  [
    'ticked with a remark here, archived there',
    'a|mow',
    'a|[x] mow twice',
    'a',
    file('a') + conflict('[x] mow twice', ''),
  ],
  ['ticked with a note here, archived there', 'a|b', 'a|[x] b|  New', 'a', file('a') + conflict('[x] b|  New', '')],
  ['deferred here, archived there', 'a|b', 'a|[-] b', 'a', file('a') + conflict('[-] b', '')],
  ['a note here, archived there', 'a|b|  Old|c', 'a|b|  Old|  New|c', 'a', file('a') + conflict('b|  Old|  New', '')],
  ['a child here, its parent archived there', 'a|p', 'a|p|  c', 'a', file('a') + conflict('p|  c', '')],
  [
    'a child is not moved to a look-alike',
    'fix login',
    'fix billing',
    'fix login|  c',
    conflict('fix billing', 'fix login') + file('  c'),
  ],
  ['a tick is not moved to a reworded task', 'fix one', 'fix two', '[x] fix one', conflict('fix two', '[x] fix one')],
  [
    'prose edited both ways',
    'Intro|a|b',
    'Mine|b',
    'Yours|a|b',
    `<<<<<<< ours\nMine\n=======\nYours\n>>>>>>> theirs\n${file('b')}`,
  ],
])('%s conflicts around that alone', (_, base, ours, theirs, expected) => {
  expect(merge(base, ours, theirs)).toEqual({ text: expected, conflicts: 1 });
});

test('BOM, CRLF and a missing final newline are kept', () => {
  const saved = (short) => `\ufeff${file(short).trimEnd().replaceAll('\n', '\r\n')}`;
  expect(mergeTodo({ base: saved('a|b|c'), ours: saved('a|b'), theirs: saved('a|c|d') })).toEqual({
    text: saved('a|d'),
    conflicts: 0,
  });
});

test('changes to different tasks always merge, with each change kept', () => {
  const change = fc.record({
    side: fc.constantFrom('ours', 'theirs'),
    what: fc.constantFrom('none', 'tick', 'archive', 'note', 'child', 'add'),
  });
  const property = fc.property(fc.array(change, { minLength: 1, maxLength: 12 }), (changes) => {
    const version = (...sides) =>
      changes
        .map(({ side, what }, index) => {
          const line = `- [ ] PKB t-${index} — Task\n`;
          if (!sides.includes(side) || what === 'none') return line;
          const extra = {
            note: `  Note ${index}\n`.replace('  ', '  - '),
            child: `  - [ ] PKB c-${index} — Child\n`,
            add: `- [ ] PKB n-${index} — New\n`,
          };
          return what === 'archive' ? '' : what === 'tick' ? line.replace('[ ]', '[x]') : line + extra[what];
        })
        .join('');
    const merged = mergeTodo({ base: version(), ours: version('ours'), theirs: version('theirs') });
    expect(merged.conflicts).toBe(0);
    expect(merged.text.split('\n').sort()).toEqual(version('ours', 'theirs').split('\n').sort());
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
