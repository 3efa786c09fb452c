// The time that pkb-sync adds to git, as a multiple of `node -e 0`. docs/performance.md has the method.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import {
  addCommits,
  env,
  idOf,
  installPackedTool,
  leafOf,
  makeBacklog,
  makePkb,
  makeRepo,
  put,
  root,
  sh,
} from './fixture.mjs';

const PAIRS = Number(process.env.BENCH_PAIRS ?? 21);
const WARM_UP = 2;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function time(cwd, [command, ...args], extra = {}, expectedStatus = 0) {
  const start = performance.now();
  const { status, stderr } = spawnSync(command, args, { cwd, env: { ...env, ...extra }, encoding: 'utf8' });
  const ms = performance.now() - start;
  if (status !== expectedStatus) throw new Error(`${command} ${args.join(' ')} exited with ${status}: ${stderr}`);
  return ms;
}

const bareNode = () => time(root, [process.execPath, '-e', '0']);

/** Runs something once with a preload that notes each Node process's peak memory. */
function memoryOf(run) {
  const [log, preload] = [join(root, 'memory.log'), join(root, 'memory.cjs')];
  put(log, '');
  put(
    preload,
    `process.on('exit', () => require('fs').appendFileSync(${JSON.stringify(log)}, process.resourceUsage().maxRSS + '\\n'));`,
  );
  run({ NODE_OPTIONS: `--require ${preload}` });
  const peaks = readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number);
  return { 'Node starts': peaks.length, 'peak MB': Math.round(Math.max(0, ...peaks) / 1024) };
}

const table = {};

/** `prepare` makes the same change in two twin repositories, of which one runs with HUSKY=0. */
function measure(name, twins, command, prepare) {
  const samples = [];
  for (let pair = -WARM_UP; pair < PAIRS; pair++) {
    prepare();
    const [withHooks, without] = [() => time(twins.on, command), () => time(twins.off, command, { HUSKY: '0' })];
    const added = pair % 2 ? withHooks() - without() : -without() + withHooks();
    if (pair >= 0) samples.push({ added, node: bareNode() });
  }
  prepare();
  const memory = memoryOf((extra) => time(twins.on, command, extra));
  time(twins.off, command, { HUSKY: '0' });
  const [added, node] = ['added', 'node'].map((key) => median(samples.map((sample) => sample[key])));
  table[name] = {
    'x node -e 0': Number((added / node).toFixed(2)),
    'added ms': Math.round(added),
    'node ms': Math.round(node),
    ...memory,
  };
}

function twinsOf(name, { rows, ...options }) {
  const pkb = makePkb(rows);
  const twins = {
    on: makeRepo(`${name}-on`, { ...options, pkb }),
    off: makeRepo(`${name}-off`, { ...options, pkb }),
    ticks: 0,
  };
  twins.each = (work) => [twins.on, twins.off].map(work);
  twins.tick = () => {
    const id = idOf(leafOf(twins.ticks++));
    twins.each((dir) =>
      put(join(dir, 'todo.md'), readFileSync(join(dir, 'todo.md'), 'utf8').replace(`[ ] PKB ${id}`, `[x] PKB ${id}`)),
    );
  };
  twins.commitTick = () => {
    twins.tick();
    time(twins.on, COMMIT);
    time(twins.off, COMMIT, { HUSKY: '0' });
  };
  // A fast hook that does nothing would be no result.
  twins.verify = () => {
    const done = Number(sh(pkb, "grep -rlx 'status: done' tasks | wc -l"));
    if (done !== twins.ticks) throw new Error(`${name}: ${twins.ticks} ticks, but ${done} rows are done`);
  };
  return twins;
}

const COMMIT = ['git', 'commit', '-qam', 'work'];
const PUSH = ['git', 'push', '-q'];

function measureHooks() {
  const small = twinsOf('small', { lines: 100, rows: 1000 });
  let edits = 0;
  measure('commit that leaves todo.md alone', small, COMMIT, () =>
    small.each((dir) => put(join(dir, 'package.json'), `{"n":${edits++}}`)),
  );
  measure('commit, one tick (100 lines, 1,000 rows)', small, COMMIT, small.tick);
  measure('the push after it', small, PUSH, small.commitTick);
  measure('a push of 1,000 commits', small, PUSH, () => {
    small.each((dir) => addCommits(dir, 999));
    small.commitTick();
  });
  small.verify();

  const large = twinsOf('large', { lines: 1000, rows: 10_000 });
  measure('commit, one tick (1,000 lines, 10,000 rows)', large, COMMIT, large.tick);
  measure('the push after it (large)', large, PUSH, large.commitTick);
  large.verify();

  for (const entries of [1000, 10_000]) {
    const old = twinsOf(`old-${entries}`, { lines: 100, rows: 1000, entries });
    measure(`commit, devlog of ${entries.toLocaleString('en')} entries`, old, COMMIT, old.tick);
    measure(`push, devlog of ${entries.toLocaleString('en')} entries`, old, PUSH, old.commitTick);
    old.verify();
  }
}

function measureOnce(name, runs, run) {
  const samples = Array.from({ length: runs }, (_, index) => ({ ms: run(index), node: bareNode() }));
  const [ms, node] = ['ms', 'node'].map((key) => median(samples.map((sample) => sample[key])));
  table[name] = {
    'x node -e 0': Number((ms / node).toFixed(2)),
    'added ms': Math.round(ms),
    'node ms': Math.round(node),
  };
}

function measureRefusals() {
  const nested = Array.from({ length: 40 }, (_, depth) => `${'  '.repeat(depth)}- [ ] Deep\n`).join('');
  const line = '- [ ] PKB task_12345678 — An ordinary task line\n';
  const deepAfter = (text) => text.repeat((9.9 * 2 ** 20) / Buffer.byteLength(text)) + nested;
  const files = {
    'refusing 11 MB': 'x'.repeat(11 << 20),
    'refusing deep nesting after 9.9 MB of tasks': deepAfter(line),
    'the same, with a note under each task': deepAfter(`${line}  - A note\n`),
    'the same, in a numbered list': deepAfter(`1.${line.slice(1)}   - A note\n`),
    'the same, after 1.3 million tiny tasks': deepAfter('- [ ] a\n'),
  };
  for (const [name, text] of Object.entries(files)) {
    put(join(root, 'big.md'), text);
    const command = [
      process.execPath,
      '--max-old-space-size=256',
      'tool/node_modules/.bin/pkb-sync',
      'list',
      '--file',
      'big.md',
    ];
    measureOnce(name, 3, () => time(root, command, {}, 2));
    Object.assign(
      table[name],
      memoryOf((extra) => time(root, command, extra, 2)),
    );
  }
}

function measureBacklog() {
  const { error, stdout } = spawnSync('backlog', ['--version'], { env, encoding: 'utf8' });
  if (error) return console.log('Backlog.md is not on the PATH, so it was not timed.');
  for (const tasks of [1000, 10_000]) {
    const dir = makeBacklog(tasks);
    const name = `Backlog.md ${stdout.trim()} task edit (${tasks.toLocaleString('en')} tasks)`;
    measureOnce(name, 3, (index) => time(dir, ['backlog', 'task', 'edit', `${index + 1}`, '-s', 'Done']));
  }
}

try {
  installPackedTool();
  measureHooks();
  measureRefusals();
  measureBacklog();
  console.log(
    `Node ${process.version}, ${sh(root, 'git --version').trim()}, ${cpus().length} x ${cpus()[0].model}; medians of ${PAIRS} pairs`,
  );
  console.table(table);
} finally {
  rmSync(root, { recursive: true, force: true });
}
