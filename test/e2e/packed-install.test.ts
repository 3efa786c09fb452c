import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, put, Repo, Sandbox, THREE_TASKS } from '../support/sandbox.js';
import { serve } from '../support/server.js';

const { scripts, ...manifest } = JSON.parse(readFileSync(join(PROJECT, 'package.json'), 'utf8'));

/** Gives the tarball's path, for a shell. */
function pack(box) {
  // From a copy with no scripts, since a build would pull dist/ from under the other tests.
  const source = join(box.root, 'source');
  put(join(source, 'package.json'), JSON.stringify(manifest));
  for (const name of manifest.files) cpSync(join(PROJECT, name), join(source, name), { recursive: true });
  new Repo(box, source).sh('npm pack --silent --offline --no-update-notifier');
  return `'${source}'/*.tgz`;
}

/** A repository that has the tarball's files and its declared dependencies, and nothing else of this project. */
function withPackedTool() {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const tarball = pack(box);
  const repo = box.emptyRepo();
  repo.write('package.json', '{"type":"module"}');
  repo.write('.gitignore', 'node_modules\n');
  repo.write('todo.md', THREE_TASKS);
  repo.in('node_modules/pkb-sync').sh(`tar -xzf ${tarball} --strip-components=1`);
  for (const name of Object.keys(manifest.dependencies))
    cpSync(join(PROJECT, 'node_modules', name), repo.path(`node_modules/${name}`), { recursive: true });
  repo.sh(`node_modules/pkb-sync/${manifest.bin['pkb-sync']} init --pkb '${box.pkb}'`);
  repo.commit();
  return { box, repo };
}

test('the packed hooks archive, echo and gate', () => {
  const { box, repo } = withPackedTool();
  expect(repo.git('config', 'core.hooksPath')).toBe('.husky/_\n');
  repo.tick('One');
  repo.tick('Two', '~');
  repo.commit();
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['done', 'queued']);
  expect(repo.push()).toMatchObject({ code: 1, stderr: expect.stringContaining('undecided: t-2') });
});

test.each(['folder', 'stdio', 'http'])('the library gives what the commands give, over %s', async (transport) => {
  const { box, repo } = withPackedTool();
  if (transport !== 'folder') repo.git('config', 'pkb-sync.pkb', (await serve(box, { transport })).location);
  repo.tick('One');
  repo.write(
    'use.js',
    `import * as library from 'pkb-sync';
    const { tasks } = library.parseTodo('- [-] PKB t-9 — Later');
    const [synced, verdict] = [await library.sync(), await library.check()];
    console.log(JSON.stringify({ names: Object.keys(library), marks: library.TASK_STATUSES, tasks, synced, verdict }));`,
  );
  const { names, marks, tasks, synced, verdict } = JSON.parse(repo.sh('node use.js'));
  expect(names).toEqual(['TASK_STATUSES', 'check', 'parseTodo', 'sync']);
  expect(marks).toEqual({ active: '[ ]', done: '[x]', deferred: '[-]', superseded: '[~]', absorbed: '[>]' });
  expect(tasks).toEqual([{ line: 1, depth: 0, state: 'deferred', title: 'Later', pkbId: 't-9' }]);
  expect(synced.echoes).toMatchObject([{ pkbId: 't-1', outcome: 'completed' }]);
  expect(box.status('t-1')).toBe('done');
  expect(verdict).toEqual(repo.json('check'));
});

test("its types need no package but Node's own types", () => {
  const { repo } = withPackedTool();
  repo.write(
    'use.ts',
    `import { check, parseTodo, sync, type TaskState } from 'pkb-sync';
    export const state: TaskState | undefined = parseTodo('').tasks[0]?.state;
    export const fixes: string[][] = (await check()).drift.map(({ fix }) => fix);
    // @ts-expect-error
    export const count: number = (await sync()).archived;`,
  );
  const tsc = [join(PROJECT, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext'];
  const nodeTypes = ['--typeRoots', join(PROJECT, 'node_modules/@types'), '--types', 'node'];
  expect(repo.run('node', [...tsc, ...nodeTypes, 'use.ts'])).toMatchObject({ code: 0, out: '' });
});

/** As the manual says, with npm itself. Then the main job: tick, commit, and the row is done. */
function installAndTick(box, install) {
  box.addRow('t-1');
  // Without the sandbox's own pkb-sync.
  box.env.PATH = process.env.PATH;
  const repo = box.emptyRepo();
  repo.write('package.json', '{"name":"app"}');
  repo.write('.gitignore', 'node_modules\n');
  repo.write('todo.md', THREE_TASKS);
  install(repo);
  repo.sh(`npx --no --offline pkb-sync init --pkb '${box.pkb}'`);
  repo.commit();
  repo.tick('One');
  repo.commit();
  expect(repo.read('.git/pkb-sync/hooks/program')).toContain(repo.path('node_modules'));
  expect([box.status('t-1'), repo.show().includes('One'), repo.show('HEAD:devlog.md').includes('One')]).toEqual([
    'done',
    false,
    true,
  ]);
}

test('npm installs the tarball, and a tick marks its task done', () => {
  const box = new Sandbox();
  const tarball = pack(box);
  // husky comes from this project, so that no registry is asked.
  new Repo(box, box.root).sh(`tar -czf husky.tgz -C '${PROJECT}/node_modules' husky`);
  installAndTick(box, (repo) => repo.sh(`npm install --save-dev --offline --no-audit ../husky.tgz ${tarball}`));
});

// npm fetches the build tools, so this one needs a registry and your own npm settings. .ci/run runs it.
test.runIf(process.env.PKB_SYNC_TEST_REGISTRY)(
  'npm installs from a git URL, and a tick marks its task done',
  () => {
    const box = new Sandbox();
    const source = new Repo(box, box.root).in('source');
    const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: PROJECT, encoding: 'utf8' }).split('\0');
    for (const name of tracked.filter((each) => each && existsSync(join(PROJECT, each))))
      cpSync(join(PROJECT, name), source.path(name));
    source.sh('git init -q && git add -A && git commit -qm source');
    const args = ['install', '--save-dev', '--prefer-offline', '--no-audit', `git+file://${source.dir}`];
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_')));
    installAndTick(box, (repo) => execFileSync('npm', args, { cwd: repo.dir, env, stdio: 'pipe' }));
  },
  600_000,
);
