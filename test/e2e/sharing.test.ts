import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, Repo, Sandbox, snapshot } from '../support/sandbox.js';

function onOneMachine() {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  repo.ok('init');
  const { pkbId } = repo.json('add', 'One');
  repo.commit();
  repo.git('push', '-qu', 'origin', 'main');
  const elsewhere = (name) => {
    put(join(box.root, `${name}-home/.gitconfig`), '[user]\nname = Mate\nemail = mate@example.com\n');
    return box.clone(name).with({ HOME: join(box.root, `${name}-home`) });
  };
  return { box, repo, pkbId, elsewhere, builtIn: join(box.home, '.local/share/pkb-sync/pkb') };
}

test('a second machine is told of its empty PKB, and after a migration a fresh clone needs no setting', () => {
  const { repo, pkbId, elsewhere, builtIn } = onOneMachine();
  const early = elsewhere('early');
  for (const command of ['init', 'status', 'doctor'])
    expect(early.cli(command).out, command).toContain('probably the wrong PKB');
  expect(early.with({ CI: 'true' }).ok('add', 'Two', '--no-line')).toContain('will be lost');

  const [name] = readdirSync(join(builtIn, 'tasks'));
  repo.sh(`sed -i '2i # mine\\ndue: 2031-01-01' '${builtIn}/tasks/${name}'`);
  const before = snapshot(builtIn);
  repo.sh('pkb-sync init --team >../said 2>&1');
  expect(repo.read('../said')).toMatch(/only on this machine.*\nNext: run `[^`]*migrate git:origin`[^\n]*\n$/s);
  expect(repo.ok('migrate', 'git:origin')).toContain('Copied 1 task');
  expect([snapshot(builtIn), repo.ok('migrate', 'git:origin')]).toEqual([
    before,
    expect.stringContaining('Nothing to do'),
  ]);
  repo.sh('git add -A && git commit -qm share && git push -q && git fetch -q');
  expect(
    repo.git('show', `origin/pkb:${repo.git('ls-tree', '-r', '--name-only', 'origin/pkb').match(/\S*task_\S*/)[0]}`),
  ).toBe(before[`/tasks/${name}`]);

  const fresh = elsewhere('fresh').with({ PKB_MCP_URL: 'http://127.0.0.1:1/mcp' });
  fresh.ok('install');
  fresh.tick('One');
  fresh.commit();
  fresh.sh('git push -q && pkb-sync list');
  expect([fresh.read('.git/config').includes('pkb = '), repo.json('show', pkbId).status]).toEqual([false, 'done']);

  early.git('pull', '-q');
  expect(early.cli('status').out).toContain('your own setting comes first');
  early.ok('migrate', 'git:origin');
  expect(early.json('search', 'Two').rows).toEqual(repo.json('search', 'Two').rows);
});

test('`init --team` chooses the remote at once where there is no row to copy', () => {
  const repo = new Sandbox().emptyRepo();
  repo.ok('init', '--team');
  expect([repo.json('status').pkb, repo.read('.git/config').includes('pkb = ')]).toEqual(['git:origin', false]);
});

test.each(['stdio:touch ran', 'git:stranger', 'github:stranger/app'])(
  'a cloned `pkb: %s` is refused, and no other PKB takes its place',
  (location) => {
    const box = new Sandbox();
    const repo = box.emptyRepo().with({ ACA_DATA: box.pkb, GITHUB_API_URL: 'http://127.0.0.1:1' });
    repo.write('.pkb-sync.yaml', `pkb: ${location}\n`);
    const { code, out } = repo.cli('add', 'One');
    expect([code > 0, out, existsSync(repo.path('ran')), snapshot(box.pkb)]).toEqual([
      true,
      expect.stringContaining('.pkb-sync.yaml'),
      false,
      {},
    ]);
  },
);

test("a migration gives our workflow the new PKB's rights, and says what an edited one needs", () => {
  const path = '.github/workflows/pkb-sync.yml';
  const box = new Sandbox();
  const repo = box.emptyRepo().with({ GH_HOST: '127.0.0.1' });
  repo.git('remote', 'add', 'hub', 'git@127.0.0.1:us/app.git');
  repo.ok('init', '--team', '--pkb', box.pkb);
  const ours = repo.read(path);
  expect(ours).toMatch(/contents: read.*secrets.PKB_MCP_URL.*secrets.PKB_MCP_TOKEN/s);
  repo.append(path, '# edited\n');
  expect(repo.ok('migrate', 'git:origin', '--dry-run')).toMatch(/Kept your own .* needs `contents: write`/);
  repo.write(path, ours.replaceAll('\n', '\r\n'));
  repo.ok('migrate', 'git:origin');
  expect(repo.read(path)).toContain('contents: write\r\n');
  expect(repo.read(path)).not.toContain('PKB_MCP_URL');
});

test('`init --team --pkb` shares a PKB that is on one of the remotes', () => {
  const repo = new Sandbox().emptyRepo();
  repo.ok('init', '--team', '--pkb', 'git:origin#tasks');
  expect(repo.read('.pkb-sync.yaml')).toContain('pkb: git:origin#tasks');
});

test('after a migration, a listing outside any repository leaves out the old copies, until they move back', () => {
  const { box, repo, builtIn } = onOneMachine();
  const outside = new Repo(box, box.home);
  repo.ok('migrate', 'git:origin');
  expect(outside.json('ready', '--all')).toEqual({
    rows: [],
    warnings: [expect.stringContaining('moved to git:origin')],
  });
  repo.ok('migrate', builtIn);
  expect(outside.json('ready', '--all')).toMatchObject({ rows: [{ title: 'One' }], warnings: [] });
});

test('`migrate` refuses a file before anything changes', () => {
  const { box, repo } = onOneMachine();
  for (const name of ['issues.jsonl', 'export']) repo.write(name, '{}\n');
  const before = snapshot(box.root);
  for (const name of ['issues.jsonl', 'export', 'export/below', 'missing.jsonl'])
    expect(repo.cli('migrate', name), name).toMatchObject({
      code: 2,
      out: expect.stringContaining('a file, and a PKB cannot'),
    });
  expect([snapshot(box.root), repo.has('missing.jsonl')]).toEqual([before, false]);
});

test('`link --all` sends an untracked or ignored file only when it is named', () => {
  const files = {
    '.pkb-sync.yaml': 'version: 1\ntodo:\n  - "**/todo.md"\n  - private.md\n  - draft.md\n',
    '.gitignore': 'private.md\nhidden/\n',
  };
  const repo = new Sandbox().repo('- [ ] Tracked\n', { files });
  for (const name of ['my scratch/todo.md', 'private.md', 'draft.md', 'hidden/todo.md', 'staged/todo.md'])
    repo.write(name, `- [ ] In ${name}\n`);
  repo.git('add', 'staged');
  const { linked, warnings } = repo.json('link', '--all');
  const titles = () =>
    repo
      .json('ready')
      .rows.map(({ title }) => title)
      .sort();
  expect([linked.length, titles()]).toEqual([2, ['In staged/todo.md', 'Tracked']]);
  for (const warning of warnings) repo.sh(/`(.*)`/.exec(warning)[1]);
  expect(titles()).toEqual(['In draft.md', 'In my scratch/todo.md', 'In private.md', 'In staged/todo.md', 'Tracked']);
  expect(repo.cli('link', 'hidden/todo.md').out).toContain('a glob skips ignored files');
});

test('`link --all` takes the todo.md that `init` has just made', () => {
  const repo = new Sandbox().emptyRepo();
  repo.ok('init');
  repo.append('todo.md', '- [ ] First\n');
  expect(repo.json('link', '--all').linked).toMatchObject([{ title: 'First' }]);
});
