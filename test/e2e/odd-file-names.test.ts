import { expect, test } from 'vitest';
import { Sandbox, THREE_TASKS } from '../support/sandbox.js';

// The sh scripts read the config without a YAML parser, and git quotes some names.
test.each([
  ['todo: my notes/to do.md\ndevlog: my notes/dev log.md\n', 'my notes/to do.md', 'my notes/dev log.md'],
  ['todo: "tâches.md" # ours\ndevlog: \'日誌.md\'\n', 'tâches.md', '日誌.md'],
  [`todo: 'a"b.md'\ndevlog: "$HOME*.md"\n`, 'a"b.md', '$HOME*.md'],
  ['todo: ./-a.md\ndevlog: ./log.md\n', '-a.md', 'log.md'],
  ['todo:\n  a.md\ndevlog:\n  log.md\n', 'a.md', 'log.md'],
  ['"todo": "\\x61.md"\n"devlog": log.md\n', 'a.md', 'log.md'],
])('a tick is archived and echoed under the config %j', (config, todo, devlog) => {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const bystanders = { 'todo.md': '- [x] Not ours\n', 'devlog.md': 'Not ours\n' };
  const files = { '.pkb-sync.yaml': `version: 1\n${config}`, [todo]: THREE_TASKS, ...bystanders };
  const repo = box.repo(null, { files });
  repo.tick('Two', 'x', todo);
  repo.commit();
  expect(repo.show(`HEAD:${todo}`)).toBe(THREE_TASKS.replace(/.*Two\n/, ''));
  expect(repo.show(`HEAD:${devlog}`)).toContain('- [x] PKB t-2 — Two\n');
  expect([repo.read('todo.md'), repo.read('devlog.md')]).toEqual(Object.values(bystanders));
  expect([box.status('t-2'), repo.dirty(), repo.push().code]).toEqual(['done', '', 0]);
});
