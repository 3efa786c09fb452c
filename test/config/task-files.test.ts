import { expect, test } from 'vitest';
import { formatConfig, parseConfig } from '../../src/config/config.js';
import { defaultFile, hasOneFile, matchesPattern, specPatternFor } from '../../src/config/task-files.js';
import { withKept } from '../../src/setup/adoption.js';

test.each([
  ['specs/*/tasks.md', 'specs/a b/tasks.md', true],
  ['openspec/changes/*/tasks.md', 'openspec/changes/archive/x/tasks.md', false],
  ['**/todo.md', 'todo.md', true],
  ['**/todo.md', 'a/.b/todo.md', true],
  ['**/todo.md', 'a/mytodo.md', false],
  ['notes/**', 'notes/a/b.md', true],
  ['p[!a-c]?/*.md', 'pd1/x.md', true],
  ['p[!a-c]?/*.md', 'pa1/x.md', false],
  ['a+b (1)/*.md', 'a+b (1)/x.md', true],
  ['[a].md', '[a].md', true],
])('%s matches %s: %s', (pattern, path, matches) => expect(matchesPattern(pattern, path)).toBe(matches));

test.each([
  ['todo:\n  - todo.md\n  - ../*/todo.md\n', ':3: "todo" leads out'],
  ['version: 1\nkeep: "*.md"\n', ':2: *.md matches the devlog'],
  ['todo: ["a.md", "**/*.md"]\ndevlog: log/{month}/{entry}.md\n', ':1: **/*.md matches the devlog'],
  ['todo: **/todo.md\n', 'in quotes'],
  ['keep: "[z-a]*.md"\n', 'range'],
  ['keep:\n  - 3\n', ':2: "keep" must be a path'],
])('%j is refused with %s', (text, words) => expect(() => parseConfig(text)).toThrow(words));

test.each(['todo: a.md', 'todo: [a.md]', 'todo: "*/t.md"', 'todo: []\nkeep: [a.md, "s/*.md"]', 'keep: k.md'])(
  '%j is written as it is read',
  (text) => {
    expect(parseConfig(formatConfig(parseConfig(text)))).toEqual(parseConfig(text));
  },
);

test.each([
  ['specs/001-a/tasks.md', 'spec-kit', 'specs/*/tasks.md'],
  ['web/.kiro/specs/a/tasks.md', 'Kiro', 'web/.kiro/specs/*/tasks.md'],
  ['openspec/changes/a/tasks.md', 'OpenSpec', 'openspec/changes/*/tasks.md'],
  ['openspec/changes/archive/a/tasks.md', undefined, undefined],
  ['conductor/tracks/x/plan.md', 'Conductor', 'conductor/tracks/*/plan.md'],
  ['conductor/archive/x/plan.md', undefined, undefined],
  ['api/.planning/workstreams/a/ROADMAP.md', 'GSD', 'api/.planning/**/ROADMAP.md'],
  ['.planning/milestones/v1.0-ROADMAP.md', undefined, undefined],
  ['_bmad-output/specs/a/stories/1-login.md', 'BMAD', '_bmad-output/specs/*/stories/*.md'],
  ['docs/stories/a-customer.md', undefined, undefined],
  ['**/docs/superpowers/plans/*.md', 'superpowers', '**/docs/superpowers/plans/*.md'],
])('%s is of %s', (path, tool, pattern) => expect(specPatternFor(path)).toEqual(tool ? { tool, pattern } : null));

test.each([
  ['todo: plan.md', 'plan.md', ['todo.md']],
  ['todo: TODO.md', 'TODO.md', []],
  ['todo: [a.md, p/b.md]', 'p/*.md', ['a.md']],
  ['todo: "**/todo.md"', '*/todo.md', ['**/todo.md']],
])('under %j, keeping %s leaves %j under todo', (text, pattern, todo) =>
  expect(withKept(parseConfig(text), [pattern]).patterns).toEqual({ todo, keep: [pattern] }),
);

test.each([
  ['', true, 'todo.md'],
  ['todo: [a.md]\nkeep:', true, 'a.md'],
  ['todo: [a.md, b.md]', false, 'a.md'],
  ['todo: ["*/t.md", b.md]', false, 'b.md'],
  ['todo: "*/t.md"', false, 'todo.md'],
  ['keep: k.md', false, 'todo.md'],
  ['todo: []\nkeep: k.md', false, 'todo.md'],
])('%j has one file: %s, and starts at %s', (text, isOne, file) => {
  const config = parseConfig(text);
  expect([hasOneFile(config), defaultFile(config)]).toEqual([isOne, file]);
});
