import { expect, test } from 'vitest';
import { DevlogFile } from '../../src/devlog/devlog-file.js';
import { PackedMonth, summaryOf } from '../../src/devlog/devlogs.js';
import { formatEntry } from '../../src/devlog/entry.js';
import { History } from '../../src/devlog/history.js';

const TASKS = ['PKB t-1 — One', 'PKB t-11', 'PKB a\\_0000abcd', 'Plain café', 'Hidden <!-- pkb: x.1 -->', 'PKB é-1'];
const KEYS = ['#t-1', '#t-11', '#a_0000abcd', '"Plain café', '#x.1', '#é-1', '#t-111', '#1', '"Absent'];

/** Five months of forty files. */
const files = Array.from({ length: 200 }, (_, n) => {
  const month = `2020-0${1 + Math.floor(n / 40)}`;
  const extra = { 6: { same: ['folded'] }, 50: { reopens: { entry: 'e6', task: 0, key: '#t-1' } } }[n];
  const meta = { id: `e${n}`, date: `${month}-01`, ...extra };
  const text = `- [x] ${n % 40 < 7 ? TASKS[n % TASKS.length] : `PKB r-${n}`}\n`;
  return new DevlogFile(`log/${month}/${1000 + n}.md`, formatEntry({ meta, text }));
});

function packed(first) {
  const own = files.slice(first, first + 40);
  const [name, text] = [own[0].name.slice(0, 11), own.map((file) => `${file.text}\n`).join('')];
  const lengths = () => own.map((file) => [file.name, file.text.length]);
  return new PackedMonth(name, Buffer.from(text), summaryOf(new DevlogFile(name, text)), lengths);
}

const ids = (entries) => entries.map(({ meta }) => meta.id);
const older = new History(files.slice(0, 100));

test.each([
  // Often enough for each way of looking to have its turn.
  [
    'archivedAs',
    (history) =>
      Array.from({ length: 20 }, () => KEYS.map((key) => ids(history.archivedAs(key).map(({ entry }) => entry)))),
  ],
  ['mayLink', (history) => ['t-1', 'a_0000abcd', 'é-1', 'r-199', 't-111'].map((row) => history.mayLink(row))],
  ['recent', (history) => [5, 90, 300].map((count) => ids(history.recent(count)))],
  ['withIds', (history) => ids(history.withIds(['e1', 'e199', 'e', 'folded']))],
  ['holding', (history) => ['"reopens"', '"cancels"', 'café'].map((text) => ids(history.holding(text)))],
  ['addedSince', (history) => ids(history.addedSince([older]))],
])('%s gives the same for one file, many files and packed months', (_, ask) => {
  const whole = ask(new History([new DevlogFile('devlog.md', files.map(({ text }) => text).join('\n'))]));
  expect(whole.flat(2).filter(Boolean)).not.toEqual([]);
  expect(ask(new History(files))).toEqual(whole);
  expect(ask(new History(files.slice(160), [0, 40, 80, 120].map(packed)))).toEqual(whole);
});
