import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { put, Repo, Sandbox, THREE_TASKS } from './sandbox.js';

/** The sandbox's rows on the branch `pkb` of its remote. `refresh` brings `box.row` and its like up to date. */
export class GitPkb {
  folder: Repo;

  constructor(public box: Sandbox) {
    this.folder = new Repo(box, box.pkb);
    this.folder.sh('git init -q --template= -b pkb');
  }

  publish() {
    this.folder.sh(`git add -A && git commit -qm rows && git push -q ${this.box.remote} pkb`);
  }

  refresh() {
    this.folder.sh(`git fetch -q ${this.box.remote} pkb && git reset -q --hard FETCH_HEAD`);
    return this.box;
  }

  /** The messages of the branch's commits, newest first. */
  log(format = '%s') {
    return this.folder.git('--git-dir', this.box.remote, 'log', `--format=${format}`, 'pkb').trim().split('\n');
  }

  /** Puts a script in the place of the remote's end of each fetch or push. It ends with the real one. */
  intercept(repo, service: 'upload' | 'receive', script) {
    const path = join(this.box.root, `${service}.sh`);
    put(path, `#!/bin/sh\ncd ${this.box.root}\n${script}\nexec git ${service}-pack "$@"\n`, 0o755);
    repo.git('config', `remote.origin.${service}pack`, path);
    return () => repo.git('config', '--unset', `remote.origin.${service}pack`);
  }

  /** The fetches and pushes that `work` starts. */
  connections(repo, work) {
    const trace = join(this.box.root, 'trace');
    rmSync(trace, { force: true });
    work(repo.with({ GIT_TRACE: trace }));
    const text = existsSync(trace) ? readFileSync(trace, 'utf8') : '';
    return [...text.matchAll(/built-in: git (fetch|push|ls-remote) .*pkb-sync-remote/g)].map(([, name]) => name);
  }
}

/** A repository that was set up from a template also has an empty copy, for that one's remote. */
export const copyOf = (repo) =>
  readdirSync(repo.path('.git/pkb-sync/git'))
    .map((name) => repo.path(`.git/pkb-sync/git/${name}`))
    .find((copy) => existsSync(join(copy, 'tip')));

/** Three linked tasks, whose rows are at `git:origin`. */
export function threeTasksInGit(todo = THREE_TASKS) {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
  const repo = box.repo(todo, { pkb: 'git:origin' });
  const pkb = new GitPkb(box);
  pkb.publish();
  return { box, repo, pkb };
}
