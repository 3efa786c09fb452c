import { expect, test } from 'vitest';
import { SyncError } from '../../src/base/errors.js';
import { parseConfig } from '../../src/config/config.js';
import { isOwnRemote } from '../../src/pkb/shared.js';
import { MemoryPkb } from '../support/memory-pkb.js';
import { World } from '../support/world.js';

const TARGET = 'http://127.0.0.1/mcp';

/** It chooses its own ids, and knows a draft that it has seen. */
function numbering() {
  const store = new MemoryPkb();
  const [{ create }, drafts] = [store.backend, new Map()];
  store.backend.create = async (row) => {
    if (drafts.has(row.id)) return store.read(drafts.get(row.id));
    drafts.set(row.id, `GH-${drafts.size + 1}`);
    return create({ ...row, id: drafts.get(row.id) });
  };
  return store;
}

async function used(target) {
  const box = new World();
  box.others.set(TARGET, target);
  box.addRow('w-1', { tags: ['repo:web'], title: 'Theirs' });
  box.addRow('u-1', { title: 'Unassigned' });
  box.addRow('h-1', { title: 'By hand', status: 'paused' });
  const repo = box.repo('# Todo\n\n- [ ] By hand <!-- pkb: h-1 --> ^id\n');
  await repo.run('pkb-sync add Epic --epic --goal Aim');
  for (const title of ['Done', 'Gone', 'Reviewed', 'Held']) await repo.ok('add', title, '--parent', 'Epic');
  await repo.run(
    'pkb-sync add Waits --after Held --priority 1 && pkb-sync note Waits Careful && pkb-sync cancel Gone --reason no',
  );
  await repo.run('pkb-sync add Shipped && tick Shipped && tick Done && commit && branch pr');
  await repo.run(
    'pkb-sync pull Reviewed && tick Reviewed && commit && pkb-sync release --pr https://h/1 --summary Good && pkb-sync pull Held && commit',
  );
  const rows = (store) => [...store.rows.keys()].map((id) => `${store.row(id).title} ${store.status(id)}`).sort();
  return { box, repo, rows };
}

const COPIED = [
  'By hand paused',
  'Done done',
  'Epic queued',
  'Gone cancelled',
  'Held in_progress',
  'Reviewed merge_ready',
  'Shipped done',
  'Waits queued',
];

test.each([
  ['keeps ids', () => new MemoryPkb()],
  ['chooses its own ids', numbering],
])('after a move to a PKB that %s, the work goes on there, and the old one is as it was', async (_, newStore) => {
  const target = newStore();
  const { box, repo, rows } = await used(target);
  const [before, shipped] = [JSON.stringify([...box.rows]), (await repo.json('show', 'Shipped')).id];
  await repo.ok('migrate', TARGET, '--dry-run');
  expect(rows(target)).toEqual([]);
  await repo.ok('migrate', TARGET);
  expect([rows(target), JSON.stringify([...box.rows]), repo.settings.get('pkb-sync.pkb')]).toEqual([
    COPIED,
    before,
    TARGET,
  ]);

  box.rows = target.rows;
  expect(await repo.json('show', shipped)).toMatchObject({ status: 'done', entry: { state: 'done' }, repo: 'app' });
  expect(await repo.json('show', 'Waits')).toMatchObject({ priority: 1, waitsFor: [{ title: 'Held' }] });
  expect(await repo.ok('show', 'Waits')).toContain('Careful');
  expect(await repo.json('show', 'Reviewed')).toMatchObject({
    parent: { title: 'Epic' },
    handOff: { summary: 'Good', pr: 'https://h/1' },
  });
  await repo.run('tick Held && commit && pkb-sync release && push');
  box.squash('pr');
  await repo.run('branch main && pull-and-land');
  expect([rows(box).filter((row) => /^(Held|Rev)/.test(row)), await repo.kinds('status')]).toEqual([
    ['Held done', 'Reviewed done'],
    [],
  ]);
});

test.each([1, 4, 9, 12, 17])(
  'a move that is cut short at write %i is finished by the next, and doubles nothing',
  async (last) => {
    const target = numbering();
    const { repo, rows } = await used(target);
    let writes = 0;
    for (const name of ['create', 'write']) {
      const write = target.backend[name];
      target.backend[name] = async (...args) => {
        const result = await write(...args);
        if (++writes === last) throw new SyncError('unreachable', 'The reply was lost.', 'Try again.');
        return result;
      };
    }
    expect([(await repo.cli('migrate', TARGET)).code, repo.dirty()]).toEqual([1, '']);
    await repo.ok('migrate', TARGET);
    expect(rows(target)).toEqual(COPIED);
    for (const id of target.rows.keys())
      expect([target.rowText(id).split('Copied from').length, target.rowText(id).includes('copying')]).toEqual([
        2,
        false,
      ]);
  },
);

test("--all takes every row, and an id that is another row's there is changed", async () => {
  const target = new MemoryPkb();
  target.addRow('h-1', { title: 'A stranger' });
  const { repo, rows } = await used(target);
  await repo.ok('migrate', TARGET, '--all');
  expect(rows(target)).toEqual([...COPIED, 'A stranger queued', 'Theirs queued', 'Unassigned queued'].sort());
  expect(repo.read()).toMatch(/By hand <!-- pkb: task_\w+ --> \^id/);
});

test('`status` says when most links are not in this PKB', async () => {
  const { box, repo } = await used(new MemoryPkb());
  await repo.run('push');
  expect(await repo.ok('status')).not.toContain('wrong PKB');
  box.rows.clear();
  const { out } = await repo.cli('status');
  expect([out.includes('No problems'), out]).toEqual([
    false,
    expect.stringMatching(/probably the wrong PKB.*migrate git:origin/),
  ]);
});

test.each([
  'stdio:touch x',
  'https://h/mcp',
  '../pkb',
  'git:https://h/x.git',
  'git:ext::sh',
  'git:-u',
  'git:../x',
  'git:origin#-x',
  'github:a',
  '[git:origin]',
])('a tracked config may not name %s', (location) =>
  expect(() => parseConfig(`version: 1\npkb: ${location}\n`)).toThrow('.pkb-sync.yaml:2'),
);

test.each([
  ['git:origin#tasks', true],
  ['git:other', false],
  ['github:Acme/App', true],
  ['github:acme/other', false],
  ['github:acme/mirror', false],
])('%s is on one of the remotes: %s', (location, isOwn) => {
  const remotes = new Map([
    ['origin', 'git@github.com:acme/app.git'],
    ['mirror', 'https://example.com/acme/mirror'],
  ]);
  expect(isOwnRemote(location, remotes, {})).toBe(isOwn);
});

test('copies are made in the order of the work, and a goal is not repeated as a note', async () => {
  const target = numbering();
  const box = new World();
  box.others.set(TARGET, target);
  const repo = box.repo('# Todo\n');
  await repo.run(
    'pkb-sync add One --goal Aim && pkb-sync add Two && pkb-sync add A --parent Two && pkb-sync add B --parent Two',
  );
  const { list } = box.backend;
  box.backend.list = async (query) => ({ rows: (await list(query)).rows.toReversed(), warnings: [] });
  await repo.ok('migrate', TARGET);
  expect([...target.rows.keys()].map((id) => target.row(id).title)).toEqual(['One', 'Two', 'A', 'B']);
  expect(target.rowText('GH-1').match(/Aim/g)).toHaveLength(1);
});

/** Our rows, tied in every way to those of the repository `web`. */
function entangled(target) {
  const box = new World();
  box.others.set(TARGET, target);
  const add = (id, repo, fields = {}) =>
    box.addRow(id, { title: id, tags: repo && [`repo:${repo}`], ...fields }, repo === 'app' ? '' : 'Secret');
  add('w-need', 'web');
  add('w-epic', 'web');
  add('a-waits', 'app', { depends_on: ['w-need', 'a-child'] });
  add('a-child', 'app', { parent: 'w-epic' });
  add('w-sibling', undefined, { parent: 'w-epic' });
  add('w-child', 'web', { parent: 'a-waits' });
  add('a-grandchild', 'app', { parent: 'w-child' });
  add('w-waits', 'web', { depends_on: ['a-child'] });
  return { box, repo: box.repo('# Todo\n') };
}

test("another repository's rows stay behind, and each is named with what becomes of the tie", async () => {
  const target = new MemoryPkb();
  const { repo } = entangled(target);
  const dry = await repo.json('migrate', TARGET, '--dry-run');
  const { warnings } = await repo.json('migrate', TARGET);
  expect([...target.rows.keys()].sort().map((id) => [id, target.read(id).parent, target.read(id).dependsOn])).toEqual([
    ['a-child', null, []],
    ['a-grandchild', null, []],
    ['a-waits', null, ['a-child']],
  ]);
  expect(dry.warnings).toEqual(warnings);
  for (const part of [
    /^w-need .* stays behind.*a-waits.* no longer waits for it/,
    /^w-epic .*a-child.* has no parent/,
    /^w-child .*a-waits.* does not have it as a child/,
    /^w-child .*a-grandchild.* has no parent/,
    /^w-waits .* still waits for the old copy of a-child/,
    /also serves web.*move it whole.*--all/,
  ])
    expect(warnings).toContainEqual(expect.stringMatching(part));
});

test("a tie to another repository's row holds where the new PKB has that row", async () => {
  const target = new MemoryPkb();
  for (const id of ['w-need', 'w-epic']) target.addRow(id, { title: id });
  await entangled(target).repo.ok('migrate', TARGET);
  expect([target.read('a-waits').dependsOn, target.read('a-child').parent]).toEqual([['w-need', 'a-child'], 'w-epic']);
});

test('the old copies are left out of every listing with --all, which says where they went', async () => {
  const { box, repo } = entangled(new MemoryPkb());
  await repo.ok('migrate', TARGET);
  const web = box.clone('web');
  for (const line of ['ready --all', 'board --all', 'search child --all']) {
    const { result } = await web.cli(...line.split(' '));
    expect(JSON.stringify(result)).toMatch(/"id":"w-(?:child|need)"/);
    expect(JSON.stringify(result)).not.toContain('"id":"a-');
    expect(result.warnings).toEqual([expect.stringMatching(/leaves out .* moved to http:.*\/world\/app/)]);
  }
  expect((await web.json('ready')).warnings).toEqual([]);
  expect(await repo.ok('ready')).toMatch(/a-child.*only old copies/s);
});

test.each([
  [false, 0, 'e-1 is done, but its copy stays open'],
  [true, 1, 'read-only'],
])(
  'a done row with an open child is only warned of, and another refusal (%s) ends the run',
  async (refusesNotes, code, words) => {
    const [box, target] = [new World(), new MemoryPkb()];
    box.others.set(TARGET, target);
    box.addRow('e-1', { status: 'done', tags: ['repo:app'] });
    box.addRow('c-1', { parent: 'e-1' });
    const { write } = target.backend;
    target.backend.write = (row, change) => {
      target.isReadOnly = refusesNotes && change.kind === 'note' && row.id === 'e-1';
      return write(row, change).finally(() => {
        target.isReadOnly = false;
      });
    };
    expect(await box.repo('# Todo\n').cli('migrate', TARGET)).toMatchObject({
      code,
      out: expect.stringContaining(words),
    });
  },
);
