// A team under `done: merge`. The model knows only which ticks the team's trunk holds.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withClosingLine } from '../../src/todo/insert.js';
import { readTodo } from '../../src/todo/parse.js';
import { Host, WAYS } from '../support/host.js';
import { Sandbox } from '../support/sandbox.js';

const [RUNS, ROUNDS] = process.env.PKB_SYNC_TEST_LONG ? [40, 4] : [2, 2];
const IDS = Array.from({ length: 12 }, (_, at) => `t-${at}`);
/** The others have a line only on their branches. */
const hasLine = (id) => IDS.indexOf(id) % 3 < 2;
const CONFIG = 'done: merge\ndevlog: devlog/{month}/{entry}.md\n';
/** Where a task has a check, it passes once the task's work is there. */
const hasCheck = (id) => IDS.indexOf(id) % 3 === 0;

class Team {
  box = new Sandbox();
  /** By row: `free`, `proposed` (a branch has its tick), `merged`, `reverted`, `rejected` or `retired` (merged for good). */
  state = new Map(IDS.map((id) => [id, 'free']));
  /** By row: the trunk before and after the last change to it, or the branch's last commit. */
  changes = new Map();
  /** The rows whose checks have passed or were waived. */
  proved = new Set(IDS.filter((id) => !hasCheck(id)));
  made = 0;

  constructor() {
    for (const id of IDS) this.box.addRow(id, { title: `Task ${id}` });
    const lines = IDS.filter(hasLine).map(
      (id) => `- [ ] PKB ${id} — Task ${id}\n${hasCheck(id) ? `  - verify: \`test -f ${id}.txt\`\n` : ''}`,
    );
    const todo = withClosingLine(readTodo(`# Todo\n\n${lines.join('\n')}`, 'todo.md')).text;
    this.author = this.box.repo(todo, { files: { '.pkb-sync.yaml': CONFIG } });
    this.author.sh('git init -q --bare ../staging.git && git remote add staging ../staging.git');
    this.mate = this.box.clone('mate');
    this.mate.ok('install', '--pkb', this.box.pkb);
    this.host = new Host(this.box);
  }

  pick(state, n) {
    const fits = (id) =>
      state === 'unproved' ? hasCheck(id) && this.state.get(id) === 'free' : this.state.get(id) === state;
    const ids = IDS.filter(fits);
    return ids[n % ids.length];
  }

  trunk = () => this.host.repo.git('ls-remote', 'origin', 'main').slice(0, 40);

  /** A tick takes out the merged lines above it, and their work may be reverted before its own merge. */
  revertedLinesTakenOutBy(branch) {
    const reverted = IDS.filter((id) => this.state.get(id) === 'reverted');
    if (reverted.length === 0 || !IDS.includes(branch)) return [];
    const change = this.author.git('diff', `main...${branch}`, '--', 'todo.md');
    return reverted.filter((id) => change.includes(`-- [x] PKB ${id} `));
  }

  accept(id, branch, n, state) {
    const before = this.trunk();
    const way = WAYS[n % WAYS.length];
    const tookOut = this.revertedLinesTakenOutBy(branch);
    // The one conflict that docs/teams.md leaves to this team, with its remedy.
    if (tookOut.length > 0) {
      this.author.sh(`git pull -q --ff-only && git checkout -q ${branch}`);
      this.author.sh(`git ${way === 'rebase' ? 'rebase' : 'merge --no-edit'} -q main && git push -qf origin ${branch}`);
      for (const reverted of tookOut) expect(this.author.read()).toContain(`[ ] PKB ${reverted} `);
      this.author.git('checkout', '-q', 'main');
      this.check();
    }
    expect(this.host.accept(branch, way), way).toMatchObject({ code: 0 });
    this.changes.set(id, [before, this.trunk()]);
    this.state.set(id, state);
    // Whoever sees the merge first brings the row along: a teammate's hook, or CI in a fresh clone.
    const pull = `git pull -q ${n % 4 === 1 ? '--rebase' : '--ff-only'}`;
    const { pkb } = this.box;
    // Now and then the PKB is away for that pull, and a later command makes up for it.
    if (n % 10 === 5) this.mate.sh(`mv ${pkb} ${pkb}.away && ${pull} && mv ${pkb}.away ${pkb} && pkb-sync list`);
    else if (n % 2) this.mate.sh(pull);
    else
      this.box
        .clone(`ci-${this.made++}`)
        .with({ PKB_SYNC_PKB: this.box.pkb })
        .ok('sync');
  }

  /** As a host's button does: a pull request that undoes the row's last change. */
  undo(id, n, state) {
    const [before, after] = this.changes.get(id);
    const branch = `undo-${this.made++}`;
    this.mate.sh(`git pull -q --ff-only && git checkout -qb ${branch}`);
    this.mate.sh(`git diff ${after} ${before} | git apply -q --3way && git commit -qnm 'Revert "${id}"'`);
    expect(this.mate.json('check', '--base', 'origin/main').drift).toEqual([]);
    this.mate.sh(`git push -q origin ${branch} && git checkout -q main && git branch -qD ${branch}`);
    this.check();
    this.accept(id, branch, n, state);
  }

  /** The tick came before the work, so nothing lets it through but a pass or a waiver. */
  prove(id, n) {
    expect(this.author.push()).toMatchObject({ code: 1, out: expect.stringContaining(`unverified: ${id}`) });
    this.author.trySh(`pkb-sync done ${id}; pkb-sync release ${id} --session ${id} --status done; pkb-sync sync`);
    this.check();
    this.author.ok(...(n % 3 ? ['verify'] : ['resolve', id, '--waive', '--reason', 'flaky']));
    this.proved.add(id);
  }

  /** Each needs a row in the state that it names. */
  actions = {
    propose: [
      'free',
      (id, n) => {
        const isClaimed = !hasLine(id) || n % 2 === 0;
        this.author.sh(`git pull -q --ff-only && git checkout -qb ${id}`);
        if (isClaimed) this.author.ok('pull', id, '--session', id);
        this.author.tick(id);
        this.author.sh(
          `git add -A && git commit -qm ${id} && echo work > ${id}.txt && git add -A && git commit -qm work`,
        );
        if (hasCheck(id)) this.prove(id, n);
        this.author.git('push', '-q', 'origin', id);
        // Some agents go away with no release.
        if (isClaimed && n % 4 > 0) this.author.ok('release', '--session', id, '--pr', `https://example.com/${id}`);
        this.author.git('checkout', '-q', 'main');
        this.state.set(id, 'proposed');
      },
    ],
    merge: ['proposed', (id, n) => this.accept(id, id, n, 'merged')],
    /** A false tick is pushed past the gate and merged. Its row waits until the trunk has the work, and a pass. */
    slipThrough: [
      'unproved',
      (id, n) => {
        this.author.sh(`git pull -q --ff-only && git checkout -qb ${id}`);
        this.author.tick(id);
        this.author.sh(
          `git add -A && git commit -qm ${id} && git push -q --no-verify origin ${id} && git checkout -q main`,
        );
        this.accept(id, id, n, 'retired');
        expect(this.mate.trySh(`git pull -q --ff-only && pkb-sync verify ${id}`).code).toBe(1);
        this.check();
        this.mate.sh(
          `echo work > ${id}.txt && git add -A && git commit -qm mend && git push -q && pkb-sync verify ${id}`,
        );
        this.proved.add(id);
      },
    ],
    tryLocally: [
      'proposed',
      (id) => {
        this.mate.sh(`git pull -q --ff-only && git merge -q --no-edit origin/${id} && pkb-sync sync`);
        this.check();
        this.mate.git('reset', '-q', '--hard', 'origin/main');
      },
    ],
    deploy: [
      'proposed',
      (id) => this.author.sh(`git push -qf staging ${id}:main && pkb-sync sync && git checkout -qf`),
    ],
    sendBack: [
      'proposed',
      (id) => {
        if (this.box.status(id) !== 'merge_ready') return;
        this.mate.sh(`git fetch -q && pkb-sync reopen ${id}`);
        expect([this.box.status(id), this.mate.dirty()]).toEqual(['in_progress', '']);
        this.author.sh(`git checkout -q ${id} && echo mended >> ${id}.txt && git commit -qam mend`);
        this.author.sh(`git push -q origin ${id} && git checkout -q main`);
      },
    ],
    reject: [
      'proposed',
      (id) => {
        this.changes.set(id, this.author.git('rev-parse', id).trim());
        this.host.reject(id);
        this.author.sh(`git branch -qD ${id} && git fetch -qp && pkb-sync resolve ${id} --reopen`);
        this.state.set(id, 'rejected');
      },
    ],
    restore: [
      'rejected',
      (id) => {
        this.author.sh(`git branch ${id} ${this.changes.get(id)} && git push -q origin ${id}`);
        this.state.set(id, 'proposed');
      },
    ],
    revert: ['merged', (id, n) => this.undo(id, n, 'reverted')],
    mergeAgain: ['reverted', (id, n) => this.undo(id, n, 'merged')],
  };

  /** Does what the action needs first. */
  act(name, n) {
    const [state, action] = this.actions[name];
    const leadsThere = { proposed: 'propose', merged: 'merge', reverted: 'revert', rejected: 'reject' }[state];
    if (!this.pick(state, n) && leadsThere) this.act(leadsThere, n);
    const id = this.pick(state, n);
    if (id) action(id, n);
    this.check();
    return id !== undefined;
  }

  check() {
    const expected = (id) =>
      ['merged', 'retired'].includes(this.state.get(id)) && this.proved.has(id) ? 'done' : 'open';
    const found = (id) => (this.box.status(id) === 'done' ? 'done' : 'open');
    expect(IDS.map((id) => `${id} ${found(id)}`)).toEqual(IDS.map((id) => `${id} ${expected(id)}`));
    expect(IDS.filter((id) => !this.proved.has(id) && this.box.status(id) === 'merge_ready')).toEqual([]);
    expect(IDS.filter((id) => this.state.get(id) === 'reverted' && this.box.status(id) !== 'queued')).toEqual([]);
  }
}

test.each(Array.from({ length: RUNS }, (_, at) => at + 1))(
  "a row is done exactly while its tick is proved and on the team's trunk, through random history %i",
  (seed) => {
    const team = new Team();
    const names = Object.keys(team.actions);
    const round = fc.shuffledSubarray(names, { minLength: names.length });
    const order = fc.sample(round, { seed, numRuns: ROUNDS }).flat();
    const numbers = fc.sample(fc.nat(99), { seed, numRuns: order.length, unbiased: true });
    const done = [];
    try {
      for (const [at, name] of order.entries()) if (team.act(name, numbers[at])) done.push(name);
      // Clones that are behind, or that know only their own ledgers, change nothing.
      for (const clone of [team.author, team.mate]) clone.ok('sync');
      team.check();
    } catch (error) {
      error.message += `\nAfter: ${done.join(' ')}, in ${order[done.length]}:${numbers[done.length]}`;
      throw error;
    }
    expect(new Set(done)).toEqual(new Set(names));
  },
);
