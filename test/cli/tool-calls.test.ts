import { expect, test } from 'vitest';
import { callsNamedIn, toolFixOf } from '../../src/cli/tool-calls.js';
import { shellLine } from '../../src/plan/drift/fix.js';
import { Fixes } from '../../src/plan/drift/fixes.js';

const call = (name, args = {}) => ({ name, arguments: args });
const ODD = `-it's "odd" && $(x)`;

test.each(['pkb-sync', 'npx pkb-sync', "node '/my sync/dist/cli.cjs'", 'sh "$(git rev-parse --git-common-dir)/run"'])(
  'each shape of fix is the same as tool calls, under %s',
  (command) => {
    const fixes = new Fixes({ command, todo: ['todo.md'], files: 'clean', devlog: 'log.md', decisionsIn: 'log.md' });
    const cancels = [fixes.run('resolve', 'a', { cancel: true }), fixes.run('resolve', 'b', { cancel: true, by: 'c' })];
    const all = [
      ...fixes.sync(),
      fixes.waive(ODD, 'a && b'),
      fixes.run('edit', 'a', { title: ODD }),
      fixes.run('release', 'a', { force: true }),
      ...fixes.reopenInPlace('a'),
      ...fixes.cancelling(cancels, 'b'),
      fixes.git("git commit --allow-empty -m 'sync  it'"),
      ...fixes.verify('a'),
    ];
    expect(all.map(toolFixOf)).toEqual([
      { calls: [call('sync')], git: null },
      { calls: [call('resolve', { key: ODD, waive: true, reason: 'a && b' })], git: null },
      { calls: [call('edit', { task: 'a', title: ODD })], git: null },
      { calls: [call('release', { id: 'a', force: true })], git: null },
      { calls: [call('reopen', { task: 'a' })], git: "git add :/log.md && git commit -m 'Reopen a' -- :/log.md" },
      {
        calls: [call('resolve', { key: 'a', cancel: true }), call('resolve', { key: 'b', cancel: true, by: 'c' })],
        git: "git commit -m 'Cancel b' -- :/log.md",
      },
      { calls: [], git: "git commit --allow-empty -m 'sync  it'" },
      { calls: [], git: `${command} verify a` },
    ]);
    // The command line's parser reads each shell line as the same calls.
    for (const fix of all)
      expect(callsNamedIn([`\`${shellLine({ ...fix, program: 'pkb-sync' })}\``])).toEqual(toolFixOf(fix).calls);
  },
);

test.each([
  ['Run `pkb-sync pull a --force`, or `pkb-sync pull a --force`.', [call('pull', { id: 'a', force: true })]],
  ['Run `git pkb-sync sync && git commit -m x`.', [call('sync')]],
  ['Run `pkb-sync doctor --fix`, `pkb-sync init` or `pkb-sync --help`.', []],
  ['Run `pkb-sync add <title>`, or `git config pkb-sync.parent list`.', []],
  ['Run `pkb-sync sync --pkb /elsewhere`.', []],
])('%s', (message, calls) => expect(callsNamedIn([message])).toEqual(calls));
