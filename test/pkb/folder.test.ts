import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Disk } from '../../src/base/disk.js';
import { familyOf } from '../../src/pkb/family.js';
import { editRowFile, parseRowFile } from '../../src/pkb/folder/row-file.js';
import { openPkb } from '../../src/pkb/open.js';
import { readyIds } from '../support/ready-ids.js';
import { via } from '../support/row-changes.js';
import { put, Sandbox } from '../support/sandbox.js';

function folder(files, links = {}) {
  const box = new Sandbox();
  for (const [name, content] of Object.entries(files)) put(join(box.pkb, name), content);
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(box.pkb, name));
  return openPkb(box.pkb, { root: box.root, commonDir: box.root, settings: new Map() });
}
const row = (...lines) => `---\n${lines.join('\n')}\n---\n`;

test.each([
  [
    "---\n# Mine\nstatus: deferred  # why\nx: '007'\nn:\n  status: a\n---\n\nstatus: body\n",
    "---\n# Mine\nstatus: done  # why\nx: '007'\nn:\n  status: a\n---\n\nstatus: body\n\nMore\n",
  ],
  ['\ufeff---\r\nid: a\r\n---\r\nBody', '\ufeff---\r\nid: a\r\nstatus: done\r\n---\r\nBody\r\n\r\nMore\r\n'],
  ['---\nstatus:\nid: a\n---\n', '---\nstatus: done\nid: a\n---\n\nMore\n'],
  ['---\nstatus: >\n  queued\nid: a\n---', '---\nstatus: done\nid: a\n---\n\nMore\n'],
  ['# No front matter\n', '---\nstatus: done\n---\n\n# No front matter\n\nMore\n'],
])('a write to %j keeps the other bytes', (before, after) => {
  expect(editRowFile(parseRowFile(before, 'a.md'), { status: 'done' }, 'More')).toBe(after);
});

test('a list is replaced and a key removed whole; an anchored value is refused', () => {
  const edited = editRowFile(parseRowFile(row('l:', '- a', '- b', 's: x # c', 'z: 1'), 'a.md'), { l: ['no'], s: null });
  expect(edited).toBe(row('l:', '- "no"', 'z: 1'));
  expect(() => editRowFile(parseRowFile(row('status: &s queued', 'x: *s'), 'a.md'), { status: 'done' })).toThrow(
    'anchors',
  );
});

test('rows are found wherever and however they are written', async () => {
  const pkb = folder({
    'deep/er/other name.md': row('id: "t-1" # mine', 'permalink: short', 'title: The one'),
    't-2.md': '# No front matter',
    'a.md': row('{"id": "t-3", "parent": "T-1"}'),
    'b.md': row('id: >-', '  t-4', 'parent: short', 'status: Cancelled'),
    'c.md': row('id: 00417', 'parent: Other Name'),
    'd.md': `${row('id: t-6')}id: t-7\nparent: t-1\n`,
  });
  expect((await pkb.get('t-2')).status).toBe('inbox');
  expect(await pkb.get('t-7')).toBeNull();
  const { descendants } = await familyOf(pkb, await pkb.get('t-1'));
  expect(descendants.map(({ row }) => `${row.id} ${row.status}`).sort()).toEqual([
    '00417 inbox',
    't-3 inbox',
    't-4 cancelled',
  ]);
});

test('what the server skips is skipped', async () => {
  const hidden = ['.trash/a.md', 'node_modules/a.md', 'old/a.md', 'a.MD', 'git/a.md'];
  const pkb = folder({
    '.ignore': 'old/\n',
    '.git/HEAD': '',
    '.gitignore': 'git/\n',
    'real.md': row('id: t-1', 'title: Real'),
    ...Object.fromEntries(hidden.map((name) => [name, row('id: t-1')])),
  });
  expect((await pkb.get('t-1')).title).toBe('Real');
});

test('links to folders, to nothing and to themselves hold no row, and a damaged row behind a link is named', async () => {
  const pkb = folder(
    { 'top.md': row('id: t-1'), '../out/a.md': row('id: t-2'), '../out/b.md': row('parent: t-1', 'title: [oops') },
    { dir: '../out', 'dir.md': '../out', 't-3.md': 'gone.md', 't-4.md': 't-4.md', 't-5.md': '../out/b.md' },
  );
  for (const id of ['t-2', 't-3', 't-4', 'dir']) expect(await pkb.get(id), id).toBeNull();
  await expect(via(pkb).openDescendants(await pkb.get('t-1'))).rejects.toThrow('t-5.md');
});

test("a file that is named after another row takes none of that row's children", async () => {
  const pkb = folder({ 'a.md': row('id: t-1'), 't-1-notes.md': row('id: n-1'), 'c.md': row('parent: t-1') });
  const below = async (id) => (await via(pkb).openDescendants(await pkb.get(id))).map((each) => each.id);
  expect([await below('t-1'), await below('n-1')]).toEqual([['c'], []]);
});

test('a damaged row is named, and hides no other', async () => {
  const pkb = folder({
    't-1-broken.md': row('id: t-1', 'parent: t-5', 'title: [oops'),
    'twice.md': row('id: t-2', 'status: a', 'status: b'),
    't-3.md': Buffer.from(`\ufeff${row('id: t-3')}`, 'utf16le'),
    't-4.md': row('id: t-4') + 'x'.repeat(10 * 1024 * 1024),
    't-5.md': row('id: t-5', 'status: queued'),
    'x.md': row('id: t-6'),
    'y.md': row('id: t-6'),
  });
  await expect(pkb.get('t-1')).rejects.toThrow(/t-1-broken.md:\d: the front matter is broken/);
  await expect(pkb.get('t-2')).rejects.toThrow('twice.md:4');
  await expect(pkb.get('t-3')).rejects.toThrow('t-3.md is not UTF-8');
  await expect(pkb.get('t-4')).rejects.toThrow('10 MB');
  await expect(pkb.get('t-6')).rejects.toThrow('both have the id t-6');
  expect(await readyIds(pkb)).toEqual(['t-5']);
  await expect(via(pkb).openDescendants(await pkb.get('t-5'))).rejects.toThrow('t-1-broken.md');
});

test.each([
  'parent: task_1234abcd',
  'parent: "task_1234abcd"',
  'parent: TASK_1234ABCD',
  'parent: task_1234abcd # was task_ffff0000',
  'parent: task_1234abcd\r',
  'parent:\n  task_1234abcd',
  'x: &p_00000000 task_1234abcd\nparent: *p_00000000',
  'parent: file_99999999',
])('the child with %j is found', async (lines) => {
  const pkb = folder({
    'file_99999999.md': row('id: task_1234abcd', 'title: The parent'),
    'child.md': row('id: task_00000001', lines),
    'other.md': row('id: task_00000002', 'parent: task_ffff0000'),
  });
  const { descendants } = await familyOf(pkb, await pkb.get('task_1234abcd'));
  expect(descendants.map(({ row }) => row.id)).toEqual(['task_00000001']);
});

test('the double of a row is seen, and hides no other row', async () => {
  const pkb = folder({
    'a.md': row('id: task_1234abcd'),
    'b.md': row("id: 'task_1234abcd'"),
    'c.md': row('id: task_00000001', 'title: Other'),
  });
  await expect(pkb.get('task_1234abcd')).rejects.toThrow('both have the id');
  expect((await pkb.get('task_00000001')).title).toBe('Other');
});

test.each([
  [
    'tags: # mine\n  # first\n  - a # why\n  - b\n# next\nz: 1',
    { tags: ['a', 'r:x/y'] },
    'tags: # mine\n  # first\n  - a # why\n  - "r:x/y"\n# next\nz: 1',
  ],
  ['tags:\n- a\n# about b\n- b\nz: 1', { tags: ['b', 'c'] }, 'tags:\n# about b\n- b\n- c\nz: 1'],
  ['tags:\n  - a\n  # later\nz: 1', { tags: null }, '  # later\nz: 1'],
  ['tags: [a] # mine', { tags: ['a', 'b'] }, 'tags: [a, b] # mine'],
  ['tags: # none yet\nz: 1', { tags: ['a'] }, 'tags: [a] # none yet\nz: 1'],
  ['title: >- # long\n  Old\nz: 1', { title: 'New' }, 'title: New # long\nz: 1'],
  ['title: Old', { title: '2026-01-01T00:00:00Z' }, 'title: "2026-01-01T00:00:00Z"'],
  ['{ id: a }', { priority: 1 }, '{ id: a, "priority": 1 }'],
])('an edit of %j keeps its comments and types', (before, changes, after) => {
  expect(editRowFile(parseRowFile(row(before), 'a.md'), changes)).toBe(row(after));
});

test.each([
  [
    '\ufeff---\r\n# Mine\r\nz: 1\r\ntitle: Old # why\r\nintent: 3\r\nmodified: x\r\n---\r\n\r\n# Old\r\n\r\nAim\r\nMore  \r\n',
    '\ufeff---\r\n# Mine\r\nz: 1\r\ntitle: New # why\r\nintent: 1\r\nmodified: x\r\n---\r\n\r\n# New\r\n\r\nGoal\r\nMore  \r\n',
  ],
  ['---\r\nmodified: x\r\n---', '---\r\nmodified: x\r\ntitle: New\r\npriority: 1\r\n---\r\nGoal\r\n'],
])('a patch of %j keeps the other bytes', async (before, after) => {
  const pkb = folder({ 'a.md': before });
  await pkb.patch(await pkb.get('a'), { title: 'New', goal: 'Goal', priority: 1 });
  expect(readFileSync(join(pkb.label, 'a.md'), 'utf8').replace(/modified: \S+/, 'modified: x')).toBe(after);
});

test('a listing finds rows however they are written, and names the damaged', async () => {
  const pkb = folder({
    'a.md': row('status: "TODO" # mine', 'title: "Caf\\u00e9"'),
    'b.md': `${row('type: task')}status: done\nCAFÉ`,
    'c.md': row('{type: epic, status: open, title: café}'),
    'd.md': row('status: >-', '  draft', 'title: cafe\u0301'),
    'café.md': row('type: task', 'status: null'),
    'closed.md': row('status: done', 'title: café'),
    'note.md': `${row('title: café')}status: inbox\n`,
    'broken.md': row('type: task', 'title: [café'),
    'tasks/wide.md': Buffer.from(`\ufeff${row('type: task')}`, 'utf16le'),
    'x.md': row('id: twice', 'type: task', 'title: café'),
    'y.md': row('id: twice', 'type: task', 'title: café'),
  });
  const { rows, warnings } = await pkb.list({ statuses: ['inbox'], words: ['café'] });
  expect(rows.map(({ id }) => id).sort()).toEqual(['a', 'b', 'c', 'café', 'd', 'twice']);
  expect(warnings).toEqual(
    [/broken\.md/, /wide\.md is not UTF-8/, /both have the id twice/].map((text) => expect.stringMatching(text)),
  );
});

test('listings read each file a few times, however many rows there are', async () => {
  const rows = Array.from({ length: 100 }, (_, n) => [
    `${n}.md`,
    row('id: >-', `  t-${n}`, 'parent:', `status: ${n % 2 ? 'queued' : 'done'}`, `depends_on: [t-${n - 1}]`),
  ]);
  const pkb = folder(Object.fromEntries(rows));
  const reads = vi.spyOn(Disk.prototype, 'readText');
  onTestFinished(() => reads.mockRestore());
  expect([(await readyIds(pkb)).length, (await pkb.list({})).rows.length]).toEqual([50, 100]);
  expect(reads.mock.calls.length).toBeLessThanOrEqual(300);
});

test('a parent is not ready, by whatever name it is tied to its open child', async () => {
  const pkb = folder({
    'the-plan.md': row('id: p-1', 'status: queued'),
    'a.md': row('id: c-1', 'status: queued', 'parent: The-Plan'),
    'b.md': row('id: p-2', 'status: queued', 'children: [other]'),
    'other.md': row('id: c-2', 'status: queued'),
  });
  expect(await readyIds(pkb)).toEqual(['c-1', 'c-2']);
});
