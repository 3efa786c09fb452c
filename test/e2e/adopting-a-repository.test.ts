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
