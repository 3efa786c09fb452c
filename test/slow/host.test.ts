import { expect, test } from 'vitest';
import { withClosingLine } from '../../src/todo/insert.js';
import { readTodo } from '../../src/todo/parse.js';
import { Host } from '../support/host.js';
import { addEpic } from '../support/samples.js';
import { count, Repo, Sandbox } from '../support/sandbox.js';

const TITLES = ['One', 'Two', 'Three', 'Four', 'Five', 'Last'];
const TODO = `# Todo\n\n${TITLES.map((title, at) => `- [ ] PKB t-${at + 1} — ${title}\n`).join('\n')}`;
const CONFIG = 'done: merge\ndevlog: devlog/{month}/{entry}.md\n';

/** The rows of each pull request. The host keeps the nth as refs/pull/n. */
const PULLS = [['t-1'], ['t-2'], ['t-3'], ['t-4'], ['t-5'], ['t-6'], ['e-1', 'c-1', 'c-2'], ['e-2', 'c-3']];
const ROWS = PULLS.flat();

function openPullRequests() {
  const box = new Sandbox();
  for (const at of TITLES.keys()) box.addRow(`t-${at + 1}`);
  addEpic(box);
  box.addRow('e-2', { type: 'epic', title: 'Saga', status: 'ready' });
  box.addRow('c-3', { title: 'Chapter', parent: 'e-2' });
  const author = box.repo(withClosingLine(readTodo(TODO, 'todo.md')).text, { files: { '.pkb-sync.yaml': CONFIG } });
  const mate = box.clone('mate');
  mate.ok('install', '--pkb', box.pkb);
  const followUps = [];
  let opened = 0;
  const open = (repo, branch, ...steps) => {
    repo.git('checkout', '-qb', branch, 'main');
    for (const step of steps) {
      if (step.startsWith('add ')) followUps.push(repo.json(...step.split(' ')).pkbId);
      else if (/^[a-z]/.test(step)) repo.ok(...step.split(' '));
      else for (const title of step.split(' ')) repo.tick(title);
      if (repo.dirty()) repo.commit();
    }
    repo.sh(`git push -q origin HEAD:refs/pull/${opened++} && git checkout -q main`);
  };
  open(author, 'one', 'One', 'add Later');
  open(author, 'two', 'done t-2', 'add Afterwards');
  open(author, 'fix', 'Three');
  open(mate, 'fix', 'Four');
  open(author, 'five', 'Five');
  open(author, 'last', 'Last');
  open(author, 'epic', 'pull e-1', 'First', 'Second Epic', 'release --pr https://example.com/6');
  open(author, 'saga', 'pull e-2', 'Chapter Saga', 'release');
  return { box, author, mate, followUps, host: new Host(box) };
}

test('eight pull requests merge on a host with no conflict, and each row turns done once, after its merge', () => {
  const { box, author, mate, followUps, host } = openPullRequests();
  const root = new Repo(box, box.root);
  const STATE = 'app mate host pkb remote.git';
  root.sh(`mkdir start && cp -RPp ${STATE} start`);
  const rounds = [
    { way: 'merge', order: [0, 1, 2, 3, 4, 5, 6, 7], notice: () => mate.git('pull', '-q', '--ff-only') },
    {
      way: 'squash',
      order: [7, 6, 5, 3, 2, 1, 0],
      // A commit of its own makes the pull a real rebase.
      notice: () => mate.sh('echo >> notes && git add notes && git commit -qm notes && git pull -q --rebase'),
    },
    // The epics' commits are replayed after the list's last task was ticked.
    { way: 'rebase', order: [2, 5, 6, 0, 3, 7, 1], notice: () => mate.sh('git fetch -q && git rebase -q') },
  ];
  for (const { way, order, notice } of rounds) {
    root.sh(`rm -rf ${STATE} && cp -RPp start/* .`);
    const merged = [];
    const expectRows = (done) =>
      expect(
        ROWS.map((id) => `${id} ${box.status(id)} ${box.evidenceCount(id)}`),
        way,
      ).toEqual(ROWS.map((id) => `${id} ${done.includes(id) ? 'done 1' : 'merge_ready 0'}`));
    const accept = (pulls) => {
      for (const pull of pulls)
        expect(host.accept(`refs/pull/${pull}`, way), `${way} ${pull}`).toMatchObject({ code: 0 });
      expectRows(merged);
      merged.push(...pulls.flatMap((pull) => PULLS[pull]));
      return pulls.flatMap((pull) => PULLS[pull]);
    };

    for (const pulls of [order.slice(0, 2), order.slice(2, 5)]) {
      const rows = accept(pulls);
      const out = notice();
      expect(out.match(/\S+(?= done$)/gm)?.sort(), `${way}: ${out}`).toEqual(rows.sort());
      expect(mate.dirty()).toBe('');
      expectRows(merged);
    }
    accept(order.slice(5));
    const ci = box.clone(`ci-${way}`).with({ PKB_SYNC_PKB: box.pkb });
    ci.ok('sync');
    expectRows(merged);

    expect(author.sh('git pull -q --ff-only && git branch -qD one two fix five last epic saga')).toBe('');
    const { drift } = author.json('status');
    expect(drift, way).toMatchObject(order.includes(4) ? [] : [{ kind: 'abandoned', level: 'warn', pkbId: 't-5' }]);
    author.sh('pkb-sync checkpoint && git commit -qam sweep && git push -q');
    const devlog = author.sh('cat devlog/*/*');
    expect(ROWS.map((id) => count(devlog, `PKB ${id} `))).toEqual(ROWS.map((id) => Number(merged.includes(id))));
    const left = order.includes(4) ? [] : ['Five'];
    expect(author.read().match(/(?<=\[.\].* — ).*/g)).toEqual(['Later', 'Afterwards', ...left]);
    expectRows(merged);
    expect(followUps.map((id) => box.status(id))).toEqual(['queued', 'queued']);
  }
});

test('with nobody on the trunk, ticks clean the list, and a revert queues its own row alone', () => {
  const box = new Sandbox();
  for (const at of TITLES.keys()) box.addRow(`t-${at + 1}`);
  box.addRow('o-1', { title: 'Other' });
  const repo = box.repo(withClosingLine(readTodo(TODO, 'todo.md')).text, { files: { '.pkb-sync.yaml': CONFIG } });
  const host = new Host(box);
  const propose = (branch, work) => {
    repo.sh(`git checkout -qb ${branch} main`);
    work();
    repo.sh(`git push -q origin ${branch}`);
  };
  const tick = (title) => {
    repo.tick(title);
    repo.commit();
  };
  const accept = (ways) => {
    for (const [branch, way] of Object.entries(ways))
      expect(host.accept(branch, way), branch).toMatchObject({ code: 0 });
    repo.sh('git checkout -q main && git pull -q --ff-only');
    return repo
      .read()
      .match(/\[.\].*/g)
      .map((line) => line.replace(/ PKB .* —/, ''));
  };
  // As a web editor ticks: no hook runs.
  host.repo.tick('One');
  host.repo.sh('git commit -qam Tick && git push -q');
  repo.sh('git pull -q --ff-only');

  propose('two', () => tick('Two'));
  propose('four', () => tick('Four'));
  propose('other', () => {
    repo.sh('pkb-sync pull o-1 && git commit -qam Start');
    tick('Other');
    repo.ok('release');
  });
  propose('plan', () => repo.sh('pkb-sync add Planned && git commit -qam Plan'));
  const carriers = ['two', 'four', 'other'].filter((branch) =>
    repo.git('diff', 'main', branch, '--', 'devlog').includes('t-1'),
  );
  expect(carriers).toEqual(['two']);
  const rest = ['[ ] Five', '[ ] Last', '[ ] Planned'];
  expect(accept({ plan: 'merge', other: 'rebase', four: 'rebase', two: 'squash' })).toEqual([
    '[x] Two',
    '[ ] Three',
    '[x] Four',
    ...rest,
  ]);

  const two = repo.git('rev-parse', 'HEAD').trim();
  propose('three', () => tick('Three'));
  expect(accept({ three: 'merge' })).toEqual(['[x] Three', '[x] Four', ...rest]);
  propose('undo', () => repo.git('revert', '--no-edit', two));
  expect(accept({ undo: 'squash' })).toEqual(['[x] One', '[ ] Two', '[x] Three', '[x] Four', ...rest]);
  expect(['t-1', 't-2', 't-3', 't-4', 'o-1'].map((id) => box.status(id))).toEqual([
    'done',
    'queued',
    'done',
    'done',
    'done',
  ]);
  expect(repo.json('status').drift).toEqual([]);
});
