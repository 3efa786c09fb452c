// Reverted work that is pushed back to the trunk must not stay on offer until this clone's next command.
import { describe, expect, test } from 'vitest';
import { World } from '../support/world.js';

/** t-1 was merged and reverted, and `mate` has committed it again on the local trunk. */
async function bringBack(done, { merge = 'mate', revert = 'mate', work = 'tick One && commit', branch = 'main' } = {}) {
  const box = new World();
  box.addRow('t-1', { title: 'One' });
  const author = box.repo('- [ ] PKB t-1 — One\n', { '.pkb-sync.yaml': `done: ${done}\ndevlog: devlog/{entry}.md\n` });
  const mate = box.clone('mate');
  const lookAs = async (who) => {
    await (who === 'mate' ? mate.run('pull-and-land') : box.clone(`ci-${box.status('t-1')}`).ok('sync'));
  };
  await author.run(`branch pr && ${work} && push --no-verify`);
  box.squash('pr');
  await lookAs(merge);
  await box.clone('reverter').run('branch undo && revert && push');
  box.squash('undo', 'Revert "work" (#2)');
  await lookAs(revert);
  await mate.run(`pull && branch ${branch} && revert`);
  expect(box.status('t-1')).toBe('queued');
  return { box, mate };
}

describe.each(['commit', 'merge'])('under done: %s', (done) => {
  test.each([
    ['this clone saw its revert', {}],
    ['only another clone saw its revert', { revert: 'ci' }],
    ['only another clone saw its merge and revert', { merge: 'ci', revert: 'ci' }],
    // With no entry it is a new tick, which `done: commit` completes at once.
    ...(done === 'merge' ? [['no hook saw its tick', { work: 'tick One && commit --no-verify' }]] : []),
  ])('the push hands it off where %s, and the landing completes it', async (_, story) => {
    const { box, mate } = await bringBack(done, story);
    const { code, out } = await mate.push();
    expect([code, out, box.status('t-1')]).toEqual([0, expect.stringContaining('done once merged'), 'merge_ready']);
    expect((await box.clone('other').json('ready')).rows).toEqual([]);
    await mate.ok('list');
    expect([box.status('t-1'), box.evidenceCount('t-1'), await mate.kinds()]).toEqual(['done', 2, []]);
  });

  test("it keeps its author's summary", async () => {
    const work = 'pkb-sync pull t-1 && tick One && commit && pkb-sync release --status merge_ready --summary Solved';
    const { mate } = await bringBack(done, { work });
    await mate.run('push');
    expect(await mate.json('show', 't-1')).toMatchObject({ status: 'done', handOff: { summary: 'Solved' } });
  });

  test('another clone can be the one that completes it', async () => {
    const { box, mate } = await bringBack(done);
    await mate.run('push');
    await box.clone('other').ok('sync');
    expect(box.status('t-1')).toBe('done');
  });

  test('a push of a branch leaves it on offer, since that may never be merged', async () => {
    const { box, mate } = await bringBack(done, { branch: 'again' });
    await mate.run('push && pkb-sync list');
    expect(box.status('t-1')).toBe('queued');
  });

  test('whoever has taken it up meanwhile keeps it until the landing', async () => {
    const { box, mate } = await bringBack(done);
    await box.clone('other').run('pkb-sync pull t-1');
    await mate.run('push');
    expect(box.status('t-1')).toBe('in_progress');
  });

  test('an outage blocks nothing', async () => {
    const { box, mate } = await bringBack(done);
    const restore = box.outage();
    await mate.run('push');
    restore();
    await mate.ok('list');
    expect(box.status('t-1')).toBe('done');
  });
});
