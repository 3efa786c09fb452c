import { expect, test } from 'vitest';
import { firstFix, Sandbox } from '../support/sandbox.js';
import { repoOver, SERVERS, serve } from '../support/server.js';

test.each(SERVERS)(
  'pull, tick, commit, push and release against the $generation server over $transport',
  async (kind) => {
    const box = new Sandbox();
    const repo = repoOver(box, (await serve(box, kind)).location, '# Todo\n');
    expect(await repo.cli('add', 'Orphan')).toMatchObject({ code: 2, out: expect.stringContaining('pkb-sync.parent') });
    const epic = (await repo.json('add', 'Epic', '--epic', '--priority', '0')).pkbId;
    repo.settings.set('pkb-sync.parent', epic);
    const [first, second] = [(await repo.json('add', 'First')).pkbId, (await repo.json('add', 'Second')).pkbId];

    await repo.ok('pull', epic);
    repo.tick('First');
    repo.tick('Second', '~');
    await repo.commit();
    await repo.run(firstFix((await repo.push()).out));
    repo.tick('Epic');
    await repo.commit();
    expect([(await repo.push()).code, box.status(epic)]).toEqual([0, 'in_progress']);
    await repo.ok('release', '--summary', 'Shipped', '--pr', 'https://example.com/1', '--follow-up', second);

    expect([epic, first, second].map((id) => box.status(id))).toEqual([
      kind.generation === 'later' ? 'review' : 'merge_ready',
      'done',
      'cancelled',
    ]);
    expect([box.evidenceCount(first), box.rowText(epic).includes(`Follow-ups: ${second}`)]).toEqual([1, true]);
    // The folder back end reads what the server wrote, and finds nothing amiss either.
    for (const location of [repo.location, box.pkb]) {
      repo.location = location;
      expect(await repo.json('status')).toMatchObject({ ok: true, drift: [], waiting: [] });
    }
  },
);

test.each(SERVERS)('the $generation server over $transport reads rows that the folder back end wrote', async (kind) => {
  const box = new Sandbox();
  const repo = repoOver(box, box.pkb, '# Todo\n');
  const { location } = await serve(box, kind);
  const epic = (await repo.json('add', 'no: "Ōpua" # 1', '--epic', '--goal', 'Aim')).pkbId;
  const add = async (title) => (await repo.json('add', title, '--parent', epic)).pkbId;
  const [first, second] = [await add('First'), await add('Second')];
  await repo.ok('done', first);
  repo.location = location;
  expect(await repo.json('pull', epic)).toMatchObject({
    title: 'no: "Ōpua" # 1',
    goal: 'Aim',
    children: [{ pkbId: second }],
  });
});
