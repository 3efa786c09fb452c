import { expect, test } from 'vitest';
import { World } from '../support/world.js';

async function linked(todo = '- [ ] Buy milk\n  the oat one\n') {
  const box = new World();
  const repo = box.repo(todo);
  const [{ pkbId }] = (await repo.json('link', '--all')).linked;
  await repo.commit();
  const both = () => [repo.read().replace(/.*— /, ''), box.row(pkbId).title];
  const expectSettled = async (...expected) => {
    expect(both()).toEqual(expected);
    const out = await repo.run('pkb-sync sync && commit && pkb-sync sync');
    expect([both(), out, await repo.kinds('status')]).toEqual([
      expected,
      expect.not.stringMatching(/reworded|title/),
      [],
    ]);
  };
  return { repo, pkbId, row: box.row(pkbId), expectSettled };
}

test.each(['Buy cream', 'Buy cream the oat one'])(
  '`edit --title %j` rewords only the first line, in the file and the row',
  async (title) => {
    const { repo, pkbId, expectSettled } = await linked();
    await repo.ok('edit', pkbId, '--title', title);
    await expectSettled('Buy cream\n  the oat one\n', 'Buy cream the oat one');
  },
);

test("a line that the row's title never had stays in the file, and out of the title", async () => {
  const { repo, pkbId, expectSettled } = await linked('- [ ] Buy milk\n');
  repo.append('todo.md', '  the oat one\n');
  await repo.ok('edit', pkbId, '--title', 'Buy cream');
  await expectSettled('Buy cream\n  the oat one\n', 'Buy cream');
});

test.each(['Buy cream', 'Buy cream the oat one'])(
  "`sync` brings the row's title %j to the first line only",
  async (title) => {
    const { repo, row, expectSettled } = await linked();
    for (const each of ['Buy tea', title]) {
      row.title = each;
      await repo.ok('sync');
    }
    await expectSettled('Buy cream\n  the oat one\n', title);
  },
);

test('a commit that rewords the second line still retitles the row', async () => {
  const { repo, expectSettled } = await linked();
  repo.replace('oat', 'soy');
  await repo.commit();
  await expectSettled('Buy milk\n  the soy one\n', 'Buy milk the soy one');
});
