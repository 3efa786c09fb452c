// Requests to one repository: the token, redirects, paging, rate limits and time.

import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SyncError } from '../../base/errors.js';
import { oneLine, printable } from '../../base/text.js';
import { localTime, type Patience } from '../../base/time.js';
import { outOfTime } from '../pkb.js';
import { type Env, endpoints, findToken, githubHost, proxyOf, signInAdvice } from './host.js';
import { limitWait, MINUTE_MS, writeWait } from './pace.js';

export interface ApiOptions {
  env: Env;
  patience: Patience;
  onProgress?: ((message: string) => void) | undefined;
  sleep?: (ms: number) => Promise<unknown>;
}

export interface Reply<T = unknown> {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: T;
}

export interface Answer<T> {
  data?: T | null;
  errors?: { type?: string; message: string; path?: unknown[] }[];
}

const REQUEST_MS = 30_000;
const LONGEST_WAIT_MS = 2 * MINUTE_MS;
const MOST_ATTEMPTS = 5;

export class Api {
  /** When each write was sent. */
  readonly writes: number[] = [];
  readonly label: string;
  private token: Promise<string> | undefined;
  private proxiedFetch: Promise<unknown> | undefined;

  constructor(
    readonly repository: string,
    private readonly options: ApiOptions,
  ) {
    this.label = `github:${repository}`;
  }

  get url(): string {
    if (/^\w[\w-]*\/(?!\.+$)[\w.-]+$/.test(this.repository))
      return `${endpoints(this.options.env).rest}/repos/${this.repository}`;
    throw new SyncError('unreachable', 'The PKB location names no repository.', 'Write it as github:<owner>/<repo>.');
  }

  /** Whatever the status. */
  get<T>(path: string): Promise<Reply<T>> {
    return this.send<T>('GET', this.url + path);
  }

  /** Null for a status that is `expected`. */
  async read<T>(path: string, expected: number[] = []): Promise<T | null> {
    const reply = await this.get<T>(path);
    return expected.includes(reply.status) ? null : this.checked(reply, 'unreachable');
  }

  async *pages<T>(path: string): AsyncGenerator<T[]> {
    let url: string | undefined = `${this.url}${path}${path.includes('?') ? '&' : '?'}per_page=100`;
    while (url) {
      const reply: Reply<T[]> = await this.send('GET', url);
      yield this.checked(reply, 'unreachable');
      url = /<([^>]+)>; rel="next"/.exec(String(reply.headers.link))?.[1];
    }
  }

  async all<T>(path: string): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(path)) items.push(...page);
    return items;
  }

  /** Null when the host has no GraphQL. */
  async query<T>(query: string, variables: object): Promise<Answer<T> | null> {
    const [owner, name] = this.url.split('/').slice(-2);
    const body = { query, variables: { owner, name, ...variables } };
    const reply = await this.send<Answer<T>>('POST', endpoints(this.options.env).graphql, body, true);
    return reply.status === 404 ? null : this.checked(reply, 'unreachable');
  }

  /** Never sent twice unless GitHub turned it away: a write whose reply is lost may have happened. */
  async write<T>(method: string, path: string, body?: object): Promise<T> {
    const wait = writeWait(this.writes, Date.now());
    if (wait >= this.options.patience.left) throw outOfTime(this.label);
    this.writes.push(Date.now() + wait);
    if (wait > 0) await (this.options.sleep ?? sleep)(wait);
    const reply = await this.send<T>(method, this.url + path, body);
    return method === 'DELETE' && reply.status === 404 ? reply.data : this.checked(reply, 'refused');
  }

  noRepository(): SyncError {
    const problem = `${githubHost(this.options.env)} has no repository ${this.repository} that the token can see.`;
    return new SyncError('unreachable', problem, 'Check the name, and what the token may read.');
  }

  private checked<T>({ status, data }: Reply<T>, kind: 'refused' | 'unreachable'): T {
    if (status === 204 || (status < 300 && typeof data === 'object' && data !== null)) return data;
    const host = githubHost(this.options.env);
    if (status === 401) throw new SyncError('unreachable', `${host} did not accept the token.`, signInAdvice(host));
    if (status === 404 && kind === 'unreachable') throw this.noRepository();
    const { message = 'no reply that we can read', errors } = (data ?? {}) as { message?: string; errors?: unknown };
    const words = printable(oneLine(`${message}${errors ? ` ${JSON.stringify(errors)}` : ''}`)).slice(0, 300);
    const problem = `${this.label} answered ${status}: ${words.replace(/\.$/, '')}.`;
    if (status < 400 || status >= 500) throw new SyncError('unreachable', problem, 'Try again later.');
    const access = 'Check that the repository has issues turned on, and that the token may read and write them.';
    throw new SyncError(kind, problem, status === 422 ? 'Correct that, then try again.' : access);
  }

  private async send<T>(method: string, start: string, body?: object, isRead = method === 'GET'): Promise<Reply<T>> {
    let [url, lastWait]: [string, number | null] = [start, null];
    for (let attempt = 1; ; attempt++) {
      const reply = await this.sendOnce<T>(method, url, body);
      const wait = limitWait(reply, lastWait, Date.now());
      const isLast = attempt === MOST_ATTEMPTS;
      lastWait = wait ?? lastWait;
      if (wait !== null) await this.pause(wait, isLast);
      // By hand, since fetch would turn a POST into a GET.
      else if (reply.status >= 301 && reply.status <= 308 && reply.headers.location && !isLast)
        url = new URL(String(reply.headers.location), url).href;
      else if (!(isRead && reply.status >= 500 && attempt === 1)) return reply;
    }
  }

  private async sendOnce<T>(method: string, url: string, data?: object): Promise<Reply<T>> {
    const { env, patience } = this.options;
    const [{ origin }, home] = [new URL(url), new URL(this.url).origin];
    if (origin !== home)
      throw new SyncError('unreachable', `${home} sent us on to ${origin}, which gets no token.`, 'Check the host.');
    const timeLeft = (): number => Math.max(1, Math.ceil(Math.min(patience.left, REQUEST_MS)));
    if (patience.left <= 0) throw outOfTime(this.label);
    this.token ??= findToken(env, timeLeft());
    const [token, { request }] = await Promise.all([this.token, import('./octokit-sdk.js')]);
    const proxy = proxyOf(env);
    if (proxy) this.proxiedFetch ??= import('./proxy-sdk.js').then((sdk) => sdk.fetchThrough(proxy.url, proxy.except));
    const fetch = await this.proxiedFetch;
    const signal = AbortSignal.timeout(timeLeft());
    const headers = {
      authorization: `Bearer ${token}`,
      'user-agent': 'pkb-sync',
      'x-github-api-version': '2022-11-28',
    };
    const options = { fetch, signal, redirect: 'manual' as const, log: { warn: () => {} } };
    try {
      return (await request(`${method} ${url}`, { headers, request: options, ...(data && { data }) })) as Reply<T>;
    } catch (error) {
      const { response } = error as { response?: Reply<T> };
      if (response) return response;
      if (signal.aborted) throw outOfTime(this.label);
      const problem = `Cannot reach ${home}: ${causeOf(error).replaceAll(token, '…') || 'no connection'}.`;
      const what = proxy ? 'the connection, HTTPS_PROXY and NO_PROXY' : 'the connection';
      throw new SyncError('unreachable', problem, `Check ${what}, then try again.`);
    }
  }

  private async pause(ms: number, isHopeless = false): Promise<void> {
    if (isHopeless || ms > Math.min(this.options.patience.left, LONGEST_WAIT_MS)) {
      const time = localTime(new Date(Date.now() + ms + MINUTE_MS)).slice(11, 16);
      throw new SyncError('unreachable', `The rate limit of ${this.label} is used up.`, `Try again at ${time}.`);
    }
    this.options.onProgress?.(`Waiting ${Math.ceil(ms / 1000)} s for GitHub's rate limit`);
    await (this.options.sleep ?? sleep)(ms);
  }
}

/** Each layer wraps the one below, and a proxy's refusal is at the bottom. */
function causeOf(error: unknown): string {
  const below = (error as Error | undefined)?.cause;
  return (below instanceof Error && causeOf(below)) || messageOf(error).replace(/\.$/, '');
}
