import { describe, expect, test } from 'vitest';
import { appendEntries } from '../../src/devlog/append.js';
import { readEntries } from '../../src/devlog/entry.js';
import { mergeDevlog } from '../../src/devlog/merge.js';
import { findPastTicks } from '../../src/plan/checkpoint/past-ticks.js';
import { readTodo } from '../../src/todo/parse.js';
import { count, firstFix } from '../support/samples.js';
import { THREE_TASKS, threeTasks, World } from '../support/world.js';

/** Commits each version of todo.md in turn. */
async function committing(...versions) {
  const box = new World();
  for (const id of ['t-1', 't-2']) box.addRow(id);
  const repo = box.repo('');
  for (const version of versions) {
    repo.write('todo.md', version);
    await repo.commit();
    expect(repo.dirty()).toBe('');
  }
  return { box, repo };
}

describe('a task that the devlog holds', () => {
  test.each([
    ['a stale linked tick', ['- [ ] PKB t-1 A\n', '- [x] PKB t-1 A\n', '- [x] PKB t-1 A\n'], 'A'],
    ['a stale local tick', ['- [ ] A\n', '- [x] A\n', '- [x] A\n', '* [X] A\n'], 'A'],
    ['a stale tick that a formatter changed', ['- [x] A\n  - *so*\n', '* [x] A\n    * _so_\n'], 'A'],
    ['a stale open line, ticked again', ['- [x] PKB t-1 A\n', '- [ ] PKB t-1 A\n', '- [x] PKB t-1 A\n'], 'A'],
    [
      'a script that keeps old ticks',
      ['- [x] A\n- [ ] B\n', '- [x] A\n- [x] B\n', '- [x] A\n- [x] B\n- [~] C\n'],
      'A B C',
    ],
    [
      'old children in a parent that is new',
      ['- [ ] P\n  - [x] A\n  - [ ] B\n', '- [x] P\n  - [x] A\n  - [x] B\n'],
      'A P B',
    ],
    ['a new child in a parent that is old', ['- [x] P\n  - [x] A\n', '- [x] P\n  - [x] A\n  - [x] B\n'], 'P A B'],
    ['twins', ['- [x] A\n- [x] A\n', '- [x] A\n- [x] A\n- [x] A\n'], 'A A A'],
    ['the same title, opened and done again', ['- [x] A\n', '- [ ] A\n', '- [x] A\n'], 'A A'],
    ['that, beside a stale tick', ['- [x] A\n', '- [ ] A\n', '- [x] A\n- [x] A\n'], 'A A'],
    ['the same title under another parent', ['- [ ] P\n  - [x] A\n', '- [ ] Q\n  - [x] A\n'], 'A A'],
    ['the same title with other notes', ['- [x] A\n  - north\n', '- [x] A\n  - south\n'], 'A A'],
    ['the same title with another mark', ['- [~] A\n', '- [x] A\n'], 'A A'],
  ])('%s', async (_, versions, titles) => {
    const { repo } = await committing(...versions);
    const inDevlog = readTodo(repo.read('devlog.md'), 'devlog.md').tasks;
    expect(inDevlog.map(({ title }) => title).join(' ')).toBe(titles);
    expect([(await repo.logged()).length, /\[[xX~]\]/.test(repo.read())]).toEqual([inDevlog.length, false]);
  });

  test('takes in what its stale copy adds, and says that it made no entry', async () => {
    const { box, repo } = await committing('- [x] PKB t-1 A\n  - old\n  - [x] Step\n');
    repo.write('todo.md', '- [x] PKB t-1 A, reworded\n  - new\n  - [x] Step\n    - deep\n');
    expect(await repo.commit()).toContain('2 resolved tasks are in the devlog already');
    expect(repo.read('devlog.md')).toMatch(
      /\n- \[x\] PKB t-1 A\n {2}- old\n {2}- A, reworded\n {2}- new\n {2}- \[x\] Step\n {4}- deep\n$/,
    );
    expect([repo.read(), repo.dirty(), box.evidenceCount('t-1')]).toEqual(['', '', 1]);
  });

  test.each(['pkb-sync checkpoint', 'commit --no-verify && pkb-sync sync && commit'])(
    'gets no second entry from `%s`',
    async (line) => {
      const { repo } = await committing('- [ ] A\n', '- [x] A\n');
      repo.write('todo.md', '- [x] A\n');
      await repo.run(line);
      expect([count(repo.read('devlog.md'), '[x] A'), repo.read()]).toEqual([1, '']);
    },
  );

  test('is a new resolution once its row was reopened, but a stale copy never closes that row', async () => {
    const { box, repo } = await committing('- [x] PKB t-1 A\n');
    box.setStatus('t-1', 'queued');
    for (const [mark, status] of [
      ['x', 'queued'],
      [' ', 'queued'],
      ['x', 'done'],
    ]) {
      repo.write('todo.md', `- [${mark}] PKB t-1 A\n`);
      await repo.commit();
      expect(box.status('t-1')).toBe(status);
    }
  });

  test('a staged child whose parent was archived by hand is in one entry', async () => {
    const { repo } = await committing('- [ ] P\n  - [ ] C\n');
    repo.tick('C');
    repo.stage();
    repo.tick('P');
    await repo.ok('checkpoint');
    await repo.commit({ paths: [] });
    await repo.commit();
    expect([await repo.logged(), count(repo.show('devlog.md'), '[x] C'), repo.show()]).toEqual([
      ['done P', 'done C'],
      1,
      '',
    ]);
  });

  test("two branches' files that both hold a row count it once, and `reopen` retires both", async () => {
    const file = (id) => appendEntries(null, [{ meta: { id, date: '2031-04-02' }, text: '- [x] PKB t-9 A\n' }]);
    const { repo } = threeTasks({
      '.pkb-sync.yaml': 'devlog: logs/{branch}.md\n',
      'logs/a.md': file('a'),
      'logs/b.md': file('b'),
    });
    expect((await repo.json('log', '--stats')).stats.total.done).toBe(1);
    await repo.ok('reopen', 't-9');
    expect(await repo.logged()).toEqual([]);
  });
});

describe('a task with no link counts once', () => {
  /** Commits each side's todo.md on a branch of its own, and gives the devlog's files on each. */
  async function onTwoBranches(base, sides, config = '') {
    const repo = new World().repo(base, { '.pkb-sync.yaml': `version: 1\n${config}` });
    const devlogs = [];
    for (const [at, side] of sides.entries()) {
      await repo.run(`branch main && branch side-${at}`);
      repo.write('todo.md', side);
      await repo.commit();
      devlogs.push(
        repo
          .workFiles()
          .filter((name) => name.includes('log'))
          .map((name) => [name, repo.read(name)]),
      );
    }
    return { repo, devlogs };
  }

  describe.each([
    ['the same line', '- [ ] A\n', ['- [x] A\n', '- [x] A\n  - mine\n'], 1],
    ['a line that one side adds to', '- [ ] A\n', ['- [x] A\n', '- [x] A today\n'], 1],
    ['a child, alone and with its parent', '- [ ] P\n  - [ ] A\n', ['- [ ] P\n  - [x] A\n', '- [x] P\n  - [x] A\n'], 2],
    ['one twin each', '- [ ] A\n- [ ] A\n', ['- [x] A\n- [ ] A\n', '- [ ] A\n- [x] A\n'], 2],
    ['a line that each side wrote', '', ['- [x] A\n', '- [x] A\n'], 2],
  ])('when two branches tick %s', (_, base, sides, tasks) => {
    test('through the merge driver', async () => {
      const { repo, devlogs } = await onTwoBranches(base, sides);
      repo.write(
        'devlog.md',
        mergeDevlog({ base: '# Devlog\n', ours: devlogs[0][0][1], theirs: devlogs[1][0][1] }).text,
      );
      expect(await repo.logged()).toHaveLength(tasks);
    });

    test('in a file for each entry', async () => {
      const { repo, devlogs } = await onTwoBranches(base, sides, 'devlog: log/{entry}.md\n');
      for (const [name, text] of devlogs[0]) repo.write(name, text);
      expect(await repo.logged()).toHaveLength(tasks);
    });
  });

  test('and the driver makes one entry of the two, with the notes of both', async () => {
    const { devlogs } = await onTwoBranches('- [ ] A\n', ['- [x] A\n  - mine\n', '- [x] A\n  - yours\n']);
    const { text } = mergeDevlog({ base: '# Devlog\n', ours: devlogs[0][0][1], theirs: devlogs[1][0][1] });
    expect(['[x] A', 'mine', 'yours'].map((words) => count(text, words))).toEqual([1, 1, 1]);
  });

  test('but twice when it is done twice, under whatever words', async () => {
    const { repo } = await committing('- [ ] A\n', '- [x] A today\n', '- [ ] A\n', '- [x] A\n');
    expect(await repo.logged()).toEqual(['done A today', 'done A']);
  });

  test.each([
    ['', 'Write the docs', 'Write the user docs'],
    ['', 'A step', 'A small step'],
    ['checkpoint', 'Write the docs', 'Write the user docs'],
  ])('when it is reworded between staging and commit (%s %s)', async (command, from, to) => {
    const { repo } = await committing('- [ ] Write the docs\n  - [ ] A step\n- [ ] Other\n');
    repo.write('todo.md', '- [x] Write the docs\n  - [x] A step\n- [ ] Other\n');
    repo.stage();
    repo.replace(from, to);
    if (command) await repo.ok(command);
    await repo.commit({ paths: [] });
    expect([repo.show('devlog.md').includes(to), repo.read()]).toEqual([false, '- [ ] Other\n']);
    await repo.commit();
    expect(await repo.logged()).toEqual(['done Write the docs', 'done A step'].map((line) => line.replace(from, to)));
  });

  test('but a task that only resembles one that `checkpoint` took is another', async () => {
    const { repo } = await committing('- [ ] Fix bug one\n');
    repo.tick('one');
    repo.stage();
    await repo.ok('checkpoint');
    repo.write('todo.md', '- [x] Fix bug two\n');
    await repo.commit({ paths: [] });
    await repo.commit();
    expect(await repo.logged()).toEqual(['done Fix bug one', 'done Fix bug two']);
  });

  test('when its line is reworded while it is kept for the trunk', async () => {
    const repo = new World().repo('- [ ] Write the docs\n', { '.pkb-sync.yaml': 'done: merge\n' });
    await repo.run('branch side && tick docs && commit');
    repo.replace('the docs', 'the user docs');
    await repo.commit();
    expect([await repo.logged(), repo.show('devlog.md')]).toEqual([
      ['done Write the docs'],
      expect.stringContaining('user docs'),
    ]);
  });

  test.each(['commit', 'commit --no-verify && pkb-sync sync'])(
    'when its kept file is renamed to a `todo:` file: %s',
    async (line) => {
      const ticked = '- [x] A\n  - [x] B\n- [ ] C\n';
      const repo = new World().repo('', {
        '.pkb-sync.yaml': 'todo: "**/todo.md"\nkeep: a/tasks.md\n',
        'a/tasks.md': ticked.replaceAll('x', ' '),
      });
      repo.write('a/tasks.md', ticked);
      await repo.commit();
      repo.remove('a/tasks.md');
      repo.write('a/todo.md', ticked);
      await repo.run(line);
      expect([await repo.logged(), repo.read('a/todo.md')]).toEqual([['done A', 'done B'], '- [ ] C\n']);
    },
  );
});

describe('a second tick during an outage', () => {
  test.each([
    ['done', 1],
    ['queued', 2],
  ])('waits in todo.md, and with the row %s ends in %i entries', async (status, entries) => {
    const { box, repo } = await committing('- [x] PKB t-1 A\n', '- [ ] PKB t-1 A\n');
    box.setStatus('t-1', status);
    const restore = box.outage();
    repo.tick('A');
    expect(await repo.commit()).toContain('stays in todo.md');
    expect([count(repo.show('devlog.md'), 'PKB t-1'), (await repo.push()).code]).toEqual([1, 1]);
    restore();
    await repo.run('push && pkb-sync sync && commit');
    expect([count(repo.show('devlog.md'), 'PKB t-1'), repo.show(), box.status('t-1')]).toEqual([entries, '', 'done']);
  });

  test('is a copy where the first still waits', async () => {
    const { box, repo } = await committing();
    box.outage();
    for (const mark of 'x x') {
      repo.write('todo.md', `- [${mark}] PKB t-1 A\n`);
      await repo.commit();
    }
    expect([count(repo.show('devlog.md'), 'PKB t-1'), repo.show()]).toEqual([1, '']);
  });
});

describe('merging devlogs', () => {
  const log = (id, text, meta = {}) => appendEntries(null, [{ meta: { id, date: '2031-04-02', ...meta }, text }]);

  test("one row's two entries become the one that closed it, with both receipts and all notes, whichever side merges", () => {
    const [first, second] = [
      log('b', '- [x] PKB t-1 A\n  - mine\n'),
      log('a', '- [x] PKB t-1 A\n  - yours\n', { closed: ['t-1'] }),
    ];
    const merged = [
      [first, second],
      [second, first],
    ].map(([ours, theirs]) => mergeDevlog({ base: '# Devlog\n', ours, theirs }));
    const expected = { text: log('b', '- [x] PKB t-1 A\n  - mine\n  - yours\n', { same: ['a'] }), conflicts: 0 };
    expect(merged).toEqual([expected, expected]);
  });

  test.each([
    ['- [x] A\n', '- [x] A\n'],
    ['- [x] PKB t-1 A\n', '- [~] PKB t-1 A\n'],
  ])('%j and %j stay two', (ours, theirs) =>
    expect(
      readEntries(mergeDevlog({ base: '', ours: log('a', ours), theirs: log('b', theirs) }).text, 'd'),
    ).toHaveLength(2),
  );
});

describe('a tick that was committed with no hook', () => {
  const change = (commit, added, removed = []) => ({ commit, date: '', author: '', added, removed });

  test.each([
    ['ticked', [change('c2', ['- [x] A'], ['- [ ] A']), change('c1', ['- [ ] A'])], 'c2', true],
    ['added ticked', [change('c1', ['  * [X] A'])], 'c1', false],
    ['moved since', [change('c2', ['* [x] A'], ['- [x] A']), change('c1', ['- [x] A'], ['- [ ] A'])], 'c1', true],
    [
      'reworded since',
      [change('c2', ['- [x] A'], ['- [x] A too']), change('c1', ['- [x] A too'], ['- [-] A too'])],
      'c1',
      true,
    ],
    ['ticked twice', [change('c3', ['- [x] A'], ['- [ ] A']), change('c1', ['- [x] A'], ['- [ ] A'])], 'c3', true],
  ])('is found when it was %s', (_, changes, commit, wasOpen) => {
    const { tasks } = readTodo('- [x] A\n', 'todo.md');
    expect(findPastTicks(tasks, changes).get(tasks[0])).toMatchObject({ commit, wasOpen });
  });

  test.each(['pkb-sync sync', 'pkb-sync done t-1', 'push', 'tick Two && commit'])(
    "`%s` gives the row the tick's commit",
    async (line) => {
      const { box, repo } = threeTasks();
      await repo.run('tick One && commit --no-verify');
      const ticked = repo.state.head;
      await repo.run(`commit --no-verify && ${line}`);
      expect(box.rowText('t-1')).toContain(`Commit: ${ticked}\n`);
    },
  );

  test("`sync` gives the row of a teammate's entry that entry's commit", async () => {
    const { box, repo } = threeTasks();
    const mate = box.clone('mate', { hasPkb: false });
    await mate.run('tick One && commit && push');
    await repo.run('pull && commit && pkb-sync sync');
    expect(box.rowText('t-1')).toContain(`Commit: ${mate.state.head}\n`);
  });
});

describe('a row that was missing', () => {
  async function tickedWithNoRow() {
    const { box, repo } = threeTasks();
    box.rows.delete('t-1');
    expect(await repo.run('tick One && commit && push')).toContain('not in your PKB');
    return { box, repo };
  }

  test.each(['commit', 'commit --no-verify && push'])('is completed by `%s` once it is back', async (line) => {
    const { box, repo } = await tickedWithNoRow();
    expect(await repo.run('commit && push')).toBe('');
    box.addRow('t-1');
    await repo.run(line);
    expect(box.status('t-1')).toBe('done');
  });

  test('blocks no push during an outage', async () => {
    const { box, repo } = await tickedWithNoRow();
    box.outage();
    expect(await repo.run('commit && push')).toBe('');
  });
});

describe('an open line beside its entry', () => {
  async function inBoth() {
    const { box, repo } = threeTasks();
    await repo.run('tick One && commit');
    repo.write('todo.md', THREE_TASKS);
    await repo.commit({ verify: false });
    return { box, repo };
  }

  test.each([true, false])(
    'blocks, and the first fix leaves it done, in one entry (with a PKB: %s)',
    async (hasPkb) => {
      const { box, repo } = await inBoth();
      await repo.run('lose-ledger');
      repo.hasPkb = hasPkb;
      const { out } = await repo.push();
      expect(out).toContain('✗ duplicate-id: t-1 "One" is done in the devlog, but its line is open.');
      await repo.run(`${firstFix(out)} && push`);
      expect([box.status('t-1'), count(repo.show() + repo.show('devlog.md'), 'PKB t-1')]).toEqual(['done', 1]);
    },
  );

  test('the second fix reopens it, and a row that was reopened already is no drift', async () => {
    const { box, repo } = await inBoth();
    await repo.run(`${(await repo.json('check')).drift[0].fix[1]} && push`);
    expect([box.status('t-1'), await repo.logged()]).toEqual(['queued', []]);
    const other = await inBoth();
    other.box.setStatus('t-1', 'queued');
    expect(await other.repo.kinds()).toEqual([]);
  });
});

test.each([true, false])('a ticked task that is in neither file is `dropped` (with a PKB: %s)', async (hasPkb) => {
  const { repo } = threeTasks();
  await repo.run('tick One && commit && lose-ledger');
  repo.write('devlog.md', '# Devlog\n');
  await repo.commit();
  repo.hasPkb = hasPkb;
  expect(await repo.kinds()).toEqual(['dropped']);
});

test('a row whose id is the name of a kind can be cancelled as printed', async () => {
  const { box, repo } = threeTasks();
  box.addRow('dropped');
  repo.append('todo.md', '- [~] Old <!-- pkb: dropped -->\n');
  await repo.commit();
  await repo.run(`${firstFix((await repo.push()).out)} && push`);
  expect([box.status('dropped'), (await repo.cli('resolve', 'behind', '--cancel')).out]).toEqual([
    'cancelled',
    expect.stringContaining('is a kind'),
  ]);
});
