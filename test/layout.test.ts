import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { REVERT_WORDS } from '../src/plan/trunk/reverts.js';
import { HOOKS, wrapHook } from '../src/setup/hook-text.js';
import { PROJECT } from './support/sandbox.js';

const LAYERS = [
  'base',
  'todo',
  'devlog',
  'config',
  'git',
  'pkb',
  'plan',
  'store',
  'run',
  'view',
  'page',
  'setup',
  'commands',
  'cli',
  'index.ts',
];
const layerOf = (path) => LAYERS.indexOf(path.split('/')[0]);
const sources = readdirSync(join(PROJECT, 'src'), { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({ file, text: readFileSync(join(PROJECT, 'src', file), 'utf8') }));
const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => ({ file, name })),
);

test('each folder imports only from those before it', () => {
  const local = imports.filter(({ name }) => name.startsWith('.'));
  expect(sources.filter(({ file }) => layerOf(file) < 0)).toEqual([]);
  expect(local.length).toBeGreaterThan(100);
  expect(local.filter(({ file, name }) => layerOf(join(dirname(file), name)) > layerOf(file))).toEqual([]);
});

test('no file imports itself by way of others, not even for a type', () => {
  const needs = new Map(sources.map(({ file }) => [file, new Set()]));
  for (const { file, name } of imports)
    if (name.startsWith('.')) needs.get(file).add(join(dirname(file), name).replace(/js$/, 'ts'));
  for (let before = Infinity; needs.size < before; ) {
    before = needs.size;
    for (const [file, others] of needs) if (![...others].some((other) => needs.has(other))) needs.delete(file);
  }
  expect([...needs.keys()]).toEqual([]);
});

test('plan/ and run/ have the same rooms', () => {
  const roomsOf = (layer) =>
    new Set(sources.flatMap(({ file }) => new RegExp(`^${layer}/(.*)/`).exec(file)?.[1] ?? []));
  expect(roomsOf('run')).toEqual(roomsOf('plan'));
});

test('only git/ uses simple-git, and the pure folders use no I/O', () => {
  expect(imports.filter(({ name }) => name === 'simple-git').map(({ file }) => file)).toEqual(['git/run.ts']);
  expect(
    imports.filter(
      ({ file, name }) => /^(todo|devlog|plan)\//.test(file) && /node:(fs|child_process)|git\//.test(name),
    ),
  ).toEqual([]);
});

const ON_DISK =
  /\bdisk\.(?:write|remove\w*)\(|\b(?:writeStored|renameOver)\(|\b(?:writeFile|appendFile|rename|rm|rmdir|unlink|cp|mkdir|chmod|symlink)Sync\(/;

test.each([
  ['any file', ON_DISK, /^(?:base\/|store\/|pkb\/|setup\/(?!agents\/)|cli\/(?:code-cache|relay))/],
  [
    "git's index or objects",
    /\.updateIndex\(|\bobjects\.write(?:All)?\(|'update-index'/,
    /^(?:store\/checkout|git\/objects|pkb\/git\/work-tree|pkb\/folder\/stamps)\.ts/,
  ],
  ['a tracked file', /\.(?:writeWork|removeWork)\(/, /^(?:store\/files\.ts|setup\/)/],
  ['todo.md or a devlog, by its name', /\.(?:writeWork|removeWork)\([^,)]*(?:todo|devlog)/i, /^store\/files\.ts/],
  ['the ledger', /(?<!\.)\bapply\(data|'ledger\.json'/, /^(?:store\/ledger|plan\/completion\/ledger-events)\.ts/],
  ["an echo's stored flags", /\b(?:spent|dormant)(?::| = )/, /^plan\/completion\/ledger-events\.ts/],
  ["a row's status", /\.writeTransition\(/, /^run\/completion\/change-row\.ts/],
  ["a check's run", /\.shell\(|\.checkRuns\.add\(|\bcheckRuns\.add\(/, /^run\/proof\/run-check\.ts/],
  ['what becomes of a status', /(?<!\| )\{ kind: '(?:complete|update)',/, /^plan\/completion\/transition\.ts/],
])('only its writers write %s', (_, write, writers) => {
  const writing = sources.filter(({ text }) => write.test(text)).map(({ file }) => file);
  expect(writing).not.toEqual([]);
  expect(writing.filter((file) => !writers.test(file))).toEqual([]);
});

test.each(HOOKS)("this repository's own %s hook is wired as init wires it", (hook) => {
  const text = readFileSync(join(PROJECT, '.husky', hook), 'utf8');
  expect(text).toBe(wrapHook(text, hook, true));
});

test('only `verify` runs a check', () => {
  const users = imports.filter(({ name }) => name.endsWith('/run-check.js'));
  expect(users.map(({ file }) => file)).toEqual(['commands/verify.ts']);
});

test.each(['ask', 'lib'])('hooks/%s knows a revert by the same words as the program', (script) => {
  const text = readFileSync(join(PROJECT, 'hooks', script), 'utf8');
  expect(text.match(/(?<=--grep=)\w+/g)).toEqual(REVERT_WORDS);
});
