// Ticks that no hook saw, as a cloud agent or `commit -n` makes them, whose lines are then moved, deleted or reverted.
import { describe, expect, test } from 'vitest';
import { Host } from '../support/host.js';
import { firstFix, Sandbox } from '../support/sandbox.js';

const SPEC = 'openspec/changes/x/tasks.md';
const ARCHIVE = 'mkdir -p openspec/changes/archive && git mv openspec/changes/x openspec/changes/archive/2020-01-01-x';
const NEW_SPEC = 'openspec/changes/new/tasks.md';
const COMMIT = 'git add -A && git commit -qnm';
const REVERT = 'git revert --no-edit';

/** `t-1` has a line in todo.md, `s-1` one in a spec, and `n-1` none. `cloud` has no hooks. */
function start(done, note = '') {
  const box = new Sandbox();
  for (const [id, title] of Object.entries({ 't-1': 'One', 't-2': 'Two', 's-1': 'Spec', 'n-1': 'New' }))
    box.addRow(id, { title });
  const files = {
    '.pkb-sync.yaml': `done: ${done}\nkeep: openspec/changes/*/tasks.md\n`,
    [SPEC]: `- [ ] PKB s-1 — Spec\n${note}`,
    'openspec/changes/x/proposal.md': 'Why\n',
  };
  const repo = box.repo(`- [ ] PKB t-1 — One\n${note}\n- [ ] PKB t-2 — Two\n`, { files });
  const cloud = box.clone('cloud', '--template=');
  /** Runs in the cloud, and comes here by a pull. */
  const arrives = (line) => {
    cloud.sh(`git pull -q --rebase && ${line} && git push -q`);
    return repo.git('pull', '-q', '--rebase');
  };
  const syncAndPush = () =>
    repo.sh('pkb-sync sync && git add -A && git commit -qm log --allow-empty && git push -q && pkb-sync ready');
  return { box, repo, cloud, arrives, syncAndPush };
}

const tick = (file, id) => `sed 's/\\[ \\] PKB ${id} /[x] PKB ${id} /' ${file} >new && mv new ${file}`;
const drop = (id) => `sed '/PKB ${id} /,/^$/d' todo.md >new && mv new todo.md`;
/** By name: the row, and the work with its tick. */
const TICKS = {
  'a line': ['t-1', tick('todo.md', 't-1')],
  'a new line': ['n-1', "echo '- [x] PKB n-1 — New' >>todo.md"],
  'a spec': ['s-1', tick(SPEC, 's-1')],
  'a new spec': ['n-1', `mkdir openspec/changes/new && echo '- [X] PKB n-1 — New' >${NEW_SPEC}`],
};
const work = (name) => `echo work >code && ${TICKS[name][1]} && ${COMMIT} Work`;
/** By the tick's name: how its line leaves in the course of things. */
const LEAVINGS = { 'a line': drop('t-1'), 'a new line': drop('n-1'), 'a spec': ARCHIVE };

describe.each(['commit', 'merge'])('under done: %s', (done) => {
  test.each(Object.keys(TICKS))('a tick in %s lands, is reverted for good, and comes back', (name) => {
    const { box, repo, arrives, syncAndPush } = start(done);
    const [id] = TICKS[name];
    arrives(work(name));
    expect(box.status(id)).toBe('done');
    arrives(`${REVERT} HEAD`);
    expect(box.status(id)).toBe('queued');
    syncAndPush();
    expect([box.status(id), repo.logged()]).toEqual(['queued', []]);
    arrives(`${REVERT} HEAD~1`);
    expect(box.status(id)).toBe('done');
  });

  test.each(['a line', 'a spec', 'a new spec'])('so does one in %s that a later commit has logged', (name) => {
    const { box, repo, arrives, syncAndPush } = start(done);
    const [id] = TICKS[name];
    arrives(work(name));
    syncAndPush();
    expect(repo.logged()).toHaveLength(1);
    // The line of todo.md has gone to the devlog, so git stops, and the user takes the reverted file.
    arrives(`{ ${REVERT} HEAD~1 || { git checkout -q --theirs todo.md && git commit -qa --no-edit; }; }`);
    expect(box.status(id)).toBe('queued');
    repo.ok('sync');
    box.clone('ci').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
    expect([box.status(id), box.evidenceCount(id), repo.json('ready').rows.map((row) => row.id)]).toEqual([
      'queued',
      1,
      expect.arrayContaining([id]),
    ]);
    if (name === 'a line') return;
    arrives(`${REVERT} HEAD`);
    repo.ok('sync');
    expect(box.status(id)).toBe('done');
  });

  test.each(Object.keys(LEAVINGS))('a tick in %s stays done when its line leaves', (name) => {
    const { box, repo, arrives } = start(done);
    const [id] = TICKS[name];
    arrives(work(name));
    arrives(`${LEAVINGS[name]} && ${COMMIT} Tidy`);
    expect([box.status(id), repo.kinds('status')]).toEqual(['done', []]);
    repo.ok('sync');
    expect([box.status(id), box.evidenceCount(id)]).toEqual(['done', 1]);
  });

  test.each([
    ['squash', 'a spec', 'git pull -q'],
    ['squash', 'a spec', 'git fetch -q && pkb-sync sync'],
    ['merge', 'a spec', 'git pull -q'],
    ['merge', 'a line', 'git pull -q'],
    ['rebase', 'a new line', 'git pull -q'],
  ])('a %s that ticks %s and takes it out lands on `%s`, once', (way, name, notice) => {
    const { box, repo, cloud } = start(done);
    const [id] = TICKS[name];
    cloud.sh(`git switch -qc pr && ${work(name)} && ${LEAVINGS[name]} && ${COMMIT} Tidy && git push -q origin pr`);
    expect(new Host(box).accept('pr', way).code).toBe(0);
    repo.sh(notice);
    expect(box.status(id)).toBe('done');
    box.setStatus(id, 'queued');
    repo.sh('git pull -q && pkb-sync sync');
    expect([box.status(id), repo.logged()]).toEqual(['queued', name === 'a spec' ? ['done Spec'] : []]);
  });

  describe.each(Object.keys(LEAVINGS))('my own push that ticks %s and takes it out', (name) => {
    const [id] = TICKS[name];
    const commitBoth = (repo) => repo.sh(`${work(name)} && ${LEAVINGS[name]} && ${COMMIT} Tidy`);

    test('completes it, and is blocked while the PKB is away', () => {
      const { box, repo } = start(done);
      commitBoth(repo);
      const restore = box.outage();
      expect(repo.push()).toMatchObject({ code: 1, out: expect.stringContaining('unreachable') });
      restore();
      expect([repo.push().code, repo.kinds('status'), box.status(id)]).toEqual([0, [], 'done']);
    });

    test('is blocked until its check has passed', () => {
      const { box, repo } = start(done, '  - verify: `test -f mended`\n');
      if (name === 'a new line')
        repo.sh(
          `echo work >code && printf '%s\\n' '- [x] PKB n-1 — New' '  - verify: \`test -f mended\`' >>todo.md && ${COMMIT} Work && ${drop(id)} && ${COMMIT} Tidy`,
        );
      else commitBoth(repo);
      repo.sh(firstFix(repo.push().out));
      const { code, out } = repo.push();
      expect([code, firstFix(out), box.status(id)]).toEqual([1, `pkb-sync verify ${id}`, 'queued']);
      repo.sh(`touch mended && ${COMMIT} Mend && ${firstFix(out)} && git push -q && pkb-sync ready`);
      expect(box.status(id)).toBe('done');
    });
  });

  test('a tick that is reverted before its push completes nothing', () => {
    const { box, repo } = start(done);
    repo.sh(`${work('a new line')} && ${REVERT} HEAD`);
    expect([repo.push(), repo.ok('sync'), box.status('n-1')]).toMatchObject([{ code: 0, out: '' }, /./, 'queued']);
  });
});

describe.each(['commit', 'merge'])('under done: %s, the commit that took out a ticked line', (done) => {
  const UNNAMED = (title) => `git revert -n HEAD && git commit -qm '${title}'`;
  const TIDY = `${drop('t-1')} && echo other >other && ${COMMIT} Tidy`;

  describe.each([
    ['by name', `${REVERT} HEAD`],
    ['by its title', UNNAMED('Revert that')],
    ['in silence', UNNAMED('Again')],
    [
      'in a merge',
      `git switch -qC pr && ${REVERT} -m1 HEAD && git switch -q main && git merge -q --no-ff --no-edit pr`,
    ],
  ])('is reverted %s, twice', (_, revert) => {
    test.each(['logged', 'tidied', 'logged, and then lost its devlog'])('and the task that it %s stays done', (how) => {
      const { box, repo, arrives } = start(done);
      arrives(work('a line'));
      if (how === 'tidied') arrives(TIDY);
      else repo.sh('echo other >other && pkb-sync sync && git add -A && git commit -qm Other && git push -q');
      arrives(revert);
      arrives(revert);
      if (how.endsWith('devlog')) arrives(`git rm -qr devlog* && ${COMMIT} Tidy`);
      box.clone('ci').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
      expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
    });

    test('and a tick that nobody had seen lands', () => {
      const { box, arrives } = start(done);
      arrives(`${work('a line')} && ${TIDY} && ${revert} && ${revert}`);
      expect(box.status('t-1')).toBe('done');
    });
  });

  test.each([`${REVERT} HEAD~2`, `git revert -n HEAD~2 && git commit -qm 'Revert work'`])(
    'is reverted, and `%s` then queues the task',
    (revert) => {
      const { box, arrives } = start(done);
      arrives(work('a new line'));
      arrives(`${drop('n-1')} && ${COMMIT} Tidy && ${REVERT} HEAD`);
      arrives(revert);
      expect(box.status('n-1')).toBe('queued');
    },
  );

  test.each([`${REVERT} HEAD`, UNNAMED('Revert that')])(
    'was a revert that `%s` undid, so logging the tick keeps it done',
    (revert) => {
      const { box, arrives, syncAndPush } = start(done);
      arrives(`${work('a line')} && ${REVERT} HEAD && ${revert}`);
      syncAndPush();
      box.clone('ci').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
      expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
    },
  );

  test('is reverted and made anew, and a revert of a revert of that leaves the task done', () => {
    const { box, arrives } = start(done);
    arrives(work('a line'));
    arrives(`${TIDY} && ${REVERT} HEAD && ${TIDY} && ${REVERT} HEAD && ${REVERT} HEAD`);
    expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
  });

  test.each([
    ['a revert', `${REVERT} HEAD`],
    ['new work', work('a new line')],
  ])('was a revert, and the tick that %s brings back lands although its line is tidied at once', (_, again) => {
    const { box, arrives } = start(done);
    arrives(work('a new line'));
    arrives(`${REVERT} HEAD`);
    arrives(`${again} && ${drop('n-1')} && ${COMMIT} Tidy`);
    expect(box.status('n-1')).toBe('done');
  });

  test('was a revert, and its own revert lands in a clone that pulls both, once another has queued the task', () => {
    const { box, cloud, arrives } = start(done);
    arrives(work('a line'));
    cloud.sh(`${REVERT} HEAD && git push -q`);
    box.clone('ci').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
    expect(box.status('t-1')).toBe('queued');
    arrives(`${REVERT} HEAD`);
    expect(box.status('t-1')).toBe('done');
  });

  test('was a revert, so a third revert queues the task again', () => {
    const { box, arrives } = start(done);
    const statuses = [work('a new line'), ...Array(3).fill(`${REVERT} HEAD`)].map((line) => {
      arrives(line);
      return box.status('n-1');
    });
    expect(statuses).toEqual(['done', 'queued', 'done', 'queued']);
  });
});

test.each([
  ['commit', 'squash', 'after'],
  ['commit', 'squash', 'before'],
  ['commit', 'merge', 'after'],
  ['merge', 'squash', 'after'],
  ['merge', 'merge', 'before'],
])('under done: %s, an attempt that was reverted does not undo the %s of the real work %s it', (done, way, order) => {
  const { box, repo, cloud, arrives } = start(done);
  const host = new Host(box);
  cloud.sh(`git switch -qc try && ${work('a line')} && ${REVERT} HEAD && git push -q origin try && git switch -q main`);
  repo.sh(`git switch -qc real && echo real >code && ${tick('todo.md', 't-1')} && git add -A && git commit -qm Real`);
  repo.sh('git push -q origin real && git switch -q main');
  const merges = [() => host.accept('try', 'merge').code, () => host.accept('real', way).code];
  expect((order === 'after' ? merges : merges.toReversed()).map((merge) => merge())).toEqual([0, 0]);
  repo.sh('git pull -q && pkb-sync sync && git add -A && git commit -qm Log --allow-empty && git push -q');
  arrives(`git rm -qr devlog* && ${COMMIT} Tidy`);
  box.clone('ci', '--no-local').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
  expect(box.status('t-1')).toBe('done');
});

test('a revert that left the trunk before the tick was noticed queues the task, although the line is gone', () => {
  const { box, cloud, arrives } = start('merge');
  cloud.sh(`${work('a new line')} && git switch -qc undo && ${REVERT} HEAD && git switch -q main`);
  arrives(`${drop('n-1')} && ${COMMIT} Tidy`);
  expect(box.status('n-1')).toBe('done');
  arrives('git merge -q --no-edit undo');
  expect(box.status('n-1')).toBe('queued');
});

test.each([`${REVERT} HEAD~1`, `git revert -n HEAD~1 && git commit -qm 'Revert "Work" (#2)'`])(
  'a pull of `%s`, which finds no line left to change, queues the task until it is undone',
  (revert) => {
    const { box, arrives } = start('merge');
    arrives(`${work('a new line')} && ${drop('n-1')} && ${COMMIT} Tidy`);
    expect(box.status('n-1')).toBe('done');
    const statuses = [revert, `${REVERT} HEAD`, `${REVERT} HEAD`].map((line) => {
      arrives(line);
      return box.status('n-1');
    });
    expect(statuses).toEqual(['queued', 'done', 'queued']);
  },
);

test('work that was reverted and done again outlasts the pull of another revert', () => {
  const { box, arrives } = start('merge');
  arrives(work('a new line'));
  arrives(`${REVERT} HEAD && ${work('a new line')} && ${drop('n-1')} && ${COMMIT} Tidy`);
  arrives(`echo >noise && ${COMMIT} Noise && ${REVERT} HEAD`);
  expect([box.status('n-1'), box.evidenceCount('n-1')]).toEqual(['done', 1]);
});

test('a task that a branch has completed outlasts the revert of a second tick on the trunk', () => {
  const { box, repo, arrives } = start('commit');
  repo.sh(`git switch -qc real && ${tick('todo.md', 't-1')} && git commit -qam Real && git switch -q main`);
  arrives(`${work('a line')} && ${REVERT} HEAD`);
  expect(box.status('t-1')).toBe('done');
});

test('a tick that a merged branch took out within the same second lands', () => {
  const { box, arrives } = start('merge');
  const tidy = `git switch -qc pr && ${drop('n-1')} && ${COMMIT} Tidy && git switch -q main`;
  arrives(
    `export GIT_COMMITTER_DATE="$(date +%s) +0000" && ${work('a new line')} && ${tidy} && git merge -q --no-ff --no-edit pr`,
  );
  expect(box.status('n-1')).toBe('done');
});

test('the push of a revert passes, and queues the task', () => {
  const { box, repo } = start('merge');
  repo.sh(`${work('a line')} && git push -q && pkb-sync ready`);
  expect(box.status('t-1')).toBe('done');
  repo.sh(`${REVERT} HEAD && git push -q && pkb-sync ready`);
  expect(box.status('t-1')).toBe('queued');
});

test('so does the push of one that finds no line left to change', () => {
  const { box, repo, arrives } = start('merge');
  arrives(`${work('a new line')} && ${drop('n-1')} && ${COMMIT} Tidy`);
  expect(box.status('n-1')).toBe('done');
  repo.sh(`${REVERT} HEAD~1 && git push -q && pkb-sync ready`);
  expect(box.status('n-1')).toBe('queued');
});

test('tidying a ticked line away with the plan that it came with reverts nothing', () => {
  const { box, arrives } = start('merge');
  arrives(`echo plan >PLAN.md && echo '- [ ] PKB n-1 — New' >>todo.md && ${COMMIT} Plan`);
  arrives(`echo work >code && ${tick('todo.md', 'n-1')} && ${COMMIT} Work`);
  arrives(`rm PLAN.md && ${drop('n-1')} && ${COMMIT} Tidy`);
  expect(box.status('n-1')).toBe('done');
});

describe.each(['commit', 'merge'])('under done: %s, once a tick is logged and its line is gone', (done) => {
  /** Git stops at the line, and the user keeps the trunk's todo.md. */
  const revert = (target, message) =>
    `{ git revert -n ${target} || true; } && git checkout -q HEAD -- todo.md && git commit -q ${message}`;
  const UNRELATED = `echo >noise && ${COMMIT} Noise && ${REVERT} HEAD`;

  function logged(line = work('a line')) {
    const all = start(done);
    all.arrives(line);
    all.syncAndPush();
    let clones = 0;
    const syncInCi = () =>
      all.box.clone(`ci-${clones++}`).sh(`pkb-sync init --pkb ${all.box.pkb} >&2 && pkb-sync sync`);
    const statusAfter = (each) => {
      all.arrives(each);
      const afterPull = all.box.status('t-1');
      syncInCi();
      return [...new Set([afterPull, all.box.status('t-1')])].join(' then ');
    };
    return { ...all, syncInCi, statusAfter };
  }

  test.each([
    ['by name', '--no-edit', '--no-edit', '--no-edit'],
    ['by title', `-m 'Revert "Work" (#2)'`, `-m 'Reapply "Work" (#3)'`, `-m 'Revert "Reapply "Work" (#3)" (#4)'`],
  ])('its row follows reverts %s that change only code', (_, ...messages) => {
    const { statusAfter } = logged();
    const lines = messages.map((message, at) => revert(at === 0 ? 'HEAD~1' : 'HEAD', message));
    expect(lines.map(statusAfter)).toEqual(['queued', 'done', 'queued']);
  });

  test('a revert by title counts although a file of the work has changed since', () => {
    const { arrives, statusAfter } = logged(
      `seq 30 >CHANGES && ${COMMIT} Base && echo 31 >>CHANGES && ${work('a line')}`,
    );
    arrives(`sed 1d CHANGES >new && mv new CHANGES && ${COMMIT} Other`);
    expect(statusAfter(revert('HEAD~2', `-m 'Revert "Work" (#3)'`))).toBe('queued');
  });

  test('`sync` says nothing of reverted work, and `done` on the trunk closes it for good', () => {
    const { repo, syncInCi, statusAfter } = logged();
    expect(statusAfter(revert('HEAD~1', '--no-edit'))).toBe('queued');
    expect(syncInCi()).not.toContain('[x]');
    repo.ok('done', 't-1');
    expect(statusAfter(UNRELATED)).toBe('done');
  });

  test('an earlier revert that left the line ticked does not count', () => {
    const { statusAfter } = logged(`${work('a line')} && ${revert('HEAD', '--no-edit')}`);
    expect(statusAfter(UNRELATED)).toBe('done');
  });

  test.each([
    'Revert the code, for now',
    'Undo a part\n\nThis reverts commit $(git rev-parse HEAD~1) for one file only',
  ])('a commit that says %j is no revert of it', (message) =>
    expect(logged().statusAfter(`git rm -q code && git commit -qm "${message}"`)).toBe('done'),
  );

  test('tidying the devlog away, reverting that and doing it again reverts nothing', () => {
    const { statusAfter } = logged();
    const lines = [`git rm -qr devlog* && ${COMMIT} Tidy`, `${REVERT} HEAD`, `${REVERT} HEAD`];
    expect(lines.map(statusAfter)).toEqual(['done', 'done', 'done']);
  });
});

describe('a pull request with no hooks', () => {
  const CHECK = "echo '  - verify: `false`'";
  const merged = (way, line) => {
    const all = start('merge');
    all.cloud.sh(`git switch -qc pr && ${line} && git push -q origin pr && git switch -q main`);
    expect(new Host(all.box).accept('pr', way).code).toBe(0);
    return all;
  };

  test.each([
    [
      'n-1',
      `${TICKS['a new spec'][1]} && ${CHECK} >>${NEW_SPEC} && mv openspec/changes/new openspec/changes/x && ${COMMIT} Work && ${ARCHIVE}`,
    ],
    ['s-1', `${TICKS['a spec'][1]} && ${CHECK} >>${SPEC} && ${ARCHIVE}`],
  ])('that brings a failing check into the archive does not complete %s', (id, line) => {
    const { box, repo } = merged('squash', `${line} && ${COMMIT} Archive`);
    repo.sh('git pull -q && pkb-sync sync');
    box.clone('ci', '--depth', '1').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
    expect(box.status(id)).toBe('queued');
  });

  test.each([
    ['a line', 'git pull -q'],
    ['a line', 'true'],
    ['a new line', 'git pull -q'],
  ])('that ticks and deletes %s is queued after `%s` and its revert', (name, between) => {
    const { box, repo, arrives } = merged('merge', `${work(name)} && ${LEAVINGS[name]} && ${COMMIT} Tidy`);
    repo.sh(between);
    arrives(`${REVERT} -m1 HEAD`);
    const afterPull = box.status(TICKS[name][0]);
    repo.ok('sync');
    expect([afterPull, box.status(TICKS[name][0])]).toEqual(['queued', 'queued']);
  });

  test.each(['merge', 'squash'])('that tidies a line and reverts something else leaves it done after a %s', (way) => {
    const { box, repo, cloud, arrives } = start('commit');
    arrives(work('a line'));
    cloud.sh(
      `git switch -qc pr && echo >blue && ${COMMIT} Blue && ${REVERT} HEAD && ${drop('t-1')} && ${COMMIT} Tidy && git push -q origin pr`,
    );
    new Host(box).accept('pr', way);
    repo.sh('git pull -q && pkb-sync sync');
    expect([box.status('t-1'), box.evidenceCount('t-1')]).toEqual(['done', 1]);
  });

  test('that is discarded by its merge completes nothing', () => {
    const { box, repo, arrives } = start('commit');
    arrives(
      `git switch -qc pr && ${work('a new line')} && git switch -q main && git merge -q -s ours --no-ff --no-edit pr`,
    );
    repo.ok('sync');
    expect(box.status('n-1')).toBe('queued');
  });

  test('is seen as reverted whatever `log.diffMerges` says', () => {
    const { box, repo, arrives } = start('commit');
    repo.git('config', 'log.diffMerges', 'cc');
    arrives(work('a line'));
    arrives(
      `git switch -qc pr && ${REVERT} HEAD && git commit -q --amend -m Undo && git switch -q main && git merge -q --no-ff --no-edit pr`,
    );
    expect(box.status('t-1')).toBe('queued');
  });
});

test.each([
  ['a comment', 'todo.md', '<!--', '-->'],
  ['a code block', 'docs/tasks.md', '```', '```'],
])('a ticked box in %s completes nothing, also when it is deleted', (_, file, before, after) => {
  const { box, repo } = start('commit');
  repo.sh(`mkdir docs && touch ${file} && cp ${file} ../old`);
  repo.append(file, `\n${before}\n- [x] PKB n-1 — New\n${after}\n`);
  repo.sh(
    `${COMMIT} Legend && echo >code && ${COMMIT} Code && git push -q && cp ../old ${file} && ${COMMIT} Tidy && git push -q && pkb-sync sync`,
  );
  expect(box.status('n-1')).toBe('queued');
});

test('deleting a finished spec with its papers reverts nothing', () => {
  const { box, arrives } = start('commit');
  arrives(`${TICKS['a new spec'][1]} && echo Why >openspec/changes/new/proposal.md && ${COMMIT} Spec`);
  arrives(`git rm -qr openspec/changes/new && ${COMMIT} Tidy`);
  expect(box.status('n-1')).toBe('done');
});

test('`sync` logs the ticks of any number of specs that were put away', () => {
  const { repo } = start('commit');
  const one = `mkdir openspec/changes/c$n && echo "- [x] Step $n" >openspec/changes/c$n/tasks.md && ${COMMIT} Work && git mv openspec/changes/c$n openspec/changes/archive && ${COMMIT} Archive`;
  repo.sh(`mkdir openspec/changes/archive && for n in $(seq 22); do ${one}; done && pkb-sync sync`);
  expect(repo.logged()).toHaveLength(22);
});

describe('where git ignores the devlog', () => {
  function ignoring() {
    const box = new Sandbox();
    box.addRow('t-1', { title: 'One' });
    const files = { '.gitignore': 'devlog.md\nprivate.md\n', '.pkb-sync.yaml': 'todo: [todo.md, private.md]\n' };
    return { box, repo: box.repo('- [ ] PKB t-1 — One\n', { files }) };
  }

  test('work that a removed worktree finished is not called abandoned', () => {
    const { box, repo } = ignoring();
    repo.worktree('side').sh(`${tick('todo.md', 't-1')} && git commit -qam Work`);
    repo.sh('git merge -q side && git worktree remove ../side && git branch -qd side && git push -q');
    expect([box.status('t-1'), repo.kinds('status')]).toEqual(['done', []]);
  });

  test('a task of a private file goes back to that file, although it was deleted', () => {
    const { repo } = ignoring();
    repo.write('private.md', '- [x] Secret\n  - a note\n');
    repo.sh('pkb-sync sync && rm private.md && pkb-sync reopen Secret');
    expect([repo.dirty(), repo.read('private.md')]).toEqual([
      '',
      expect.stringContaining('- [ ] Secret\n  - a note\n'),
    ]);
  });
});

test("a sparse clone's `doctor --fix` leaves the attributes of the hooks that it lacks", () => {
  const box = new Sandbox();
  const repo = box.repo('', { files: { 'package.json': '{}\n' } });
  const sparse = box.clone('sparse', '--sparse');
  sparse.cli('doctor', '--fix');
  expect([repo.read('.gitattributes'), sparse.dirty()]).toEqual([expect.stringContaining('/.husky/* eol=lf'), '']);
});
