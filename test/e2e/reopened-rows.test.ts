import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

const TICK = 'sed "/One/s/\\[ \\]/[x]/" todo.md > new && mv new todo.md';

test.each([
  'pkb-sync done t-1 && git checkout todo.md',
  `${TICK} && git commit -n -am tick && git push && git revert --no-edit HEAD`,
  'pkb-sync pull t-1 && pkb-sync release --pr https://example.com/1',
])('after `%s` and `resolve --reopen`, a new tick is echoed', (earlier) => {
  const { box, repo } = threeTasks();
  repo.sh(`${earlier} && pkb-sync resolve t-1 --reopen`);
  expect(box.status('t-1')).toBe('queued');
  repo.sh(`${TICK} && git commit -am again`);
  expect(box.status('t-1')).toBe('done');
});

test('a tick that is still in todo.md does not close the row that `resolve --reopen` opened', () => {
  const { box, repo } = threeTasks();
  repo.sh('pkb-sync done t-1 && pkb-sync resolve t-1 --reopen && git commit -am tick && git push && pkb-sync sync');
  expect(box.status('t-1')).toBe('queued');
});

test.each(['pkb-sync reopen t-1 && git commit -am back', 'git revert --no-edit HEAD && pkb-sync resolve t-1 --reopen'])(
  'a teammate runs `%s` and finishes the task on a branch: that is not my drift',
  (undo) => {
    const { box, repo } = threeTasks();
    repo.sh(`${TICK} && git commit -am tick && git push`);
    const mate = box.clone('mate');
    mate.ok('init', '--pkb', box.pkb);
    mate.sh(`${undo} && git push && git checkout -b redo && ${TICK} && git commit -am redo`);
    repo.sh('git pull && git commit --allow-empty -m unrelated');
    expect([repo.push(), box.status('t-1')]).toMatchObject([{ code: 0, out: '' }, 'done']);
  },
);

test('once a push has seen the row open again, later pushes do not need the PKB', () => {
  const { box, repo } = threeTasks();
  repo.sh(`${TICK} && git commit -am tick && git push && git revert --no-edit HEAD`);
  box.setStatus('t-1', 'queued');
  repo.sh('git push && git commit --allow-empty -m unrelated');
  box.outage();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a waived revert does not need the PKB either', () => {
  const { box, repo } = threeTasks();
  repo.sh(`${TICK} && git commit -am tick && git revert --no-edit HEAD && pkb-sync resolve t-1 --waive --reason x`);
  box.outage();
  expect(repo.push()).toMatchObject({ code: 0, out: '' });
});

test('a row that `sync` took in as done, and that was then reopened, stays open for another clone', () => {
  const { box, repo } = threeTasks();
  box.setStatus('t-1', 'done');
  repo.sh('pkb-sync sync && git commit -am sync && git push');
  box.setStatus('t-1', 'queued');
  const other = box.clone('other');
  other.ok('init', '--pkb', box.pkb);
  other.ok('sync');
  expect([box.status('t-1'), other.kinds('status')]).toEqual(['queued', ['mismatch']]);
});

test('a ticked task that was released as blocked is not said to be reopened', () => {
  const { repo } = threeTasks();
  repo.sh(`pkb-sync pull t-1 && ${TICK} && git commit -am tick && pkb-sync release --status blocked --reason why`);
  expect(repo.cli('status').out).toContain('its row was released as blocked');
});

test('`done` completes a row again after its tick was taken back and the row reopened by hand', () => {
  const { box, repo } = threeTasks();
  repo.sh('pkb-sync done t-1 && git checkout todo.md');
  box.setStatus('t-1', 'queued');
  repo.ok('done', 't-1');
  expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 2]);
});

test('a second release, and `done` on a row that was sent back, say that they changed nothing', () => {
  const { box, repo } = threeTasks();
  repo.sh('pkb-sync pull t-1 && pkb-sync release --pr https://example.com/1');
  expect(repo.ok('release', 't-1', '--pr', 'https://example.com/2')).toContain('was released before');
  box.setStatus('t-1', 'queued');
  expect([repo.ok('done', 't-1'), box.status('t-1')]).toEqual([expect.stringContaining('was sent back'), 'queued']);
});
