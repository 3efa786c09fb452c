import { describe, expect, test } from 'vitest';
import { threeTasks, World, withEpic } from '../support/world.js';

describe.each(['commit', 'merge'])('a bare release under done: %s', (done) => {
  const start = async () => {
    const { box, repo } = threeTasks({ '.pkb-sync.yaml': `done: ${done}\n` });
    await repo.run('branch pr && pkb-sync pull t-1');
    return { box, repo };
  };

  test.each([
    ['an open line', () => {}],
    ['a deleted line', (repo) => repo.replace(/.*t-1.*\n/, '')],
  ])('with %s is refused, and offers each honest ending', async (_, change) => {
    const { box, repo } = await start();
    change(repo);
    const { code, out } = await repo.cli('release', '--summary', 'could not do it');
    expect([code, box.status('t-1'), out.match(/--status \w+/g).sort()]).toEqual([
      1,
      'in_progress',
      ['--status blocked', '--status done', '--status partial'],
    ]);
    await repo.run('pkb-sync release --status partial --reason stuck && commit && push');
    expect(box.status('t-1')).toBe('partial');
  });
});

test.each([
  [['done', 'done'], 'done'],
  [['done', 'cancelled'], 'done'],
  [['cancelled', 'cancelled'], 'in_progress'],
  [['done', 'queued'], 'in_progress'],
])('a bare release of an unticked epic whose children are %j leaves it %s', async (statuses, status) => {
  const { box, repo } = withEpic();
  for (const [at, each] of statuses.entries()) box.setStatus(`c-${at + 1}`, each);
  await repo.run('pkb-sync pull e-1');
  await repo.cli('release');
  expect(box.status('e-1')).toBe(status);
});

describe("a new session in an earlier one's worktree", () => {
  const start = async () => {
    const { box, repo } = threeTasks();
    await repo.with({ CLAUDE_CODE_SESSION_ID: 'dead' }).ok('pull', 't-1');
    return { box, repo: repo.with({ CLAUDE_CODE_SESSION_ID: 'new' }) };
  };

  test('pulls and releases the task that `context` gave it', async () => {
    const { box, repo } = await start();
    expect([(await repo.json('context')).bound.pkbId, (await repo.json('pull')).pkbId]).toEqual(['t-1', 't-1']);
    expect((await repo.json('status')).bindings).toMatchObject([{ pkbId: 't-1', session: 'new' }]);
    await repo.run('tick One && commit && pkb-sync release');
    expect(['t-1', 't-2'].map(box.status)).toEqual(['done', 'queued']);
  });

  test('puts that task aside when it names another', async () => {
    const { box, repo } = await start();
    await repo.run('pkb-sync context && pkb-sync pull t-2');
    expect([...['t-1', 't-2'].map(box.status), (await repo.json('context')).bound.pkbId]).toEqual([
      'queued',
      'in_progress',
      't-2',
    ]);
  });

  test('gets a task of its own if it was told of none, and cannot complete that with the tick of another', async () => {
    const { box, repo } = await start();
    expect([(await repo.json('pull')).pkbId, (await repo.json('context')).bound.pkbId]).toEqual(['t-2', 't-2']);
    await repo.run('tick One && commit');
    expect([(await repo.cli('release')).code, box.status('t-2')]).toEqual([1, 'in_progress']);
  });
});

test.each(['blocked', 'partial'])('`reopen` queues a row that is %s', async (status) => {
  const { box, repo } = threeTasks();
  await repo.run(`pkb-sync pull t-1 && pkb-sync release --status ${status} --reason why`);
  expect([await repo.ok('reopen', 't-1'), box.status('t-1')]).toEqual([
    expect.stringContaining('reopened in the PKB'),
    'queued',
  ]);
});

test.each(['pkb-sync pull t-1 && tick One && pkb-sync release', 'pkb-sync done t-1'])(
  'the tick of `%s`, thrown away uncommitted, is abandoned, and the first fix queues its row',
  async (line) => {
    const { box, repo } = threeTasks();
    const other = repo.worktree('other');
    await repo.run(line);
    expect(await other.kinds('status')).toEqual(['behind']);
    await repo.run('restore');
    const { drift } = await repo.json('status');
    expect(drift).toMatchObject([{ kind: 'abandoned', pkbId: 't-1' }]);
    await repo.run(drift[0].fix[0]);
    expect([box.status('t-1'), await repo.kinds('status')]).toEqual(['queued', []]);
  },
);

describe('the row outranks the ledger', () => {
  test.each(['queued', 'done'])(
    'a row that was %s, and is rewound to before its tick, gets the tick again',
    async (was) => {
      const { box, repo } = threeTasks();
      const old = structuredClone(box.rows.get('t-1'));
      box.setStatus('t-1', was);
      await repo.run('tick One && commit && push');
      box.rows.set('t-1', old);
      const { drift } = await repo.json('status');
      expect(drift).toMatchObject([{ kind: 'unsynced', pkbId: 't-1' }]);
      await repo.run(drift[0].fix[0]);
      expect([box.status('t-1'), await repo.logged(), repo.dirty()]).toEqual(['done', ['done One'], '']);
    },
  );

  test('a tick on a row that was done already does not undo a later reopening, in any clone', async () => {
    const { box, repo } = threeTasks();
    box.setStatus('t-1', 'done');
    expect(await repo.run('tick One && commit && push')).toContain('t-1 done already');
    box.setStatus('t-1', 'queued');
    await box.clone('other').run('pkb-sync sync');
    await repo.run('pkb-sync sync');
    expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['queued', 0]);
  });

  test('`sync` reports the rows that it closes, and no old ones', async () => {
    const { box, repo } = threeTasks();
    await repo.run('tick One && commit && push');
    await box.clone('offline', { hasPkb: false }).run('tick Two && commit && push');
    expect(await box.clone('fresh').ok('sync')).toBe('[x] Two: t-2 done\n');
  });

  test('and also one whose tick reached the trunk with no hook', async () => {
    const { box, repo } = threeTasks();
    await repo.run('tick One && commit --no-verify && push --no-verify');
    expect(await box.clone('fresh').ok('sync')).toBe('[x] One → devlog.md, t-1 done\n');
  });
});

describe("in a spec tool's folder", () => {
  const SPEC = 'openspec/changes/login/tasks.md';
  const start = (config = '') => {
    const box = new World();
    box.addRow('t-1', { title: 'Form' });
    const files = {
      '.pkb-sync.yaml': `keep: openspec/changes/*/tasks.md\n${config}`,
      [SPEC]: '- [ ] PKB t-1 — Form\n',
    };
    return { box, repo: box.repo('# Todo\n', files) };
  };
  const tickAndArchive = async (repo) => {
    repo.replace('[ ]', '[x]', SPEC);
    await repo.run('commit --no-verify');
    repo.write('openspec/changes/archive/login/tasks.md', repo.read(SPEC));
    repo.remove(SPEC);
    await repo.run('commit');
  };

  test.each(['push', 'pkb-sync sync'])(
    'a tick that no hook saw is done by `%s`, though the folder was archived',
    async (line) => {
      const { box, repo } = start();
      await tickAndArchive(repo);
      await repo.run(line);
      expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
    },
  );

  test('and the first fix gives it the entry that a merge needs', async () => {
    const { box, repo } = start('done: merge\n');
    await tickAndArchive(repo);
    await repo.run(`${/fix: (.*)/.exec((await repo.push()).out)[1]} && push && pkb-sync ready`);
    expect([box.status('t-1'), await repo.logged()]).toEqual(['done', ['done Form']]);
  });

  test.each(['', 'commit'])('a copy of the folder loses the link, and not the original (%s)', async (step) => {
    const { repo } = start();
    const copy = SPEC.replace('login', 'a-copy');
    repo.write(copy, repo.read(SPEC));
    repo.stage();
    if (step) await repo.run(step);
    await repo.run('pkb-sync resolve t-1 --accept');
    const { tasks } = await repo.json('list');
    expect(tasks.map(({ file, pkbId }) => [file, pkbId])).toEqual([
      [copy, null],
      [SPEC, 't-1'],
    ]);
  });
});

test("no commit message of ours is one of GitHub's closing phrases", async () => {
  const { box, repo } = threeTasks();
  await repo.run('tick One && commit');
  box.setStatus('t-1', 'queued');
  await box.clone('other').run('tick Two && commit');
  const lines = (await repo.json('status')).drift.flatMap(({ fix }) => fix).filter((line) => line.includes(' -m '));
  expect(lines).toHaveLength(2);
  expect(
    lines.filter((line) =>
      /-m '(?:.*\W)?(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)):? t-\d/i.test(line),
    ),
  ).toEqual([]);
});

test.each(['pkb-sync pull t-1 && tick One && pkb-sync release', 'pkb-sync done t-1'])(
  'under done: merge, the tick of `%s`, thrown away uncommitted, is abandoned too',
  async (line) => {
    const { box, repo } = threeTasks({ '.pkb-sync.yaml': 'done: merge\n' });
    await repo.run(`branch pr && ${line}`);
    expect([box.status('t-1'), await repo.kinds('status')]).toEqual(['merge_ready', ['unarchived']]);
    await repo.run('restore');
    const { drift } = await repo.json('status');
    expect(drift).toMatchObject([{ kind: 'abandoned', pkbId: 't-1' }]);
    await repo.run(drift[0].fix[0]);
    expect([box.status('t-1'), await repo.kinds('status')]).toEqual(['queued', []]);
  },
);

test('a pull request with no tick is not abandoned, and its warning offers a way to stop short', async () => {
  const { box, repo } = threeTasks();
  const out = await repo.run('branch pr && pkb-sync pull t-1 && pkb-sync release --pr x');
  expect(await repo.kinds('status')).toEqual([]);
  await repo.run(/`[^`]*(pkb-sync release [^`]*)<text>`/.exec(out)[1].concat('stuck'));
  expect(box.status('t-1')).toBe('partial');
});

test('a claimed tick with an open step below it is not offered a release that would be refused', async () => {
  const { repo } = threeTasks();
  await repo.run('pkb-sync pull t-1');
  repo.replace(/.*t-1.*\n/, '$&  - [ ] Step\n');
  await repo.run('tick One && commit');
  const { drift } = await repo.json('check');
  expect(drift).toMatchObject([{ kind: 'unreleased', message: expect.stringContaining('"Step"') }]);
  await repo.run(drift[0].fix[0]);
  expect(await repo.kinds()).toEqual([]);
});

test('a tick that is left behind by a session that stopped short is named at the release and at the push', async () => {
  const { box, repo } = threeTasks();
  const out = await repo.run('pkb-sync pull t-1 && tick One && commit && pkb-sync release --status partial --reason x');
  const { drift } = await repo.json('check');
  expect([out, drift]).toMatchObject([expect.stringContaining('still ticked'), [{ kind: 'mismatch', level: 'warn' }]]);
  await repo.run(drift[0].fix[0]);
  expect([box.status('t-1'), await repo.kinds(), repo.read()]).toEqual([
    'partial',
    [],
    expect.stringContaining('[ ] PKB t-1'),
  ]);
});
