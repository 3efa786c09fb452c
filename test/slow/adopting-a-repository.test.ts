import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localDate } from '../../src/base/time.js';
import { Sandbox, snapshot } from '../support/sandbox.js';

test('with nothing set, init makes the built-in PKB, pins it, and is safe to repeat', () => {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  const empty = snapshot(box.root);
  const planned = repo.json('init', '--agents', '--dry-run').changes;
  expect(snapshot(box.root)).toEqual(empty);
  expect(repo.json('init', '--agents').changes).toEqual(planned);
  const builtIn = join(box.home, '.local/share/pkb-sync/pkb');
  expect([existsSync(builtIn), repo.git('config', 'pkb-sync.pkb').trim()]).toEqual([true, builtIn]);
  expect(repo.read()).toContain('<!-- Status: [ ] active  [x] done  [-] deferred  [~] superseded  [>] absorbed -->');
  const first = snapshot(box.root);
  expect(repo.json('init', '--agents').changes).toEqual([]);
  expect(snapshot(box.root)).toEqual(first);
});

test('the PKB comes from the first source that is set', () => {
  const repo = new Sandbox().repo('');
  const pkb = (env, ...args) => repo.with(env).json('status', ...args).pkb;
  const env = { PKB_SYNC_PKB: '/env', PKB_MCP_URL: 'http://127.0.0.1:1/mcp?key=secret', ACA_DATA: '/aca' };
  expect([pkb(env, '--pkb', '/flag'), pkb(env), pkb({ ...env, PKB_SYNC_PKB: '' })]).toEqual([
    '/flag',
    '/env',
    repo.box.pkb,
  ]);
  repo.git('config', '--unset', 'pkb-sync.pkb');
  expect([pkb({ ...env, PKB_SYNC_PKB: '' }), pkb({ ACA_DATA: '/aca' }), pkb({})]).toEqual([
    'http://127.0.0.1:1/mcp',
    '/aca',
    null,
  ]);
});

test('an existing TODO.md is adopted, with a preview and no change to it', () => {
  const repo = new Sandbox().emptyRepo();
  repo.write('TODO.md', '- [~] Meant as later\n- [ ] Open\n');
  expect(repo.ok('init')).toMatch(/changes TODO.md will move 1 resolved task.*\n.*\[~\] Meant as later/);
  expect([repo.read('TODO.md'), repo.read('.pkb-sync.yaml')]).toEqual([
    '- [~] Meant as later\n- [ ] Open\n',
    'version: 1\ntodo: TODO.md\ndevlog: devlog.md\n',
  ]);
});

test("synlynk's layout: a devlog for each user, whose prose and id comments are kept", () => {
  const old = '# Devlog\n\n## 2020-01-01\n\n- [x] Typed by hand\n';
  const files = {
    'project-docs/todo.md': '- [ ] Mow <!-- id: 7 -->\n- [ ] Rake <!-- id: 7 -->\n',
    'project-docs/devlogs/test-user.md': old,
  };
  const repo = new Sandbox().repo(null, { files });
  repo.tick('Mow', 'x', 'project-docs/todo.md');
  repo.commit();
  repo.git('config', 'user.name', 'Other');
  repo.tick('Rake', 'x', 'project-docs/todo.md');
  repo.git('commit', '-am', 'work');
  expect(repo.read('project-docs/devlogs/test-user.md').startsWith(`${old}\n## ${localDate()}\n\n### Resolved\n`)).toBe(
    true,
  );
  expect(repo.show('HEAD:project-docs/devlogs/other.md')).toContain('- [x] Rake <!-- id: 7 -->\n');
  expect([repo.logged().sort(), repo.dirty(), repo.push().out]).toEqual([['done Mow', 'done Rake'], '', '']);
});

test('{branch} and {month} name the file, and the gate reads them all', () => {
  const box = new Sandbox();
  box.addRow('t-1');
  const repo = box.repo('- [ ] PKB t-1 One\n', { init: ['--devlog', 'log/{month}/{branch}.md'] });
  repo.git('checkout', '-qb', 'fix/it');
  repo.tick('One', '~');
  repo.commit();
  expect(repo.has(`log/${localDate().slice(0, 7)}/fix-it.md`)).toBe(true);
  repo.git('checkout', '-qb', 'renamed');
  expect(repo.kinds()).toEqual(['undecided']);
});

const PLAN = '# Plan\n\n- [x] Old step\n- [~] Under way\n- [ ] Next step\n';

/** Ticks a step of a plan that is not committed yet, and finds that no line has moved. */
function expectLinesStay(repo, ...paths) {
  repo.commit();
  for (const path of paths) repo.tick('Next', 'x', path);
  repo.commit();
  expect(paths.map((path) => repo.show(`HEAD:${path}`))).toEqual(paths.map(() => PLAN.replace('[ ]', '[x]')));
  expect([repo.logged(), repo.dirty(), repo.push().out]).toEqual([paths.map(() => 'done Next step'), '', '']);
}

const TOOL_FILES = [
  'conductor/tracks/x/plan.md',
  'conductor/tracks.md',
  '.planning/ROADMAP.md',
  '.planning/REQUIREMENTS.md',
  '_bmad-output/implementation-artifacts/1-1-login.md',
  'docs/stories/1.1.story.md',
  'docs/superpowers/plans/2026-01-02-login.md',
];

test("Conductor's, GSD's, BMAD's and superpowers' files keep their lines, and [~] there is not logged", () => {
  const repo = new Sandbox().emptyRepo();
  for (const path of TOOL_FILES) repo.write(path, PLAN);
  expect(repo.json('init', '--todo', TOOL_FILES[0])).toMatchObject({ willArchive: [], warnings: [] });
  expectLinesStay(repo, ...TOOL_FILES);
});

test.each([
  ['PLAN.md', '.', ['--todo', 'PLAN.md'], true],
  ['my plans/a.md', 'my plans', ['--todo', '*.md'], true],
  ['TODO.md', 'sub', [], false],
])('init offers to keep the lines of %s, and the offer runs as printed in %s', (path, folder, flags, makesTodo) => {
  const repo = new Sandbox().emptyRepo();
  repo.write(path, PLAN);
  const [, offer] = /run `(.*--keep.*)` before you commit/.exec(repo.in(folder).ok('init', ...flags));
  expect(repo.in(folder).sh(offer)).not.toContain('--keep');
  expect([repo.has('todo.md'), repo.json('doctor').ok]).toEqual([makesTodo, true]);
  expectLinesStay(repo, path);
});

test('the offer comes for a named file with no tick yet, and not for a plain todo.md', () => {
  const repo = new Sandbox().emptyRepo();
  for (const name of ['plan.md', 'todo.md']) repo.write(name, '- [ ] Step\n');
  expect(repo.json('init', '--dry-run', '--todo', 'plan.md').keepCommand).toBe('pkb-sync init --keep plan.md');
  expect(repo.json('init', '--dry-run')).not.toHaveProperty('keepCommand');
});

test('--keep may be repeated, and refuses what the config would', () => {
  const repo = new Sandbox().repo('');
  for (const name of ['a.md', 'b, c.md']) repo.write(name, PLAN);
  const before = snapshot(repo.dir);
  expect(['../x.md', '*.md'].map((path) => repo.cli('init', '--keep', path))).toMatchObject([
    { code: 2, stderr: expect.stringContaining('--keep ../x.md leads out of the repository') },
    { code: 2, stderr: expect.stringContaining('pkb-sync: *.md matches the devlog') },
  ]);
  expect(snapshot(repo.dir)).toEqual(before);
  repo.ok('init', '--keep', 'a.md', '--keep', 'b, c.md');
  expectLinesStay(repo, 'a.md', 'b, c.md');
});

test.each([
  [[], 'TODO.md', /^No task was found in TODO.md. A task is a list item with a box/],
  [['--todo', 'notes/*.md'], 'notes/a.md', /^No task was found in notes\/a.md/],
  [['--todo', 'specs/a/tasks.md'], 'specs/a/tasks.md', /^No task was found in specs\/a\/tasks.md/],
  [['--keep', 'plna.md'], 'plan.md', /^No task was found in plna.md. It is missing/],
  [['--keep', 'plnas/*.md'], 'plans/a.md', /^No file matches plnas\/\*.md/],
])('init %j says that it finds no task', (flags, path, warning) => {
  const repo = new Sandbox().emptyRepo();
  repo.write(path, '# Plan\n\n- Mow\n- Rake\n');
  expect(repo.json('init', ...flags).warnings).toEqual([expect.stringMatching(warning)]);
});

test('under jj, which runs no hook, init and doctor say what to run instead', () => {
  const repo = new Sandbox().emptyRepo();
  repo.write('.jj/repo/store/git_target', '../../../.git');
  expect(repo.ok('init')).toContain('jj runs no git hook');
  expect(repo.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ .*jj runs no git hook.*sync/) });
});

test('a generated todo.md is left to its tool', () => {
  const generated = '# Tasks (generated - source of truth is state.db)\n\n- [x] Mow <!-- id:story-1 -->\n';
  const box = new Sandbox();
  const repo = box.emptyRepo();
  for (const name of ['project-docs/todo.md', 'TODO.md']) repo.write(name, generated);
  for (const flags of [[], ['--todo', 'project-docs/todo.md']])
    expect(repo.cli('init', ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining('is generated') });
  expect(repo.has('.pkb-sync.yaml')).toBe(false);
  repo.write('TODO.md', '# Generated art\n\n- [ ] Say: do not edit this file\n');
  expect(repo.json('init')).toMatchObject({ todo: 'TODO.md', devlog: 'devlog.md', willArchive: [] });
});

test('`init` in a later clone does not ask for a commit, since it changes no tracked file', () => {
  const box = new Sandbox();
  box.repo('- [ ] One\n').sh('git push -q');
  const mate = box.clone('mate');
  expect([mate.ok('init', '--pkb', box.pkb), mate.dirty()]).toEqual([expect.stringContaining('Next: tick a task'), '']);
  expect(mate.ok('init', '--agents')).toContain('Next: commit the new and changed files.');
});
