// Damage to a cache costs time, and nothing else: each run is compared with one that had sound caches.
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Disk } from '../../src/base/disk.js';
import { FolderBackend } from '../../src/pkb/folder/backend.js';
import { Memo } from '../../src/pkb/github/memo.js';
import { SettledRecords } from '../../src/store/settled.js';
import { copyOf, threeTasksInGit } from '../support/git-pkb.js';
import { PROJECT, Repo, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const IS_LONG = Boolean(process.env.PKB_SYNC_TEST_LONG);
const SEED = IS_LONG ? Date.now() : 21;

const inPlace = (change) => (path, at) => {
  const bytes = fs.readFileSync(path);
  fs.chmodSync(path, 0o644);
  fs.writeFileSync(path, change(bytes, at % (bytes.length || 1)));
};
const DAMAGES = {
  flip: inPlace((bytes, at) => bytes.map((byte, n) => (n === at ? byte ^ 1 : byte))),
  'zero the tail': inPlace((bytes, at) => bytes.fill(0, at)),
  truncate: inPlace((bytes, at) => bytes.subarray(0, at)),
  delete: (path) => fs.rmSync(path),
};
const KINDS = Object.keys(DAMAGES);

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? relative(folder, join(entry.parentPath, entry.name)) : []))
    .sort();

/** One file of each kind: loose objects, rows and the like differ only in their names' digits. */
const oneOfEach = (files) => [...new Map(files.map((file) => [file.replace(/\b[0-9a-f]+\b/g, '0'), file])).values()];

/** Harms files in turn, from the same sound start. A long run harms each in all four ways, a short one a sample in `ways` ways. */
async function damageEach(folder, expectSame, { ways = 4, rounds = 1, files: all = filesIn(folder) } = {}) {
  const files = IS_LONG ? all : oneOfEach(all);
  expect(files).not.toEqual([]);
  const saved = `${folder}.sound`;
  fs.cpSync(folder, saved, { recursive: true });
  const times = (IS_LONG ? 4 : ways) * rounds;
  const places = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: files.length * times });
  for (const [n, at] of places.entries()) {
    const [file, kind] = [files[Math.floor(n / times)], KINDS[(n + SEED) % KINDS.length]];
    DAMAGES[kind](join(folder, file), at);
    await expectSame(`${kind} ${file} at ${at}, seed ${SEED}`);
    fs.rmSync(folder, { recursive: true });
    fs.cpSync(saved, folder, { recursive: true });
  }
}

test('the list of rows that have old records', async () => {
  const { root } = new Sandbox();
  const cache = join(root, 'cache');
  const settled = new SettledRecords(new Disk(), join(root, 'settled'), join(cache, 'rows'));
  const rows = Array.from({ length: 40 }, (_, n) => `r"${n}`);
  const add = (some) => settled.add(some.map((row) => ({ row, receipt: `of ${row}`, outcome: 'completed' })));
  const withRecords = () => rows.flatMap(settled.reader()).map(({ row }) => row);
  add(rows.slice(20, 30));
  expect(withRecords()).toEqual(rows.slice(20, 30));
  add(rows.slice(30));
  expect(withRecords()).toEqual(rows.slice(20));
  await damageEach(cache, (how) => expect(withRecords(), how).toEqual(rows.slice(20)), { rounds: 10 });
});

test('the row index', async () => {
  const box = new Sandbox();
  for (let n = 0; n < 105; n++) box.addRow(`r-${n}`, { parent: `r-${n >> 3}`, priority: n % 4, tags: [`tag-${n}`] });
  // Only files that have been still for a while are cached.
  await sleep(2100);
  const answers = async (cache?) => {
    const rows = new FolderBackend(box.pkb, undefined, cache);
    const listed = (await rows.list({})).rows.map(({ start, end, ...row }) => row);
    const read = await Promise.all(listed.map(({ id }) => rows.get(id)));
    return [
      listed,
      (await rows.list({ statuses: ['queued'], isForPlanning: true })).rows.map(({ id }) => id),
      read,
      await rows.childIds(read[1]),
    ];
  };
  const cache = join(box.root, 'rows/index');
  await answers(cache);
  // Damaged stamps must not hide this.
  box.setStatus('r-50', 'done');
  const sound = await answers();
  await damageEach(join(box.root, 'rows'), async (what) => expect(await answers(cache), what).toEqual(sound), {
    rounds: 2,
  });
});

test('packed months', async () => {
  const entry = (n) =>
    `<!-- pkb-sync {"v":1,"id":"old${n}","date":"2020-0${n}-01"} -->\n\n- [x] PKB old-${n} — Old ${n}\n  - ${'A note. '.repeat(50)}\n`;
  const months = Object.fromEntries([1, 2, 3].map((n) => [`log/2020-0${n}/a.md`, entry(n)]));
  const { repo } = threeTasks({ files: { ...months, '.pkb-sync.yaml': 'devlog: log/{month}/{entry}.md\n' } });
  const answers = () => repo.cli('log', '--json');
  const sound = answers();
  expect(JSON.parse(sound.stdout).entries).toHaveLength(3);
  await damageEach(repo.path('.git/pkb-sync/months'), (what) => expect(answers(), what).toEqual(sound));
});

test.each([
  ['loose objects, and its files', (file) => !file.endsWith('.sample')],
  ['its row index', (file) => /\.idle\/rows/.test(file)],
  ['a pack', (file) => file.includes('/objects/')],
])("a git PKB's copy: %s", async (name, isHarmed) => {
  const { box, repo, pkb } = threeTasksInGit();
  if (name === 'its row index') {
    for (let n = 0; n < 20; n++) box.addRow(`r-${n}`);
    pkb.publish();
  }
  repo.ok('note', 't-2', 'Earlier');
  const copy = copyOf(repo);
  if (name === 'a pack') repo.git('--git-dir', join(copy, 'store'), 'gc', '-q');
  const remote = (...args) => repo.git('--git-dir', box.remote, ...args);
  const start = remote('rev-parse', 'pkb').trim();
  // Somebody else has written since, so that there is something to fetch.
  pkb.refresh().setStatus('t-3', 'paused');
  pkb.publish();
  const tips = [start, remote('rev-parse', 'pkb').trim()];
  const outcome = (tip) => {
    remote('update-ref', 'refs/heads/pkb', tip);
    const said = [repo.cli('note', 't-1', 'Hello'), repo.cli('search', 'Title', '--json')];
    const pushed = [remote('grep', '', 'pkb'), remote('log', '--format=%s', 'pkb')];
    return JSON.stringify([said, pushed]).replace(/\d{4}-\d\d-\d\d[T ][\d:.+]+/g, 'now');
  };
  const sound = tips.map((tip) => {
    repo.sh(`cp -Rp ${copy} ../before`);
    const result = outcome(tip);
    repo.sh(`rm -rf ${copy} && mv ../before ${copy}`);
    return result;
  });
  expect(sound[0]).toMatch(/Added a note.*t-3.*Hello.*Earlier/);
  let runs = 0;
  const expectSame = (what) => {
    const at = (runs + (runs++ >> 2)) % 2;
    expect(outcome(tips[at]), what).toBe(sound[at]);
  };
  await damageEach(copy, expectSame, { ways: name === 'a pack' ? 2 : 1, files: filesIn(copy).filter(isHarmed) });
});

test.each([
  ['index', ['note', 't-1', 'Hello']],
  ['files/tasks/t-1.md', ['done', 't-1']],
])("without its work tree's %s, a git PKB takes %j whole", (file, args) => {
  const { box, repo, pkb } = threeTasksInGit();
  repo.ok('ready');
  repo.sh(`rm ${copyOf(repo)}/trees/*/${file}`);
  repo.ok(...args);
  repo.commit();
  expect([pkb.log().length, fs.readdirSync(join(pkb.refresh().pkb, 'tasks')).length]).toEqual([2, 3]);
  expect(box.status('t-1')).toBe(args[0] === 'done' ? 'done' : 'queued');
});

test("the hooks' compiled code", async () => {
  const { box, repo } = threeTasks();
  const cache = repo.path('.git/pkb-sync/cache');
  // The sandboxes share one.
  fs.rmSync(cache);
  repo.append('todo.md', '- [ ] Lost (PKB t-9)\n');
  repo.tick('One', '~');
  repo.sh('git commit -qaem work');
  const sound = repo.push();
  expect([sound.code, box.status('t-1')]).toEqual([1, 'queued']);
  const files = filesIn(cache).filter((file) => file.startsWith('pre-push'));
  await damageEach(cache, (what) => expect(repo.push(), what).toEqual(sound), { files });
});

test("the commands' compiled code", async () => {
  const box = new Sandbox();
  const place = new Repo(box, box.root);
  place.write('todo.md', THREE_TASKS);
  place.sh(`mkdir tool && cp -R '${PROJECT}/dist' '${PROJECT}/package.json' tool`);
  const answers = () => place.run(process.execPath, ['tool/dist/cli.cjs', 'list', '--file', 'todo.md']);
  const sound = answers();
  expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining('One') });
  await damageEach(place.path('tool/node_modules/.cache'), (what) => expect(answers(), what).toEqual(sound));
});

test("GitHub's memo is as it was saved, or empty", async () => {
  const { root } = new Sandbox();
  const open = () => new Memo(root, { url: 'https://api.example.com/repos/acme/api' }, 'drafts');
  const memo = open();
  for (let n = 0; n < 9; n++) memo.known.set(`draft_${n}`, 1000 + n);
  memo.save();
  expect(open().known).toEqual(memo.known);
  await damageEach(join(root, 'github'), (what) => expect(open().known, what).toEqual(new Map()), { rounds: 10 });
});

test("a git PKB's sound files are used again, and a stray one among them is no row", () => {
  const { repo } = threeTasksInGit();
  const sound = repo.json('ready', '--all');
  const tasks = `${copyOf(repo)}/trees/*/files/tasks`;
  const stamp = () => fs.statSync(repo.sh(`echo ${tasks}/t-2.md`).trim()).ctimeMs;
  const before = stamp();
  repo.ok('ready');
  expect(stamp()).toBe(before);
  repo.sh(`cd ${tasks} && sed s/t-1/t-9/ t-1.md >t-9.md`);
  expect(repo.json('ready', '--all')).toEqual(sound);
});
