import { expect, test } from 'vitest';
import { threeTasks } from '../support/world.js';

test('a decision to cancel does not quote a file that git does not track', async () => {
  const { box, repo } = threeTasks({ '.pkb-sync.yaml': 'done: merge\ntodo: [todo.md, private.md]\n' });
  box.addRow('t-9');
  await repo.run('branch side');
  repo.write('private.md', '- [~] PKB t-9 Secret\n');
  await repo.run('pkb-sync resolve t-9 --cancel');
  expect(repo.read('devlog.md')).toMatch(/Cancelled: t-9\n$/);
});
