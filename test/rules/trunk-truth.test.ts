// What the team's trunk holds is the truth about a row.
import { describe, expect, test } from 'vitest';
import { World } from '../support/world.js';

async function start(done) {
  const box = new World();
  box.addRow('t-1', { title: 'One' });
  box.addRow('n-1', { title: 'Lineless' });
  const config = `done: ${done}\ndevlog: devlog/{entry}.md\n`;
  const author = box
    .repo('- [ ] PKB t-1 — One\n', { '.pkb-sync.yaml': config })
    .with({ CLAUDE_CODE_SESSION_ID: 'ann' });
  const mate = box.clone('mate');
  await author.run('branch pr');
  let runs = 0;
  const ci = () => box.clone(`ci-${runs++}`).ok('sync');
  /** A pull request that takes back the trunk's last commit. Gives back what `check` finds in it. */
  const revert = async () => {
    const reverter = box.clone(`reverter-${runs++}`);
    await reverter.run('branch undo && revert');
    const { drift } = await reverter.json('check', '--base', 'origin/main');
    expect(await reverter.run('push')).not.toContain('warning');
    box.squash('undo', 'Revert "work" (#2)');
    return drift;
  };
  return { box, author, mate, ci, revert };
}

describe.each(['commit', 'merge'])('under done: %s', (done) => {
  test('landing ends a claim, and a late release keeps its summary', async () => {
    const { box, author, ci } = await start(done);
    await author.run('pkb-sync pull t-1 && tick One && commit && push');
    await ci();
    expect(box.status('t-1')).toBe('in_progress');
    box.squash('pr');
    await ci();
    expect(box.status('t-1')).toBe('done');
    await author.run('branch main && pull-and-land');
    expect(await author.json('status')).toMatchObject({ bindings: [], waiting: [] });
    expect(await author.ok('release', '--summary', 'All of it')).toContain('your summary is kept as a note');
    expect([box.rowText('t-1').includes('All of it'), box.evidenceCount('t-1')]).toEqual([true, 1]);
  });

  test.each(['context', 'sync', 'done t-1', 'pull n-1'])(
    '`%s` ends a claim whose merge only another clone has seen',
    async (command) => {
      const { box, author, ci } = await start(done);
      await author.run('pkb-sync pull t-1 && tick One && commit && push');
      box.squash('pr');
      await ci();
      expect(await author.run(`pkb-sync ${command}`)).not.toMatch(/release|stale/);
      const { bindings, waiting, drift } = await author.json('status');
      expect([bindings.filter(({ pkbId }) => pkbId === 't-1'), waiting, drift]).toEqual([[], [], []]);
      if (command === 'pull n-1') return;
      expect(await author.ok('release', '--summary', 'All of it')).toContain('your summary is kept as a note');
    },
  );

  test('a pushed revert is not told to tick its task again, and a branch that is behind still is', async () => {
    const { box, author, mate, ci } = await start(done);
    await mate.run('branch old && touch notes && commit && push');
    await author.run('tick One && commit && push');
    box.squash('pr');
    await ci();
    const reverter = box.clone('reverter');
    await reverter.run('branch undo && revert && push');
    expect((await reverter.json('status')).drift).toEqual([]);
    await mate.run('branch main && pull && branch old');
    expect((await mate.json('status')).drift).toMatchObject([{ kind: 'behind' }]);
  });

  test('a tick that was opened by hand and given up is first offered `reopen`', async () => {
    const { author } = await start(done);
    await author.run('pkb-sync pull t-1 && tick One && commit');
    author.write('todo.md', '- [ ] PKB t-1 — One\n');
    await author.run('commit && pkb-sync release --status partial --reason hard');
    const { drift } = await author.json('check');
    expect(drift).toMatchObject([{ kind: 'duplicate-id' }]);
    expect(drift[0].fix[0]).toContain('reopen t-1');
  });

  test('a tick that no hook saw is not said to have come late', async () => {
    const { box, author, ci } = await start(done);
    await author.run('tick One && commit --no-verify && push --no-verify');
    box.squash('pr');
    expect(await ci()).toMatch(/t-1 done$/m);
    await ci();
    expect([box.evidenceCount('t-1'), box.rowText('t-1')]).toEqual([1, expect.not.stringContaining('already')]);
  });

  test.each(['sync', 'a hook'])('a tick that no hook saw, landed by %s, does not undo a reopening', async (by) => {
    const { box, author, mate, ci } = await start(done);
    await author.run('tick One && commit --no-verify && push --no-verify');
    box.squash('pr');
    await (by === 'sync' ? ci() : mate.run('pull-and-land'));
    expect(box.status('t-1')).toBe('done');
    box.setStatus('t-1', 'queued');
    await ci();
    expect(box.status('t-1')).toBe('queued');
  });

  test('the revert of a tick that no hook saw queues its row, and reverting that completes it again', async () => {
    const { box, author, ci, revert } = await start(done);
    await author.run('tick One && commit --no-verify && push --no-verify');
    box.squash('pr');
    await ci();
    const beforeRevert = box.clone('stale');
    expect([await revert(), box.status('t-1')]).toEqual([[], 'done']);
    expect(await ci()).toContain('t-1 queued again');
    await beforeRevert.ok('sync');
    expect(box.status('t-1')).toBe('queued');
    const [afterRevert, reverter] = [box.clone('stale-too'), box.clone('again')];
    await reverter.run('revert && push --no-verify');
    await ci();
    await afterRevert.ok('sync');
    expect(box.status('t-1')).toBe('done');
  });

  describe.each([
    ['an open line', 't-1', (repo) => repo.tick('One')],
    ['no line', 'n-1', (repo) => repo.append('todo.md', '- [x] PKB n-1 — Lineless\n')],
  ])('a tick that no hook archived, whose revert leaves %s', (_, id, tick) => {
    const merged = async (push = 'push --no-verify') => {
      const all = await start(done);
      all.author.write('code', 'work');
      tick(all.author);
      await all.author.run(`commit --no-verify && ${push}`);
      all.box.squash('pr');
      await all.ci();
      expect(all.box.status(id)).toBe('done');
      return all;
    };

    test.each(['push', 'push --no-verify'])('is queued by any clone, after `%s`', async (push) => {
      const { box, mate, ci, revert } = await merged(push);
      await mate.run('pull-and-land');
      expect([await revert(), box.status(id)]).toEqual([[], 'done']);
      expect(await mate.run('pull-and-land')).toContain(`${id} queued again`);
      await ci();
      expect(box.status(id)).toBe('queued');
      await box.clone('again').run('revert && push --no-verify');
      await ci();
      await ci();
      expect(box.status(id)).toBe('done');
    });

    test('is queued once a push of the trunk has the revert', async () => {
      const { box, mate } = await merged();
      await mate.run('pull-and-land && revert && push && pkb-sync ready');
      expect(box.status(id)).toBe('queued');
    });

    test.each([
      ['a person closes it', ({ box }) => box.setStatus(id, 'done'), 'done'],
      [
        'a branch does it again',
        async ({ mate }) => {
          await mate.run('pull-and-land && branch again');
          tick(mate);
          await mate.run('commit && push');
        },
        done === 'merge' ? 'merge_ready' : 'done',
      ],
    ])('is not queued a second time when %s', async (_, redo, status) => {
      const all = await merged();
      await all.revert();
      await all.ci();
      await redo(all);
      await all.ci();
      expect(all.box.status(id)).toBe(status);
    });
  });

  test.each([
    ['takes its code out', (repo) => repo.remove('code'), 'queued'],
    ['changes its code', (repo) => repo.write('code', 'better'), 'done'],
    ['does no more', () => {}, 'done'],
  ])('a commit that deletes a line that was ticked with no hook, and %s', async (_, change, status) => {
    const { box, author, mate, ci } = await start(done);
    const open = author.read();
    author.write('code', 'work');
    author.append('todo.md', '- [x] PKB n-1 — Lineless\n');
    await author.run('commit --no-verify && push --no-verify');
    box.squash('pr');
    await mate.run('pull-and-land && branch undo');
    mate.write('todo.md', open);
    change(mate);
    await mate.run('commit --no-verify && push --no-verify');
    box.squash('undo', 'Back that out (#2)');
    await ci();
    expect(box.status('n-1')).toBe(status);
  });

  test('a pull request that is handed off with no tick never closes its row', async () => {
    const { box, author, mate, ci } = await start(done);
    await author.run('touch code && pkb-sync pull t-1 && commit && push');
    expect(await author.ok('release', '--pr', 'x')).toContain('no merge will close it');
    box.squash('pr');
    await ci();
    await mate.run('pull-and-land');
    await author.run('branch main && pull-and-land && pkb-sync sync');
    expect(box.status('t-1')).toBe('merge_ready');
  });

  test.each(['abandoned', 'reverted'])(
    'a clone that saw the work %s, and is behind its return, writes no second entry',
    async (fate) => {
      const { box, author, mate, ci, revert } = await start(done);
      await author.run('tick One && commit && push');
      if (fate === 'abandoned') {
        const work = author.state.head;
        await author.run('branch main && delete-branch pr && pkb-sync resolve t-1 --reopen');
        box.remote.set('pr', work);
        box.squash('pr');
      } else {
        box.squash('pr');
        await author.run('branch main && pull-and-land');
        await revert();
        await author.run('pull-and-land');
        await revert();
      }
      await ci();
      for (const behind of [author, mate])
        expect([box.status('t-1'), (await behind.json('sync')).takenIn, behind.dirty()]).toEqual(['done', [], '']);
    },
  );

  test('a row that a person closes after its revert stays closed', async () => {
    const { box, author, mate, ci, revert } = await start(done);
    await author.run('tick One && commit && push');
    box.squash('pr');
    await ci();
    await revert();
    await ci();
    box.setStatus('t-1', 'done');
    await mate.run('pull');
    expect([(await mate.json('sync')).takenIn.length, box.status('t-1')]).toEqual([1, 'done']);
  });

  test('an entry that only followed the PKB does not stand against a revert', async () => {
    const { box, author, mate, ci } = await start(done);
    const open = mate.read();
    await author.run('tick One && commit && push');
    box.squash('pr');
    await ci();
    await mate.run('pkb-sync resolve t-1 --accept && commit');
    const entries = (repo) => repo.workFiles().filter((name) => name.startsWith('devlog/'));
    await author.run('branch main && pull-and-land');
    const own = entries(author);
    for (const name of entries(mate)) author.write(name, mate.read(name));
    await author.run('commit && push');

    const reverter = box.clone('reverter');
    await reverter.run('branch undo');
    for (const name of own) reverter.remove(name);
    reverter.write('todo.md', open);
    await reverter.commit({ verify: false, message: 'Revert "work"' });
    expect([entries(reverter).length, (await reverter.json('check', '--base', 'origin/main')).drift]).toEqual([1, []]);
    await reverter.run('push');
    box.squash('undo', 'Revert "work" (#2)');
    await ci();
    await mate.run('pull-and-land && pkb-sync sync');
    expect([box.status('t-1'), await mate.kinds('status')]).toEqual(['queued', []]);
  });

  test('work that is sent back goes to its author, and its merge closes it', async () => {
    const { box, author, mate, ci } = await start(done);
    await author.run('pkb-sync pull t-1 && tick One && commit && push && pkb-sync release --pr x');
    expect(await mate.run('pull && pkb-sync reopen t-1')).toContain('sent back to its author on pr');
    expect([(await mate.json('ready')).rows.map(({ id }) => id), mate.dirty()]).toEqual([['n-1'], '']);
    const next = author.with({ CLAUDE_CODE_SESSION_ID: 'later' });
    expect([await next.ok('context'), await next.kinds('status')]).toEqual([
      expect.stringContaining('was sent back'),
      [],
    ]);
    next.write('code', 'mended');
    await next.run('commit && push');
    expect(box.row('t-1')).toMatchObject({ status: 'in_progress', session_id: 'ann' });
    box.squash('pr');
    await ci();
    expect(box.status('t-1')).toBe('done');
  });

  test('a row that is reopened after its merge stays open, though nobody had noticed the merge', async () => {
    const { box, author, mate, ci } = await start(done);
    await author.run('pkb-sync pull t-1 && tick One && commit && push && pkb-sync release --pr x');
    box.squash('pr');
    await mate.run('pull && pkb-sync reopen t-1');
    await ci();
    expect(box.status('t-1')).toBe('queued');
  });

  test.each([
    ['t-1', 'tick One && commit && push'],
    ['n-1', 'pkb-sync pull n-1 && tick Lineless && commit && push && pkb-sync release'],
  ])('a revert of %s passes, its merge queues the row, and reverting that completes it again', async (id, line) => {
    const { box, author, mate, ci, revert } = await start(done);
    await author.run(line);
    box.squash('pr');
    await mate.run('pull-and-land');
    const beforeRevert = box.clone('stale');

    expect([await revert(), box.status(id)]).toEqual([[], 'done']);
    expect(await mate.run('pull-and-land')).toContain(`${id} queued again`);
    await beforeRevert.ok('sync');
    await author.ok('sync');
    expect([box.status(id), (await mate.json('show', id)).rowNotes.at(-1).text]).toEqual([
      'queued',
      expect.stringContaining('reverted its work'),
    ]);
    const afterRevert = box.clone('stale-too');

    expect([await revert(), box.status(id)]).toEqual([[], 'queued']);
    await ci();
    await afterRevert.ok('sync');
    expect([box.status(id), await afterRevert.kinds('status')]).toEqual(['done', id === 't-1' ? ['behind'] : []]);
  });

  test('entries that are only tidied away reopen nothing', async () => {
    const { box, author, mate, ci } = await start(done);
    await author.run('pkb-sync pull n-1 && tick Lineless && commit && push && pkb-sync release');
    box.squash('pr');
    await mate.run('pull-and-land');
    for (const name of mate.workFiles().filter((each) => each.startsWith('devlog/'))) mate.remove(name);
    await mate.run('commit && push');
    await ci();
    expect(box.status('n-1')).toBe('done');
  });

  test.each([
    ['takes its code out', (repo) => repo.remove('code'), 'queued'],
    ['changes its code', (repo) => repo.write('code', 'better'), 'done'],
    ['changes other code', (repo) => repo.write('other', 'new'), 'done'],
  ])('a commit that removes an entry, never says "Revert", and %s', async (_, change, status) => {
    const { box, author, mate, ci } = await start(done);
    author.write('code', 'work');
    await author.run('pkb-sync pull n-1 && tick Lineless && commit && push && pkb-sync release');
    box.squash('pr');
    await mate.run('pull-and-land && branch undo');
    for (const name of mate.workFiles().filter((each) => each.startsWith('devlog/'))) mate.remove(name);
    change(mate);
    await mate.run('commit && push');
    box.squash('undo', 'Back that out (#2)');
    await ci();
    expect(box.status('n-1')).toBe(status);
  });

  test('an abandoned branch that is restored and merged completes its row', async () => {
    const { box, author, ci } = await start(done);
    await author.run('tick One && commit && push');
    const work = author.state.head;
    await author.run('branch main && delete-branch pr');
    await author.run((await author.json('status')).drift[0].fix[0]);
    await author.run('branch pr');
    author.checkOut(work);
    expect(await author.run('push && pkb-sync sync')).not.toContain('mismatch');
    expect(box.status('t-1')).toBe('queued');
    box.squash('pr');
    await ci();
    expect(box.status('t-1')).toBe('done');
  });

  test("a conflict that was resolved with the trunk's todo.md is no revert", async () => {
    const { box, author, mate } = await start(done);
    await author.run('tick One && commit');
    author.write('todo.md', '- [ ] PKB t-1 — One\n');
    await author.run('commit --no-verify && push --no-verify');
    box.squash('pr');
    await mate.run('pull-and-land');
    const { drift } = await mate.json('status');
    expect([box.status('t-1'), drift]).toMatchObject([
      'done',
      [{ kind: 'duplicate-id', level: 'warn', message: expect.not.stringContaining('revert') }],
    ]);
    await mate.run(`${drift[0].fix[0]} && push`);
    expect([box.status('t-1'), mate.read(), await mate.logged()]).toEqual(['done', '', ['done One']]);
  });
});

test('under done: commit, a claimed task that is pushed straight to the trunk still waits for its release', async () => {
  const { box, author } = await start('commit');
  await author.run('branch main && pkb-sync pull t-1 && tick One && commit && push && pkb-sync ready');
  expect(box.status('t-1')).toBe('in_progress');
  await author.run('pkb-sync release');
  expect(box.status('t-1')).toBe('done');
});

test('trying a branch before and after it was abandoned writes no second entry', async () => {
  const { author, mate } = await start('merge');
  await author.run('tick One && commit && push');
  const [base, work] = [mate.state.head, author.state.head];
  const tryOut = async () => {
    mate.checkOut(work);
    const { archived, swept } = await mate.json('sync');
    mate.checkOut(base);
    return { archived, swept };
  };
  await mate.run('pull');
  await tryOut();
  await author.run('branch main && delete-branch pr && pkb-sync resolve t-1 --reopen');
  expect(await tryOut()).toEqual({ archived: [], swept: 1 });
});

test('with no remote, the local trunk lands a tick', async () => {
  const { box, author } = await start('merge');
  author.remotes.clear();
  author.state.remotes.clear();
  await author.run('tick One && commit');
  expect(box.status('t-1')).toBe('merge_ready');
  await author.run('branch main && fast-forward pr && pkb-sync ready');
  expect(box.status('t-1')).toBe('done');
});
