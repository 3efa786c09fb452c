import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { inject, onTestFinished, vi } from 'vitest';
import { parse, stringify } from 'yaml';

import { THREE_TASKS } from './samples.js';

export { count, firstFix, THREE_TASKS } from './samples.js';

export const PROJECT = resolve(import.meta.dirname, '../..');
export const CLI = join(PROJECT, 'dist/cli.cjs');

const GIT_CONFIG =
  '[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n';

/** A filter that needs no program of its own, and that hides plain text. */
export const ROT13 = ['clean', 'smudge']
  .map((way) => `git config filter.rot13.${way} 'tr a-zA-Z n-za-mN-ZA-M'`)
  .join(' && ');

export function put(path, content, mode?) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content, { mode });
}

/** Every file below a folder with its bytes, to show that nothing changed. */
export function snapshot(folder) {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length), fs.readFileSync(path, 'latin1')]));
}

/** A folder with its own home, git config and PKB. It is removed when the test ends. */
export class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'pkb-sync-test-')));
  home = join(this.root, 'home');
  pkb = join(this.root, 'pkb');
  remote = join(this.root, 'remote.git');
  env: Record<string, string> = {
    PATH: `${join(this.root, 'bin')}:${process.env.PATH}`,
    HOME: this.home,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CEILING_DIRECTORIES: dirname(this.root),
    GIT_EDITOR: 'true',
    // As in most users' shells. simple-git guards these.
    EDITOR: 'false',
    PAGER: 'cat',
    LC_ALL: 'C',
  };

  constructor() {
    // A detached run may still write here, and `maxRetries` does not list a folder again.
    const remove = () => fs.rmSync(this.root, { recursive: true, force: true });
    onTestFinished(() => vi.waitFor(remove, { timeout: 90_000 }), 120_000);
    put(join(this.home, '.gitconfig'), GIT_CONFIG);
    fs.mkdirSync(join(this.pkb, 'tasks'), { recursive: true });
    fs.mkdirSync(join(this.root, 'bin'));
    fs.symlinkSync(CLI, join(this.root, 'bin/pkb-sync'));
  }

  addRow(id, fields = {}, body = '') {
    const front = stringify({ id, title: `Title of ${id}`, type: 'task', status: 'queued', ...fields });
    put(join(this.pkb, 'tasks', `${id}.md`), `---\n${front}---\n\n${body}\n`);
  }

  rowPath(id) {
    const names = fs.readdirSync(join(this.pkb, 'tasks'));
    const name = names.find((each) => each === `${id}.md` || (each.startsWith(`${id}-`) && each.endsWith('.md')));
    return join(this.pkb, 'tasks', name ?? `${id}.md`);
  }

  rowText(id) {
    return fs.readFileSync(this.rowPath(id), 'utf8');
  }

  row(id) {
    return parse(this.rowText(id).split(/^\ufeff?---\s*$/m)[1]);
  }

  status(id) {
    return this.row(id).status;
  }

  /** As a person would, in an editor. */
  setStatus(id, status) {
    put(this.rowPath(id), this.rowText(id).replace(/^status: .*/m, `status: ${status}`));
  }

  evidenceCount(id) {
    return this.rowText(id).split('## Completion Evidence').length - 1;
  }

  /** Takes the PKB away, and gives back a function that returns it. */
  outage() {
    fs.renameSync(this.pkb, `${this.pkb}.away`);
    return () => fs.renameSync(`${this.pkb}.away`, this.pkb);
  }

  emptyRepo(name = 'app') {
    const repo = new Repo(this, join(this.root, name));
    fs.mkdirSync(repo.dir, { recursive: true });
    repo.sh('git init -q --template= && mkdir .git/hooks .git/info');
    if (!fs.existsSync(this.remote)) repo.git('init', '-q', '--bare', '--template=', this.remote);
    repo.git('remote', 'add', 'origin', this.remote);
    return repo;
  }

  /** Set up, committed and pushed. The files are committed as given, with no hook run. Equal starts are made once. */
  repo(todo = THREE_TASKS, { files = {}, name = 'app', pkb = this.pkb, init = [] } = {}) {
    const isPristine =
      !fs.existsSync(this.remote) && fs.readFileSync(join(this.home, '.gitconfig'), 'utf8') === GIT_CONFIG;
    const key = createHash('sha1')
      .update(JSON.stringify([todo, files, name, init]))
      .digest('hex');
    const saved = join(inject('shared'), key);
    const repo = new Repo(this, join(this.root, name));
    if (isPristine && fs.existsSync(saved)) {
      this.copy(saved, this.root, name);
      const config = repo.read('.git/config').replace(/(?<=\turl = ).*/, this.remote);
      repo.write(
        '.git/config',
        config.replace(/(?<=\tpkb = ).*/, () => JSON.stringify(pkb)),
      );
      repo.git('update-index', '-q', '--refresh');
      return repo;
    }
    this.setUp(todo, { files, name, pkb, init });
    // The hooks' compiled code is the same in every repository.
    fs.symlinkSync(join(inject('shared'), 'cache'), repo.path('.git/pkb-sync/cache'));
    if (isPristine) {
      const draft = fs.mkdtempSync(`${saved}.`);
      this.copy(this.root, draft, name);
      try {
        fs.renameSync(draft, saved);
      } catch {
        // Another worker was first.
      }
    }
    return repo;
  }

  copy(from, to, name) {
    execFileSync('cp', ['-RPp', join(from, name), join(from, 'remote.git'), to]);
  }

  setUp(todo, { files, name, pkb, init }) {
    const repo = this.emptyRepo(name);
    for (const [path, content] of Object.entries({ ...(todo === null ? {} : { 'todo.md': todo }), ...files })) {
      repo.write(path, content, String(content).startsWith('#!') ? 0o755 : undefined);
    }
    repo.ok('init', '--pkb', pkb, ...init);
    repo.sh('git add -A && git -c core.hooksPath=/dev/null commit -qm start && git push -q --no-verify -u origin main');
  }

  clone(name, ...args) {
    new Repo(this, this.root).git('clone', '-q', ...args, `file://${this.remote}`, name);
    return new Repo(this, join(this.root, name));
  }
}

/** The usual start: three linked tasks and their rows. */
export function threeTasks(options?) {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  return { box, repo: box.repo(THREE_TASKS, options) };
}

export class Repo {
  constructor(
    public box: Sandbox,
    public dir: string,
    public env = {},
  ) {}

  with(env) {
    return new Repo(this.box, this.dir, { ...this.env, ...env });
  }

  in(folder) {
    fs.mkdirSync(this.path(folder), { recursive: true });
    return new Repo(this.box, this.path(folder), this.env);
  }

  run(command, args, input = '') {
    const env = { ...this.box.env, ...this.env };
    const { status, stdout, stderr } = spawnSync(command, args, {
      cwd: this.dir,
      env,
      input,
      encoding: 'utf8',
      maxBuffer: 1e8,
    });
    return { code: status, stdout, stderr, out: stdout + stderr };
  }

  /** For work that has to overlap. */
  start(line): Promise<{ code: number; out: string }> {
    const child = spawn('sh', ['-c', `exec 2>&1; ${line}`], { cwd: this.dir, env: { ...this.box.env, ...this.env } });
    let out = '';
    child.stdout.on('data', (chunk) => {
      out += chunk;
    });
    return new Promise((done) => child.on('close', (code) => done({ code, out })));
  }

  must(command, args) {
    const result = this.run(command, args);
    if (result.code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${result.code}:\n${result.out}`);
    return result.out;
  }

  git = (...args) => this.must('git', args);
  sh = (line) => this.must('sh', ['-c', line]);
  trySh = (line) => this.run('sh', ['-c', line]);
  cli = (...args) => this.run(process.execPath, [CLI, ...args]);
  ok = (...args) => this.must(process.execPath, [CLI, ...args]);
  json = (...args) => JSON.parse(this.cli(...args, '--json').stdout);
  path = (name) => join(this.dir, name);
  has = (name) => fs.existsSync(this.path(name));
  read = (name = 'todo.md') => fs.readFileSync(this.path(name), 'utf8');
  write = (name, content, mode?) => put(this.path(name), content, mode);
  append = (name, text) => fs.appendFileSync(this.path(name), text);
  show = (name = 'HEAD:todo.md') => this.git('show', name);
  dirty = () => this.git('status', '--porcelain');
  commit = (message = 'work') => this.sh(`git add -A && git commit -q --allow-empty -m '${message}'`);
  push = (...args) => this.run('git', ['push', '-q', ...(args.length > 0 ? args : ['origin', 'HEAD'])]);
  logged = () => this.json('log').entries.map(({ state, title }) => `${state} ${title}`);
  kinds = (command = 'check') => this.json(command).drift.map(({ kind }) => kind);

  replace(from, to, name = 'todo.md') {
    const text = this.read(name);
    if (text.replace(from, to) === text) throw new Error(`${name} has no ${from}:\n${text}`);
    this.write(name, text.replace(from, to));
  }

  /** Sets the mark of the first task whose line holds the word. */
  tick(word, mark = 'x', name = 'todo.md') {
    this.replace(new RegExp(`\\[.\\](?=.*\\b${word}\\b)`), `[${mark}]`, name);
  }

  worktree(name) {
    const dir = join(this.box.root, name);
    this.git('worktree', 'add', '-q', '-b', name, dir);
    return new Repo(this.box, dir, this.env);
  }
}

/** For tests of other people's programs, which .ci/run installs. */
export function lacks(program) {
  return spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0;
}
