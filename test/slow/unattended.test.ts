// Five copies of the loop in docs/unattended.md, as printed, work through a plan with nobody watching.
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, put, Sandbox } from '../support/sandbox.js';

const AGENTS = 5;
const AGENT = join(PROJECT, 'test/support/scripted-agent.sh');
const RECIPE = /```sh\n([\s\S]*?)```/.exec(fs.readFileSync(join(PROJECT, 'docs/unattended.md'), 'utf8'))[1];

/**
 * In place of a minute, a loop waits until the trunk moves or another loop ends, or for 10 s.
 * One that has had no news 20 times running is stuck. It is ended, so that the test shows what it said.
 */
const SLEEP = `#!/bin/sh
seen=$(cat "$STAGE/seen-$PPID" 2>/dev/null)
for _ in $(seq 20); do
  read -r trunk <"$STAGE/remote.git/refs/heads/main"
  read -r news <"$STAGE/news"
  [ "$trunk$news" = "$seen" ] || break
  "$REAL_SLEEP" 0.5
done
echo "$trunk$news" >"$STAGE/seen-$PPID"
echo "$trunk$news" >>"$STAGE/waits-$PPID"
[ "$(grep -cxF "$trunk$news" "$STAGE/waits-$PPID")" -le 20 ] || { echo 'The loop is stuck.'; kill "$PPID"; }
`;

const idOf = (n) => `t-${String(n).padStart(2, '0')}`;
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => idOf(from + at));
const TASKS = range(1, 50);
/** The second epic comes after the first, so its children wait for all of that. */
const EPICS = { 'e-1': { children: range(9, 12), after: [] }, 'e-2': { children: range(25, 28), after: ['e-1'] } };
/** Eight chains, with ties between them. */
const afterOf = (id) => {
  const n = Number(id.slice(2));
  return n <= 8 ? [] : [n - 8, ...(n % 3 === 0 ? [n - 7] : [])].map(idOf);
};
const epicOf = (id) => Object.keys(EPICS).find((epic) => EPICS[epic].children.includes(id));
const needsOf = (id) => [...afterOf(id), ...(EPICS[epicOf(id)]?.after ?? []).flatMap((epic) => EPICS[epic].children)];

/** Another agent, or a second try, finishes these. */
const MISHAPS = {
  't-03': 'restarted',
  't-14': 'ticks early',
  't-20': 'killed',
  't-23': 'killed with its worktree',
  't-34': 'killed after its tick',
};
/** These end with a person: the fate, the status and the reason. */
const FAILURES = {
  't-33': ['partial', 'partial', 'Gave up on t-33'],
  't-40': ['lies', 'partial', 'Its agent stopped'],
  't-44': ['crashes', 'partial', 'Its agent stopped'],
  't-46': ['blocked', 'blocked', 'Gave up on t-46'],
  't-47': ['drops its check', 'partial', 'Its agent stopped'],
};
const isHeldUp = (id) => needsOf(id).some((need) => need in FAILURES || isHeldUp(need));

function plan(init) {
  const box = new Sandbox();
  for (const [id, { after }] of Object.entries(EPICS))
    box.addRow(id, { type: 'epic', title: 'Epic', depends_on: after });
  for (const id of TASKS) box.addRow(id, { title: `Task ${id}`, parent: epicOf(id), depends_on: afterOf(id) });
  // Last first, so that the order of the lines is no help.
  const lines = TASKS.map((id) => `- [ ] PKB ${id} — Task ${id}\n  - verify: \`grep -q works src/${id}\`\n`).reverse();
  const repo = box.repo(`# Todo\n\n${lines.join('')}`, { files: { 'src/README': '', 'AGENTS.md': '' }, init });
  const fates = { ...MISHAPS, ...Object.fromEntries(Object.entries(FAILURES).map(([id, [fate]]) => [id, fate])) };
  for (const [id, fate] of Object.entries(fates)) put(join(box.root, 'fates', id), fate);
  put(join(box.root, 'loop.sh'), RECIPE);
  put(join(box.root, 'news'), '\n');
  Object.assign(box.env, { STAGE: box.root, REAL_SLEEP: repo.sh('command -v sleep').trim() });
  put(join(box.root, 'bin/sleep'), SLEEP, 0o755);
  return { box, repo };
}

/** Makes a dead worktree's claim three hours old. A short `quiet-after` would take live ones on a busy machine. */
function age(repo, worktree) {
  const then = new Date(Date.now() - 3 * 3600_000);
  const folder = repo.path('.git/pkb-sync');
  for (const name of fs.readdirSync(join(folder, 'bindings')).filter((each) => each.endsWith('.json'))) {
    const path = join(folder, 'bindings', name);
    const claim = fs.existsSync(path) && JSON.parse(fs.readFileSync(path, 'utf8'));
    if (claim.worktree !== worktree.dir) continue;
    put(`${path}.aged`, JSON.stringify({ ...claim, since: then }));
    fs.renameSync(`${path}.aged`, path);
    fs.utimesSync(join(folder, 'alive', claim.signName), then, then);
  }
}

test.each([['commit', []], ...(process.env.PKB_SYNC_TEST_LONG ? [['merge', ['--team']]] : [])])(
  'under done: %s, fifty tasks end proved or with a person, while agents die, give up and tick falsely',
  async (_, flags) => {
    const { box, repo } = plan(['--agents', ...flags]);
    // The script runs no command that the block does not teach.
    for (const [command] of fs.readFileSync(AGENT, 'utf8').matchAll(/git pkb-sync \w+/g))
      expect(repo.read('AGENTS.md')).toContain(command);

    let made = 0;
    const log = [];
    const runLoop = async (worktree = repo.worktree(`agent-${++made}`)) => {
      const { code, out } = await worktree.start(`exec sh ../loop.sh '${AGENT}'`);
      put(join(box.root, 'news'), `${log.push(out)}\n`);
      if (out.includes('The loop is stuck.')) throw new Error(`${out}${worktree.git('status')}`);
      if (code !== null) expect(out, 'a loop ends with what is left').toContain('"outlook"');
      if (code !== null) return JSON.parse(out.slice(out.lastIndexOf('\n{\n')));
      const fate = MISHAPS[worktree.git('log', '-1', '--format=%s').trim().split(' ')[1]];
      if (fate === 'restarted') return runLoop(worktree);
      if (fate === 'killed with its worktree') fs.rmSync(worktree.dir, { recursive: true });
      else age(repo, worktree);
      return runLoop();
    };
    const worktrees = Array.from({ length: AGENTS }, () => repo.worktree(`agent-${++made}`));
    const endings = await Promise.all(worktrees.map((worktree) => runLoop(worktree)));
    const said = log.join('\n');
    expect(fs.readdirSync(join(box.root, 'fates')), said).toEqual([]);

    // Each task is done once and proved, or waits with its reason.
    const done = TASKS.filter((id) => !(id in FAILURES) && !isHeldUp(id));
    const stateOf = (id) => `${id} ${box.status(id)} ${/^Check passed: /m.test(box.rowText(id))}`;
    expect(TASKS.map(stateOf), said).toEqual(
      TASKS.map((id) => `${id} ${done.includes(id) ? 'done true' : `${FAILURES[id]?.[1] ?? 'queued'} false`}`),
    );
    const closings = (id) => box.rowText(id).match(/^## (Completion Evidence|Release: done)/gm)?.length;
    expect(done.filter((id) => closings(id) !== 1)).toEqual([]);
    for (const [id, [, , reason]] of Object.entries(FAILURES))
      expect(repo.json('show', id).handOff).toMatchObject({ reason });
    const left = [...TASKS.filter((id) => !done.includes(id)), ...Object.keys(EPICS)].sort();
    expect(endings.map(({ outlook }) => outlook)).toEqual(Array(AGENTS).fill('person'));
    expect(
      repo
        .json('pull')
        .waiting.map(({ id }) => id)
        .sort(),
    ).toEqual(left);
    repo.git('merge', '-q', '--ff-only', 'origin/main');
    expect(repo.sh('cd src && grep -l works t-*').trim().split('\n')).toEqual(done);
    expect(fs.readdirSync(repo.path('src')).sort()).toEqual(['README', ...done]);
    expect(repo.logged().sort()).toEqual(done.map((id) => `done Task ${id}`));

    // None started before the code that it needs was there, and none twice unless its first agent was killed.
    const starts = fs
      .readFileSync(join(box.root, 'starts'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' '));
    expect(starts.filter(([id, ...files]) => !needsOf(id).every((need) => files.includes(need)))).toEqual([]);
    const killed = Object.keys(MISHAPS).filter((id) => MISHAPS[id] !== 'ticks early');
    expect(starts.map(([id]) => id).sort()).toEqual([...done, ...Object.keys(FAILURES), ...killed].sort());

    // Each branch with work that the trunk lacks is named by its task's row.
    const stranded = repo.git('branch', '--format=%(refname:short)', '--no-merged', 'main').trim().split('\n');
    const taskOn = (branch) => /t-\d+/.exec(repo.git('log', '--format=%s', `main..${branch}`))[0];
    expect(stranded.map(taskOn)).toEqual(expect.arrayContaining(['t-03', ...Object.keys(FAILURES)]));
    for (const branch of stranded)
      expect(box.rowText(taskOn(branch))).toMatch(new RegExp(`(?:commits? on|Branch:) ${branch}\\b`));
    expect(box.rowText('t-05')).not.toContain('Taken over');
    expect(box.rowText('t-20')).toContain('It left uncommitted: src/t-20.unsaved');
  },
  900_000,
);

test('an agent that cannot start costs three tasks, and not the plan', () => {
  const { box, repo } = plan([]);
  const { out } = repo.worktree('agent').trySh('sh ../loop.sh no-such-agent');
  expect(
    TASKS.map((id) => box.status(id)).filter((status) => status !== 'queued'),
    out,
  ).toEqual(Array(3).fill('partial'));
});

test('an agent that stops in a conflict does not stop its loop, and its commit stays on its branch', () => {
  const { box, repo } = plan([]);
  const conflict =
    'git branch -f other && echo a >f && git add f && git commit -qm Mine && git switch -q other && echo b >f && git add f && git commit -qm Theirs && git switch -q - && git rebase -q other';
  put(join(box.root, 'agent.sh'), conflict);
  const { out } = repo.worktree('agent').trySh('sh ../loop.sh sh ../agent.sh');
  const stopped = TASKS.filter((id) => box.status(id) === 'partial').map((id) => repo.json('show', id).handOff);
  expect(
    stopped.map(({ branch }) => repo.git('log', '-1', '--format=%s', branch)),
    out,
  ).toEqual(Array(3).fill('Mine\n'));
});

test('a push that comes while a loop switches branch leaves no change that would undo it', () => {
  const { box, repo } = plan([]);
  const agent = repo.worktree('agent');
  repo.sh('echo a >first && git add first && git commit -qm First && git push -q');
  repo.sh('echo b >second && git add second && git commit -qm Second');
  // Git runs this between checking the files out and making the branch.
  const push = '[ "$1" = 0 ] || git update-ref refs/remotes/origin/main main';
  repo.write('.git/hooks/post-index-change', `#!/bin/sh\n${push}\n`, 0o755);
  put(join(box.root, 'agent.sh'), 'git status --porcelain >>../changes; kill -9 $PPID');
  agent.trySh('exec sh ../loop.sh sh ../agent.sh');
  expect([repo.git('log', '-1', '--format=%s', 'origin/main'), repo.read('../changes')]).toEqual(['Second\n', '']);
});
