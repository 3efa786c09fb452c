import { expect, test, vi } from 'vitest';
import { threeTasks } from '../support/world.js';

const archive = async (repo) => {
  repo.tick('One');
  await repo.commit();
};

/** What has happened to t-1, and the kinds of finding that `status` then has. */
const CASES = [
  ['nothing', () => {}, []],
  ['its row was started', (box) => box.setStatus('t-1', 'in_progress'), []],
  ['its row was finished', (box) => box.setStatus('t-1', 'done'), ['behind']],
  ['its row was cancelled', (box) => box.setStatus('t-1', 'cancelled'), ['behind']],
  ['its row was renamed', (box) => box.addRow('t-1', { title: 'Another name' }), []],
  ['its line was ticked', (_, repo) => repo.tick('One'), ['unsynced', 'unarchived']],
  ['it was archived', (_, repo) => archive(repo), []],
  [
    'it was archived, and its row reopened',
    async (box, repo) => {
      await archive(repo);
      box.setStatus('t-1', 'queued');
    },
    ['mismatch'],
  ],
];

function agreeingTasks() {
  const { box, repo } = threeTasks();
  for (const [id, title] of Object.entries({ 't-1': 'One', 't-2': 'Two', 't-3': 'Three' })) box.addRow(id, { title });
  return { box, repo };
}

test.each(CASES)('status finds the same at a glance as by reading each row: %s', async (_, happen, kinds) => {
  const { box, repo } = agreeingTasks();
  await happen(box, repo);
  const glanced = await repo.json('status');
  delete box.backend.glance;
  expect(glanced).toEqual(await repo.json('status'));
  expect(glanced.drift.map(({ kind }) => kind)).toEqual(kinds);
});

test('after a glance, status reads only the row that disagrees', async () => {
  const { box, repo } = agreeingTasks();
  box.setStatus('t-2', 'done');
  const get = vi.spyOn(box.backend, 'get');
  await repo.json('status');
  expect(get.mock.calls).toEqual([['t-2']]);
});
