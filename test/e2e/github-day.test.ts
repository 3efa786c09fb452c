import { expect, test } from 'vitest';
import { startHub } from '../support/github/open.js';
import { Sandbox } from '../support/sandbox.js';

test('a day on GitHub Issues: add, pull, tick, commit, push, release, show and board', async () => {
  const hub = await startHub();
  const box = new Sandbox();
  Object.assign(box.env, hub.env());
  const repo = box.repo('# Todo\n');
  repo.git('config', 'pkb-sync.pkb', 'github:acme/api');
  // The stand-in is in this process, which must not block.
  const sh = async (line) => {
    const { code, out } = await repo.start(line);
    expect(code, out).toBe(0);
    return out;
  };
  await sh('pkb-sync add Epic --epic --priority 0 && pkb-sync add First --parent GH-1 && pkb-sync pull GH-1');
  const [epic, first] = hub.issues;
  expect([repo.read().includes('PKB GH-2'), first.parent, epic.labels]).toEqual([
    true,
    epic,
    expect.arrayContaining(['type:epic', 'priority:0', 'status:in_progress']),
  ]);

  while (hub.issues.length < 1000) hub.add({ state: 'closed', reason: 'not_planned' });
  repo.tick('First');
  hub.requests = [];
  await sh('git commit -qam work');
  expect([hub.requests.length, first.reason, first.comments.length]).toEqual([4, 'completed', 1]);
  expect(first.comments[0].body).toContain(`Commit: ${repo.git('rev-parse', 'HEAD').slice(0, 7)}`);

  repo.tick('Epic');
  await sh(
    'git commit -qam more && git push -q origin HEAD && pkb-sync release --summary Shipped --pr https://example.com/1',
  );
  expect(epic.labels.filter((label) => label.startsWith('status:'))).toEqual(['status:merge_ready']);
  expect(await sh('pkb-sync show GH-1')).toMatch(/merge.ready[\s\S]*Shipped/);
  expect(await sh('pkb-sync board')).toContain('GH-1');
  expect(await sh(`pkb-sync board --html ../board.html && grep -o '"id":"GH-1"' ../board.html`)).toContain('GH-1');
  expect(JSON.parse(await sh('pkb-sync status --json'))).toMatchObject({ ok: true, drift: [], waiting: [] });
  expect(repo.trySh(`grep -r token-ann . ${box.home}`).code).toBe(1);
});
