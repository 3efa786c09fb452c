// The hooks read the config in sh, to tell whether Node has work. They must agree with Node, or give up.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/config.js';
import { patternsOf } from '../../src/config/task-files.js';

const LIB = join(import.meta.dirname, '../../hooks/lib');
const SCRIPT = `. "$0"; pkb_sync_read_config || exit 0
printf '%s|' "$pkb_sync_devlog" "$pkb_sync_old_devlog" "$pkb_sync_lists"`;

/** Null where the shell gives up. */
function readBy(shell, locale, text) {
  const cwd = mkdtempSync(join(tmpdir(), 'pkb-sync-test-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, '.pkb-sync.yaml'), text);
  const env = { PATH: process.env.PATH, LC_ALL: locale };
  const { status, stdout } = spawnSync(shell, ['-euc', SCRIPT, LIB], { cwd, env, encoding: 'utf8' });
  expect(status).toBe(0);
  const [devlog, old, lists] = stdout.split('|');
  return stdout === '' ? null : { devlog, old, lists: lists.split('\n').filter(Boolean).sort() };
}

function readings(text) {
  const config = parseConfig(text);
  const wanted = {
    devlog: config.devlog,
    // `[` stands for "any file may be a devlog".
    old: expect.toBeOneOf(['[', config.oldDevlogs?.join() ?? '']),
    lists: patternsOf(config).sort(),
  };
  return { wanted, found: [readBy('sh', 'C', text), readBy('bash', 'C.UTF-8', text)] };
}

const FORMS = [
  '\ufeffK: V\n',
  '"K": V\n',
  "'K': V\n",
  'K : V\n',
  '? K\n: V\n',
  'K:\n  V\n',
  'K: # why\n  V\n',
  'K: >-\n  V\n',
  'K: |-\n  V\n',
  'K: &name V\n',
  'K: !!str V\n',
  'K:\tV\n',
  'K:\u00a0V\n',
  'K: V\u00a0\n',
  'K: V\t# why\n',
  'K: "V" # why\n',
  'K: "\\\n  V"\n',
  '{K: V}\n',
  '{ version: 1,\n  K: V }\n',
  '--- {K: V}\n',
  '# why\rK: V\r',
  'version: 1\rK: V\r',
];
const VALUES = { todo: 'a/b.md', keep: 'a/b.md', devlog: 'a/b.md', 'old-devlogs': 'a/b.md', done: 'merge' };

test.each([
  ...Object.entries(VALUES).flatMap(([key, value]) => FORMS.map((form) => form.replace('K', key).replace('V', value))),
  'devlog: "log #1.md"\n',
  "devlog: 'it''s.md'\n",
  'devlog: log\\book.md\n',
  'devlog: my\n  log.md\n',
  'devlog: my\n  - log.md\n',
  'todo: my\n  - list.md\n',
  'done: MERGE\n',
])('sh reads %j as Node does, or leaves it to Node', (text) => {
  const { wanted, found } = readings(text);
  for (const each of found) expect(each ?? wanted).toEqual(wanted);
});

test.each([
  '',
  'version: 1\ntodo: todo.md\ndevlog: devlog/{month}/{entry}.md\nold-devlogs: devlog.md\ndone: merge\npkb: git:origin\n',
  '\ufeffversion: 1\r\n\r\n# Café\r\ndevlog: "{month}/log.md" # why\r\ndone: commit\r\n',
  '---\nold-devlogs:\n  - a.md\n  - b.md\ndrift:\n  abandoned: off\nkeep:\n  - docs/[0-9]*.md',
  'old-devlogs: [a.md, b.md]\ndrift: { undecided: warn }\ntodo: []\nkeep: [a/*.md, "b/[0-9]*.md"]\n',
])('sh reads the plain config %j by itself', (text) => {
  const { wanted, found } = readings(text);
  expect(found).toEqual([wanted, wanted]);
});
