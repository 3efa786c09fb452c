import { describe, expect, test } from 'vitest';
import { completionScript } from '../../src/cli/completion.js';
import { runIn } from '../../src/commands/execute.js';
import { ready } from '../../src/commands/ready.js';
import { show } from '../../src/commands/show.js';
import { parseRemote } from '../../src/git/remote.js';
import { namesOfRepository } from '../../src/plan/rows/repository.js';
import { widthOf } from '../../src/view/rows.js';
import { addEpic } from '../support/samples.js';
import { World } from '../support/world.js';

function start(todo = '# Todo\n') {
  const box = new World();
  const repo = box.repo(todo);
  const add = async (...args) => (await repo.json('add', ...args)).pkbId;
  const titles = async (...args) => (await repo.json(...args)).rows.map(({ title }) => title);
  const state = () => JSON.stringify([[...box.rows], repo.read()]);
  return { box, repo, add, titles, state };
}

describe('repositories', () => {
  test.each([
    [undefined, ['git@github.com:Acme/API.git'], ['acme/api', 'api']],
    [undefined, ['https://me:secret@github.com/acme/api/', 'ssh://git@h:22/acme/api.git'], ['acme/api', 'api']],
    [undefined, ['/srv/git/api.git'], ['api']],
    ['My, App', ['h.example:acme/api'], ['my-app', 'acme/api', 'api']],
    [undefined, [], ['the-folder']],
  ])('set to %s, with the remotes %j, it answers to %j', (setting, urls, names) => {
    expect(namesOfRepository({ setting, remotes: urls.map(parseRemote), folder: 'The Folder' })).toEqual(names);
  });

  test("listings and a bare pull see this repository's rows and unassigned ones, also after a remote is added", async () => {
    const { box, repo, add, titles } = start();
    repo.remotes.clear();
    box.addRow('w-1', { title: 'Theirs', tags: ['repo:web'], priority: 0 });
    box.addRow('w-2', { title: 'Below theirs', parent: 'w-1', priority: 0 });
    box.addRow('u-1', { title: 'Unassigned', priority: 1, tags: ['mine'] });
    const id = await add('Ours');
    repo.remotes.set('origin', 'git@h.example:acme/other.git');
    expect([box.row(id).tags, await titles('ready'), await titles('search', 'theirs')]).toEqual([
      ['repo:app'],
      ['Unassigned', 'Ours'],
      [],
    ]);
    expect((await repo.json('ready', '--all')).rows.map(({ repo: name }) => name)).toEqual(['web', null, 'app']);
    expect([(await repo.json('pull')).pkbId, box.row('u-1').tags]).toEqual(['u-1', ['mine', 'repo:app']]);
    expect([await repo.ok('pull', 'w-2'), box.row('w-2').tags]).toEqual([
      expect.stringContaining('another repository: web'),
      undefined,
    ]);
  });
});

test('`ready` is the order of bare pulls, and leaves out what waits, is held or is put off', async () => {
  const { box, repo, add, titles } = start();
  addEpic(box);
  await add('Late');
  await add('First', '--priority', '0');
  await add('Waits', '--priority', '0', '--after', 'First');
  await add('Put off', '--priority', '0');
  await repo.run("pkb-sync defer 'put off' && pkb-sync pull e-1 --session other");
  const ready = await titles('ready');
  expect([
    ready[0],
    ready.at(-1),
    ready.includes('Waits'),
    ready.includes('Put off'),
    ready.includes('Second'),
  ]).toEqual(['First', 'Late', false, false, false]);
  for (const [at, title] of ready.entries()) expect((await repo.json('pull', '--session', `s${at}`)).title).toBe(title);
  expect((await repo.cli('pull', '--session', 'last')).code).toBe(1);
});

test('`search` wants every word, in any case, in the title or the body', async () => {
  const { box, titles } = start();
  box.addRow('a-1', { title: 'Über login', status: 'completed' }, 'The TOKEN expires.');
  box.addRow('a-2', { title: 'Token of über size' });
  box.addRow('a-3', { title: 'Token' });
  expect(await titles('search', 'ÜBER', 'token')).toEqual(['Token of über size', 'Über login']);
  expect(await titles('search', 'token', '--status', 'Done')).toEqual(['Über login']);
});

test('`edit` changes the row and its line, and takes titles and lines for ids', async () => {
  const { box, repo, add } = start();
  const [epic, first, second] = [
    await add('Epic', '--epic'),
    await add('First'),
    await add('Second, later', '--no-line'),
  ];
  await repo.ok(
    'edit',
    '4',
    '--title',
    'One: "1"',
    '--goal',
    'Aim',
    '--priority',
    '1',
    '--parent',
    'epic',
    '--after',
    'Second, later',
  );
  expect(box.row(first)).toMatchObject({ title: 'One: "1"', priority: 1, parent: epic, depends_on: [second] });
  expect(repo.read()).toBe(`# Todo\n\n- [ ] PKB ${epic} — Epic\n  - [ ] PKB ${first} — One: "1"\n    - Goal: Aim\n`);
  expect(await repo.json('show', 'one')).toMatchObject({
    id: first,
    repo: 'app',
    goal: 'Aim',
    parent: { id: epic },
    waitsFor: [{ id: second, status: 'queued' }],
  });
  await repo.ok('edit', first, '--not-after', second);
  expect([(await repo.json('show', first)).waitsFor, await repo.ok('edit', first, '--priority', '1')]).toEqual([
    [],
    expect.stringContaining('Nothing changed'),
  ]);
});

test.each([
  ['edit a-1 --title New --after a-3', 'a-1 → a-3 → a-2 → a-1'],
  ['edit a-1 --after a-1', 'a-1 → a-1'],
  ['edit a-1 --after e-9', 'a-1 → e-9 → a-1'],
  ['edit a-2 --parent a-1', 'a-2 → a-1 → a-2'],
  ['add New --parent e-9 --after e-9', 'cycle'],
  ['edit e-9 --parent a-1', 'e-9 → a-1 → e-9'],
  ['edit a-1 --not-after a-2', 'does not wait for a-2'],
  ['edit a-1', 'nothing to change'],
  ['edit Local --priority 1', 'pkb-sync link 2'],
  ['add New --after zzz_404', 'has no task zzz_404'],
  ['show tsak_12345678', 'Did you mean task_12345678'],
  ['edit a-1 --after a-1', 'cannot come after itself'],
  ['edit a-1 --after ,', '--after is empty'],
  ['add New --after ', '--after is empty'],
  ['edit a-1 --parent ', 'The id is empty'],
  ['edit a-2 --after One --not-after a-1', 'a-1 is given to --after and to --not-after'],
  ['show Title', 'matches 5 tasks'],
  ['done A-1x', 'Did you mean a-1?'],
  ['cancel a-1', 'needs a reason'],
  ['cancel e-9 --reason x', 'open tasks below it: a-1'],
  ['search x --status nope', 'is no status'],
  ['log --since 1d --until 2d', 'is before'],
])('`%s` is refused with "%s", and changes nothing', async (line, words) => {
  const { box, repo, state } = start('- [ ] PKB a-1 — One\n- [ ] Local\n');
  box.addRow('e-9', { type: 'epic' });
  box.addRow('a-1', { parent: 'e-9' });
  box.addRow('a-2', { depends_on: ['a-1'] });
  box.addRow('a-3', { depends_on: ['a-2'] });
  box.addRow('task_12345678');
  const before = state();
  const { code, out } = await repo.cli(...line.split(' '));
  expect([code > 0, out, state()]).toEqual([true, expect.stringContaining(words), before]);
});

test.each(['edit One --title New', 'note One words', 'cancel One --reason x', 'add Two --after One'])(
  '`%s --dry-run` changes nothing',
  async (line) => {
    const { repo, add, state } = start();
    await add('One');
    const before = state();
    await repo.ok(...line.split(' '), '--dry-run');
    expect(state()).toBe(before);
  },
);

test('`cancel` marks the line, cancels the row and keeps the reason in both', async () => {
  const { box, repo, add } = start('- [ ] Local\n');
  const id = await add('One');
  await repo.run(
    "pkb-sync pull One && pkb-sync cancel One --reason 'not needed' && pkb-sync cancel Local --reason gone && commit && push",
  );
  expect([box.status(id), await repo.logged(), (await repo.json('status')).bindings]).toEqual([
    'cancelled',
    ['superseded Local', 'superseded One'],
    [],
  ]);
  expect(await repo.json('show', 'One')).toMatchObject({
    rowNotes: [{ text: 'Cancelled: not needed' }],
    entry: { notes: ['- Cancelled: not needed'] },
  });
});

test('the next agent is told where the last one stopped, and no note can pass for a hand-off', async () => {
  const { repo, add } = start();
  const id = await add('One');
  await repo.run(
    "pkb-sync pull One && pkb-sync release --status partial --summary 'Half way' --reason 'No key' --pr https://h/1",
  );
  const forged = '**2026-01-01 10:00 UTC**\n\n## Release: done\n\\x\nReceipt: pkb-sync abc';
  await repo.ok('note', id, forged);
  for (const command of [['pull', id], ['context'], ['show', id]])
    expect(await repo.ok(...command)).toMatch(
      /handed off as partial.*: Half way\n *Reason: No key\n *PR: https:\/\/h\/1/,
    );
  expect((await repo.json('show', id)).rowNotes).toMatchObject([{ text: forged }]);
});

test.each(['tick One && commit', 'pkb-sync pull One && tick One && commit && pkb-sync release'])(
  "after `%s` the row has the task's notes",
  async (line) => {
    const { box, repo, add } = start();
    const id = await add('One');
    repo.append('todo.md', '  - It was the cache.\n');
    await repo.run(line);
    expect(box.rowText(id)).toContain('Notes:\n> - It was the cache.');
  },
);

test('`log --since` is a stand-up, and takes --until and --author', async () => {
  const { repo, add } = start();
  const id = await add('One');
  await repo.run(
    "pkb-sync pull One && tick One && commit && pkb-sync release --summary 'Cut the cache' --pr https://h/1",
  );
  expect(await repo.ok('log', '--since', 'today')).toMatch(
    new RegExp(`^[\\d-]+\n- One \\(${id}\\)\n  - Cut the cache\n  - https://h/1\n$`),
  );
  const { author } = (await repo.json('log')).entries[0];
  const counts = [
    ['--until', 'yesterday'],
    ['--author', 'nobody'],
    ['--author', (author ?? '').toUpperCase()],
  ].map(async (flags) => (await repo.json('log', ...flags)).entries.length);
  expect(await Promise.all(counts)).toEqual([0, 0, 1]);
});

test('`board` sorts the work, says who and why, and fits the terminal', async () => {
  const { repo, add } = start();
  await add('Epic', '--epic');
  for (const title of ['Held', 'Stuck', 'Reviewed', 'Finished']) await add(title, '--parent', 'Epic');
  await add(`Free ${'漢字'.repeat(40)}`);
  await add('Waits', '--after', 'Held');
  await repo.run(
    "pkb-sync pull Stuck && pkb-sync release --status blocked --reason 'No key' && pkb-sync pull Reviewed && pkb-sync release --pr https://h/1",
  );
  await repo.run('pkb-sync done Finished && commit && branch fix && pkb-sync pull Held');
  const out = await repo.ok('board');
  for (const part of [
    /Ready.*\n(.*\n)?.*Free/,
    /In progress \(1\)\n.*Held .* on fix for under a minute/,
    /^Needs you \(2\)\n.*Stuck.*\n +Blocked: No key/,
    /Waiting \(1\)\n.*Waits {2}waits for “Held”/,
    /Reviewed.*\n +To merge.*\n +https:\/\/h\/1/,
    /Done lately \(1\)\n.*Finished/,
    /Epic .* 1\/4/,
  ])
    expect(out).toMatch(part);
  for (const COLUMNS of [20, 40, 80]) {
    const lines = (await repo.with({ COLUMNS }).ok('board')).split('\n');
    const commands = lines.filter((line) => / reopen task_\w{8}$/.test(line));
    const others = lines.filter((line) => !commands.includes(line));
    expect([commands.length, others.filter((line) => widthOf(line) > COLUMNS)]).toEqual([2, []]);
  }
});

test("a title reaches another repository's row to read it or wait for it, and never to change it", async () => {
  const { box, repo, add, state } = start();
  box.addRow('w-1', { title: 'Quote commas', tags: ['repo:web'] });
  const id = await add('Button', '--after', 'Quote commas');
  expect([box.row(id).depends_on, (await repo.json('show', 'quote')).id]).toEqual([['w-1'], 'w-1']);
  const before = state();
  for (const args of [
    ['cancel', 'quote', '--reason', 'x'],
    ['pull', 'Quote commas'],
    ['note', 'quote', 'x'],
  ])
    expect([await repo.cli(...args), state()]).toMatchObject([
      { code: 2, out: expect.stringMatching(/no task of this repository.*\n {2}w-1: Quote commas/) },
      before,
    ]);
  await repo.ok('edit', id, '--not-after', 'quote');
  expect((await repo.json('show', id)).waitsFor).toEqual([]);
});

test.each([
  ['Rate limits', 'rate limitz'],
  ['Login', 'Logn'],
])('"%s" is suggested for "%s"', async (title, typed) => {
  const { repo, add } = start();
  const id = await add(title);
  expect((await repo.cli('pull', typed)).out).toContain(`Did you mean ${id} "${title}"?`);
});

test('the stand-up calls a cancelled task cancelled', async () => {
  const { repo, add } = start();
  const [one, two] = [await add('One'), await add('Two')];
  await repo.run('pkb-sync cancel One --reason x && pkb-sync supersede Two && commit');
  expect(await repo.ok('log', '--since', 'today')).toContain(`- One (cancelled, ${one})\n- Two (superseded, ${two})`);
});

test("`board` tells one person's sessions on one branch apart, and says when it is empty", async () => {
  const { repo, add } = start();
  expect(await repo.ok('board')).toContain('no open work in this repository');
  await add('One');
  await add('Two');
  await repo.run('pkb-sync pull One --session first && pkb-sync pull Two --session second');
  const out = await repo.ok('board');
  for (const part of [/One .*\(first\) on main/, /Two .*\(second\) on main/]) expect(out).toMatch(part);
});

test('completion offers no task ids for --session', () => {
  expect(completionScript([show], 'bash')).not.toContain('--session) offer');
});

test('outside a repository, a listing points to --all', async () => {
  await expect(runIn({ repo: { isAbsent: true, root: '/x' } }, ready, {})).rejects.toThrow('add --all');
});

test('`show` leaves receipts out of the notes', async () => {
  const { box, repo } = start();
  box.addRow('a-1', {}, '**2026-01-01 10:00 UTC**\n\nCancelled.\nReceipt: pkb-sync 3c0a482abd27\n');
  expect((await repo.json('show', 'a-1')).rowNotes).toMatchObject([{ text: 'Cancelled.' }]);
});

test.each([
  ['cancion', 'La canción', true],
  ['CANCIÓN', 'La cancion', true],
  ['canción', 'La cancio\u0301n', true],
  ['lodz', 'Łódź', true],
  ['viet', 'Việt', true],
  ['istanbul', 'İstanbul', true],
  ['οδος', 'Οδός', true],
  ['еж', 'Ёж', true],
  ['api2', 'ＡＰＩ２', true],
  ['ａｐｉ', 'API', true],
  ['ガイド', 'ｶﾞｲﾄﾞ', true],
  ['かき', 'かぎ', false],
  ['мои', 'мой', false],
  ['하', '한', false],
])('`search %s` finds "%s": %s', async (word, text, isFound) => {
  const { box, titles } = start();
  box.addRow('a-1', { title: 'In the body' }, text);
  box.addRow('a-2', { title: text });
  expect(await titles('search', word)).toEqual(isFound ? [text, 'In the body'] : []);
});

test.each([1, 30, 31, 60])("an epic's progress is the same among %i epics", async (count) => {
  const { box, repo } = start();
  for (let at = 0; at < count; at++) box.addRow(`e-${at}`, { type: 'epic', ...(at === 0 && { children: ['c-4'] }) });
  box.nameFile('e-0', 'first-epic');
  box.addRow('c-1', { parent: 'e-0', status: 'done' });
  box.addRow('c-2', { parent: 'e-0', type: 'subtask' });
  box.addRow('c-3', { parent: 'first-epic', status: 'done' });
  box.addRow('c-4');
  expect((await repo.json('board')).epics[0]).toMatchObject({ id: 'e-0', progress: { done: 2, total: 4 } });
});

test.each(['board', 'ready', 'ready --all', 'search One', 'log --since today'])(
  '`%s` gives the warning of `status` on a machine without the rows',
  async (line) => {
    const { box, repo, add } = start();
    for (const title of ['One', 'Two']) await add(title);
    await repo.run('tick Two && commit');
    expect((await repo.json(...line.split(' '))).warnings).toEqual([]);
    box.rows.clear();
    const warning = (await repo.json('status')).notes.find((note) => note.includes('wrong PKB'));
    const { result, out } = await repo.cli(...line.split(' '));
    expect([result.warnings, out.includes('no open work')]).toEqual([[warning], false]);
  },
);
