// The time that pkb-sync takes, as a multiple of `node -e 0`. docs/performance.md has the method.
import { readFileSync, rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { measureBoard, measureReadme } from './board.mjs';
import { measureContent } from './content.mjs';
import { measureFar } from './far.mjs';
import { addCommits, idOf, installPackedTool, leafOf, makePkb, makeRepo, put, root, sh } from './fixture.mjs';
import { measureBacklog, measureBeads } from './peers.mjs';
import { countRequests } from './requests.mjs';
import { measure, measureOnce, memoryOf, PAIRS, table, time } from './timing.mjs';

const COMMIT = ['git', 'commit', '-qam', 'work'];
const PUSH = ['git', 'push', '-q'];
const MEMORY_TARGET_MB = 110;
const SMALL = { lines: 100, rows: 1000, entries: 100 };
const LARGE = { lines: 1000, rows: 10_000, entries: 10_000 };
const tool = (line) => [process.execPath, 'node_modules/.bin/pkb-sync', ...line.split(' ')];

function twinsOf(name, { rows, ...options }) {
  const pkb = makePkb(rows, `${name}-pkb`);
  const todo = options.files ? 'packages/0/todo.md' : 'todo.md';
  const twins = {
    pkb,
    on: makeRepo(`${name}-on`, { ...options, pkb }),
    off: makeRepo(`${name}-off`, { ...options, pkb }),
    ticks: 0,
  };
  twins.each = (work) => [twins.on, twins.off].map(work);
  twins.tick = () => {
    const id = idOf(leafOf(twins.ticks++));
    twins.each((dir) =>
      put(join(dir, todo), readFileSync(join(dir, todo), 'utf8').replace(`[ ] PKB ${id}`, `[x] PKB ${id}`)),
    );
  };
  twins.commitTick = () => {
    twins.tick();
    time(twins.on, COMMIT);
    time(twins.off, COMMIT, { HUSKY: '0' });
  };
  // A fast hook that does nothing would be no result.
  twins.verify = (status = 'done') => {
    const done = Number(sh(pkb, `grep -rlx 'status: ${status}' tasks | wc -l`));
    if (done !== twins.ticks) throw new Error(`${name}: ${twins.ticks} ticks, but ${done} rows are ${status}`);
  };
  return twins;
}

let edits = 0;
const editCode = (twins) => twins.each((dir) => put(join(dir, 'package.json'), `{"n":${edits++}}`));

function measureTicks(name, twins, status) {
  measure(`${name}: commit, one tick`, twins, COMMIT, twins.tick);
  measure(`${name}: the push after it`, twins, PUSH, twins.commitTick);
  twins.verify(status);
}

function measureCommand(name, dir, line, runs = Math.min(PAIRS, 9)) {
  // The first run makes the caches.
  const first = runs > 1 ? Math.round(time(dir, tool(line))) : undefined;
  measureOnce(name, runs, () => time(dir, tool(line)));
  if (first)
    Object.assign(
      table[name],
      memoryOf((extra) => time(dir, tool(line), extra)),
      { 'first ms': first },
    );
}

function measureCommands(name, { on }) {
  for (const line of [
    'status',
    'context',
    `show ${idOf(5001)}`,
    'ready',
    'pull --dry-run',
    'search number 777',
    'board',
  ])
    measureCommand(`${name}: ${line.replace(/ [^-].*/, '')}`, on, line);
}

function small() {
  const twins = twinsOf('small', SMALL);
  measure('commit that leaves task files alone', twins, COMMIT, () => editCode(twins));
  const [on, off] = twins.each((dir) => {
    sh(dir, `git worktree add -q '${dir}-linked'`);
    return `${dir}-linked`;
  });
  const linked = { on, off, each: (work) => [on, off].map(work) };
  measure('the same in a linked worktree', linked, COMMIT, () => editCode(linked));
  measure('such a pull', twins, ['git', 'pull', '-q'], () => {
    editCode(twins);
    twins.each((dir) => sh(dir, 'export HUSKY=0; git commit -qam code && git push -q && git reset -q --hard HEAD^'));
  });
  measureTicks('small', twins);
  measure('small: commit, one tick, with an editor', twins, [...COMMIT, '-e'], twins.tick);
  measure('small: a push of 1,000 commits', twins, PUSH, () => {
    twins.each((dir) => addCommits(dir, 999));
    twins.commitTick();
  });
  measure('small: a push of 200 tags', twins, [...PUSH, '--tags'], () => {
    const name = `v${edits++}`;
    twins.each((dir) => {
      const commits = sh(dir, 'git rev-list -200 HEAD').trim().split('\n');
      sh(
        dir,
        'git update-ref --stdin',
        commits.map((commit, n) => `create refs/tags/${name}.${n} ${commit}\n`).join(''),
      );
    });
  });
}

function large() {
  const twins = twinsOf('large', LARGE);
  measureTicks('large', twins);
  // Only one twin's devlog changes, and git takes time to send that.
  measure("large: git's own part of that push", twins, PUSH, twins.commitTick, { HUSKY: '0' });
  measureCommands('large', twins);
  // `status` compares titles, and must not read each row for it.
  sh(twins.on, "sed -i.old 's/Task number/Job/' todo.md && rm todo.md.old && HUSKY=0 git commit -qam titles");
  measureCommand('large: status, with other titles', twins.on, 'status');
}

function team() {
  const twins = twinsOf('team', { ...LARGE, team: true });
  twins.each((dir) => sh(dir, 'export HUSKY=0; git checkout -qb work && git push -qu origin work'));
  measureTicks('large, team', twins, 'merge_ready');
  measureCommands('large, team', twins);
}

function files() {
  for (const count of [1, 200]) {
    const twins = twinsOf(`files-${count}`, { ...SMALL, files: count });
    measure(`${count} task files: commit that touches none`, twins, COMMIT, () => editCode(twins));
    measure(`${count} task files: commit, one tick`, twins, COMMIT, twins.tick);
    twins.verify();
  }
}

function checks() {
  const [plain, checked] = ['plain', 'checked'].map((name) => twinsOf(name, SMALL));
  checked.each((dir) => {
    put(join(dir, 'todo.md'), readFileSync(join(dir, 'todo.md'), 'utf8').replaceAll('\n', '\n  - verify: `true`\n'));
    sh(dir, 'export HUSKY=0; git commit -qam checks && git push -q');
  });
  measure('a tick with no check', plain, COMMIT, plain.tick);
  measure('a tick whose check has passed', checked, COMMIT, () => {
    time(checked.on, tool(`verify ${idOf(leafOf(checked.ticks))}`));
    checked.tick();
  });
  checked.verify();
}

function growth() {
  const pkb = makePkb(1000, 'notes-pkb');
  const dir = makeRepo('notes', { lines: 100, pkb });
  measureCommand('small: status', dir, 'status');
  for (let n = 0; n < 5000; n++) put(join(pkb, `notes/note-${n}.md`), `---\ntitle: Note ${n}\nparent: [x]\n---\n`);
  sh(dir, 'sleep 2');
  measureCommand('the same, with 5,000 notes', dir, 'status');
  put(join(dir, 'todo.md'), Array.from({ length: 2000 }, (_, n) => `- [ ] A new task ${n}\n`).join(''));
  measureCommand('link --all, 2,000 lines', dir, 'link --all', 1);
}

/** Every tenth task is the parent of the next nine, each of which waits for the one before. A third are closed. */
function importing() {
  const link = (n, type) => ({ depends_on_id: `b-${n}`, type });
  const task = (_, n) => ({
    id: `b-${n}`,
    title: `Task number ${n}`,
    description: 'A few lines on what this task is for.\n'.repeat(8),
    status: n < 1660 ? 'closed' : 'open',
    dependencies: [
      ...(n % 10 ? [link(n - (n % 10), 'parent-child')] : []),
      ...(n % 10 > 1 ? [link(n - 1, 'blocks')] : []),
    ],
  });
  const backlog = Array.from({ length: 5000 }, (_, n) => `${JSON.stringify(task(_, n))}\n`).join('');
  const folder = makePkb(1, 'import-pkb');
  for (const [name, pkb] of Object.entries({ folder, git: 'git:origin' })) {
    const dir = makeRepo(`import-${name}`, { lines: 0, pkb });
    put(join(dir, '.beads/issues.jsonl'), backlog);
    const trace = join(root, `import-${name}.trace`);
    put(trace, '');
    const row = `import of 5,000 tasks, ${name} PKB`;
    const memory = memoryOf((extra) =>
      measureOnce(row, 1, () => time(dir, tool('import --closed'), { ...extra, GIT_TRACE: trace })),
    );
    const pushes = readFileSync(trace, 'utf8').split('built-in: git push').length - 1;
    Object.assign(table[row], memory, { pushes });
    measureCommand(`the same again, ${name} PKB`, dir, 'import --closed', 1);
    const files = pkb === folder ? `ls '${folder}/tasks'` : `git -C ../import-git.git ls-tree -r --name-only pkb`;
    const count = Number(sh(dir, `${files} | grep -c task-number`)) - Number(pkb === folder);
    if (count !== 5000) throw new Error(`${row}: it has ${count} rows`);
  }
}

function refusals() {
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

const GROUPS = {
  small,
  large,
  team,
  files,
  growth,
  import: importing,
  refusals,
  checks,
  content: measureContent,
  far: measureFar,
  board: measureBoard,
  readme: measureReadme,
  requests: countRequests,
  backlog: measureBacklog,
  beads: measureBeads,
};

try {
  installPackedTool();
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS)) await GROUPS[name]();
} finally {
  console.log(
    `Node ${process.version}, ${sh(root, 'git --version').trim()}, ${cpus().length} x ${cpus()[0].model}; medians of ${PAIRS} pairs`,
  );
  console.table(table);
  const heavy = Object.keys(table).filter((name) => table[name]['peak MB'] > MEMORY_TARGET_MB);
  console.log(`Over the memory target of ${MEMORY_TARGET_MB} MB: ${heavy.join('; ') || 'none'}`);
  if (!process.env.BENCH_FOLDER) rmSync(root, { recursive: true, force: true });
}
