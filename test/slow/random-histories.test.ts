import { renameSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTodo } from '../../src/todo/summary.js';
import { Host, WAYS } from '../support/host.js';
import { count, firstFix, ROT13, Sandbox, snapshot } from '../support/sandbox.js';

const [RUNS, ROUNDS] = process.env.PKB_SYNC_TEST_LONG ? [150, 2] : [2, 1];
/** A round takes each of these once, in a random order. */
const ACTIONS =
  'tick tick tick supersede add stage commit commit commitStaged commitOther noVerify abort amend resetHard resetSoft resetMixed revert branch switch merge rebase outage push staleRewrite stash hookless pullRequest'.split(
    ' ',
  );
const OUTAGE_STEPS = 6;
/** By the config's `done`. */
const DEVLOGS = { commit: 'docs/devlog.md', merge: 'docs/{month}/{entry}.md' };
const HEADER = '\ufeff# Todo\r\n\r\n<!-- mine -->\r\n\r\n';
const item = (id) => `- [ ] PKB ${id} Task\r\n  - note of ${id}.\r\n`;

const ADD_ALL = 'git add --sparse --ignore-removal .';

const tasksIn = (text) => parseTodo(text).tasks;
const idsIn = (text, ...states) =>
  tasksIn(text).flatMap(({ pkbId, state }) => (states.length === 0 || states.includes(state) ? pkbId : []));

/** The ids of the entries of ticks, or of one task's. */
const entriesIn = (text, id = '\\S+') =>
  [...text.matchAll(new RegExp(`"id":"(\\w+)".*\\s+- \\[x] PKB ${id} `, 'g'))].map(([, entry]) => entry);

/** Each seed takes the next of these. */
const CHECKOUTS = {
  'a plain checkout': 'true',
  'a sparse cone that leaves the devlog out': 'git sparse-checkout set src',
  'a filter': `${ROT13} && echo '*.md filter=rot13' >> .gitattributes && git add --renormalize . && git commit -n --amend -am start && git push -f --no-verify`,
};

/** What a user has done, kept apart from the product's own records. */
class Model {
  box = new Sandbox();
  ids = ['t-0', 't-1', 't-2', 't-3', 't-4', 't-5'];
  branches = ['main'];
  made = 0;
  /** Rows whose [x] has been in some commit. Only these may be done. */
  committed = new Set();
  /** Of those, the ones that have been on the trunk. Under `done: merge`, only these may be done. */
  landed = new Set();
  waived = new Set();
  /** The entries that a revert took out. Once the trunk has that, a branch's copy counts again only when it lands. */
  reverted = new Set();
  /** Their tasks. The trunk's revert queues one again, so it may be completed again. */
  undone = new Set();
  /** Tasks that a commit with no hook took out, leaving their entries uncommitted. They are still checked. */
  stranded = new Set();
  /** Of those, the ones whose entries the user committed, and then left for a commit that lacks both: a deletion by hand. */
  takenBack = new Set();
  /** How often each row was reopened, and so may be completed again. */
  reopenings = new Map();
  /** For how many more steps the PKB is away. */
  awayFor = 0;
  /** todo.md as an editor held it before the last commit. */
  buffer = null;
  repo;
  host;
  isSparse;

  constructor(
    checkout,
    public mode,
  ) {
    for (const id of this.ids) this.box.addRow(id);
    this.repo = this.box.repo(HEADER + this.ids.map(item).join(''), {
      files: {
        '.git/hooks/commit-msg': '#!/bin/sh\n! grep -q refuse "$1"\n',
        '.pkb-sync.yaml': `done: ${mode}\ndevlog: ${DEVLOGS[mode]}\n`,
      },
    });
    this.repo.sh(CHECKOUTS[checkout]);
    this.isSparse = CHECKOUTS[checkout].includes('sparse');
    this.location = this.box.pkb;
  }

  devlog = () =>
    this.isSparse || !this.repo.has('docs')
      ? this.repo.sh('for f in $(git ls-files -co docs); do cat $f 2>/dev/null || git cat-file --filters :$f; done')
      : Buffer.from(Object.values(snapshot(this.repo.path('docs'))).join(''), 'latin1').toString();
  files = () => this.repo.read() + this.devlog();
  filesAt = (revision) =>
    this.repo.sh(
      `for f in todo.md $(git ls-tree -r --name-only ${revision} docs); do git cat-file --filters ${revision}:$f; done`,
    );
  branch = () => this.repo.read('.git/HEAD').trim().replace('ref: refs/heads/', '');
  /** Through the filter, if there is one. */
  show = (name = 'HEAD:todo.md') => this.repo.git('cat-file', '--filters', name);
  isClean = () => this.repo.dirty() === '';
  hasParent = () => this.repo.trySh('git rev-parse -q --verify HEAD~1').code === 0;

  head = () => this.repo.git('rev-parse', 'HEAD');
  marks = () => new Set(tasksIn(this.files()).map(({ pkbId, state }) => pkbId + state));
  otherBranch(n) {
    const others = this.branches.filter((each) => each !== this.branch());
    return others.at(-1 - (n % others.length)) ?? this.branch();
  }

  /** Whether the work changes what `look` gives. */
  changes(look, work) {
    const before = look();
    work();
    return look() !== before;
  }

  mark(n, mark) {
    if (idsIn(this.repo.read(), 'active').length === 0) this.actions.add();
    const open = idsIn(this.repo.read(), 'active');
    return this.changes(this.repo.read, () => this.repo.tick(open[n % open.length], mark));
  }

  /** Promises 1 and 4: a commit is never refused, and moves tasks without losing or resolving any. */
  commits(line) {
    const before = this.marks();
    this.buffer = this.repo.read();
    const hasMoved = this.changes(this.head, () => this.repo.sh(line));
    // A line that the devlog holds already goes with no second entry.
    expect(this.marks()).toEqual(before);
    const inHead = this.noteCommitted();
    if (/--no-verify|hooksPath/.test(line)) for (const id of this.missingFrom(inHead)) this.stranded.add(id);
    return hasMoved;
  }

  /** Of the tasks that the first commit has. */
  missingFrom(text) {
    return this.ids.slice(0, 6).filter((id) => !text.includes(`PKB ${id} `) && !this.takenBack.has(id));
  }

  /** For a move to a commit that may lie between a stranded task's line and its entry. */
  goesBack(move) {
    const hasMoved = move();
    for (const id of this.missingFrom(this.files())) if (this.stranded.has(id)) this.takenBack.add(id);
    return hasMoved;
  }

  /** A conflict is given up, as a user might. */
  combines(line, abort) {
    if (!this.isClean()) this.commits(`${ADD_ALL} && git commit -qm before --allow-empty`);
    return this.changes(
      () => this.head() + this.branch(),
      () => this.repo.trySh(line).code === 0 || this.repo.trySh(abort),
    );
  }

  /** Promise 1: only a hard reset may take a task or a mark away. */
  resets(kind, n) {
    if (n % 2) this.commitTick(n);
    if (!this.hasParent()) return false;
    const before = this.marks();
    const hasMoved = this.changes(this.head, () => this.repo.git('reset', '-q', kind, 'HEAD~1'));
    if (kind !== '--hard') expect([...this.marks()]).toEqual(expect.arrayContaining([...before]));
    return hasMoved;
  }

  commitTick(n) {
    this.mark(n, 'x');
    this.commits('git commit -qam tick');
  }

  /** Leaves a new branch, with a tick that this one lacks. */
  diverge() {
    const here = this.branch();
    this.combines('true', 'true');
    this.actions.branch();
    this.commitTick(0);
    this.combines(`git checkout -q ${here}`, 'true');
  }

  movePkb(target) {
    renameSync(this.box.pkb, target);
    this.box.pkb = target;
  }

  get isAway() {
    return this.box.pkb !== this.location;
  }

  /** An action that had no effect is given what it lacked, and must then have one. */
  take(action, n) {
    if (this.isAway && this.awayFor-- === 0) this.movePkb(this.location);
    if (this.actions[action](n)) return;
    this.checkPromises();
    if (['switch', 'merge', 'rebase'].includes(action)) this.diverge();
    else {
      this.actions.add();
      if (action !== 'stage') this.commitTick(idsIn(this.repo.read(), 'active').length - 1);
    }
    expect(this.actions[action](0), `${action} had no effect`).toBe(true);
  }

  /** Each says whether it had an effect. */
  actions = {
    tick: (n) => this.mark(n, 'x'),
    supersede: (n) => this.mark(n, '~'),
    add: () => {
      const id = `t-${this.ids.length}`;
      this.ids.push(id);
      this.box.addRow(id);
      return this.changes(this.repo.read, () => this.repo.append('todo.md', item(id)));
    },
    stage: () =>
      this.changes(
        () => this.show(':todo.md'),
        () => this.repo.git('add', 'todo.md'),
      ),
    commit: (n) => {
      const hasMoved = this.commits(`git commit -q --allow-empty -m work ${n % 2 ? '-a' : 'todo.md'}`);
      expect(this.repo.git('diff', 'HEAD', '--', 'todo.md')).toBe('');
      return hasMoved;
    },
    commitStaged: () => {
      const staged = idsIn(this.show(':todo.md'), 'done');
      const unstaged = idsIn(this.repo.read(), 'done').filter((id) => !staged.includes(id));
      const hasMoved = this.commits('git commit -q --allow-empty -m work');
      expect(idsIn(this.repo.read(), 'done')).toEqual(expect.arrayContaining(unstaged));
      expect(this.repo.git('diff', '--cached')).toBe('');
      return hasMoved;
    },
    commitOther: (n) => {
      const name = `file-${this.ids.length}-${n}`;
      const hasMoved = this.commits(`echo x >> ${name} && git add ${name} && git commit -qm other ${name}`);
      expect(this.repo.git('show', '--name-only', '--format=')).toBe(`${name}\n`);
      return hasMoved;
    },
    noVerify: () => this.commits('git commit -q --allow-empty --no-verify -am work'),
    abort: (n) => {
      this.mark(n, 'x');
      const state = () => [this.files(), this.repo.git('ls-files', '-s', '-v')];
      const before = state();
      expect(this.repo.trySh(`git commit --allow-empty -m refuse ${n % 2 ? '-a' : ''}`).code).toBe(1);
      expect(state()).toEqual(before);
      return true;
    },
    amend: () => this.hasParent() && this.commits('git commit -q --allow-empty --amend -am amended'),
    resetHard: (n) => this.goesBack(() => this.resets('--hard', n)),
    resetSoft: (n) => this.resets('--soft', n),
    resetMixed: (n) => this.resets('--mixed', n),
    revert: () => {
      if (!this.hasParent()) return false;
      this.combines('true', 'true');
      const before = this.files();
      const hasMoved = this.goesBack(() => this.combines('git revert --no-edit HEAD', 'git revert --abort'));
      const after = entriesIn(this.files());
      for (const id of this.ids)
        for (const entry of entriesIn(before, id).filter((each) => !after.includes(each))) {
          this.reverted.add(entry);
          this.undone.add(id);
        }
      return hasMoved;
    },
    branch: () => {
      this.branches.push(`b${this.made++}`);
      return this.changes(this.branch, () => this.repo.git('checkout', '-qb', this.branches.at(-1)));
    },
    switch: (n) => this.goesBack(() => this.combines(`git checkout -q ${this.otherBranch(n)}`, 'true')),
    merge: (n) => this.combines(`git merge -q --no-edit ${this.otherBranch(n)}`, 'git merge --abort'),
    rebase: (n) => this.combines(`git rebase -q ${this.otherBranch(n)}`, 'git rebase --abort'),
    staleRewrite: () => {
      const stale = idsIn(this.buffer ?? '', 'done').filter((id) => !idsIn(this.repo.read()).includes(id));
      const archived = stale.filter((id) => idsIn(this.files(), 'done').includes(id));
      const entries = () => archived.map((id) => count(this.devlog(), `PKB ${id} `));
      const before = entries();
      this.repo.append('todo.md', archived.map((id) => item(id).replace('[ ]', '[x]')).join(''));
      this.commits('git commit -q --allow-empty -am stale');
      expect(entries()).toEqual(before);
      return archived.length > 0;
    },
    stash: (n) => {
      this.commits('git commit -q --allow-empty -am before');
      this.mark(n, 'x');
      this.repo.sh('git add todo.md && echo >> .gitattributes && git stash -q -k');
      const hasMoved = this.commits('git commit -q -m staged');
      this.repo.sh('git stash pop -q && git checkout -q .gitattributes');
      return hasMoved;
    },
    hookless: (n) => {
      this.mark(n, 'x');
      return this.commits('git -c core.hooksPath=/dev/null commit -qam web');
    },
    outage: () => {
      if (!this.isAway) this.movePkb(`${this.location}.away`);
      this.awayFor = OUTAGE_STEPS;
      return this.repo.cli('show', 't-0').out.includes('is missing');
    },
    push: () =>
      this.changes(
        () => this.repo.git('for-each-ref', 'refs/remotes'),
        () => this.push(),
      ),
    pullRequest: (n) => this.pullRequest(n),
  };

  /** The branch gets a tick and goes to a host, which merges, squashes, rebases or rejects it. Then main is pulled. */
  pullRequest(n) {
    if (this.branch() === 'main') {
      this.push();
      this.actions.branch();
    }
    const branch = this.branch();
    this.mark(n, 'x');
    this.commits(`${ADD_ALL} && git commit -qm proposal`);
    this.push();
    this.checkPromises();
    this.host ??= new Host(this.box);
    const way = WAYS[n % (WAYS.length + 1)];
    // A pull request that conflicts is closed too.
    const isAccepted = way !== undefined && this.host.accept(branch, way).code === 0;
    if (!isAccepted) this.host.reject(branch);
    this.combines('git checkout -q main', 'true');
    const before = idsIn(this.filesAt('HEAD'), 'done');
    this.branches = this.branches.filter((each) => each !== branch);
    this.combines(`git branch -qD ${branch} && git fetch -qp`, 'true');
    for (const id of idsIn(this.filesAt('origin/main'), 'done')) this.landed.add(id);
    this.combines(
      `git pull -q --no-edit ${n % 8 < 4 ? '--rebase' : '--no-rebase'} origin main`,
      'git rebase --abort || git merge --abort',
    );
    if (this.isAway) return isAccepted;
    const open = idsIn(this.show(), 'active', 'superseded');
    const arrived = idsIn(this.devlog(), 'done').filter((id) => !before.includes(id) && !open.includes(id));
    expect(arrived.filter((id) => this.box.status(id) === 'merge_ready')).toEqual([]);
    return isAccepted;
  }

  /** Promises 3 and 5: the gate writes no tracked file, its fixes clear it, and what passes agrees with the PKB. */
  push() {
    for (let round = 0; ; round++) {
      const before = [this.files(), this.repo.dirty()];
      const { code, out } = this.repo.push('-f', 'origin', 'HEAD');
      expect([this.files(), this.repo.dirty()]).toEqual(before);
      if (code === 0) break;
      expect(round, out).toBeLessThan(this.ids.length);
      const fix = firstFix(out);
      if (fix.includes('--waive')) for (const [, id] of out.matchAll(/unreachable: (\S+)/g)) this.waived.add(id);
      const reopened = /resolve (\S+) --reopen/.exec(fix)?.[1];
      if (reopened) this.reopenings.set(reopened, (this.reopenings.get(reopened) ?? 0) + 1);
      this.repo.sh(fix);
    }
    // 1: no task is left behind in an entry that is not committed.
    expect(this.missingFrom(this.filesAt('HEAD'))).toEqual([]);
    const open = idsIn(this.show(), 'active', 'superseded');
    const ticked = idsIn(this.filesAt('HEAD'), 'done').filter(
      (id) => !open.includes(id) && !this.waived.has(id) && !this.reopenings.has(id),
    );
    const isWithdrawn = (id) =>
      this.box.rowText(id).includes('reverted its work') &&
      !idsIn(this.filesAt('origin/main'), 'done').includes(id) &&
      this.reverted.has(entriesIn(this.filesAt('HEAD'), id).at(-1));
    expect(ticked.filter((id) => this.box.status(id) === 'queued' && !isWithdrawn(id))).toEqual([]);
  }

  /** Gives back the files of HEAD. */
  noteCommitted() {
    const text = this.filesAt('HEAD');
    for (const id of idsIn(text, 'done')) {
      this.committed.add(id);
      if (this.branch() === 'main') this.landed.add(id);
    }
    return text;
  }

  /** Two branches may each log a tick that no hook saw, in files of their own. Its id makes those one entry. */
  expectOneEntry(text, twin) {
    const copies = [...text.matchAll(new RegExp(`${twin}(.*)\\s+- \\[.\\] PKB (\\S+)`, 'g'))];
    const ticks = new Set(copies.map(([, meta, id]) => `${/"commit":"\w+"/.exec(meta)} ${id}`));
    expect([...ticks], twin).toEqual([expect.stringMatching(/^"commit"/)]);
    for (const file of text.split('# Devlog')) expect(count(file, twin), twin).toBeLessThanOrEqual(1);
    const [[, , id]] = copies;
    const states = this.repo.json('log').entries.flatMap(({ pkbId, state }) => (pkbId === id ? state : []));
    expect(states, id).toEqual([...new Set(states)]);
  }

  checkPromises() {
    this.noteCommitted();
    const text = this.files();
    for (const id of this.ids) {
      // 1: every task has its note, and no entry is there twice.
      expect(count(text, `note of ${id}.`), id).toBe(count(text, `PKB ${id} `));
      // 2: done only after a committed [x], and only once.
      if (this.box.status(id) === 'done')
        expect(this.mode === 'merge' ? this.landed : this.committed, id).toContain(id);
      const reverts = this.undone.has(id) ? count(this.box.rowText(id), 'reverted its work') : 0;
      expect(this.box.evidenceCount(id), id).toBeLessThanOrEqual(1 + reverts + (this.reopenings.get(id) ?? 0));
    }
    expect(this.missingFrom(text)).toEqual([]);
    const inTodo = idsIn(this.repo.read());
    expect(inTodo).toEqual([...new Set(inTodo)]);
    const entryIds = text.match(/"id":"\w+"/g) ?? [];
    for (const twin of entryIds.filter((id, at) => entryIds.indexOf(id) < at)) this.expectOneEntry(text, twin);
    // 6: the bytes that are not ours.
    expect([this.repo.read().startsWith(`${HEADER.trimEnd()}\r\n`), /[^\r]\n/.test(this.repo.read())]).toEqual([
      true,
      false,
    ]);
    expect(this.repo.git('stash', 'list')).toBe('');
  }
}

const round = fc.tuple(
  fc.shuffledSubarray(ACTIONS, { minLength: ACTIONS.length }),
  fc.array(fc.nat(99), { minLength: ACTIONS.length, maxLength: ACTIONS.length }),
);

test.each(
  Array.from({ length: RUNS }, (_, index) => [
    index + 1,
    // The other tests all run in a plain checkout, so a short run leaves that out.
    Object.keys(CHECKOUTS)[(index + (RUNS < 3 ? 1 : 0)) % 3],
    index % 2 ? 'commit' : 'merge',
  ]),
)('the six promises hold through random history %i, in %s, under done: %s', (seed, checkout, mode) => {
  const model = new Model(checkout, mode);
  const done = [];
  const steps = fc
    .sample(round, { seed, numRuns: ROUNDS, unbiased: true })
    .flatMap(([actions, numbers]) => actions.map((action, at) => [action, numbers[at]]));
  for (const [action, n] of [...steps, ['push', 0]]) {
    done.push(`${action}:${n}`);
    try {
      model.take(action, n);
      model.checkPromises();
    } catch (error) {
      error.message += `\nAfter: ${done.join(' ')}\n${model.files()}`;
      throw error;
    }
  }
  expect(new Set(steps.map(([action]) => action))).toEqual(new Set(Object.keys(model.actions)));
  expect(model.ids.filter((id) => model.box.status(id) === 'done')).not.toEqual([]);
});
