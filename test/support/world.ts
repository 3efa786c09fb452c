// The product's commands and hooks on a Context in memory, for tests of rules. No process is started.
import { Command as Program } from 'commander';
import picocolors from 'picocolors';
import { exitCodeOf, SyncError } from '../../src/base/errors.js';
import { addCommand, addParams, GLOBAL_PARAMS } from '../../src/cli/terminal.js';
import { COMMANDS } from '../../src/commands/all.js';
import { runIn } from '../../src/commands/execute.js';
import { overview, status } from '../../src/commands/status.js';
import { COMMIT_PATIENCE_MS, finishCommit } from '../../src/run/checkpoint/post-commit.js';
import { stageCheckpoint } from '../../src/run/checkpoint/pre-commit.js';
import { Context } from '../../src/run/context.js';
import { gatePush } from '../../src/run/drift/gate.js';
import { land } from '../../src/run/trunk/land.js';
import { commitLines, landingLines, pushLines } from '../../src/view/hooks.js';
import { Database, gitPorts, MemoryDisk } from './memory-git.js';
import { MemoryPkb } from './memory-pkb.js';

import { addEpic, THREE_TASKS } from './samples.js';

export { THREE_TASKS };

const PLAIN = picocolors.createColors(false);
const text = (lines) => lines.map((line) => `${line}\n`).join('');

/** A PKB, a remote and a disk. */
export class World extends MemoryPkb {
  disk = new MemoryDisk();
  database = new Database();
  remote = new Map();
  /** More PKBs, by location. */
  others = new Map();
  commandsRun = [];

  constructor() {
    super();
    this.disk.write('/world/bin/pkb-sync', '');
  }

  /** Set up, committed with no hook run, and pushed. */
  repo(todo = THREE_TASKS, files = {}) {
    const repo = new Worktree(this, 'app');
    const all = { 'todo.md': todo, 'devlog.md': '# Devlog\n', '.pkb-sync.yaml': 'version: 1\n', ...files };
    for (const [name, content] of Object.entries(all)) repo.write(name, content);
    repo.stage();
    repo.record();
    repo.publish();
    return repo;
  }

  clone(name, { hasPkb = true } = {}) {
    const repo = new Worktree(this, name);
    repo.hasPkb = hasPkb;
    repo.pull();
    return repo;
  }

  /** As a host squashes a pull request whose base has not moved. */
  squash(branch, message = '') {
    const { files } = this.database.commits.get(this.remote.get(branch));
    this.remote.set('main', this.database.commit({ parent: this.remote.get('main'), files, message }));
  }

  /** Everything that a command could change. */
  snapshot = () => [
    [...this.disk.files].map(([path, bytes]) => [path, bytes.toString()]),
    JSON.stringify([...this.rows]),
  ];
}

/** The usual start: three linked tasks and their rows. */
export function threeTasks(files?) {
  const box = new World();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  return { box, repo: box.repo(THREE_TASKS, files) };
}

export function withEpic() {
  const box = new World();
  addEpic(box);
  return { box, repo: box.repo('# Todo\n').with({ CLAUDE_CODE_SESSION_ID: 'session-a' }) };
}

export async function pulledEpic() {
  const { box, repo } = withEpic();
  await repo.run('pkb-sync pull e-1 && commit');
  return { box, repo };
}

class Worktree {
  env = { PATH: '/world/bin', HOME: '/world/home' };
  hasPkb = true;
  settings = new Map([['user.name', 'Test User']]);
  state = { index: new Map(), head: null, branch: 'main', branches: new Map(), remotes: new Map() };
  dir;
  remotes;
  gitDir;
  commonDir;

  constructor(
    public box,
    name,
  ) {
    this.dir = `/world/${name}`;
    this.remotes = new Map([['origin', `/remote/${name}.git`]]);
    this.gitDir = this.commonDir = `${this.dir}/.git`;
    box.disk.write(`${this.gitDir}/HEAD`, '');
  }

  with(env) {
    return Object.assign(Object.create(this), { env: { ...this.env, ...env } });
  }

  worktree(name) {
    const other = Object.assign(new Worktree(this.box, name), {
      commonDir: this.commonDir,
      gitDir: `${this.commonDir}/worktrees/${name}`,
      env: this.env,
      remotes: this.remotes,
    });
    other.state = { ...this.state, index: new Map(), branch: name };
    other.checkOut(this.state.head);
    return other;
  }

  async within(options, work) {
    const { box, state } = this;
    const { settings } = this;
    const repo = {
      root: this.dir,
      isBare: false,
      gitDir: this.gitDir,
      commonDir: this.commonDir,
      head: state.head,
      branch: state.branch,
      settings,
    };
    const disk = options.dryRun ? new MemoryDisk(new Map(box.disk.files), true) : box.disk;
    const pkb = this.hasPkb ? box.open(options.dryRun, options.patience) : null;
    const context = await Context.on(
      {
        cwd: this.dir,
        repo,
        disk,
        pkb,
        choice: pkb && { location: '/world/pkb' },
        openPkb: (location) => (location === '/world/pkb' ? box : box.others.get(location)).open(options.dryRun),
        settings: {
          remotes: async () => this.remotes,
          matching: async (pattern) => new Map([...settings].filter(([key]) => key.match(pattern))),
          write: async (key, value) => settings.set(key, value),
        },
        env: this.env,
        now: () => new Date(),
        ...gitPorts(
          box.database,
          state,
          () => this.workFiles(),
          (name) => this.read(name),
        ),
        // The only command is `has <file>`.
        shell: async (command, { onOutput }) => {
          box.commandsRun.push(command);
          const name = command.replace(/^has /, '');
          if (!this.has(name)) onOutput(Buffer.from(`no ${name}, says s3cret\n`));
          return { exitCode: this.has(name) ? 0 : 1, ms: 1200 };
        },
      },
      options,
    );
    return work(context).finally(() => pkb?.close());
  }

  has(name) {
    return this.box.disk.has(`${this.dir}/${name}`);
  }

  read(name = 'todo.md') {
    return this.box.disk.read(`${this.dir}/${name}`).toString();
  }

  write(name, content) {
    this.box.disk.write(`${this.dir}/${name}`, content);
  }

  remove(name) {
    this.box.disk.remove(`${this.dir}/${name}`);
  }

  append(name, more) {
    this.write(name, this.read(name) + more);
  }

  replace(from, to, name = 'todo.md') {
    const old = this.read(name);
    if (old.replace(from, to) === old) throw new Error(`${name} has no ${from}:\n${old}`);
    this.write(name, old.replace(from, to));
  }

  /** Sets the mark of the first task whose line holds the word. */
  tick(word, mark = 'x') {
    this.replace(new RegExp(`\\[.\\](?=.*\\b${word}\\b)`), `[${mark}]`);
  }

  show(name = 'todo.md') {
    return this.box.database.blobs.get(this.filesAt(this.state.head).get(name)).toString();
  }

  /** The files that differ from HEAD, as `git status --porcelain` gives them. */
  dirty() {
    const head = this.filesAt(this.state.head);
    return this.workFiles()
      .filter((name) => head.get(name) !== this.box.database.store(this.read(name)))
      .map((name) => ` M ${name}\n`)
      .join('');
  }

  async cli(...args) {
    const program = addParams(new Program().exitOverride(), GLOBAL_PARAMS);
    let outcome = null;
    for (const command of Object.values(COMMANDS).flat()) {
      addCommand(program, command, async (input, options) => {
        try {
          const result = await this.within({ ...options, ...command.prepare?.(input) }, (context) =>
            command === status ? overview(context) : runIn(context, command, input),
          );
          const warnings = [...(result.warnings ?? []), ...(result.notes ?? []), ...(command.warnings?.(result) ?? [])];
          outcome = {
            code: result.ok === false ? 1 : 0,
            result,
            out: text([...command.render(result, PLAIN, input, this.env.COLUMNS ?? Infinity), ...warnings]),
          };
        } catch (error) {
          if (!(error instanceof SyncError)) throw error;
          outcome = { code: exitCodeOf(error), out: error.message };
        }
      });
    }
    await program.parseAsync(args, { from: 'user' });
    return outcome;
  }

  async ok(...args) {
    const { code, out } = await this.cli(...args);
    if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}:\n${out}`);
    return out;
  }

  async json(...args) {
    const { result, out } = await this.cli(...args);
    if (!result) throw new Error(out);
    return result;
  }

  async kinds(command = 'check') {
    return (await this.json(command)).drift.map(({ kind }) => kind);
  }

  async logged() {
    return (await this.json('log')).entries.map(({ state, title }) => `${state} ${title}`);
  }

  /** As `git commit -a`, or `git commit <paths>`. Gives back what the hooks say. */
  async commit({ paths = undefined, verify = true, amend = false, message = '' } = {}) {
    this.stage(paths);
    const staged = new Map(this.state.index);
    const said = (work) =>
      work().catch((error) => (error instanceof SyncError ? [error.message] : Promise.reject(error)));
    const before = verify ? await said(() => this.within({}, stageCheckpoint)) : [];
    this.record(amend ? this.parent : this.state.head, message);
    // What prepare-commit-msg does.
    this.state.index = staged;
    this.box.disk.write(`${this.gitDir}/pkb-sync/undo`, '');
    return text([
      ...before,
      ...(await said(async () =>
        commitLines(await this.within({ patience: COMMIT_PATIENCE_MS }, finishCommit), PLAIN).flat(),
      )),
    ]);
  }

  async push(branch = this.state.branch) {
    const line = `refs/heads/${branch} ${this.state.branches.get(branch)} refs/heads/${branch} ${this.box.remote.get(branch) ?? 0}`;
    const verdict = await this.within({}, (context) => gatePush(context, line, 'origin'));
    if (verdict.ok) this.publish(branch);
    return { code: verdict.ok ? 0 : 1, out: text([...pushLines(verdict, PLAIN), ...verdict.notes]) };
  }

  /** Runs steps joined by `&&`, such as a printed fix. Each must succeed. */
  async run(line) {
    let out = '';
    const words = line.match(/(?:[^\s'\\]|\\.|'[^']*')+/g).map((word) => word.replace(/'([^']*)'|\\(.)/g, '$1$2'));
    for (const step of words.join('\0').split('\0&&\0')) {
      const [program, ...args] = step.split('\0');
      const result = await (program === 'pkb-sync' ? this.cli(...args) : this.step(program, args));
      if (result?.code) throw new Error(`${step.replaceAll('\0', ' ')} exited with ${result.code}:\n${result.out}`);
      out += result?.out ?? '';
    }
    return out;
  }

  async step(name, args) {
    if (name === 'git' && args[0] === 'commit') {
      const named = args.slice(args.indexOf('--') + 1).map((path) => path.replace(':/', ''));
      const paths = args.includes('--only') ? [] : named;
      return { out: await this.commit({ paths, message: args.join('\n') }) };
    }
    const steps = {
      git: () => this.stage([args[1].replace(':/', '')]),
      touch: () => this.write(args[0], args[1] ?? ''),
      tick: () => this.tick(...args),
      commit: async () => ({
        out: await this.commit({ verify: !args.includes('--no-verify'), amend: args.includes('--amend') }),
      }),
      push: () => (args.includes('--no-verify') ? this.publish() : this.push()),
      pull: () => this.pull(),
      /** As `git pull` with its hook. */
      'pull-and-land': async () => {
        const before = this.state.head;
        this.pull();
        return { out: text(landingLines(await this.within({}, (context) => land(context, before)), PLAIN).flat()) };
      },
      'delete-branch': () => {
        for (const refs of [this.state.branches, this.state.remotes, this.box.remote]) refs.delete(args[0]);
      },
      /** Takes back the last commit with a new one. */
      revert: () => {
        this.restore(this.parent);
        this.record(this.state.head, 'Revert "work"');
      },
      reset: () => this.checkOut(this.parent),
      /** Drops the edits in the work tree, or with `parent` those of the last commit too. */
      restore: () => this.restore(args[0] === 'parent' ? this.parent : this.state.head),
      branch: () => {
        this.state.branch = args[0];
        this.checkOut(this.state.branches.get(args[0]) ?? this.state.head);
      },
      'fast-forward': () => this.checkOut(this.state.branches.get(args[0])),
      'lose-ledger': () => this.box.disk.remove(`${this.commonDir}/pkb-sync/ledger.json`),
      'damage-ledger': () => this.box.disk.write(`${this.commonDir}/pkb-sync/ledger.json`, 'damaged'),
    };
    return steps[name]();
  }

  get parent() {
    return this.box.database.commits.get(this.state.head).parent;
  }

  filesAt(sha) {
    return this.box.database.commits.get(sha).files;
  }

  workFiles() {
    const below = [...this.box.disk.files.keys()].filter((path) => path.startsWith(`${this.dir}/`));
    return below.map((path) => path.slice(this.dir.length + 1)).filter((name) => !name.startsWith('.git/'));
  }

  stage(paths = undefined) {
    if (!paths) this.state.index.clear();
    const isNamed = (name) => !paths || paths.some((path) => name.startsWith(path));
    for (const name of this.workFiles().filter(isNamed))
      this.state.index.set(name, this.box.database.store(this.box.disk.read(`${this.dir}/${name}`)));
  }

  record(parent = this.state.head, message = '') {
    this.moveTo(this.box.database.commit({ parent, message, files: new Map(this.state.index) }));
  }

  moveTo(sha) {
    this.state.head = sha;
    this.state.branches.set(this.state.branch, sha);
  }

  restore(sha) {
    for (const name of this.workFiles()) this.remove(name);
    this.state.index = new Map(this.filesAt(sha));
    for (const [name, oid] of this.state.index) this.write(name, this.box.database.blobs.get(oid));
  }

  checkOut(sha) {
    this.restore(sha);
    this.moveTo(sha);
  }

  publish(branch = this.state.branch) {
    for (const refs of [this.box.remote, this.state.remotes]) refs.set(branch, this.state.branches.get(branch));
  }

  pull() {
    for (const [branch, sha] of this.box.remote) this.state.remotes.set(branch, sha);
    this.checkOut(this.box.remote.get(this.state.branch));
  }
}
