// Which GitHub, and with which token. Only the environment has a say in either.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { errorCode, SyncError } from '../../base/errors.js';
import { isLoopback } from '../../base/loopback.js';

export type Env = Record<string, string | undefined>;

const isCloud = (host: string): boolean => host === 'github.com' || host.endsWith('.ghe.com');

function urlIn(env: Env, name: string): URL | null {
  const value = env[name]?.trim();
  if (!value) return null;
  const text = value.includes('://') ? value : `https://${value}`;
  const url = URL.canParse(text) ? new URL(text) : null;
  const isLocal = url?.protocol === 'http:' && isLoopback(url.hostname);
  if (url && (url.protocol === 'https:' || isLocal) && !url.username && !url.password) return url;
  throw new SyncError('unreachable', `${name} is not an https address, or holds a password.`, 'Correct or unset it.');
}

/** The web host that the token is for. */
export function githubHost(env: Env): string {
  const host = (urlIn(env, 'GITHUB_API_URL') ?? urlIn(env, 'GH_HOST'))?.host ?? 'github.com';
  const web = host.replace(/^api\./, '');
  return isCloud(web) ? web : host;
}

export function endpoints(env: Env): { rest: string; graphql: string } {
  const [given, host] = [urlIn(env, 'GITHUB_API_URL'), githubHost(env)];
  const usual = isCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
  const rest = given ? given.origin + given.pathname.replace(/\/+$/, '') : usual;
  return { rest, graphql: `${rest.replace(/\/api\/v3$/, '/api')}/graphql` };
}

/** Plain http is only ever to this machine, and would show a proxy the token. */
export function proxyOf(env: Env): { url: string; except: string } | null {
  const value = (env.https_proxy || env.HTTPS_PROXY)?.trim();
  if (!value || !endpoints(env).rest.startsWith('https:')) return null;
  const url = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return { url, except: env.no_proxy || env.NO_PROXY || '' };
  // The value may hold a password.
  throw new SyncError('unreachable', 'HTTPS_PROXY is not an http or https address.', 'Correct or unset it.');
}

function tokenVariables(host: string): string[] {
  return isCloud(host) ? ['GH_TOKEN', 'GITHUB_TOKEN'] : ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];
}

export function signInAdvice(host: string): string {
  return `Run \`gh auth login --hostname ${host}\`, or set ${tokenVariables(host)[0]}.`;
}

export async function findToken(env: Env, timeout: number): Promise<string> {
  const host = githubHost(env);
  // Actions sets GITHUB_API_URL on every kind of host, and its token is for that address.
  const names = [...tokenVariables(host), ...(urlIn(env, 'GITHUB_API_URL') ? tokenVariables('github.com') : [])];
  const given = names.map((name) => env[name]?.trim());
  const token = given.find(Boolean) ?? (await askGh(env, host, timeout));
  if (token === null)
    throw new SyncError(
      'unreachable',
      `There is no token for ${host}, and no gh to ask for one.`,
      `Install gh and run \`gh auth login --hostname ${host}\`, or set ${names[0]}.`,
    );
  // The error of a bad header would quote it.
  if (/^[!-~]+$/.test(token)) return token;
  throw new SyncError('unreachable', `There is no usable token for ${host}.`, signInAdvice(host));
}

/** Where installers put gh. A GUI's PATH often lacks these, and its commits run our hooks. */
function usualFolders({ HOME, ProgramFiles, LOCALAPPDATA }: Env): string[] {
  if (process.platform === 'win32')
    return [
      ProgramFiles && join(ProgramFiles, 'GitHub CLI'),
      LOCALAPPDATA && join(LOCALAPPDATA, 'Microsoft', 'WinGet', 'Links'),
    ].flatMap((folder) => folder || []);
  const own = HOME ? ['.local/bin', '.nix-profile/bin', '.local/share/mise/shims'].map((each) => join(HOME, each)) : [];
  return [
    ...own,
    '/opt/homebrew/bin',
    '/usr/local/bin',
    '/opt/local/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    '/snap/bin',
  ];
}

/** Null where there is no gh. */
async function askGh(env: Env, host: string, timeout: number): Promise<string | null> {
  const options = { env, timeout, killSignal: 'SIGKILL', windowsHide: true } as const;
  for (const gh of ['gh', ...usualFolders(env).map((folder) => join(folder, 'gh'))]) {
    const token = await new Promise<string | null>((resolve) =>
      execFile(gh, ['auth', 'token', '--hostname', host], options, (error, out) =>
        resolve(errorCode(error) === 'ENOENT' ? null : error ? '' : out.trim()),
      ),
    );
    if (token !== null) return token;
  }
  return null;
}
