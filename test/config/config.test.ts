import { expect, test } from 'vitest';
import { DEFAULT_CONFIG, formatConfig, parseConfig } from '../../src/config/config.js';

test('values and defaults', () => {
  expect(parseConfig('')).toEqual(DEFAULT_CONFIG);
  const config = parseConfig(
    'version: 1\ntodo: ./docs/T.md\ndevlog: "{user}.md"\ndrift: { undecided: Warn, dropped: off }\n',
  );
  expect(config).toEqual({
    patterns: { todo: ['docs/T.md'], keep: [] },
    devlog: '{user}.md',
    drift: { ...DEFAULT_CONFIG.drift, undecided: 'warn', dropped: 'off' },
  });
  expect(parseConfig(formatConfig({ patterns: { todo: ['a: #b.md'], keep: [] }, devlog: '{month}.md' }))).toMatchObject(
    {
      patterns: { todo: ['a: #b.md'], keep: [] },
      devlog: '{month}.md',
    },
  );
});

test.each(['TODO', 'TODO.txt', '.todo.md', '.github/TODO', '.kiro/notes.markdown'])('%s may hold the tasks', (todo) =>
  expect(parseConfig(`todo: ${todo}`).patterns.todo).toEqual([todo]),
);

test('as people save it', () => {
  const config = parseConfig('\ufeffversion: 1 \r\ntodo:\u00a0tâches.md\u00a0\r\ndrift:\r\n\tundecided: warn');
  expect(config).toMatchObject({ patterns: { todo: ['tâches.md'], keep: [] }, drift: { undecided: 'warn' } });
});

test.each([
  ['version: 1\ntodos: a.md', ':2: unknown key "todos"'],
  ['pkb: stdio:evil', 'git config pkb-sync.pkb'],
  ['version: one', ':1: "version"'],
  ['version: 2\nnew: key', 'newer pkb-sync'],
  ['todo: ../a.md', ':1: "todo" leads out of the repository'],
  ['todo: a/../../a.md', 'leads out'],
  ['\ndevlog: /etc/a.md', ':2: "devlog" leads out'],
  ['devlog: .git/config', 'reserved'],
  ['devlog: .env', ':1: "devlog" names a dot-file that is not markdown'],
  ['todo: web/.env.local', 'dot-file'],
  ['devlog: .github/workflows/ci.yml', 'dot-file'],
  ['devlog: .husky/pre-push', ':1: "devlog" names a git hook'],
  ['devlog: .husky/_/h', 'git hook'],
  ['todo: githooks/Pre-Commit', 'git hook'],
  ['devlog: "{year}.md"', 'unknown placeholder'],
  ['devlog: todo.md', 'name one file'],
  ['todo: {a: b}', '"todo" must be a path'],
  ['drift:\n  undecded: warn', ':2: "undecded" is no kind of problem'],
  ['drift:\n  undecided: maybe', ':2: "undecided" has a wrong value'],
  ['drift: off', '"drift" must hold keys'],
  ['todo: a\ntodo: b', ':2: the YAML is broken'],
])('%j is refused', (text, message) => expect(() => parseConfig(text)).toThrow(message));
