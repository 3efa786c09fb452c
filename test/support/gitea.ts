// A real forge on loopback. A test that uses it skips with `lacks('gitea')`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { put, Repo, type Sandbox } from './sandbox.js';

export const ADMIN = 'keeper';
export const PASSWORD = 'only-for-this-test';
const NOBODY = 65534;

/** Everything that would reach another host is off. */
const settings = (folder, port) => `WORK_PATH = ${folder}
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mailer]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[federation]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
ENABLE_OPENID_SIGNUP = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
`;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** Asks until the answer is not falsy. Gitea does much of its work in queues. */
export async function until(what, ask) {
  for (const end = Date.now() + 90_000; Date.now() < end; await sleep(200)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`Waited in vain for ${what}.`);
}

export class Gitea {
  constructor(
    public box: Sandbox,
    public url: string,
  ) {}

  /** It has one user, `ADMIN`, and stops when the test ends. */
  static async start(box: Sandbox) {
    // Gitea refuses to run as root, and no other user can enter the sandbox.
    const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'pkb-sync-gitea-')));
    const [port, config] = [await freePort(), join(folder, 'app.ini')];
    const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    put(config, settings(folder, port));
    if (owner.uid) for (const path of [folder, config]) fs.chownSync(path, NOBODY, NOBODY);
    const options = { ...owner, cwd: folder, env: { PATH: process.env.PATH, HOME: folder } };
    let stop = async () => {};
    onTestFinished(async () => {
      await stop();
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    });
    const run = (...args) => execFileSync('gitea', ['-c', config, ...args], { ...options, stdio: 'pipe' });
    run('migrate');
    const account = ['--username', ADMIN, '--password', PASSWORD, '--email', `${ADMIN}@example.com`];
    run('admin', 'user', 'create', '--admin', '--must-change-password=false', ...account);

    const log = join(box.root, 'gitea.log');
    const output = fs.openSync(log, 'w');
    const server = spawn('gitea', ['-c', config, 'web'], { ...options, stdio: ['ignore', output, output] });
    fs.closeSync(output);
    const ended = once(server, 'exit');
    stop = async () => void (server.kill('SIGKILL') && (await ended));
    const gitea = new Gitea(box, `http://127.0.0.1:${port}`);
    await until('Gitea to answer', () => {
      if (server.exitCode !== null) throw new Error(`Gitea ended:\n${fs.readFileSync(log, 'utf8')}`);
      return gitea.api('GET', '/version').catch(() => null);
    });
    return gitea;
  }

  /** `path` follows `/api/v1`. Throws unless it succeeds. */
  async api(method, path, body?, user = ADMIN) {
    const reply = await fetch(`${this.url}/api/v1${path}`, {
      method,
      // A kept connection would be closed by Gitea while the test waits for git.
      headers: {
        authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`,
        'content-type': 'application/json',
        connection: 'close',
      },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${text}`);
    return text === '' ? {} : JSON.parse(text);
  }

  /** Gives back their shell: a home of their own, with a credential helper that has their login. */
  async addUser(username) {
    const email = `${username}@example.com`;
    await this.api('POST', '/admin/users', { username, email, password: PASSWORD, must_change_password: false });
    const home = join(this.box.root, `${username}-home`);
    const shared = fs.readFileSync(join(this.box.home, '.gitconfig'), 'utf8');
    put(
      join(home, '.gitconfig'),
      `${shared}[user]\nname = ${username}\nemail = ${email}\n[credential]\nhelper = store\n`,
    );
    put(join(home, '.git-credentials'), `${this.url.replace('//', `//${username}:${PASSWORD}@`)}\n`);
    return new Repo(this.box, home, { HOME: home, GIT_TERMINAL_PROMPT: '0' });
  }

  /** `repository` is `owner/name`, here and below. */
  urlOf = (repository) => `${this.url}/${repository}.git`;

  /** Into the home of a user that `addUser` gave. */
  clone(user: Repo, repository, ...args) {
    const folder = fs.mkdtempSync(join(user.dir, 'clone-'));
    user.git('clone', '-q', ...args, this.urlOf(repository), folder);
    return new Repo(this.box, folder, user.env);
  }

  /** Opens a pull request from `branch` or `owner:branch`, and merges it into main. */
  async merge(repository, head, way = 'squash', author = ADMIN) {
    const pulls = `/repos/${repository}/pulls`;
    const unless = (passing) => (error) => (passing.test(error.message) ? null : Promise.reject(error));
    // It learns of a pushed branch, and checks a pull request, a moment later.
    const { number } = await until(`the branch ${head}`, () =>
      this.api('POST', pulls, { head, base: 'main', title: `Merge ${head}` }, author).catch(unless(/gave 404/)),
    );
    await until(`${head} to merge with no conflict`, () =>
      this.api('POST', `${pulls}/${number}/merge`, { Do: way }).catch(unless(/try again later/i)),
    );
  }
}
