import type { CallToolResult, Client } from '@modelcontextprotocol/client';
import { messageOf, SyncError } from '../../base/errors.js';
import { packageVersion } from '../../base/paths.js';
import { oneLine, shorten } from '../../base/text.js';
import { type Patience, waitAtMost } from '../../base/time.js';
import { outOfTime } from '../pkb.js';
import { serverAt, serverLabel } from './address.js';
import { type Channel, httpChannel, type Sdk, stdioChannel } from './transports.js';

export interface ConnectionOptions {
  cwd: string;
  patience: Patience;
  /** Seconds a request, as git config has it. */
  timeout: string | undefined;
  toolPrefix: string;
  onProgress: ((message: string) => void) | undefined;
}

/** The server understood the call and said no. Most refusals share one code, so only the text tells them apart. */
export class ToolError extends Error {}

const DEFAULT_TIMEOUT_S = 10;
const START_LIMIT_MS = 120_000;
const PROGRESS_EVERY_MS = 2000;
const CLOSE_WAIT_MS = 300;
const MODERN_PROTOCOL = '2026-07-28';
/** The SDK's own timeout would cancel the call, so it is set out of reach and we keep the time. */
const NO_SDK_TIMEOUT = { timeout: 3_600_000 };

/** One connection for one run, opened by the first call. */
export class Connection {
  readonly label: string;
  private opening: Promise<{ sdk: Sdk; client: Client }> | undefined;
  private channel: Channel | undefined;
  private started = false;
  private sawGarbage = false;
  private readonly writesInFlight = new Set<Promise<unknown>>();

  constructor(
    private readonly location: string,
    private readonly options: ConnectionOptions,
  ) {
    this.label = serverLabel(location);
  }

  /** A server that we did not start may have missed edits to its folder. */
  get mayBeStale(): boolean {
    return 'url' in serverAt(this.location);
  }

  async call(tool: string, args: object, access: 'read' | 'write'): Promise<CallToolResult> {
    this.opening ??= this.open();
    const { sdk, client } = await this.opening;
    const call = client.callTool({ name: this.options.toolPrefix + tool, arguments: { ...args } }, NO_SDK_TIMEOUT);
    if (access === 'write') {
      const landed = call.catch(() => {}).finally(() => this.writesInFlight.delete(landed));
      this.writesInFlight.add(landed);
    }
    const result = await this.inTime(call, this.requestLimit(), 'answer').catch((error) => {
      throw error instanceof sdk.ProtocolError ? this.refusal(error.message) : this.fault(sdk, error);
    });
    if (result.isError) throw this.refusal(textOf(result));
    return result;
  }

  async close(): Promise<void> {
    const { channel } = this;
    if (!channel) return;
    // Leaving may kill the server, so it waits for any write. If we exit first, the server finishes by itself.
    const left = Promise.all(this.writesInFlight).then(() => channel.leave(this.started));
    const wait = Math.min(CLOSE_WAIT_MS, this.options.patience.left);
    await waitAtMost(wait, left, () => {}).catch(() => {});
  }

  malformed(detail: string): SyncError {
    const problem = `The PKB at ${this.label} sent a malformed reply (${redact(detail)}).`;
    return new SyncError('unreachable', problem, 'Check that it is a PKB server.');
  }

  private async open(): Promise<{ sdk: Sdk; client: Client }> {
    const server = serverAt(this.location);
    const limit = 'url' in server ? this.requestLimit() : START_LIMIT_MS;
    const sdk = await import('./client-sdk.js');
    const connect = async (mode: 'legacy' | { pin: string }): Promise<Client> => {
      this.channel =
        'url' in server
          ? httpChannel(sdk, server.url, this.label)
          : stdioChannel(sdk, server.command, this.options.cwd, this.label);
      const client = new sdk.Client({ name: 'pkb-sync', version: packageVersion() }, { versionNegotiation: { mode } });
      client.onerror = (error) => {
        this.sawGarbage ||= error instanceof SyntaxError || error.name === 'ZodError';
      };
      await client.connect(this.channel.transport, NO_SDK_TIMEOUT);
      return client;
    };
    // The old handshake goes first: the SDK's own probe would start a slow stdio server twice.
    const connected = connect('legacy').catch((error) => {
      const wantsModern =
        error instanceof sdk.ProtocolError || /protocol version|-3202\d|-32601/i.test(messageOf(error));
      if (!wantsModern) throw error;
      return connect({ pin: MODERN_PROTOCOL });
    });
    const since = Date.now();
    const report = (): void =>
      this.options.onProgress?.(`Waiting for the PKB at ${this.label} (${Math.round((Date.now() - since) / 1000)} s)`);
    const ticker = setInterval(report, PROGRESS_EVERY_MS);
    try {
      const client = await this.inTime(connected, limit, 'url' in server ? 'answer' : 'start');
      this.started = true;
      return { sdk, client };
    } catch (error) {
      throw this.fault(sdk, error);
    } finally {
      clearInterval(ticker);
    }
  }

  private requestLimit(): number {
    const seconds = Number(this.options.timeout ?? DEFAULT_TIMEOUT_S);
    if (seconds > 0) return Math.min(seconds * 1000, NO_SDK_TIMEOUT.timeout);
    throw new SyncError(
      'unreachable',
      'git config pkb-sync.timeout is not a number of seconds.',
      'Set it to one, such as 10.',
    );
  }

  private inTime<T>(work: Promise<T>, limit: number, what: 'answer' | 'start'): Promise<T> {
    const left = this.options.patience.left;
    return waitAtMost(Math.min(limit, left), work, () => {
      if (this.sawGarbage) throw this.malformed('not JSON-RPC');
      if (left < limit && what === 'answer') throw outOfTime(this.label);
      const problem = `The PKB at ${this.label} did not ${what} within ${Math.ceil(Math.min(limit, left) / 1000)} s.`;
      if (left < limit) throw new SyncError('unreachable', problem, outOfTime(this.label).next);
      const next =
        what === 'start'
          ? 'Run that command by hand to see why.'
          : 'Check the server, or raise `git config pkb-sync.timeout`.';
      throw new SyncError('unreachable', problem, next);
    });
  }

  private refusal(text: string): Error {
    if (!/unknown tool|(?:tool|method)(?: \S+)? not found/i.test(text)) return new ToolError(redact(text));
    const next = 'Behind a gateway, set `git config pkb-sync.toolPrefix`, for example to pkb__.';
    return new SyncError('unreachable', `The server at ${this.label} lacks a PKB tool (${redact(text)}).`, next);
  }

  private fault(sdk: Sdk, error: unknown): SyncError {
    for (let cause = error; cause instanceof Error; cause = cause.cause) {
      if (cause instanceof SyncError) return new SyncError(cause.kind, withoutToken(cause.problem), cause.next);
    }
    const closed: unknown[] = [sdk.SdkErrorCode.ConnectionClosed, sdk.SdkErrorCode.NotConnected];
    if (this.channel && error instanceof sdk.SdkError && closed.includes(error.code))
      return this.fault(sdk, this.channel.whyClosed());
    return this.malformed(messageOf(error));
  }
}

export function textOf(result: CallToolResult): string {
  return result.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

function withoutToken(text: string): string {
  const token = process.env.PKB_MCP_TOKEN?.trim();
  return token ? text.replaceAll(token, '…') : text;
}

/** A server's words, fit to be printed and stored. */
function redact(text: string): string {
  return shorten(oneLine(withoutToken(text)), 400);
}
