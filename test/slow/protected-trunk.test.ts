// A team on whose trunk nobody commits. The commands and hooks run in memory, and git does the host's merges.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DAY_MS } from '../../src/base/time.js';
import { withClosingLine, withSpacedTasks } from '../../src/todo/insert.js';
import { readTodo } from '../../src/todo/parse.js';
import { WAYS } from '../support/host.js';
import { MemoryHost } from '../support/memory-host.js';
import { World } from '../support/world.js';

const SEEDS = Array.from({ length: process.env.PKB_SYNC_TEST_LONG ? 12 : 1 }, (_, at) => at + 1);
const [PULL_REQUESTS, OPEN_AT_ONCE, TOP, MOST_FINISHED] = [200, 4, 6, 30];
const CONFIG = 'done: merge\ndevlog: devlog/{month}/{entry}.md\n';
const NOTES = ['', '', '- See the design\n', '- See the design\n', '- Ask first\n- See the design\n'];
const isOpen = (task) => task.state === 'active';

class Team {
  box = new World();
  host = new MemoryHost(this.box);
  /** The pull requests: each with its clone, its branch, the line that it works on and the rows that it ticks. */
  open = [];
  merged = [];
  seen = new Set();
  made = 0;

  constructor(seed) {
    this.numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 10_000 });
    const item = (indent, parent?) => {
      const id = this.newRow(parent);
      const notes = this.pick(NOTES).replace(/^-/gm, `${indent}  -`);
      const children = parent || !this.oneIn(5) ? [] : Array.from({ length: this.pick([2, 3]) }, () => item('  ', id));
      return `${indent}- [ ] PKB ${id} — Task ${id}\n${notes}${children.join('')}`;
    };
    const tight = readTodo(`# Todo\n\n${Array.from({ length: 100 }, () => item('')).join('')}`, 'todo.md');
    this.box.repo(withClosingLine(withSpacedTasks(tight)).text, { '.pkb-sync.yaml': CONFIG });
    this.idle = Array.from({ length: OPEN_AT_ONCE }, (_, at) => this.box.clone(`dev-${at}`));
  }

  pick = (among) => among[this.numbers.pop() % among.length];
  oneIn = (n) => this.numbers.pop() % n === 0;

  newRow(parent?) {
    const id = `t-${++this.made}`;
    this.box.addRow(id, { title: `Task ${id}`, ...(parent && { parent }) });
    return id;
  }

  trunk() {
    const { database, remote } = this.box;
    return readTodo(database.blobs.get(database.commits.get(remote.get('main')).files.get('todo.md')).toString(), '');
  }

  async propose() {
    const [repo, branch] = [this.idle.shift(), `pr-${++this.made}`];
    await repo.run(`branch main && pull && branch ${branch}`);
    const workable = this.trunk().tasks.filter((task) => isOpen(task) && !task.children.some(isOpen));
    const free = workable.slice(0, TOP).filter(({ pkbId }) => !this.open.some(({ id }) => id === pkbId));
    const task = this.oneIn(8) ? null : this.pick(free);
    const id = task?.pkbId ?? this.newRow();
    // Where no line of the trunk is the branch's own, follow-ups can still conflict: see docs/teams.md.
    const mayFollowUp = task !== null;
    const isClaimed = !task || this.oneIn(2);
    const hasSteps = isClaimed && !task?.parent && this.oneIn(6);
    const rows = [...(hasSteps ? [this.newRow(id), this.newRow(id)] : []), id];
    const work = async (kind, line) => {
      this.seen.add(kind);
      await repo.run(line);
      if (this.oneIn(2)) await repo.commit();
    };
    const followUp = async (kind) => {
      if (!mayFollowUp || !this.oneIn(4)) return;
      const parent = task.parent ? `--parent ${task.parent.pkbId}` : '';
      await work(
        `follow-up ${kind} a ${task.parent ? 'subtask' : 'task'}`,
        `pkb-sync add Later${++this.made} ${parent}`,
      );
    };
    if (isClaimed) {
      await work(task ? 'claim' : 'claim with no line', `pkb-sync pull ${id}`);
      await followUp('before');
    }
    if (this.oneIn(6)) repo.replace(new RegExp(`^( *)- .*PKB ${id} .*\n`, 'm'), `$&$1  - Found in ${branch}\n`);
    for (const row of this.oneIn(2) ? rows : [...rows.slice(0, -1).reverse(), id])
      await work(row === id ? 'tick' : 'tick of a new subtask', `tick ${row}`);
    await followUp('after');
    if (repo.read() !== repo.show()) await repo.commit();
    if (isClaimed) await repo.ok('release');
    // The gate changes no file, and is the dearest step.
    await repo.run(this.oneIn(5) ? 'push' : 'push --no-verify');
    this.open.push({ repo, branch, id, rows });
  }

  async merge() {
    const [{ repo, branch, rows }] = this.open.splice(this.open.indexOf(this.pick(this.open)), 1);
    const way = this.pick(WAYS);
    this.seen.add(way);
    this.host.accept(branch, way);
    await repo.run(`branch main && pull-and-land && delete-branch ${branch}`);
    this.idle.push(repo);
    this.merged.push(...rows);
  }
}

test.each(SEEDS)(
  '200 pull requests merge with no conflict, and the list cleans itself, in history %i',
  async (seed) => {
    // Months pass, so that the devlog is read as an old one is.
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const team = new Team(seed);
    let mostFinished = 0;
    for (let merges = 0; merges < PULL_REQUESTS; merges++) {
      while (team.open.length < Math.min(OPEN_AT_ONCE, PULL_REQUESTS - merges)) await team.propose();
      await team.merge();
      vi.setSystemTime(Date.now() + 2 * DAY_MS);
      mostFinished = Math.max(mostFinished, team.trunk().tasks.filter((task) => !isOpen(task)).length);
    }
    expect(mostFinished).toBeLessThanOrEqual(MOST_FINISHED);
    expect([...team.seen].sort()).toEqual([
      'claim',
      'claim with no line',
      'follow-up after a subtask',
      'follow-up after a task',
      'follow-up before a subtask',
      'follow-up before a task',
      'merge',
      'rebase',
      'squash',
      'tick',
      'tick of a new subtask',
    ]);

    // No line is lost, and each tick has one entry and closes one row.
    const { box, merged } = team;
    const [done, rest] = [true, false].map((is) =>
      [...box.rows.keys()].filter((id) => merged.includes(id) === is).sort(),
    );
    const ci = box.clone('ci');
    const devlog = ci
      .workFiles()
      .flatMap((name) => (name.startsWith('devlog/') ? readTodo(ci.read(name), name).tasks : []));
    expect(devlog.map(({ pkbId }) => pkbId).sort()).toEqual(done);
    expect(
      team
        .trunk()
        .tasks.flatMap((task) => (isOpen(task) ? task.pkbId : []))
        .sort(),
    ).toEqual(rest);
    expect(done.filter((id) => box.status(id) !== 'done' || box.evidenceCount(id) !== 1)).toEqual([]);
    expect(rest.filter((id) => box.status(id) !== 'queued')).toEqual([]);
    expect(await ci.kinds('status')).toEqual([]);
  },
);

const ADD = 'pkb-sync add New';
const LIST = ['A', 'B', 'P', '  S', '  T', 'C', 'D'];

/** Each as docs/teams.md lists it, beside its nearest case that merges. A is finished and has landed. */
test.each([
  [ADD, ADD, 'conflict'],
  [ADD, 'pkb-sync add New --no-line && touch code', 'merge'],
  [ADD, 'tick D', 'merge'],
  [ADD, `tick D && ${ADD}`, 'merge'],
  [`pkb-sync pull row-1 && ${ADD}`, ADD, 'conflict'],
  [`tick S && ${ADD}`, `tick T && ${ADD}`, 'conflict'],
  [`tick S && ${ADD} --parent P-1`, `tick T && ${ADD} --parent P-1`, 'merge'],
  [`${ADD} --parent P-1`, 'tick C', 'conflict'],
  [`${ADD} --parent P-1`, 'tick T', 'merge'],
  [`pkb-sync pull P-1 && ${ADD} --parent P-1`, 'tick C', 'merge'],
  ['pkb-sync pull row-1', 'pkb-sync pull row-2', 'conflict'],
  ['pkb-sync pull row-1', 'pkb-sync pull row-2 && tick row-2', 'merge'],
  ['pkb-sync pull row-1', ADD, 'merge'],
  ['tick P', 'tick S', 'conflict'],
  ['tick P', 'tick T', 'merge'],
  ['pkb-sync checkpoint --sweep', 'tick B', 'conflict'],
  ['pkb-sync checkpoint --sweep', 'tick C', 'merge'],
])('`%s` on one branch and `%s` on another %s', async (first, second, outcome) => {
  const box = new World();
  const host = new MemoryHost(box);
  for (const line of LIST) box.addRow(`${line.trim()}-1`, { title: line.trim(), ...(line[1] && { parent: 'P-1' }) });
  for (const id of ['row-1', 'row-2']) box.addRow(id);
  const tight = readTodo(LIST.map((line) => line.replace(/\w/, '- [ ] PKB $&-1 — $&\n')).join(''), 'todo.md');
  await box
    .repo(withClosingLine(withSpacedTasks(tight)).text, { '.pkb-sync.yaml': CONFIG })
    .run('branch earlier && tick A && commit && push');
  host.accept('earlier', 'squash');
  for (const [branch, line] of Object.entries({ first, second }))
    await box.clone(branch).run(`branch ${branch} && ${line.replace('New', branch)} && commit && push --no-verify`);
  host.accept('first', 'squash');
  const accepting = expect(() => host.accept('second', 'squash'));
  if (outcome === 'conflict') accepting.toThrow('Conflict');
  else accepting.not.toThrow();
});
