import { afterEach, describe, expect, test, vi } from 'vitest';
import { World } from '../support/world.js';

afterEach(() => vi.useRealTimers());

function later(minutes) {
  const time = Date.now() + minutes * 60_000;
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.setSystemTime(time);
}

async function claimed(env = { CLAUDE_CODE_SESSION_ID: 'first' }, config = '') {
  const box = new World();
  box.addRow('t-1', { title: 'One' });
  const repo = box.repo('# Todo\n', { '.pkb-sync.yaml': `version: 1\n${config}` });
  const first = repo.worktree('first').with(env);
  await first.run('pkb-sync pull && touch half && commit && pkb-sync note t-1 halfway');
  const places = {
    here: repo.worktree('second').with({ CLAUDE_CODE_SESSION_ID: 'second' }),
    afar: Object.assign(box.clone('afar'), { remotes: repo.remotes }).with({ CLAUDE_CODE_SESSION_ID: 'second' }),
  };
  return { box, first, places };
}

const quiet = async (repo) => (await repo.json('status')).quiet.map(({ pkbId }) => pkbId);

test.each([
  ['', 119, false, false],
  ['', 121, true, false],
  ['', 181, true, true],
  ['quiet-after: 90S\n', 2, true, false],
  ['quiet-after: 1d\n', 1400, false, false],
])(
  'under %j, after %i minutes, a claim is quiet in its clone (%s) and in another (%s)',
  async (config, minutes, ...wanted) => {
    const { places } = await claimed(undefined, config);
    later(minutes);
    expect([(await quiet(places.here)).length > 0, (await quiet(places.afar)).length > 0]).toEqual(wanted);
  },
);

test('commands keep a claim alive everywhere, and its row hears of that hourly', async () => {
  const { box, first, places } = await claimed();
  const heard = new Set();
  for (let step = 0; step < 12; step++) {
    later(20);
    await first.ok('list');
    heard.add(box.read('t-1').claim.seen);
  }
  expect([heard.size, await quiet(places.here), await quiet(places.afar)]).toEqual([5, [], []]);
  expect((await places.here.cli('pull')).code).toBe(1);
});

describe.each(['here', 'afar'])('another agent, %s', (place) => {
  test("takes an agent's quiet claim only when nothing else is ready, and both are told", async () => {
    const { box, first, places } = await claimed();
    box.addRow('t-2', { title: 'Two', priority: 4 });
    await first.run('push');
    const second = places[place];
    second.state.remotes.set('first', box.remote.get('first'));
    later(200);
    expect(await second.run('pkb-sync pull && tick Two && commit && pkb-sync release')).toContain('Pulled t-2');
    const out = await second.ok('pull');
    for (const text of [out, box.rowText('t-1')])
      expect(text).toMatch(/Taken over from Test User on first .*\n.*1 commit on first/);
    expect(out).toContain('halfway');

    expect(await first.ok('list')).toContain('Your claim on t-1 was taken over by Test User on');
    await first.run('tick One && commit');
    await second.run('tick One && commit && pkb-sync release');
    expect(await first.cli('release', '--summary', 'mine')).toMatchObject({
      code: 1,
      out: expect.stringContaining('taken over'),
    });
    expect([box.row('t-1').session_id, first.has('half')]).toEqual(['second', true]);
  });

  test("never takes a person's without --force", async () => {
    const { places } = await claimed({});
    later(10_000);
    const second = places[place];
    expect([(await second.cli('pull')).code, await second.ok('status')]).toEqual([
      1,
      expect.stringContaining('pull t-1 --force'),
    ]);
    expect((await second.cli('pull', 't-1')).out).toContain('held by Test User on first');
    expect(await second.ok('pull', 't-1', '--force')).toContain('Taken over from');
  });
});

const FINISHED_ELSEWHERE = 'pkb-sync pull t-2 && tick Two && commit && pkb-sync release';

test.each([
  ['has another tag', 'pkb-sync edit t-1 --tag ui', ['--tag', 'api'], 'All is finished'],
  ['is not yours', 'pkb-sync list', ['--mine'], 'All is finished'],
  ["is somebody else's", 'pkb-sync edit t-1 --assign Bob', [], 'waits for a person'],
  ['is below a deferred task', 'pkb-sync edit t-1 --parent t-3', [], 'waits for a person'],
  ['comes after a deferred task', 'pkb-sync edit t-1 --after t-3', [], 'waits for a person'],
  ['needs code from another branch', 'pkb-sync edit t-1 --after t-2', [], 'Work will come free'],
])('a bare pull leaves a quiet claim on a task that %s', async (_, edit, flags, outlook) => {
  const { box, first, places } = await claimed();
  box.addRow('t-2', { title: 'Two' });
  box.addRow('t-3', { status: 'paused' });
  await first.worktree('third').with({ CLAUDE_CODE_SESSION_ID: 'third' }).run(FINISHED_ELSEWHERE);
  await first.run(edit);
  later(200);
  expect(await places.here.cli('pull', ...flags)).toMatchObject({ code: 1, out: expect.stringContaining(outlook) });
  expect(await places.here.ok('pull', 't-1')).toContain('Taken over from');
});

test("a loop waits for a person's claim while it is alive, and no longer", async () => {
  const { places } = await claimed({});
  expect((await places.here.cli('pull')).out).toContain('Work will come free');
  later(200);
  expect((await places.here.cli('pull')).out).toMatch(/waits for a person.*t-1 One: held by .*, quiet for 3 h/s);
});

test('a quiet claim on an epic is taken with its family, though the epic comes after its own child', async () => {
  const box = new World();
  box.addRow('e-1', { type: 'epic', depends_on: ['t-1'] });
  box.addRow('t-1', { parent: 'e-1' });
  const repo = box.repo('# Todo\n');
  await repo.worktree('first').with({ CLAUDE_CODE_SESSION_ID: 'first' }).ok('pull', 'e-1');
  later(200);
  expect(await repo.json('pull')).toMatchObject({ pkbId: 'e-1', children: [{ pkbId: 't-1' }] });
});

test.each(['pkb-sync unbind', 'pkb-sync pull t-2'])('`%s` names the commits for the next holder', async (line) => {
  const { box, first, places } = await claimed();
  box.addRow('t-2');
  await first.run(line);
  expect(await places.here.ok('pull', 't-1')).toMatch(/Given up by Test User on first .* 1 commit on first/);
});

test('a claim whose worktree is gone is quiet at once, and its branch is still named', async () => {
  const { box, first, places } = await claimed();
  await first.run('branch renamed && pkb-sync list');
  for (const path of [...box.disk.files.keys()]) if (path.startsWith(`${first.dir}/`)) box.disk.remove(path);
  expect(await places.here.ok('pull')).toContain('1 commit on renamed');
});

test('two people at one path on machines of one name do not share a claim', async () => {
  const box = new World();
  box.addRow('t-1');
  const one = box.repo('# Todo\n');
  await one.ok('pull', 't-1');
  for (const path of [...box.disk.files.keys()]) if (path.includes('/.git/pkb-sync/')) box.disk.remove(path);
  expect(await one.cli('pull', 't-1')).toMatchObject({
    code: 1,
    out: expect.stringContaining('held by Test User on main'),
  });
});

test("no first fix ends a live agent's claim", async () => {
  const { box, places } = await claimed();
  places.afar.append('todo.md', '- [x] PKB t-1 — One\n');
  await places.afar.run('commit');
  const { drift } = await places.afar.json('status');
  expect(drift).toMatchObject([{ kind: 'unreleased' }]);
  await places.afar.run(drift[0].fix[0]);
  expect([box.row('t-1').session_id, box.status('t-1')]).toEqual(['first', 'in_progress']);
});

test.each(['partial', 'blocked'])(
  'a release as %s names uncommitted files, also to the next holder',
  async (status) => {
    const { first, places } = await claimed();
    const out = await first.run(`touch half more && touch new && pkb-sync release --status ${status} --reason tired`);
    expect(out).toMatch(/uncommitted work: half, new\. .*commit that on first .*or discard it/);
    expect(await places.afar.ok('pull', 't-1')).toContain(`released as ${status}, and so not on first: half, new.`);
  },
);

test("a release says nothing of task files, or of files in a worktree that is not the holder's", async () => {
  const [own, forced] = [await claimed(), await claimed()];
  own.first.append('todo.md', '- [ ] More\n');
  const out = [
    await own.first.run('pkb-sync release --status partial --reason tired'),
    await forced.places.here.run('touch mine && pkb-sync release t-1 --force --status partial --reason gone'),
  ];
  expect([...out, own.box.rowText('t-1'), forced.box.rowText('t-1')].join()).not.toMatch(/uncommitted/i);
});
