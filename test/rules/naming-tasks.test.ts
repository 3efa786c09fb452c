import { expect, test } from 'vitest';
import { World } from '../support/world.js';

function withTodo(todo, ...ids) {
  const box = new World();
  for (const id of ids) box.addRow(id);
  return { box, repo: box.repo(todo) };
}

test.each([
  ['PROJ-12', '- [ ] Fix it, PKB PROJ-123', 'PROJ-123'],
  ['t-1', '- [ ] PKB t-2 — Follow-up to t-1', 't-2'],
  ['quoting', '- [ ] PKB t-2 — Test the quoting', 't-2'],
])('`done %s` for an archived task leaves %j alone', async (id, line, other) => {
  const { box, repo } = withTodo(`- [ ] First <!-- pkb: ${id} -->\n${line}\n`, id, other);
  await repo.run(`pkb-sync done ${id} && commit && pkb-sync done ${id}`);
  expect([repo.read(), box.status(id), box.status(other)]).toEqual([`${line}\n`, 'done', 'queued']);
});

test("an id in a title finds a local task, and never another row's", async () => {
  const { repo } = withTodo('- [ ] PKB t-2 — After t-1\n- [ ] Slabs [YARD-12]\n- [ ] Sand YARD-123\n', 't-1', 't-2');
  expect((await repo.cli('done', 't-1')).code).toBe(2);
  expect((await repo.json('done', 'YARD-12')).task.line).toBe(2);
});

test('`reopen` brings a task back beside an open one of the same title', async () => {
  const { repo } = withTodo('- [ ] Weed\n  - north\n- [ ] Weed\n  - south\n');
  await repo.run('pkb-sync done 1 && commit && pkb-sync reopen Weed');
  expect(repo.read()).toBe('- [ ] Weed\n  - south\n- [ ] Weed\n  - north\n');
});

test("a user's own comment outlives every mark", async () => {
  const todo = '- [ ] PKB t-1 — One <!-- by: Alice -->\n';
  const { repo } = withTodo(todo, 't-1', 't-2');
  await repo.run('pkb-sync defer t-1 && pkb-sync supersede t-1 --by t-2 && pkb-sync reopen t-1');
  expect(repo.read()).toBe(todo);
});

test('the hint after `supersede --by` keeps the successor', async () => {
  const { box, repo } = withTodo('- [ ] PKB t-1 — One\n', 't-1', 't-2');
  await repo.run(/run `(.*)`/.exec(await repo.ok('supersede', 't-1', '--by', 't-2'))[1]);
  expect(box.row('t-1')).toMatchObject({ status: 'cancelled', superseded_by: 't-2' });
});

async function loginAndItsForm(todo = '# Todo\n') {
  const { box, repo } = withTodo(todo);
  const { pkbId: epic } = await repo.json('add', 'Login', '--epic', '--no-line');
  const { pkbId: form } = await repo.json('add', 'Write login form', '--parent', 'Login');
  return { box, repo, epic, form, ofForm: () => [repo.read().match(/.*form/)[0], box.rowText(form)] };
}

test.each(['done', 'supersede', 'absorb'])('`%s Login` says that the row of that title has no line', async (name) => {
  const { repo, epic, ofForm } = await loginAndItsForm();
  const before = ofForm();
  const { code, out } = await repo.cli(name, 'Login');
  expect([code, out, ofForm()]).toEqual([2, expect.stringContaining(`${epic} "Login" has no line`), before]);
  await repo.run(/`(.*)`/.exec(out)[1]);
  expect(repo.read()).toContain(`${epic} — Login`);
});

test.each([
  ['show login', 'id'],
  ['note Login words', 'pkbId'],
  ['edit Login --title Auth', 'pkbId'],
  ['edit Login --priority 1', 'pkbId'],
  ['pull Login', 'pkbId'],
])('`%s` takes the row with that whole title, however many lines hold the word', async (line, key) => {
  for (const todo of ['# Todo\n', '- [ ] Test login\n']) {
    const { repo, epic } = await loginAndItsForm(todo);
    expect((await repo.json(...line.split(' ')))[key]).toBe(epic);
  }
});

test('`cancel`, `link`, --parent and --after take a whole title too', async () => {
  const { box, repo } = withTodo('- [ ] Test login\n');
  const { pkbId } = await repo.json('add', 'Login', '--no-line');
  const child = await repo.json('add', 'Child', '--no-line', '--parent', 'Login');
  const next = await repo.json('add', 'Next', '--no-line', '--after', 'Login');
  await repo.run('pkb-sync link Login && pkb-sync cancel Child --reason no && pkb-sync cancel Login --reason no');
  expect([box.row(child.pkbId).parent, box.row(next.pkbId).depends_on, box.status(pkbId), repo.read()]).toEqual([
    pkbId,
    [pkbId],
    'cancelled',
    '- [ ] Test login\n',
  ]);
});

test.each([
  ['- [ ] Login', 2],
  ['- [ ] PKB t-1 — Login', 0],
])('`done Login` again, once %j is in the devlog, leaves the next task alone', async (line, code) => {
  const { repo } = withTodo(`${line}\n- [ ] Write login form\n`, 't-1');
  await repo.run('pkb-sync done Login && commit');
  expect([(await repo.cli('done', 'Login')).code, repo.read()]).toEqual([code, '- [ ] Write login form\n']);
});

test.each([
  ['cancion', ['Canción', 'Otra cancion'], 1],
  ['cancion', ['Canción', 'Cancion'], 2],
  ['año', ['El ano', 'El año'], 2],
  ['cancion', ['Otra', 'La canción'], 2],
  ['api', ['Other', 'ＡＰＩの設計'], 2],
  ['Login', ['Write login form', 'Login #auth'], 2],
])('`done %s` among %j takes line %i', async (query, titles, line) => {
  const { repo } = withTodo(titles.map((title) => `- [ ] ${title}\n`).join(''));
  expect((await repo.json('done', query)).task.line).toBe(line);
});
