import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

test('our blocks go, but for one that was edited or has lost a marker', () => {
  const files = { 'AGENTS.md': '# Mine\n', 'GEMINI.md': '', 'CLAUDE.md': '', '.cursor/a': '' };
  const { repo } = threeTasks({ files, init: ['--agents'] });
  repo.replace('never delete', 'never ever delete', 'GEMINI.md');
  repo.replace('<!-- pkb-sync:end -->', '', 'CLAUDE.md');
  expect(repo.ok('uninstall')).toMatch(/CLAUDE.md has a pkb-sync marker[\s\S]*GEMINI.md was edited, so it stays/);
  expect([repo.read('AGENTS.md'), repo.has('.cursor/rules'), repo.read('GEMINI.md')]).toEqual([
    '# Mine\n',
    false,
    expect.stringContaining('never ever delete'),
  ]);
});

test('the advice on a waiting tick runs once the alias is gone', () => {
  const { box, repo } = threeTasks();
  const restore = box.outage();
  repo.tick('One');
  repo.commit();
  restore();
  repo.sh(/1 ticked task is not yet .*`(.*)`/.exec(repo.git('pkb-sync', 'uninstall'))[1]);
  expect(box.status('t-1')).toBe('done');
});

test('a tick waits only while a branch or a worktree has it', () => {
  const { box, repo } = threeTasks();
  const other = repo.worktree('other');
  box.outage();
  for (const [branch, title] of Object.entries({ gone: 'One', side: 'Two' })) {
    repo.git('switch', '-qc', branch, 'main');
    repo.tick(title);
    repo.commit();
  }
  other.cli('done', 't-3');
  repo.sh('git switch -q main && git branch -D gone');
  expect(repo.json('uninstall').warnings).toEqual([
    expect.stringMatching(/^1 ticked task .* on the branch side /),
    expect.stringMatching(/^1 ticked task .* in the worktree .*other /),
  ]);
});
