// What a PKB on another machine adds to git's commands. The distance is simulated: each connection waits, on loopback.
import { execFile } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { GitHubStandIn } from '../support/github/stand-in.mjs';
import { env, idOf, leafOf, makePkb, makeRepo, put, root, sh } from './fixture.mjs';
import { median, table } from './timing.mjs';

const DELAY_MS = 800;
const RUNS = 5;
const HOST = 'far.invalid';

/** Not synchronous, since the stand-in runs in this process. */
async function timed(cwd, line, extra) {
  const start = performance.now();
  const { stdout } = await promisify(execFile)('sh', ['-c', line], { cwd, env: { ...env, ...extra } });
  return { ms: performance.now() - start, stdout };
}

async function untilSent(dir) {
  const outbox = join(dir, '.git/pkb-sync/outbox');
  const deadline = Date.now() + 60_000;
  while (existsSync(`${outbox}.lock`) || (existsSync(outbox) && readdirSync(outbox).length > 0)) {
    if (Date.now() > deadline) throw new Error(`${outbox} is still not empty`);
    await sleep(50);
  }
}

/** `ids` are the rows of the first lines, and `statusOf` asks the PKB's host, not our tool. */
async function measureOn(name, dir, { ids, extra, statusOf, connections }) {
  const tick = (id) =>
    put(join(dir, 'todo.md'), readFileSync(join(dir, 'todo.md'), 'utf8').replace(`[ ] PKB ${id} `, `[x] PKB ${id} `));
  const next = ids.values();
  // The same change is timed with no hooks first, and then taken back.
  const added = async (row, prepare, line, status) => {
    const [samples, untilChanged] = [[], []];
    for (let run = 0; run <= RUNS; run++) {
      const id = next.next().value;
      await prepare(id);
      const without = await timed(dir, line, { ...extra, HUSKY: '0' });
      sh(dir, `git reset -q ${line.includes('pull') ? '--hard' : '--mixed'} HEAD^`);
      const start = performance.now();
      samples.push((await timed(dir, line, extra)).ms - without.ms);
      await untilSent(dir);
      untilChanged.push(performance.now() - start);
      if (statusOf(id) !== status) throw new Error(`${name}: ${id} is ${statusOf(id)}, not ${status}`);
    }
    const [ms, later] = [samples, untilChanged].map((each) => Math.round(median(each.slice(1))));
    table[`${name}, far: ${row}`] = { 'added ms': ms, 'row changed after ms': later };
  };
  await added('commit, one tick', tick, 'git commit -qam work', 'done');
  for (const line of ['pull', 'release --status partial --reason later']) {
    const before = connections();
    await timed(dir, `node_modules/.bin/pkb-sync ${line}`, extra);
    table[`${name}, far: ${line.split(' ')[0]}`] = { connections: connections() - before };
  }

  put(join(dir, '.pkb-sync.yaml'), 'done: merge\n');
  sh(dir, 'export HUSKY=0; git add -A && git commit -qm team && git push -q');
  const mergeOnHost = async (id) => {
    sh(dir, `HUSKY=0 git checkout -qb ${id}`);
    tick(id);
    await timed(dir, 'git commit -qam work', extra);
    await untilSent(dir);
    sh(dir, `export HUSKY=0; git push -q origin ${id}:main && git checkout -q main`);
  };
  await added('the git pull that lands one', mergeOnHost, 'git pull -q', 'done');
}

async function onGit() {
  const [ssh, log, remote] = ['slow-ssh', 'connections', 'far-rows.git'].map((name) => join(root, name));
  sh(makePkb(1000, 'far-rows'), `git init -q && git add -A && git commit -qm rows && git clone -q --bare . ${remote}`);
  put(ssh, `#!/bin/sh\necho >>${log}\nsleep ${DELAY_MS / 1000}\nexec sh -c "$2"\n`);
  chmodSync(ssh, 0o755);
  sh(root, `git config --global core.sshCommand ${ssh} && git config --global ssh.variant simple`);
  const dir = makeRepo('far-git', { lines: 100, pkb: `git:ssh://${HOST}${remote}#main` });
  await measureOn('git', dir, {
    ids: Array.from({ length: 50 }, (_, line) => idOf(leafOf(line))).reverse(),
    statusOf: (id) => sh(remote, `git grep -h ^status: main -- 'tasks/${id}*'`).replace(/status: |\n/g, ''),
    connections: () => readFileSync(log, 'utf8').length,
  });
}

async function onGitHub() {
  const hub = await new GitHubStandIn().start();
  try {
    for (let n = 0; n < 1000; n++) hub.add();
    const ids = Array.from({ length: 50 }, (_, n) => `GH-${500 + n}`);
    const dir = makeRepo('far-github', { lines: 0, pkb: makePkb(1, 'unused') });
    put(join(dir, 'todo.md'), ids.map((id) => `- [ ] PKB ${id} — Issue ${id.slice(3)}\n`).join(''));
    sh(dir, 'HUSKY=0 git commit -qam tasks');
    const preload = join(root, 'slow-fetch.cjs');
    put(
      preload,
      `const near = globalThis.fetch;
       globalThis.fetch = async (url, options) => {
         await new Promise((done) => setTimeout(done, ${DELAY_MS}));
         return near(String(url).replace('https://${HOST}', '${new URL(hub.url).origin}'), options);
       };`,
    );
    const address = `https://${HOST}${new URL(hub.url).pathname}`;
    await measureOn('GitHub', dir, {
      ids,
      extra: { ...hub.env(), GITHUB_API_URL: address, PKB_SYNC_PKB: 'github:acme/api', NODE_OPTIONS: `-r ${preload}` },
      statusOf: (id) => (hub.issue(Number(id.slice(3))).state === 'closed' ? 'done' : 'open'),
      connections: () => hub.requests.length,
    });
  } finally {
    await hub.stop();
  }
}

export async function measureFar() {
  await onGit();
  await onGitHub();
}
