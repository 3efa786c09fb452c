import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Disk } from '../../src/base/disk.js';
import { FolderBackend } from '../../src/pkb/folder/backend.js';
import { put, Sandbox } from '../support/sandbox.js';

const row = (id, status = 'paused') => `---\nid: ${id}\ntitle: Zoë's ${id}\ntype: task\nstatus: ${status}\n---\n`;
/** Only files that have been still for a while are cached. */
const settle = () => sleep(2100);

/** The same size, and the same time of change as far as a program can set it. */
function editUnseen(path) {
  const { atime, mtime } = fs.statSync(path);
  fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace('paused', 'queued'));
  fs.utimesSync(path, atime, mtime);
}

const inEditions = (cache, change) => {
  for (const name of fs.readdirSync(`${cache}.editions`).filter((each) => /^[0-9a-f]{12}$/.test(each)))
    change(join(`${cache}.editions`, name));
};
const andEdit = (damage) => (at, cache) => {
  damage(cache);
  editUnseen(at('tasks/r-1.md'));
};

const CHANGES = {
  'an edit that keeps size and time': (at) => editUnseen(at('tasks/r-1.md')),
  'an edit behind a link': (at) => editUnseen(at('../outside.md')),
  'an edit in a nested repository': (at) => editUnseen(at('nested/n-1.md')),
  'an edit to a name that git refuses': (at) => editUnseen(at('git~1/g-1.md')),
  'an edit to an odd name': (at) => editUnseen(at('tasks/"é\n*.md')),
  'a new file': (at) => put(at('more/new.md'), row('new')),
  'a deleted file': (at) => fs.rmSync(at('tasks/r-1.md')),
  'a damaged file': (at) => put(at('tasks/r-1.md'), '---\nid: [\n---\n'),
  'a folder that is swapped for an older one': (at) => {
    fs.renameSync(at('nested'), at('../gone'));
    fs.renameSync(at('../older'), at('nested'));
  },
  'a new ignore rule': (at) => put(at('tasks/.ignore'), 'r-1.md\n'),
  'an ignore rule that is taken out': (at) => put(at('.ignore'), ''),
  'an edit once the rows are cut short': andEdit((cache) => fs.truncateSync(cache, 500)),
  'an edit once the stamps are gone': andEdit((cache) => inEditions(cache, fs.rmSync)),
  'an edit once the stamps are empty': andEdit((cache) => inEditions(cache, (path) => fs.truncateSync(path))),
  'an edit once the first release of the cache is back': andEdit((cache) => put(cache, '[1,[]]\n')),
};

function largeFolder(box, name) {
  const at = (path) => join(box.root, name, 'pkb', path);
  for (let n = 0; n < 105; n++) put(at(`tasks/r-${n}.md`), row(`r-${n}`));
  const files = {
    '../outside.md': row('linked'),
    '../older/n-1.md': row('n-1', 'queued'),
    'nested/n-1.md': row('n-1'),
    'nested/.git/HEAD': 'ref: refs/heads/main\n',
    'git~1/g-1.md': row('g-1'),
    'tasks/"é\n*.md': row('odd'),
    'hidden.md': row('hidden'),
    '.ignore': 'hidden.md\n',
  };
  for (const [path, text] of Object.entries(files)) put(at(path), text);
  fs.symlinkSync(at('../outside.md'), at('link.md'));
  const cache = at('../cache');
  const list = async (usesCache = true) => {
    const { rows, warnings } = await new FolderBackend(at(''), undefined, usesCache ? cache : undefined).list({});
    return [rows.map(({ id, title, status }) => [id, title, status].join()), warnings];
  };
  return { at, cache, list };
}

async function rowsRead(work) {
  const spy = vi.spyOn(Disk.prototype, 'readText');
  await work();
  const names = spy.mock.calls.map(([path]) => path.split('/').at(-1));
  spy.mockRestore();
  return names;
}

test('the index misses no change from outside, and reads only what changed', async () => {
  const box = new Sandbox();
  const cases = Object.entries(CHANGES).map(([name, change], n) => ({ name, change, ...largeFolder(box, `${n}`) }));
  const renewed = largeFolder(box, 'renewed');
  await settle();
  await renewed.list();
  for (let n = 0; n < 25; n++) editUnseen(renewed.at(`tasks/r-${n}.md`));
  fs.rmSync(renewed.at('tasks/r-30.md'));

  for (const { name, change, at, cache, list } of cases) {
    const before = await list();
    expect(await rowsRead(list)).toEqual(['g-1.md', 'link.md']);
    change(at, cache);
    const after = await list();
    expect(after, name).toEqual(await list(false));
    expect(after, name).not.toEqual(before);
  }

  // Enough changes make a new edition, which takes over the others' stamps.
  await settle();
  await renewed.list();
  expect(await rowsRead(renewed.list)).toEqual(['g-1.md', 'link.md']);
  expect(fs.readdirSync(`${renewed.cache}.editions`).filter((name) => name.endsWith('.fields'))).toHaveLength(1);
  editUnseen(renewed.at('tasks/r-40.md'));
  expect(await renewed.list()).toEqual(await renewed.list(false));
});

test('a glance leaves out a row that two files claim', async () => {
  const box = new Sandbox();
  for (const [name, id] of [
    ['a', 'twin'],
    ['b', 'twin'],
    ['c', 'alone'],
  ])
    put(join(box.pkb, `${name}.md`), row(id));
  const ids = ['twin', 'alone', ...Array.from({ length: 300 }, (_, n) => `missing-${n}`)];
  expect([...(await new FolderBackend(box.pkb).glance(ids)).keys()]).toEqual(['alone']);
});

test('an ignore file that no row is below is never read, and a missing folder is an outage', async () => {
  const box = new Sandbox();
  box.addRow('t-1');
  put(join(box.pkb, 'assets/.ignore/a.png'), '');
  expect((await new FolderBackend(box.pkb).list({})).rows).toMatchObject([{ id: 't-1' }]);
  box.outage();
  await expect(new FolderBackend(box.pkb).list({ words: ['a'] })).rejects.toMatchObject({ kind: 'unreachable' });
});
