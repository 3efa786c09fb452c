import { describe, expect, test } from 'vitest';
import { chooseTrunk } from '../../src/plan/trunk/choose-trunk.js';
import { addEpic, count, firstFix } from '../support/samples.js';
import { World } from '../support/world.js';

const SPACED = '# Todo\n\n- [ ] PKB t-1 — One\n\n- [ ] PKB t-2 — Two\n\n- [ ] Local\n';

async function onBranch(done = 'merge', devlog = 'devlog/{month}/{entry}.md') {
  const box = new World();
  for (const id of ['t-1', 't-2']) box.addRow(id);
  addEpic(box);
  const repo = box.repo(SPACED, { '.pkb-sync.yaml': `done: ${done}\ndevlog: ${devlog}\n` });
  await repo.run('branch pr');
  /** The host merges, and the clone pulls the trunk. */
  const merged = async (clone = repo) => {
    await repo.run('push');
    box.squash('pr');
    return clone.run('branch main && pull-and-land');
  };
  return { box, repo, merged };
}

test.each([
  [['heads/main', 'heads/master'], [], undefined, 'main', 'heads/main'],
  [['heads/master', 'remotes/origin/master', 'heads/x/main'], ['origin'], undefined, 'master', 'remotes/origin/master'],
  [
    ['heads/main', 'remotes/origin/HEAD>remotes/origin/dev/1', 'remotes/origin/dev/1'],
    ['origin'],
    undefined,
    'dev/1',
    'remotes/origin/dev/1',
  ],
  [['heads/main', 'remotes/origin/main', 'remotes/up/stable'], ['origin', 'up'], 'stable', 'stable', null],
  [['heads/main', 'remotes/ann/main', 'remotes/staging/main'], ['ann', 'origin', 'staging'], undefined, 'main', null],
  [
    ['remotes/ann/main', 'remotes/forge/HEAD>remotes/forge/main', 'remotes/forge/main'],
    ['ann', 'forge'],
    undefined,
    'main',
    'remotes/forge/main',
  ],
  [['heads/master', 'remotes/origin/main'], ['origin'], undefined, 'main', 'remotes/origin/main'],
  [['heads/x'], [], undefined, 'main', null],
])('among %j of %j, with trunk: %s, the trunk is %s at %s', (refs, remotes, configured, name, tip) => {
  const branches = refs
    .map((each) => each.split('>').map((ref) => `refs/${ref}`))
    .map(([ref, target]) => ({ ref, target, sha: ref }));
  expect(chooseTrunk(branches, remotes, configured)).toMatchObject({ name, tip: tip && `refs/${tip}` });
});

describe('under done: merge', () => {
  test.each([
    'tick One && commit',
    'pkb-sync done t-1 && commit',
    'pkb-sync pull t-1 && tick One && commit && pkb-sync release',
  ])('`%s` hands the row off, and the merge closes it once', async (line) => {
    const { box, repo, merged } = await onBranch();
    await repo.run(`${line} && pkb-sync sync && push`);
    expect([box.row('t-1'), await repo.kinds('status')]).toMatchObject([{ status: 'merge_ready', branch: 'pr' }, []]);
    expect(await merged()).toBe('pkb-sync: [x] One: t-1 done\n');
    await repo.run('pkb-sync sync && commit && push');
    expect([box.status('t-1'), box.evidenceCount('t-1'), await repo.logged(), await repo.kinds('status')]).toEqual([
      'done',
      1,
      ['done One'],
      [],
    ]);
  });

  test("a clone with no ledger closes a teammate's row, by a pull or by sync, and then says nothing", async () => {
    const { box, repo, merged } = await onBranch();
    const mate = box.clone('mate');
    await repo.run('tick One && tick Two && commit');
    box.damaged.add('t-2');
    expect(await merged(mate)).toContain('t-1 done');
    expect(await mate.run('commit --no-verify && push')).not.toContain('blocked');
    box.damaged.clear();
    await box.clone('ci').run('pkb-sync sync');
    expect([
      await repo.run('branch main && pull-and-land'),
      box.evidenceCount('t-1'),
      box.evidenceCount('t-2'),
    ]).toEqual(['', 1, 1]);
  });

  test.each(['commit', 'push'])(
    'a merge that is pulled during an outage blocks nothing, and `%s` retries it',
    async (line) => {
      const { box, repo, merged } = await onBranch();
      await repo.run('tick One && commit && push');
      const restore = box.outage();
      expect(await merged()).toContain('The PKB is away');
      await repo.run('commit && push');
      restore();
      await repo.run(line);
      expect(box.status('t-1')).toBe('done');
    },
  );

  test('a local merge and a tick on the trunk wait for their push, and the next hook or command then closes them', async () => {
    const { box, repo } = await onBranch();
    await repo.run(
      'tick One && commit && push && lose-ledger && branch main && fast-forward pr && pkb-sync sync && push',
    );
    expect(box.status('t-1')).toBe('merge_ready');
    expect(await repo.run('tick Two && commit && pkb-sync done t-2')).toContain('t-1 done');
    expect([box.status('t-1'), box.status('t-2'), repo.read()]).toEqual([
      'done',
      'merge_ready',
      '# Todo\n\n- [ ] Local\n',
    ]);
    expect(await repo.run('push && pkb-sync ready')).toContain('t-2 is done, now that its tick is on the trunk.');
    expect(box.status('t-2')).toBe('done');
  });

  test("handed-off children do not hold up their parent's hand-off, but open ones do", async () => {
    const { box, repo, merged } = await onBranch();
    await repo.run('pkb-sync pull e-1 && tick First && commit');
    expect((await repo.cli('release')).out).toContain('tasks below it are open: c-2.');
    await repo.run('pkb-sync pull e-1 && tick Second && tick Epic && commit && pkb-sync release');
    expect([['e-1', 'c-1', 'c-2'].map(box.status), repo.read()]).toEqual([Array(3).fill('merge_ready'), SPACED]);
    await merged();
    expect(['e-1', 'c-1', 'c-2'].map(box.status)).toEqual(Array(3).fill('done'));
  });

  test('a line that the trunk lists is kept, with no drift and one entry, until the trunk or --sweep takes it out', async () => {
    const { repo, merged } = await onBranch();
    await repo.run('tick One && tick Local && commit');
    repo.append('todo.md', '  - a late note\n\n- [x] Only here\n');
    expect(await repo.run('commit && pkb-sync checkpoint && push')).toMatch(
      /^pkb-sync: \[x\] Only here → devlog\/\S+\nNothing to do.*\n$/,
    );
    expect([count(repo.read(), '[x]'), repo.read().includes('Only here'), repo.dirty()]).toEqual([2, false, '']);
    await repo.run('pkb-sync checkpoint --sweep');
    expect(repo.read()).toBe('# Todo\n\n- [ ] PKB t-2 — Two\n');
    await repo.run('restore');
    await merged();
    expect(await repo.run('pkb-sync checkpoint && commit && push')).toBe(
      'Took out 2 lines that the devlog has already. Commit that.\n',
    );
    expect(repo.read()).toBe('# Todo\n\n- [ ] PKB t-2 — Two\n');
    const devlog = repo
      .workFiles()
      .filter((name) => name.startsWith('devlog/'))
      .map((name) => repo.read(name))
      .join('');
    expect([count(devlog, '[x]'), count(devlog, 'a late note')]).toEqual([3, 1]);
  });

  test('`reopen` opens a kept line in place, and its next tick lands', async () => {
    const { box, repo, merged } = await onBranch();
    await repo.run('tick One && commit && pkb-sync reopen t-1 && commit && push');
    expect([repo.read(), box.status('t-1')]).toEqual([SPACED, 'queued']);
    await repo.run('tick One && commit');
    await merged();
    expect([box.status('t-1'), await repo.logged()]).toEqual(['done', ['done One']]);
  });

  test.each(['devlog/{entry}.md', 'devlog.md'])(
    'in %s a cancellation is a decision, which clears CI and is carried out once, on the merge',
    async (devlog) => {
      const { box, repo, merged } = await onBranch('merge', devlog);
      await repo.run('pkb-sync supersede t-1 --by t-2 && commit');
      await repo.run(`${firstFix((await repo.push()).out)} && push`);
      expect([box.status('t-1'), repo.dirty(), (await repo.json('check', '--base', 'origin/main')).drift]).toEqual([
        'queued',
        '',
        [],
      ]);
      expect(await merged()).toContain('t-1 cancelled');
      expect(box.row('t-1')).toMatchObject({ status: 'cancelled', superseded_by: 't-2' });
      box.setStatus('t-1', 'queued');
      await box.clone('ci').run('pkb-sync sync');
      expect(box.status('t-1')).toBe('queued');
    },
  );

  test('a decision is void once its task is open again', async () => {
    const { box, repo, merged } = await onBranch();
    await repo.run('tick One ~ && commit');
    await repo.run('pkb-sync resolve t-1 --cancel && commit && pkb-sync reopen t-1 && commit');
    await merged();
    expect(box.status('t-1')).toBe('queued');
  });

  test('new lines keep the spacing, and --no-line makes none', async () => {
    const { box, repo } = await onBranch();
    const { pkbId, line } = await repo.json('add', 'Later', '--no-line');
    expect([line, box.status(pkbId), repo.read()]).toEqual([null, 'queued', SPACED]);
    await repo.run('pkb-sync add Next && pkb-sync pull e-1');
    expect(repo.read()).toMatch(
      /Local\n\n- .* Next\n\n- .* Epic\n {2}- Goal: .*\n {2}- .* First\n\n {2}- .* Second\n$/,
    );
  });
});

describe.each(['commit', 'merge'])('under done: %s', (done) => {
  const RELEASE = 'pkb-sync pull t-1 && tick One && commit && pkb-sync release';

  test.each([
    ['released with --pr', `${RELEASE} --pr x`, () => {}, 'done'],
    [
      'released before its tick',
      'pkb-sync pull t-1 && pkb-sync release --pr x && lose-ledger && tick One && commit',
      () => {},
      'done',
    ],
    ['released as review', `${RELEASE} --status review --reason x`, () => {}, 'review'],
    ['sent back', `${RELEASE} --pr x`, (box) => box.setStatus('t-1', 'queued'), 'done'],
    ['moved to review by a reviewer', `${RELEASE} --pr x`, (box) => box.setStatus('t-1', 'review'), 'review'],
    [
      "released from a fork's trunk",
      `${RELEASE} --pr x`,
      (box) => Object.assign(box.row('t-1'), { branch: 'main' }),
      'merge_ready',
    ],
  ])('a merge finds a row %s', async (_, line, change, status) => {
    const { box, repo, merged } = await onBranch(done);
    await repo.run(line);
    change(box);
    await merged();
    await box.clone('ci').run('pkb-sync sync');
    expect(box.status('t-1')).toBe(status);
  });

  test('a release warns when no commit holds a tick, and closes the row when the merge came first', async () => {
    const { box, repo, merged } = await onBranch(done);
    expect(await repo.run('pkb-sync pull t-2 && pkb-sync release --pr x')).toContain('No commit holds a tick of t-2');
    await repo.run('pkb-sync pull t-1 && tick One && commit');
    await merged();
    expect([await repo.run('branch pr && pkb-sync release --pr x'), box.status('t-1')]).toEqual([
      expect.stringContaining('as done'),
      'done',
    ]);
  });

  test.each(['t-1', 'o-1'])('`done %s` on the trunk closes a handed-off row', async (id) => {
    const { box, repo } = await onBranch(done);
    await repo.run(
      `pkb-sync pull ${id} && pkb-sync release --status review --reason x && restore && branch main && pkb-sync done ${id} && commit && push`,
    );
    expect([box.status(id), box.evidenceCount(id)]).toEqual(['done', 1]);
  });

  test.each([
    ['t-1', 'tick One && commit'],
    ['o-1', 'pkb-sync pull o-1 && tick Other && commit && pkb-sync release --pr x'],
  ])('%s is abandoned once no branch holds its tick, and the first fix queues it', async (id, line) => {
    const { box, repo } = await onBranch(done);
    await repo.run(`${line} && push && branch main`);
    expect(await repo.kinds('status')).not.toContain('abandoned');
    await repo.run('delete-branch pr');
    const { drift } = await repo.json('status');
    expect(drift).toMatchObject([{ kind: 'abandoned', level: 'warn', pkbId: id }]);
    await repo.run(drift[0].fix[0]);
    expect([box.status(id), await repo.kinds('status')]).toEqual(['queued', []]);
  });

  test.each([
    ['t-1', 'tick One && commit'],
    ['o-1', 'pkb-sync pull o-1 && tick Other && commit && pkb-sync release --pr x'],
  ])('a revert of %s that is pushed straight to the trunk queues its row', async (id, line) => {
    const { box, repo, merged } = await onBranch(done);
    await repo.run(line);
    await merged();
    await repo.run('revert');
    expect(await repo.kinds()).toEqual(done === 'commit' ? ['reverted'] : []);
    await repo.run('push --no-verify && lose-ledger');
    expect(await repo.kinds('status')).toEqual(id === 't-1' ? ['reverted'] : []);
    expect(await repo.run('pkb-sync sync')).toContain(`${id} queued again, since it was reverted`);
    expect([box.status(id), await repo.kinds('status')]).toEqual(['queued', []]);
  });

  test('a trailer waives a finding in the hook and in a fresh clone alike, and the gate offers it', async () => {
    const { box, repo } = await onBranch(done);
    repo.append('todo.md', '\n- [ ] PKB t-9 Typo\n');
    await repo.commit({ message: 'PKB-Waive: t-9' });
    await repo.run(`${/ or: (git commit .*PKB-Waive: t-9 .*)/.exec((await repo.push()).out)[1]} && push`);
    const ci = box.clone('ci');
    ci.checkOut(box.remote.get('pr'));
    expect((await ci.json('check', '--base', 'origin/main')).drift).toEqual([]);
  });
});

test('check --require-pkb fails with no PKB, or one that is away', async () => {
  const { box, repo } = await onBranch();
  const codes = [
    (await repo.cli('check', '--require-pkb')).code,
    (await box.clone('ci', { hasPkb: false }).cli('check', '--require-pkb')).code,
  ];
  box.outage();
  expect([...codes, (await repo.cli('check', '--require-pkb')).code]).toEqual([0, 1, 1]);
});
