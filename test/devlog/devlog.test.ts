import { describe, expect, test } from 'vitest';
import { appendEntries, replaceEntryTexts } from '../../src/devlog/append.js';
import { asWrittenIn, itemOf, ownPart, readEntries } from '../../src/devlog/entry.js';
import { mergeDevlog } from '../../src/devlog/merge.js';
import { devlogMatcher, devlogPath } from '../../src/devlog/path.js';

const entry = (id, date = '2031-04-01', text = '- [x] Weed\n  - same note\n') => ({ meta: { id, date }, text });
const log = (...entries) => appendEntries(null, entries);
/** As the first release wrote it. */
const tight = (text) => text.replaceAll('-->\n\n', '-->\n');
const [a, b, c, nextDay] = [entry('a'), entry('b'), entry('c'), entry('d', '2031-04-02')];

test('the format', () => {
  expect(log(a, b, nextDay)).toBe(`# Devlog

## 2031-04-01

### Resolved

<!-- pkb-sync {"v":1,"id":"a","date":"2031-04-01"} -->

- [x] Weed
  - same note

<!-- pkb-sync {"v":1,"id":"b","date":"2031-04-01"} -->

- [x] Weed
  - same note

## 2031-04-02

### Resolved

<!-- pkb-sync {"v":1,"id":"d","date":"2031-04-02"} -->

- [x] Weed
  - same note
`);
});

test('appending keeps every byte, follows the line ends, and adds an entry once', () => {
  const before = `\ufeff${log(a)}\n### Thoughts\n\nNo final newline`.replaceAll('\n', '\r\n');
  const after = appendEntries(before, [a, b]);
  expect(after.startsWith(`${before}\r\n\r\n## 2031-04-01\r\n`)).toBe(true);
  expect(after).not.toMatch(/[^\r]\n/);
  expect(readEntries(after, 'd').map(({ meta }) => meta.id)).toEqual(['a', 'b']);
});

test('a title cannot end the comment, and prose after an entry holds no task of it', () => {
  const meta = { id: 'a', date: '2031-04-01', parent: 'x --> "y"\n<!-- z ---' };
  const text = `${log({ meta, text: '- [x] A\n' })}\n- [x] PKB t-1 typed by hand\n`;
  expect(text.match(/-->/g)).toHaveLength(1);
  const [read] = readEntries(text, 'd');
  expect(read.meta).toMatchObject(meta);
  expect(itemOf(read).tasks.map(({ title }) => title)).toEqual(['A']);
});

test('a damaged or newer entry is named by line', () => {
  expect(() => readEntries(log(a).replace('"id"', 'id'), 'devlog.md')).toThrow(
    'devlog.md:7 has a damaged entry comment',
  );
  expect(() => readEntries(log(a).replace('"v":1', '"v":2'), 'devlog.md')).toThrow('newer pkb-sync');
});

test.each(
  ['\u2028', '\u2029'].flatMap((sign) =>
    ['<!-- pkb-sync {"v":1} -->', '## b', '<<<<<<< b', '>>>>>>> b'].map((text) => sign + text),
  ),
)('only CR and LF end a line: %j', (note) => {
  const odd = { meta: { ...a.meta, parent: note }, text: `- [x] A\n  - note${note}\n` };
  const text = appendEntries(log(odd), [b]);
  expect(readEntries(text, 'd').map((each) => ownPart(each).text)).toEqual([odd.text, b.text]);
  expect(text.split('\n## 2031')).toHaveLength(2);
});

test('a devlog whose lines end in CR keeps one heading for a day', () => {
  expect(appendEntries(log(a).replaceAll('\n', '\r'), [b])).toBe(log(a, b).replaceAll('\n', '\r'));
});

test('entries read and are edited alike with and without a blank line under the comment', () => {
  for (const text of [log(a, b), tight(log(a, b)), log(a, b).replaceAll('\n', '\r\n')]) {
    expect(log(...readEntries(text, 'd').map(ownPart))).toBe(log(a, b));
    expect(log(asWrittenIn(text, 1)(a), asWrittenIn(text, 1)(b))).toBe(text.replaceAll('\r', ''));
    expect(replaceEntryTexts(text, new Map([['a', a.text.replace('Weed', 'Hoe')]]))).toBe(text.replace('Weed', 'Hoe'));
  }
});

test('a user or a branch cannot leave its folder', () => {
  const template = 'logs/{user}/{branch}-{month}.md';
  const path = devlogPath(template, { user: '../Zoë O', branch: 'fix/../x', date: '2031-04-02' });
  expect(path).toBe('logs/zoë-o/fix-x-2031-04.md');
  expect([path, 'logs/a/b.md'].map((each) => devlogMatcher(template).test(each))).toEqual([true, false]);
});

describe('merging', () => {
  test.each([
    ['both start a day', log(), log(a), log(b), log(a, b)],
    [
      'an older release wrote one side',
      tight(log(a)),
      tight(log(a, b)),
      appendEntries(tight(log(a)), [c]),
      appendEntries(tight(log(a, b)), [c]),
    ],
    ['one entry in both forms', log(), tight(log(a)), log(a, b), appendEntries(tight(log(a)), [b])],
    [
      'a formatter added the blank lines to an entry that was dropped',
      tight(log(a, b)),
      log(a, b),
      tight(log(a)),
      log(a),
    ],
    ['both made the file', '', log(a), log(b), log(a, b)],
    ['days stay in order', log(a), log(a, nextDay), log(a, b), log(a, b, nextDay)],
    ['one entry on both sides', log(), log(a, b), log(a, c), log(a, b, c)],
    ['a revert keeps the heading that others need', log(a), log(a, b), log(), log(b)],
    ['a cherry-pick brings no earlier entry', log(a), log(), log(a, b), log(b)],
    [
      'prose stays under its entry',
      log(a),
      log(a, b),
      `${log(a)}\nA thought.\n`,
      appendEntries(`${log(a)}\nA thought.\n`, [b]),
    ],
  ])('%s', (_, base, ours, theirs, text) =>
    expect(mergeDevlog({ base, ours, theirs })).toEqual({ text, conflicts: 0 }),
  );

  test('an entry edited both ways, or prose added both ways, conflicts', () => {
    const edited = (word) => log(entry('a', a.meta.date, `- [x] ${word}\n`));
    const merged = mergeDevlog({ base: log(a), ours: appendEntries(edited('Mine'), [b]), theirs: edited('Yours') });
    expect(merged.conflicts).toBe(1);
    expect(merged.text).toMatch(
      /<<<<<<< ours\n.*\n\n- \[x\] Mine\n=======\n.*\n\n- \[x\] Yours\n>>>>>>> theirs\n\n.*"id":"b"/,
    );
    expect(mergeDevlog({ base: log(a), ours: `${log(a)}\nMine\n`, theirs: `${log(a)}\nYours\n` }).conflicts).toBe(1);
  });
});
