import { expect, test } from 'vitest';
import { firstFix, Sandbox } from '../support/sandbox.js';
import { SERVERS, serve } from '../support/server.js';

test.each(SERVERS)(
  'pull, tick, commit, push and release against the $generation server over $transport',
  async (kind) => {
    const box = new Sandbox();
    const repo = box.repo('# Todo\n', { pkb: (await serve(box, kind)).location });
    expect(repo.cli('add', 'Orphan')).toMatchObject({ code: 2, stderr: expect.stringContaining('pkb-sync.parent') });
    const epic = repo.json('add', 'Epic', '--epic', '--priority', '0').pkbId;
    repo.git('config', 'pkb-sync.parent', epic);
    const [first, second] = ['First', 'Second'].map((title) => repo.json('add', title).pkbId);

    repo.ok('pull', epic);
    repo.tick('First');
    repo.tick('Second', '~');
    repo.commit();
    repo.sh(firstFix(repo.push().out));
    repo.tick('Epic');
    repo.commit();
    expect([repo.push().code, box.status(epic)]).toEqual([0, 'in_progress']);
    repo.ok('release', '--summary', 'Shipped', '--pr', 'https://example.com/1', '--follow-up', second);

    expect([epic, first, second].map((id) => box.status(id))).toEqual([
      kind.generation === 'later' ? 'review' : 'merge_ready',
      'done',
      'cancelled',
    ]);
    expect([box.evidenceCount(first), box.rowText(epic).includes(`Follow-ups: ${second}`)]).toEqual([1, true]);
    // The folder back end reads what the server wrote, and finds nothing amiss either.
    for (const args of [[], ['--pkb', box.pkb]])
      expect(repo.json('status', ...args)).toMatchObject({ ok: true, drift: [], waiting: [] });
  },
);

test.each(SERVERS)('the $generation server over $transport reads rows that the folder back end wrote', async (kind) => {
  const box = new Sandbox();
  const repo = box.repo('# Todo\n');
  const { location } = await serve(box, kind);
  const epic = repo.json('add', 'no: "Ōpua" # 1', '--epic', '--goal', 'Aim').pkbId;
  const [first, second] = ['First', 'Second'].map((title) => repo.json('add', title, '--parent', epic).pkbId);
  repo.ok('done', first);
  expect(repo.json('pull', epic, '--pkb', location)).toMatchObject({
    title: 'no: "Ōpua" # 1',
    goal: 'Aim',
    children: [{ pkbId: second }],
  });
});
