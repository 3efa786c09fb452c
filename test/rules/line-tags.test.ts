import { expect, test } from 'vitest';
import { threeTasks } from '../support/world.js';

test('a tag that is typed on a line reaches its row with the commit', async () => {
  const { box, repo } = threeTasks();
  repo.replace('One', 'One #ui');
  await repo.commit();
  expect(box.row('t-1').tags).toEqual(['ui']);
});
