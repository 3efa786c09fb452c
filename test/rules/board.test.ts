import MarkdownIt from 'markdown-it';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { frontPage } from '../../src/run/board/front-page.js';
import { World } from '../support/world.js';

afterEach(() => vi.useRealTimers());

const TODO = '- [ ] PKB t-1 — One\n- [ ] PKB t-2 — Two\n  - verify: `has two`\n- [ ] Local\n  - verify: `has local`\n';

function start(rows = {}, config = '') {
  const box = new World();
  for (const [id, fields] of Object.entries({ 't-1': { title: 'One' }, 't-2': { title: 'Two' }, ...rows }))
    box.addRow(id, fields);
  return { box, repo: box.repo(TODO, { '.pkb-sync.yaml': `version: 1\n${config}` }) };
}

const needs = async (repo, ...flags) => (await repo.json('board', ...flags)).needsYou;
const ids = (rows) => rows.map(({ id }) => id);
const onBranch = (box, paths = new Map()) => frontPage(() => undefined)(box.open(), paths);
const release = (flags) => `pkb-sync pull t-1 && pkb-sync release ${flags}`;
const OLD_CLAIM = { status: 'in_progress', session_id: 'far', claimed_at: '2020-01-01T00:00:00Z', claimed_by: 'Bo' };

describe('Needs you', () => {
  test.each([
    ['blocked', release("--status blocked --reason 'No key'"), {}, { why: 'No key', by: 'Test User' }, 0],
    ['partial', release('--status partial --reason Half'), {}, { why: 'Half' }, 0],
    ['review', release('--status review --reason Look'), {}, { why: 'Look', by: 'Test User' }, 0],
    ['review', release('--status review --reason Look'), {}, { why: 'Look' }, 1],
    ['review', '', { x: { status: 'in_review' } }, { id: 'x', why: 'no reason was given' }, 0],
    ['blocked', '', { '-x y': { status: 'blocked' } }, { id: '-x y' }, 0],
    ['merge', release('--pr https://h/1'), {}, { pr: 'https://h/1', by: 'Test User' }, 0],
    ['quiet', '', { x: OLD_CLAIM }, { by: 'Bo', why: expect.stringMatching(/^no sign of life for \d+ days$/) }, 0],
    ['close', '', { e: { type: 'epic' }, c: { parent: 'e', status: 'done' } }, { id: 'e' }, 0],
    ['abandoned', 'pkb-sync done t-1 && restore', {}, { id: 't-1', title: 'One' }, 0],
    ['unproved', 'touch two && tick Two && commit', {}, { id: 't-2', why: expect.stringContaining('has two') }, 0],
    ['unproved', 'touch local && tick Local && commit', {}, { id: null, title: 'Local' }, 0],
  ])('%s, after `%s` with %j, is cleared by its command', async (kind, line, rows, wanted, choice) => {
    const { repo } = start(rows);
    if (line) await repo.run(line);
    const found = await needs(repo);
    expect(found).toMatchObject([{ kind, ...wanted }]);
    const { command } = found[0].steps[choice];
    expect(await repo.ok('board')).toMatch(/^Needs you \(1\)\n/);
    expect(await repo.ok('board')).toContain(command);
    await repo.run(command);
    expect(await needs(repo)).toEqual([]);
  });

  test('a failed check comes first, and its output is in no form of the board', async () => {
    const { repo } = start({ x: { status: 'blocked' } });
    await repo.run('tick Two && commit');
    expect((await repo.cli('verify')).out).toContain('has two');
    const board = await repo.json('board', '--markdown');
    expect(board.needsYou).toMatchObject([{ kind: 'failed', id: 't-2' }, { kind: 'blocked' }]);
    expect(JSON.stringify(board)).not.toContain('s3cret');
  });

  test("a tick that lacks its proof in an agent's worktree is to be verified there", async () => {
    const { box, repo } = start();
    const agent = repo.worktree('agent');
    await agent.run('touch two && tick Two && commit');
    vi.spyOn(box.disk, 'has').mockImplementation((path) => path === agent.dir || box.disk.files.has(path));
    const command = `(cd ${agent.dir} && pkb-sync verify t-2)`;
    expect(await needs(repo)).toMatchObject([{ kind: 'unproved', steps: [{ command }] }]);
    await agent.run('pkb-sync verify t-2');
    expect(await needs(repo)).toEqual([]);
  });

  test("a task that was only ticked keeps its author's name in review, in every clone", async () => {
    const { box, repo } = start({}, 'done: merge\n');
    await repo.with({ GIT_AUTHOR_NAME: 'Ada' }).run('branch pr && tick One && commit && push');
    const { inReview, needsYou } = await box.clone('lead').json('board', '--all');
    expect([inReview, needsYou]).toMatchObject([[{ by: 'Ada', branch: 'pr' }], [{ kind: 'merge', by: 'Ada' }]]);
  });

  test('--all and --tag choose its rows too', async () => {
    const { repo } = start({ x: { status: 'blocked', tags: ['repo:web', 'ui'] }, y: { status: 'blocked' } });
    await repo.run('tick Two && commit');
    const found = [await needs(repo), await needs(repo, '--all'), await needs(repo, '--all', '--tag', 'ui')];
    expect(found.map(ids)).toEqual([['y', 't-2'], ['x', 'y', 't-2'], ['x']]);
  });
});

const PLAN = {
  after: { depends_on: ['t-1'] },
  'after-done': { depends_on: ['done'] },
  'after-epic': { depends_on: ['over'] },
  done: { status: 'done', parent: 'over', modified: new Date().toISOString() },
  over: { type: 'epic' },
  stuck: { type: 'epic', status: 'blocked' },
  below: { parent: 'stuck' },
  paused: { status: 'paused', deferred_until: '2999-01-01' },
  due: { status: 'paused', deferred_until: '2001-01-01' },
  idea: { status: 'inbox' },
  theirs: { assignee: 'Bo' },
  'theirs-after': { assignee: 'Bo', depends_on: ['t-1'] },
  held: OLD_CLAIM,
};

test('a row that only waits is Waiting, and `blocked` has all that cannot go on', async () => {
  const { repo } = start(PLAN);
  const board = await repo.json('board');
  expect(board.ready).toEqual((await repo.json('ready')).rows);
  expect(Object.fromEntries([...board.waiting, ...board.later].map(({ id, why }) => [id, why]))).toEqual({
    after: 'waits for t-1',
    below: 'below stuck, which is blocked',
    paused: 'deferred until 2999-01-01',
    'theirs-after': 'waits for t-1',
    idea: 'inbox',
    theirs: 'assigned to Bo',
  });
  expect([board.needsYou, board.blocked, board.later].map(ids)).toEqual([
    ['stuck', 'held', 'over'],
    ['stuck', 'after', 'below', 'paused', 'theirs-after'],
    ['idea', 'theirs'],
  ]);
});

describe('markdown', () => {
  test("the branch's board, made from the rows alone, is that of a checkout", async () => {
    const { box, repo } = start(PLAN);
    vi.useFakeTimers({ toFake: ['Date'] });
    const text = await onBranch(box);
    expect(text).toBe((await repo.json('board', '--markdown')).markdown);
    expect(text.match(/^## .*/gm).join()).toBe(
      '## Needs you (3),## In progress (1),## Ready (6),## Waiting (4),## Epics (2),## Done lately (1),## Later (1)',
    );
  });

  test("users' text stays text, in its own cell", async () => {
    const box = new World();
    const text = '| <img src=x> [a](javascript:1) @ana #12 `` \\| **b**';
    const claim = { claimed_at: '2020-01-01', claimed_by: text, claimed_on: 'a|`b', session_id: 's' };
    box.addRow('a|`b`', { title: text, status: 'in_progress', tags: ['repo:a'], ...claim });
    box.addRow('b', { title: text, status: 'merge_ready', pr_url: 'javascript:alert(1)', branch: text, ...claim });
    box.addRow('c', { title: text, status: 'blocked', tags: ['repo:b'] }, `## Release: blocked\n\nReason: ${text}`);
    const source = await onBranch(box, new Map([['c', 'tasks/c (é) #1|.md']]));
    const html = new MarkdownIt({ html: true }).render(source);
    expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(
      new Set('h1 h2 p table thead tbody tr th td br code strong a'.split(' ')),
    );
    expect(html.match(/href="[^"]*"/g)).toEqual(['href="tasks/c%20%28%c3%a9%29%20%231%7c.md"']);
    expect(html).not.toMatch(/@ana|#12/);
    // Four titles, three names, a reason and a branch.
    expect(html.replaceAll('\u200b', '').split(new MarkdownIt().utils.escapeHtml(text)).length - 1).toBe(9);
    expect(html).toContain("<code>pkb-sync pull 'a|`b`' --force</code>");
  });

  test('a long list is cut, and says so', async () => {
    const box = new World();
    for (let at = 0; at < 45; at++) box.addRow(`r-${at}`);
    const text = await onBranch(box);
    expect([text.match(/`r-\d+`/g).length, text]).toEqual([10, expect.stringMatching(/Ready \(45\).*And 35 more/s)]);
  });
});

test.each([
  [['--html', 'a.html', '--markdown'], 'cannot be used together'],
  [['--html', ''], 'needs the name of a file'],
  [['--html', '--all'], 'needs the name of a file'],
])('`board %s` is refused', async (flags, words) => {
  expect(await start().repo.cli('board', ...flags)).toMatchObject({ code: 2, out: expect.stringContaining(words) });
});

test("another worktree's unproved tick needs a person until it is reopened", async () => {
  const box = new World();
  box.addRow('t-1', { title: 'One' });
  const repo = box.repo('- [ ] PKB t-1 — One\n  - verify: `false`\n');
  const side = repo.worktree('side');
  const needs = async () => JSON.stringify((await repo.json('board')).needsYou);
  await side.run('tick One && commit');
  expect(await needs()).toContain('It is ticked on side');
  await side.run('pkb-sync reopen t-1 && commit');
  expect(await needs()).toBe('[]');
});
