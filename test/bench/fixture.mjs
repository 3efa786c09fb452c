// Builds the repositories that the benchmark times: the packed tool, under husky, with a folder PKB.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const root = process.env.BENCH_FOLDER ?? mkdtempSync(join(tmpdir(), 'pkb-sync-bench-'));
export const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };

export function put(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function sh(cwd, line, input) {
  return execFileSync('sh', ['-c', line], { cwd, env, input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1e8 });
}

export function installPackedTool() {
  put(
    join(root, '.gitconfig'),
    '[user]\nname = Bench\nemail = bench@example.com\n[core]\neditor = true\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n',
  );
  const npm = (cwd, ...args) =>
    execFileSync('npm', [...args, '--silent', '--ignore-scripts'], { cwd, encoding: 'utf8' });
  const tarball = npm(resolve(import.meta.dirname, '../..'), 'pack', '--pack-destination', root).trim();
  put(join(root, 'tool/package.json'), '{}');
  npm(join(root, 'tool'), 'install', '--no-audit', join(root, tarball));
}

export const idOf = (n) => `task_${(0x10000000 + n * 7919).toString(16)}`;
const PROSE = 'A few lines on what this task is for, and on how we will know that it is done.\n'.repeat(4);

/** Every tenth row is the parent of the next nine, and todo.md links only leaves. */
export function makePkb(rows, name = `pkb-${rows}`) {
  const folder = join(root, name);
  for (let n = 0; n < rows; n++) {
    const parent = n % 10 === 0 ? '' : `parent: ${idOf(n - (n % 10))}\n`;
    const times = 'created: 2031-04-01T10:00:00+00:00\nmodified: 2031-04-01T10:00:00+00:00\n';
    const front = `id: ${idOf(n)}\ntitle: "Task number ${n}"\ntype: task\n${times}status: ${n >= 10_000 - DONE_ROWS ? 'completed' : 'queued'}\n${parent}`;
    put(join(folder, 'tasks', `${idOf(n)}-task-number-${n}.md`), `---\n${front}---\n\n# Task number ${n}\n\n${PROSE}`);
  }
  return folder;
}

/** The large PKB's last rows are done, and are those of the devlog's newest entries. */
const DONE_ROWS = 500;
const oldRow = (n) => idOf(n >= 10_000 - DONE_ROWS ? n : 20_000 + n);

export const leafOf = (line) => line + Math.floor(line / 9) + 1;

export function makeRepo(name, { lines, pkb, entries = 0, team = false, files = 0 }) {
  const dir = join(root, name);
  const tasks = Array.from(
    { length: lines },
    (_, line) => `- [ ] PKB ${idOf(leafOf(line))} — Task number ${leafOf(line)}\n`,
  );
  const entry = (n) =>
    `<!-- pkb-sync {"v":1,"id":"old${n}","date":"2020-01-01","author":"Bench"} -->\n\n- [x] PKB ${oldRow(n)} — Old task\n  - A note\n\n`;
  const devlog = (numbers) => `# Devlog\n\n## 2020-01-01\n\n### Resolved\n\n${numbers.map(entry).join('')}`;
  const numbers = Array.from({ length: entries }, (_, n) => n);
  put(join(dir, files ? 'packages/0/todo.md' : 'todo.md'), tasks.join(''));
  for (let n = 1; n < files; n++) put(join(dir, `packages/${n}/todo.md`), `- [ ] A task of package ${n}\n`.repeat(20));
  if (files) put(join(dir, '.pkb-sync.yaml'), 'todo: packages/*/todo.md\n');
  if (team) {
    put(join(dir, '.pkb-sync.yaml'), 'devlog: devlog/{month}/{entry}.md\ndone: merge\n');
    for (const n of numbers) {
      const month = `${2020 + Math.floor(n / 2004)}-${String((Math.floor(n / 167) % 12) + 1).padStart(2, '0')}`;
      put(join(dir, `devlog/${month}/${month}-01-120000-${(0x10000000 + n).toString(16)}.md`), devlog([n]));
    }
  } else put(join(dir, 'devlog.md'), devlog(numbers));
  put(join(dir, 'package.json'), '{}');
  put(join(dir, '.gitignore'), 'node_modules\n');
  sh(
    dir,
    `cp -R ../tool/node_modules . && git init -q && git init -q --bare ../${name}.git && git remote add origin ../${name}.git`,
  );
  sh(
    dir,
    `node_modules/.bin/pkb-sync init --pkb '${pkb}' && git add -A && HUSKY=0 git commit -qm start && git repack -qad && HUSKY=0 git push -qu origin main`,
  );
  // The ledger that so many commits would have left.
  const record = (n) => ({
    row: oldRow(n),
    receipt: `old${n}`,
    title: 'Old task',
    branch: 'main',
    outcome: 'completed',
    worktree: dir,
    since: '2020-01-01T00:00:00.000Z',
    commit: '0'.repeat(40),
    spent: true,
    closedRow: true,
  });
  put(
    join(dir, '.git/pkb-sync/ledger.json'),
    JSON.stringify({
      version: 1,
      echoes: Array.from({ length: entries }, (_, n) => record(n)),
      waivers: [],
      drafts: [],
      blocked: [],
    }),
  );
  return dir;
}

export function addCommits(dir, count) {
  const commit = (n) =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1e9 + n} +0000\ndata 1\nx\n${n === 0 ? 'from refs/heads/main^0\n' : ''}\n`;
  sh(dir, 'git fast-import --quiet', Array.from({ length: count }, (_, n) => commit(n)).join(''));
}

/** Backlog.md's own project, with as many tasks. */
export function makeBacklog(tasks) {
  const dir = join(root, `backlog-${tasks}`);
  put(
    join(dir, 'backlog/config.yml'),
    'project_name: "bench"\nstatuses: ["To Do", "In Progress", "Done"]\nremote_operations: false\n',
  );
  for (let n = 1; n <= tasks; n++) {
    const front = `id: TASK-${n}\ntitle: Task number ${n}\nstatus: To Do\nassignee: []\ncreated_date: '2031-04-01'\nlabels: []\ndependencies: []\n`;
    put(join(dir, `backlog/tasks/task-${n} - Task-number-${n}.md`), `---\n${front}---\n\n## Description\n\n${PROSE}`);
  }
  sh(dir, 'git init -q && git add -A && git commit -qm start');
  return dir;
}
