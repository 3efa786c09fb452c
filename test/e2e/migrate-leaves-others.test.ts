import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

test("no text of another repository reaches this one's remote, and the printed command moves the PKB whole", () => {
  const box = new Sandbox();
  box.addRow('w-1', { tags: ['repo:web'] }, 'Secret');
  box.addRow('w-2', { tags: ['repo:web'] }, 'Secret');
  box.addRow('a-1', { tags: ['repo:remote'], depends_on: ['w-1'], parent: 'w-2', due: '2031-01-01' });
  const repo = box.repo('# Todo\n');
  const out = repo.ok('migrate', 'git:origin');
  const published = repo.git('--git-dir', box.remote, 'log', '-p', 'pkb');
  expect(published).toContain('due: 2031-01-01');
  expect(published).not.toMatch(/Secret|w-[12]/);
  expect(repo.json('ready').rows).toMatchObject([{ id: 'a-1' }]);

  repo.git('init', '-q', '--bare', `${box.root}/own.git`);
  repo.sh(/`(.* --all .*)`/.exec(out)[1].replace('<url>', `${box.root}/own.git`));
  expect(repo.json('show', 'a-1')).toMatchObject({ parent: { id: 'w-2' }, waitsFor: [{ status: 'queued' }] });
});
