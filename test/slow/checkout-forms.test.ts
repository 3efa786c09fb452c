import { describe, expect, test } from 'vitest';
import { appendEntries } from '../../src/devlog/append.js';
import { count, lacks, ROT13, Sandbox, THREE_TASKS, threeTasks } from '../support/sandbox.js';

const HISTORY = appendEntries(null, [{ meta: { id: 'old', date: '2020-01-01' }, text: '- [x] Long ago\n' }]);
const REFUSING = { '.git/hooks/commit-msg': '#!/bin/sh\n! grep -q refuse "$1"\n' };
const flags = (repo) => repo.git('ls-files', '-v');

describe('a sparse checkout', () => {
  function outsideTheCone(config, files) {
    const start = threeTasks({ files: { ...REFUSING, '.pkb-sync.yaml': config, 'src/a': '', ...files } });
    start.repo.git('sparse-checkout', 'set', 'src');
    return start;
  }

  test.each([
    'git commit -am work',
    'git commit -am refuse; git commit todo.md -m work',
    'git update-index --no-skip-worktree docs/devlog.md && git commit todo.md -m work',
    'pkb-sync checkpoint && git commit todo.md -m work',
    'git sparse-checkout reapply --sparse-index && git commit -am work',
  ])('keeps the history of a devlog outside the cone: %s', (line) => {
    const { box, repo } = outsideTheCone('devlog: docs/devlog.md\n', { 'docs/devlog.md': HISTORY });
    repo.tick('One');
    repo.sh(line);
    expect([box.status('t-1'), repo.dirty(), repo.logged()]).toEqual(['done', '', ['done Long ago', 'done One']]);
    repo.sh('git sparse-checkout disable && git commit --allow-empty -am later');
    expect(repo.show('HEAD:docs/devlog.md')).toMatch(/Long ago[\s\S]*One/);
  });

  describe.each(['docs/devlog.md', 'docs/{entry}.md'])('with %s outside the cone', (devlog) => {
    function archived(line) {
      const start = outsideTheCone(`devlog: ${devlog}\n`, { 'docs/devlog.md': HISTORY });
      start.repo.replace('[ ] PKB t-1 — One\n', '[x] PKB t-1 — One\n  - my note\n');
      start.repo.sh(`git commit -am work && ${line}`);
      return start;
    }
    const committed = (repo) => repo.trySh('git grep -h -e "my note" -e "t-1" HEAD').stdout;

    test.each([
      'git reset HEAD~ && git commit -am again',
      'git sparse-checkout reapply && git reset HEAD~ && git commit -am again',
      'git sparse-checkout reapply && git reset HEAD~ && git checkout -b side && git commit --allow-empty -m code && git commit todo.md -m again',
      'git sparse-checkout reapply && git reset HEAD~ && pkb-sync sync && git commit -am again',
    ])('a mixed reset loses no task: %s', (line) => {
      const { box, repo } = archived(line);
      expect([committed(repo), repo.dirty(), box.evidenceCount('t-1')]).toEqual([
        '- [x] PKB t-1 — One\n  - my note\n',
        '',
        1,
      ]);
    });

    test.each([
      ['--mixed', ['done Long ago', 'done Quick']],
      ['--hard', ['done Long ago']],
    ])('a task that one commit wrote and ticked, after `git reset %s`', (kind, logged) => {
      const { repo } = outsideTheCone(`devlog: ${devlog}\n`, { 'docs/devlog.md': HISTORY });
      repo.sh('echo "- [x] Quick" >> todo.md && echo code > src/a && git commit -am work');
      repo.sh(`git sparse-checkout reapply && git reset ${kind} HEAD~ && pkb-sync checkpoint`);
      expect([repo.logged(), repo.read().includes('Quick')]).toEqual([logged, false]);
    });

    test.each([
      ['git reset HEAD~', ['done Long ago', 'done Quick']],
      ['git reset --soft HEAD~ && git reset', ['done Long ago', 'done Quick']],
      ['git reset --hard HEAD~ && git reset', ['done Long ago']],
      ['git reset HEAD~ && git reset --hard && git clean -fd', ['done Long ago']],
      ['git reset --soft HEAD~ && git reset --hard $(git commit-tree -m other HEAD^{tree})', ['done Long ago']],
    ])('the same in a commit with no other file, after `%s`', (line, logged) => {
      const { repo } = outsideTheCone(`devlog: ${devlog}\n`, { 'docs/devlog.md': HISTORY });
      repo.sh(`echo "- [x] Quick" >> todo.md && git commit -am work && git sparse-checkout reapply && ${line}`);
      expect(repo.logged()).toEqual(logged);
      repo.ok('checkpoint');
      expect([repo.logged(), repo.read()]).toEqual([logged, THREE_TASKS]);
    });

    test('a task that is deleted after a hard reset gets no entry', () => {
      const { repo } = archived('git reset --hard HEAD~ && echo "- [ ] Four" >> todo.md && git commit -am four');
      repo.replace(/.*One\n/, '');
      repo.git('commit', '-am', 'deleted');
      expect(committed(repo)).toBe('');
    });
  });

  describe.each(['docs/devlog.md', 'docs/{entry}.md'])('with %s outside the cone, and no hook on resets', (devlog) => {
    const [ONE, QUICK] = ['sed -i.old "/One/s/ ]/x]/" todo.md', 'echo "- [x] Quick" >> todo.md'];
    const CODE = 'echo code > src/a';
    const EDIT = 'echo "- [ ] Four" >> todo.md && git commit -am four';
    const UPSTREAM = 'git branch up $(git commit-tree -p HEAD -m up HEAD^{tree})';
    function undone(tick, line) {
      const files = { 'docs/devlog.md': HISTORY, '.git/hooks/post-index-change': '#!/bin/sh\n' };
      const { repo } = outsideTheCone(`devlog: ${devlog}\n`, files);
      return { repo, out: repo.sh(`${tick} && git commit -am work && git sparse-checkout reapply && ${line}`) };
    }

    test.each([
      'git commit -am again',
      `for n in $(seq 40); do git commit -n --allow-empty -m $n; done && git commit -am again`,
      `${UPSTREAM} && git checkout up && git commit -am again`,
      `${UPSTREAM} && git rebase --autostash up && echo more > src/a && git commit -am again`,
      'git stash && sed -i.old "/Three/s/ ]/x]/" todo.md && git commit -am three && git sparse-checkout reapply && git stash pop && git commit -am again',
      `git commit -nam again && ${UPSTREAM} && git merge up && pkb-sync checkpoint && git add --sparse docs && git commit -m log`,
    ])('a mixed reset loses no task: %s', (line) => {
      const { repo } = undone(`${ONE} && ${CODE}`, `git reset HEAD~ && ${line}`);
      expect([repo.git('grep', '-h', 't-1', 'HEAD'), repo.git('diff', 'HEAD')]).toEqual(['- [x] PKB t-1 — One\n', '']);
    });

    test('a task that one commit wrote and ticked is logged where its work is still there', () => {
      const { repo } = undone(`${QUICK} && ${CODE}`, `git reset HEAD~ && ${EDIT}`);
      expect(repo.logged().sort()).toEqual(['done Long ago', 'done Quick']);
    });

    test.each([
      ['Quick', QUICK, 'git reset HEAD~'],
      ['Quick', `${QUICK} && ${CODE}`, 'git reset HEAD~ && echo other > src/a'],
      ['Quick', `${QUICK} && ${CODE}`, 'git reset --hard HEAD~ && echo other > src/a'],
      ['One', `${ONE} && ${CODE}`, 'git reset --hard HEAD~ && sed -i.old /One/d todo.md'],
    ])('%s comes back open, and only once, where its work may be gone: %s, %s', (word, tick, line) => {
      const { repo, out } = undone(tick, `${line} && ${EDIT}`);
      expect([out, repo.read(), repo.show().includes(word), repo.logged()]).toEqual([
        expect.stringContaining('is back in todo.md, open'),
        expect.stringMatching(`- \\[ ] .*${word}`),
        false,
        ['done Long ago'],
      ]);
      repo.sh(`git checkout todo.md && ${EDIT}`);
      expect([repo.read().includes(word), repo.logged()]).toEqual([false, ['done Long ago']]);
    });

    test.each([
      `${EDIT} && sed -i.old /One/d todo.md && git commit -am deleted`,
      `git checkout -b side && sed -i.old /One/d todo.md && git commit -nam deleted && git reset --hard main && ${EDIT}`,
    ])('a hard reset brings nothing back: %s', (line) => {
      const { repo } = undone(ONE, `git reset --hard HEAD~ && ${line}`);
      expect([repo.logged(), repo.git('diff', 'HEAD')]).toEqual([['done Long ago'], '']);
    });
  });

  test("resets are watched in a linked worktree under husky, and `uninstall` takes the watcher out of git's folder", () => {
    const files = { 'package.json': '{}', '.pkb-sync.yaml': 'devlog: docs/devlog.md\n', 'docs/devlog.md': HISTORY };
    const side = threeTasks({ files }).repo.worktree('side');
    side.sh('git sparse-checkout set .husky && echo "- [x] Quick" >> todo.md && git commit -am work');
    side.sh('git sparse-checkout reapply && git reset HEAD~');
    expect([side.has('.husky/_/post-index-change'), side.logged()]).toEqual([true, ['done Long ago', 'done Quick']]);

    const { repo } = outsideTheCone('version: 1\n', {});
    const isWatchedAfter = (line) => {
      repo.sh(line);
      return repo.has('.git/hooks/post-index-change');
    };
    const commit = 'git commit --allow-empty -m work';
    expect([commit, 'pkb-sync uninstall', `pkb-sync install && ${commit}`].map(isWatchedAfter)).toEqual([
      true,
      false,
      true,
    ]);
  });

  test.each(['docs/devlog.md', 'docs/{entry}.md'])('an ignored %s outlives the folder that git deletes', (devlog) => {
    const { repo } = threeTasks({
      files: { '.pkb-sync.yaml': `devlog: ${devlog}\n`, '.gitignore': 'docs/*.md\n', 'docs/a': '', 'src/a': '' },
    });
    for (const [word, line] of [
      ['One', 'set src'],
      ['Two', 'reapply'],
    ]) {
      repo.tick(word);
      repo.sh(`git commit -am work && git sparse-checkout ${line}`);
      expect(repo.has('docs')).toBe(false);
    }
    expect([repo.logged().sort(), repo.push(), repo.git('ls-files', 'docs')]).toEqual([
      ['done One', 'done Two'],
      expect.objectContaining({ code: 0, out: '' }),
      'docs/a\n',
    ]);
  });

  test('`add` and `init` keep the tasks of a todo.md outside the cone', () => {
    const { repo } = outsideTheCone('todo: plan/todo.md\n', { 'plan/todo.md': THREE_TASKS });
    repo.sh(
      'pkb-sync init && pkb-sync add Four && pkb-sync done t-1 && git commit -m work && git sparse-checkout disable',
    );
    expect([repo.json('list').tasks.map(({ title }) => title), repo.logged(), repo.dirty()]).toEqual([
      ['Two', 'Three', 'Four'],
      ['done One'],
      '',
    ]);
  });

  test('a command leaves a devlog outside the cone unstaged, as it leaves todo.md', () => {
    const { repo } = outsideTheCone('devlog: docs/devlog.md\n', { 'docs/devlog.md': HISTORY });
    repo.ok('reopen', 'Long ago');
    expect(repo.git('diff', '--cached')).toBe('');
    repo.git('commit', '-am', 'back');
    expect(repo.show('HEAD:docs/devlog.md')).toMatch(/\[x\] Long ago[\s\S]*Reopened/);
  });

  test('a filter that is named outside the cone still hides a new entry', () => {
    const { repo } = outsideTheCone('devlog: logs/{month}.md\n', { 'logs/.gitattributes': '*.md filter=rot13\n' });
    repo.tick('One');
    repo.sh(`${ROT13} && git commit -am work`);
    expect(repo.git('show', '--format=', 'HEAD', '--', 'logs')).toMatch(/^\+- \[k\] CXO g-1/m);
  });
});

describe.skipIf(lacks('git-crypt'))('git-crypt', () => {
  function encrypted(pattern, config, files = {}) {
    const { box, repo } = threeTasks({ files: { '.pkb-sync.yaml': config, ...files } });
    repo.sh(`git-crypt init && git-crypt export-key ../key && echo '${pattern} filter=git-crypt' >> .gitattributes`);
    repo.sh('git add --renormalize . && git commit -n --amend -am start && git push -f --no-verify');
    return { box, repo };
  }

  test.each([
    ['logs/**', 'devlog: logs/{month}.md\n', {}],
    ['devlog.md', '', { 'devlog.md': HISTORY }],
    ['*.md', '', {}],
  ])('on %s, no entry is pushed in plain text, and a clone with the key reads it', (pattern, config, files) => {
    const { box, repo } = encrypted(pattern, config, files);
    repo.tick('One');
    expect(repo.sh('git commit -qam work && git push -q')).toMatch(/^pkb-sync: \[x\] One → \S+, t-1 done\n$/);
    expect([repo.dirty(), repo.trySh('git grep -a "x] PKB" HEAD').code]).toEqual(['', 1]);
    const mate = box.clone('mate');
    mate.sh('git-crypt unlock ../key');
    expect(mate.logged()).toEqual([...('devlog.md' in files ? ['done Long ago'] : []), 'done One']);
  });

  test('encrypted files merge by task, and the gate reads them', () => {
    const { repo } = encrypted('*.md', '');
    repo.tick('One');
    repo.sh('git commit -am one && git checkout -b side HEAD~1');
    repo.tick('Two', '~');
    repo.sh('git commit -am two && git merge --no-edit main');
    expect([repo.logged().sort(), repo.dirty()]).toEqual([['done One', 'superseded Two'], '']);
    expect(repo.push().out).toContain('undecided: t-2');
  });

  test('a locked clone archives nothing, and says why', () => {
    const { box } = encrypted('logs/**', 'devlog: logs/{month}.md\n');
    const mate = box.clone('mate');
    mate.ok('init', '--pkb', box.pkb);
    mate.tick('One');
    expect([mate.cli('checkpoint').code, mate.has('logs')]).toEqual([2, false]);
    expect(mate.commit()).toMatch(
      /nothing was archived. logs\/\S+ goes through git's filter "git-crypt".* Run `git-crypt unlock`/,
    );
    expect([mate.git('ls-files', 'logs'), count(mate.show(), '[x]')]).toEqual(['', 1]);
  });
});

test.each(['git config filter.k.smudge cat && echo "devlog.md filter=k"', 'echo "* filter=k"'])(
  'a filter that hides nothing stops nothing: %s',
  (line) => {
    const { box, repo } = threeTasks();
    repo.tick('One');
    repo.sh(`${line} >> .gitattributes && git commit -am work`);
    expect(box.status('t-1')).toBe('done');
  },
);

describe('a devlog that git ignores', () => {
  const withPrivateDevlog = () =>
    threeTasks({ files: { ...REFUSING, '.gitignore': 'devlog.md\n', 'devlog.md': 'Private prose.\n' } });

  test.each([
    'git commit -am work',
    'git add todo.md && pkb-sync checkpoint && git commit -m work',
    'git commit -am refuse; git commit todo.md -m work',
  ])('gets the entry and is never staged: %s', (line) => {
    const { box, repo } = withPrivateDevlog();
    repo.tick('One');
    repo.sh(`${line} && git commit --allow-empty -am later`);
    expect([repo.git('log', '--', 'devlog.md'), repo.git('ls-files', 'devlog.md'), repo.dirty()]).toEqual(['', '', '']);
    expect([repo.logged(), box.status('t-1'), repo.show().includes('One')]).toEqual([['done One'], 'done', false]);
    expect(repo.push()).toMatchObject({ code: 0, out: '' });
  });

  test("gets a staged task that the work tree no longer has, and keeps it out of other branches' pushes", () => {
    const { repo } = withPrivateDevlog();
    repo.git('checkout', '-b', 'side');
    repo.append('todo.md', '- [~] PKB t-9 Mine\n  - only staged\n');
    repo.sh('git add todo.md && git restore -s HEAD -W todo.md && git commit -m work');
    expect([repo.read('devlog.md'), repo.kinds()]).toEqual([expect.stringContaining('only staged'), ['unknown-id']]);
    expect(repo.sh('git checkout -q main && git commit -q --allow-empty -m code && git push -q')).toBe('');
  });

  test('its echo waits through an outage, and a line deleted after an aborted commit is not echoed', () => {
    const { box, repo } = withPrivateDevlog();
    const restore = box.outage();
    repo.tick('One');
    repo.commit();
    expect(repo.push().code).toBe(1);
    restore();
    repo.tick('Two');
    repo.trySh('git commit -am refuse');
    repo.replace(/.*Two\n/, '');
    repo.git('commit', '--no-verify', '-am', 'deleted');
    expect([box.status('t-1'), box.status('t-2'), repo.logged()]).toEqual(['done', 'queued', ['done One']]);
  });
});

describe('a task file that git does not track', () => {
  const SECRET = '- [x] PKB t-9 Secret\n- [x] Secret too\n';

  test.each([
    ['todo: [todo.md, private.md]', 'private.md'],
    ['todo: private.md', 'private.md'],
    ['keep: private.md', 'private.md'],
    ['todo: "**/todo.md"', 'scratch/todo.md'],
    ['todo: "**/todo.md"\ndevlog: log/{entry}.md', 'scratch/todo.md'],
    ['keep: specs/*/tasks.md', 'specs/new/tasks.md'],
  ])('under %j, the text of %s reaches no devlog', (config, name) => {
    const { box, repo } = threeTasks({ files: { '.pkb-sync.yaml': `${config}\n`, '.gitignore': 'private.md\n' } });
    box.addRow('t-9');
    repo.write(name, SECRET);
    repo.sh('pkb-sync checkpoint && pkb-sync sync && echo "- [x] Public" >> todo.md && git commit -am work');
    expect([repo.sh('grep -rl Secret --exclude-dir=.git .'), repo.read(name)]).toEqual([`./${name}\n`, SECRET]);
    expect([box.status('t-9'), repo.kinds('status')]).toEqual(['done', []]);
  });

  test('is archived once it is added, or where the devlog is ignored too', () => {
    const { repo } = threeTasks({ files: { '.pkb-sync.yaml': 'todo: [todo.md, a.md, b.md]\n' } });
    repo.sh('echo "- [x] A" > a.md && echo "- [x] B" > b.md && git add a.md');
    expect([repo.ok('sync'), repo.logged()]).toEqual([expect.stringContaining('Git does not track b.md'), ['done A']]);
    repo.sh('git rm --cached devlog.md && echo devlog.md > .gitignore && pkb-sync sync');
    expect(repo.logged()).toEqual(['done A', 'done B']);
  });
});

test.each([
  '--skip-worktree todo.md devlog.md',
  '--assume-unchanged todo.md devlog.md',
  '--skip-worktree devlog.md --assume-unchanged devlog.md',
])('the flags of `update-index %s` stay, through an aborted commit and a good one', (options) => {
  const { box, repo } = threeTasks({ files: REFUSING });
  repo.tick('One');
  repo.sh(`git add todo.md && git update-index ${options}`);
  repo.append('devlog.md', '\nLocal edit.\n');
  const before = flags(repo);
  expect([repo.trySh('git commit -m refuse').code, flags(repo)]).toEqual([1, before]);
  repo.sh('git commit -m work && git commit --allow-empty -am later');
  expect([flags(repo), box.status('t-1'), repo.dirty()]).toEqual([before, 'done', '']);
  expect([/One/.test(repo.show('HEAD:devlog.md')), /Local edit/.test(repo.show('HEAD:devlog.md'))]).toEqual([
    true,
    false,
  ]);
  expect(repo.read('devlog.md')).toMatch(/Local edit[\s\S]*One/);
});

describe('links', () => {
  test.each([
    ['ln -s notes/t.md todo.md && ln -s notes/log.md devlog.md', []],
    ['ln -s notes plan', ['--todo', 'plan/t.md', '--devlog', 'plan/log.md']],
  ])('after `%s`, a tick in the target is archived, echoed and gated', (line, options) => {
    const box = new Sandbox();
    for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
    const repo = box.emptyRepo();
    repo.write('notes/t.md', THREE_TASKS);
    repo.sh(line);
    repo.ok('init', '--pkb', box.pkb, ...options);
    repo.commit();
    repo.tick('One', 'x', 'notes/t.md');
    repo.tick('Two', '~', 'notes/t.md');
    repo.commit();
    expect([box.status('t-1'), repo.dirty(), repo.show('HEAD:notes/log.md').includes('One')]).toEqual([
      'done',
      '',
      true,
    ]);
    expect([repo.cli('doctor').code, repo.git('check-attr', 'merge', 'notes/t.md')]).toEqual([
      0,
      expect.stringContaining('pkb-sync-todo'),
    ]);
    repo.sh(/ or: (.*)/.exec(repo.push().out)[1]);
    expect([repo.push().code, repo.dirty()]).toEqual([0, '']);
  });

  test.each([
    ['../home/t.md', 'todo.md', 'todo.md is a link that leads out of the repository'],
    ['.env', 'devlog.md', 'devlog.md is a link to .env, which names a dot-file'],
  ])('a link to %s is refused by name', (target, name, message) => {
    const { repo } = threeTasks();
    repo.sh(`mv ${name} ${target} && ln -s ${target} ${name}`);
    repo.tick('One');
    const before = repo.read(target);
    expect(repo.cli('doctor')).toMatchObject({ code: 1, out: expect.stringContaining(message) });
    expect([repo.sh('git commit -am work'), repo.read(target)]).toEqual([expect.stringContaining(message), before]);
  });
});
