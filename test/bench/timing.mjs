import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { env, put, root } from './fixture.mjs';

export const PAIRS = Number(process.env.BENCH_PAIRS ?? 21);
const WARM_UP = 2;
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function time(cwd, [command, ...args], extra = {}, expectedStatus = 0) {
  const start = performance.now();
  const { status, stderr } = spawnSync(command, args, {
    cwd,
    env: { ...env, ...extra },
    encoding: 'utf8',
    maxBuffer: 1e8,
  });
  const ms = performance.now() - start;
  if (status !== expectedStatus) throw new Error(`${command} ${args.join(' ')} exited with ${status}: ${stderr}`);
  return ms;
}

const bareNode = () => time(root, [process.execPath, '-e', '0']);

/** Runs something once with a preload that notes each Node process's peak memory. */
export function memoryOf(run) {
  const [log, preload] = [join(root, 'memory.log'), join(root, 'memory.cjs')];
  put(log, '');
  put(
    preload,
    `process.on('exit', () => require('fs').appendFileSync(${JSON.stringify(log)}, process.resourceUsage().maxRSS + '\\n'));`,
  );
  run({ NODE_OPTIONS: `--require ${preload}` });
  // Git does not wait for a commit's Node to exit.
  spawnSync('sleep', ['1']);
  const peaks = readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number);
  return { 'Node starts': peaks.length, 'peak MB': Math.round(Math.max(0, ...peaks) / 1024) };
}

export const table = {};

/** `prepare` makes the same change in two twin repositories, of which one runs with HUSKY=0. */
export function measure(name, twins, command, prepare, extra = {}) {
  const samples = [];
  for (let pair = -WARM_UP; pair < PAIRS; pair++) {
    prepare();
    const [withHooks, without] = [() => time(twins.on, command, extra), () => time(twins.off, command, { HUSKY: '0' })];
    const added = pair % 2 ? withHooks() - without() : -without() + withHooks();
    if (pair >= 0) samples.push({ added, node: bareNode() });
  }
  prepare();
  const memory = memoryOf((preload) => time(twins.on, command, { ...extra, ...preload }));
  time(twins.off, command, { HUSKY: '0' });
  const [added, node] = ['added', 'node'].map((key) => median(samples.map((sample) => sample[key])));
  table[name] = {
    'x node -e 0': Number((added / node).toFixed(2)),
    'added ms': Math.round(added),
    'node ms': Math.round(node),
    ...memory,
  };
}

export function measureOnce(name, runs, run) {
  const samples = Array.from({ length: runs }, (_, index) => ({ ms: run(index), node: bareNode() }));
  const [ms, node] = ['ms', 'node'].map((key) => median(samples.map((sample) => sample[key])));
  table[name] = {
    'x node -e 0': Number((ms / node).toFixed(2)),
    'added ms': Math.round(ms),
    'node ms': Math.round(node),
  };
}
