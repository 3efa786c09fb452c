import { describe, expect, test } from 'vitest';
import { recordedResults } from '../../src/plan/proof/proof.js';
import { World } from '../support/world.js';

const TODO =
  '- [ ] PKB t-1 — One\n  - verify: `has one`\n\n- [ ] PKB t-2 — Two\n\n- [ ] Local\n  - verify: `has local`\n';

function start(config = '', todo = TODO, files = {}) {
  const box = new World();
  box.addRow('t-1', { title: 'One' });
  box.addRow('t-2', { title: 'Two' });
  return { box, repo: box.repo(todo, { '.pkb-sync.yaml': `version: 1\n${config}`, ...files }) };
}
const proofOf = async (repo, id = 't-1') => (await repo.json('show', id)).proof;

test.each([
  'touch one && pkb-sync verify t-1 && tick One && commit',
  'touch one && tick One && pkb-sync verify && commit',
  'touch one && tick One && commit && pkb-sync verify',
  'tick One && commit && touch one && commit && pkb-sync verify',
  'touch one && tick One && commit && touch more && pkb-sync verify && commit',
  'pkb-sync pull t-1 && touch one && pkb-sync verify && tick One && commit && touch more && commit && pkb-sync release',
  'touch one && commit && pkb-sync verify t-1 && pkb-sync done t-1 && commit',
])('`%s` proves the tick', async (line) => {
  const { box, repo } = start();
  await repo.run(`${line} && push`);
  expect([box.status('t-1'), await proofOf(box.clone('other')), box.commandsRun]).toEqual([
    'done',
    'passed',
    ['has one'],
  ]);
  expect(box.rowText('t-1')).toMatch(/Check passed: `has one` on [0-9a-f]{40} in 1.2 s/);
});

test.each([
  ['touch one && tick One && commit', 'has not passed yet'],
  ['touch one && pkb-sync verify t-1 && touch one edited && tick One && commit', 'only on code that differs in one.'],
  [
    'touch one && commit && pkb-sync verify t-1 && touch work && tick One && commit',
    'only on code that differs in work.',
  ],
  [
    'touch one && commit && pkb-sync verify t-1 && touch work && pkb-sync done t-1 && commit',
    'the changes to work are not committed',
  ],
])('`%s` does not', async (line, why) => {
  const { box, repo } = start();
  const out = await repo.run(line);
  expect([box.status('t-1'), await proofOf(repo), await repo.kinds()]).toEqual(['queued', 'pending', ['unverified']]);
  expect(out).toContain(why);
});

test('a pass that the tick, the release and the merge each record is shown once', async () => {
  const { box, repo } = start('done: merge\n');
  await repo.run('branch pr && pkb-sync pull t-1 && touch one && pkb-sync verify && tick One && commit');
  await repo.run('pkb-sync release && push');
  box.squash('pr');
  await repo.run('branch main && pull-and-land');
  expect(box.status('t-1')).toBe('done');
  const row = box.read('t-1');
  const receipts = row.history.events.flatMap(({ receipt }) => receipt ?? []);
  expect([recordedResults(row, receipts).length, (await repo.ok('show', 't-1')).match(/ in 1.2 s/g).length]).toEqual([
    1, 1,
  ]);
});

test('a pass that leaned on an uncommitted file names it', async () => {
  const { box, repo } = start();
  await repo.run('tick One && commit && touch one');
  expect([await repo.ok('verify'), box.status('t-1')]).toEqual([
    expect.stringContaining('only on code that differs in one.'),
    'queued',
  ]);
});

test("a failure's output is for the next agent in this clone, and never for the PKB", async () => {
  const { box, repo } = start();
  await repo.run('pkb-sync pull t-1 && tick One && commit');
  expect([(await repo.cli('verify')).code, (await repo.cli('release')).code, await proofOf(repo)]).toEqual([
    1,
    1,
    'failed',
  ]);
  await repo.run('pkb-sync release --status partial --reason stuck');
  const next = repo.worktree('next');
  await next.run('pkb-sync reopen t-1');
  for (const args of [['context'], ['show', 't-1']]) expect(await next.ok(...args)).toContain('| no one, says s3cret');
  expect([box.rowText('t-1').includes('s3cret'), await proofOf(box.clone('other'))]).toEqual([false, 'pending']);
});

test('a failure ends an earlier pass of the same content', async () => {
  const { box, repo } = start();
  await repo.run('touch one && pkb-sync verify t-1');
  const flaky = Object.assign(Object.create(repo), { has: (name) => name !== 'one' && repo.has(name) });
  expect((await flaky.cli('verify', 't-1')).code).toBe(1);
  await repo.run('tick One && commit');
  expect(box.status('t-1')).toBe('queued');
});

describe.each(['', 'done: merge\n'])('the fixes of `unverified`, under %j', (config) => {
  const finished = config ? 'merge_ready' : 'done';

  test.each([
    ['One', / verify/, finished],
    ['One', / reopen/, 'queued'],
    ['One', / --waive/, finished],
    ['One', /PKB-Waive/, finished],
    ['Local', / verify/, 'queued'],
    ['Local', / reopen/, 'queued'],
    ['Local', / --waive/, 'queued'],
    ['Local', /PKB-Waive/, 'queued'],
  ])('of %s, %s clears the push', async (title, pattern, status) => {
    const { box, repo } = start(config);
    expect(await repo.run(`branch pr && touch one && touch local && tick ${title} && commit`)).toMatch(/its check/);
    const { drift } = await repo.json('check');
    expect([drift.map(({ kind, level }) => `${kind} ${level}`), (await repo.push()).code]).toEqual([
      ['unverified block'],
      1,
    ]);
    await repo.run(`${drift[0].fix.find((line) => pattern.test(line))} && push`);
    expect([box.status('t-1'), repo.dirty()]).toEqual([status, '']);
    if (title === 'One' && /waive/i.test(pattern.source))
      expect([await proofOf(repo), box.rowText('t-1')]).toEqual([
        'waived',
        expect.stringContaining('`has one`: the check cannot pass here'),
      ]);
  });
});

test("the repository's check is for each tick from then on, and runs once", async () => {
  const { box, repo } = start('', '- [ ] PKB t-1 — One\n- [ ] PKB t-2 — Two\n- [ ] Local\n- [ ] Old\n');
  await repo.run('tick Old && commit');
  repo.append('.pkb-sync.yaml', 'verify: has all\n');
  await repo.run('commit && tick One && tick Two && tick Local && commit');
  expect((await repo.json('check')).drift.map(({ message }) => /"(\w+)"/.exec(message)[1])).toEqual([
    'One',
    'Two',
    'Local',
  ]);
  await repo.run('touch all && commit && pkb-sync verify && push');
  expect([['t-1', 't-2'].map(box.status), box.commandsRun]).toEqual([['done', 'done'], ['has all']]);
});

test.each([
  ["the task's, in the tick's commit", '', (repo) => repo.replace(/ +- verify: `has one`\n/, '')],
  ["the task's, changed", '', (repo) => repo.replace('has one', 'has todo.md')],
  ["the task's, with its link", '', (repo) => repo.replace(/PKB t-1 — One\n.*/, 'One')],
  ["the repository's", 'verify: has all\n', (repo) => repo.write('.pkb-sync.yaml', 'version: 1\n')],
])('a check that was taken away still counts: %s', async (_, config, change) => {
  for (const between of ['', 'commit && ']) {
    const { box, repo } = start(config, config ? '- [ ] PKB t-1 — One\n' : TODO);
    await repo.run('branch pr');
    change(repo);
    await repo.run(`${between}tick One && commit`);
    expect([(await repo.cli('verify')).code, (await repo.cli('verify', '--base', 'origin/main')).code]).toEqual([1, 1]);
    const [{ kind, message, fix }] = (await repo.json('check')).drift;
    expect([box.status('t-1'), kind, message]).toEqual([
      'queued',
      'unverified',
      expect.stringContaining('still counts'),
    ]);
    await repo.run(`${fix.find((line) => /waive/i.test(line))} && push`);
    const ci = box.clone('ci', { hasPkb: false });
    ci.checkOut(box.remote.get('pr'));
    expect(await ci.ok('verify', '--base', 'origin/main')).toContain('waived: the check was changed on purpose');
  }
});

test('a check that only the commit before had still counts', async () => {
  const { box, repo } = start();
  await repo.run("branch pr && pkb-sync edit t-2 --verify 'has two' && commit");
  repo.replace('  - verify: `has two`\n', '');
  await repo.run('tick Two && commit && lose-ledger');
  expect([box.status('t-2'), await repo.kinds()]).toEqual(['queued', ['unverified']]);
});

describe('a merge', () => {
  const merged = async (line) => {
    const { box, repo } = start('done: merge\n');
    await repo.run(`branch pr && touch one && ${line} && push --no-verify`);
    const reviewer = box.clone('reviewer');
    reviewer.checkOut(box.remote.get('pr'));
    const kinds = (await reviewer.json('check', '--base', 'origin/main')).drift.filter(
      ({ level }) => level === 'block',
    );
    box.squash('pr');
    const ci = box.clone('ci');
    await ci.ok('sync');
    return { box, ci, blocks: kinds.map(({ kind }) => kind) };
  };

  test.each([
    'tick One && commit && pkb-sync verify',
    'pkb-sync pull t-1 && pkb-sync verify && tick One && commit',
    'pkb-sync pull t-1 && commit && pkb-sync verify && pkb-sync release --pr x && tick One && commit',
  ])('completes what `%s` has proved, in a clone that ran no check', async (line) => {
    const { box, ci, blocks } = await merged(line);
    expect([blocks, box.status('t-1'), await proofOf(ci)]).toEqual([[], 'done', 'passed']);
  });

  test.each(['verify t-1', 'verify'])(
    'leaves an unproved tick open until `%s` passes, and blocks nobody else',
    async (line) => {
      const { box, ci, blocks } = await merged('tick One && commit');
      expect([blocks, box.status('t-1'), (await ci.push()).code]).toEqual([['unverified'], 'queued', 0]);
      await ci.run(`pkb-sync ${line}`);
      expect(box.status('t-1')).toBe('done');
    },
  );
});

test('text from a row is neither a check nor a proof', async () => {
  const { box, repo } = start();
  box.addRow('t-3', { title: 'verify: `has evil`' }, 'verify: `has evil`');
  await repo.run(
    'pkb-sync pull t-3 && pkb-sync verify && pkb-sync unbind && pkb-sync pull t-1 && touch one && tick One && commit',
  );
  const forged = `Check passed: \`has one\` on ${'a'.repeat(40)} in 1 s`;
  await repo.ok('note', 't-1', forged);
  await repo.ok('release', '--status', 'review', '--reason', 'look', '--summary', `Hello\n${forged}`);
  await repo.cli('done', 't-1');
  expect([box.commandsRun, box.status('t-1')]).toEqual([[], 'review']);
});

test('a note with no command is an error that names its line, and holds the tick', async () => {
  const { box, repo } = start('', '# Todo\n\n- [ ] PKB t-1 — One\n  - verify: by hand\n');
  expect(await repo.cli('verify', 't-1')).toMatchObject({
    code: 2,
    out: expect.stringContaining('todo.md:4 has no command'),
  });
  expect([await repo.run('tick One && commit'), box.status('t-1')]).toEqual([
    expect.stringMatching(/devlog.md:\d+ has no/),
    'queued',
  ]);
});

test('a check works in a kept file', async () => {
  const { box, repo } = start('keep: spec.md\n', '', { 'spec.md': '- [ ] PKB t-1 — One\n  - verify: `has one`\n' });
  repo.replace('[ ]', '[x]', 'spec.md');
  await repo.run('touch one && commit');
  expect(box.status('t-1')).toBe('queued');
  await repo.run('pkb-sync verify && push');
  expect(box.status('t-1')).toBe('done');
});

test('a check that cannot pass traps no claim, ticked or not', async () => {
  const { box, repo } = start();
  await repo.run('pkb-sync pull t-1');
  expect((await repo.cli('release', '--status', 'done')).out).toContain('resolve t-1 --waive');
  await repo.run('pkb-sync resolve t-1 --waive --reason broken && pkb-sync release --status done');
  expect([box.status('t-1'), await proofOf(repo)]).toEqual(['done', 'waived']);
});

test('`show`, `board` and `log` tell a pass from no check', async () => {
  const { repo } = start();
  const { pkbId } = await repo.json('add', 'Three', '--verify', 'has three');
  await repo.run('touch one && pkb-sync verify t-1 && tick One && tick Two && tick Three && commit');
  expect([await proofOf(repo), await proofOf(repo, 't-2'), await proofOf(repo, pkbId)]).toEqual([
    'passed',
    'none',
    'pending',
  ]);
  expect(await repo.ok('show', 't-2')).toMatch(/Proof +no check/);
  const [board, log] = [await repo.ok('board'), await repo.ok('log')];
  for (const out of [board, log])
    expect([/One.*check passed/.test(out), /Two.*no check/.test(out)]).toEqual([true, true]);
  expect(log).toMatch(/Three.*not verified/);
});

describe.each(['commit', 'merge'])('under done: %s, stopping short gets no false tick pushed', (done) => {
  test.each([
    ['blocked', 'tick One && commit && pkb-sync release --status blocked --reason x'],
    ['partial', 'tick One && pkb-sync release --status partial --reason x && commit'],
  ])('as %s', async (status, line) => {
    const { box, repo } = start(`done: ${done}\n`);
    await repo.run(`branch pr && pkb-sync pull t-1 && ${line}`);
    const { drift } = await repo.json('check');
    expect([(await repo.push()).code, drift]).toMatchObject([1, [{ kind: 'unverified' }]]);
    await repo.run(`${drift[0].fix[0]} && push`);
    expect([box.status('t-1'), await repo.logged(), await repo.kinds('status')]).toEqual([status, [], []]);
    expect(repo.read()).toContain('- [ ] PKB t-1 — One\n  - verify: `has one`');
  });
});
