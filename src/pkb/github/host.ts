// Which GitHub, and with which token. Only the environment has a say in either.
import { SyncError } from '../../base/errors.js';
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
  // The error of a bad header would quote it.
  if (/^[!-~]+$/.test(token)) return token;
  throw new SyncError('unreachable', `There is no usable token for ${host}.`, signInAdvice(host));
}

async function askGh(env: Env, host: string, timeout: number): Promise<string> {
  const { execFile } = await import('node:child_process');
  return new Promise((resolve) => {
    const args = ['auth', 'token', '--hostname', host];
    execFile('gh', args, { env, timeout, killSignal: 'SIGKILL' }, (error, out) => resolve(error ? '' : out.trim()));
  });
}
