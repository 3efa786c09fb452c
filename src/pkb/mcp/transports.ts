import { fstatSync, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Transport } from '@modelcontextprotocol/client';
import { errorCode, messageOf, SyncError } from '../../base/errors.js';
import { findSh } from '../../base/find-sh.js';
import { MAX_FILE_BYTES, oneLine, shorten } from '../../base/text.js';
import { environmentWithoutRepository } from '../../git/run.js';

export type Sdk = typeof import('./client-sdk.js');

/** A way to the server, with what only that way knows about ending it and about its failures. */
export interface Channel {
  transport: Transport;
  /** Lets go of the server. `started` says whether it ever answered. */
  leave(started: boolean): Promise<void>;
  whyClosed(): SyncError;
}

export function httpChannel(sdk: Sdk, url: URL, label: string): Channel {
  const token = process.env.PKB_MCP_TOKEN?.trim();
  const fault = (problem: string, next: string): SyncError =>
    new SyncError('unreachable', `The PKB at ${label} ${problem}.`, next);
  const lost = (): SyncError => fault('closed the connection before it answered', 'Try again.');
  const checkedFetch = async (target: string | URL, init?: RequestInit): Promise<Response> => {
    const response = await fetch(target, init).catch((error: Error) => {
      const code = errorCode(error.cause);
      if (code === 'ECONNREFUSED') throw fault('refused the connection', 'Start the server, or check the URL.');
      if (code === 'UND_ERR_SOCKET' || code === 'ECONNRESET') throw lost();
      throw fault(`cannot be reached (${code ?? messageOf(error.cause ?? error)})`, 'Check the URL and the network.');
    });
    const { status } = response;
    if (status === 401)
      throw fault(token ? 'rejected the token (401)' : 'needs a token (401)', 'Set PKB_MCP_TOKEN to a valid one.');
    if (status === 403) throw fault('forbids access (403)', "Check PKB_MCP_TOKEN and the server's --allowed-hosts.");
    if (status >= 500) throw fault(`had a server error (${status})`, "See the server's log, then try again.");
    if (status === 404 && init?.method === 'POST')
      throw fault('has no MCP endpoint (404)', 'The URL usually ends in /mcp.');
    return response;
  };
  const transport = new sdk.StreamableHTTPClientTransport(url, {
    fetch: checkedFetch,
    requestInit: token ? { headers: { Authorization: `Bearer ${token}` } } : {},
  });
  return {
    transport,
    whyClosed: lost,
    async leave(started) {
      // Otherwise the server keeps the session for a day.
      if (started) await transport.terminateSession().catch(() => {});
      await transport.close();
    },
  };
}

export function stdioChannel(sdk: Sdk, command: string, cwd: string, label: string): Channel {
  const log = openScratchFile();
  // With exec, the process that `leave` kills is the server and not its shell.
  const isOneProgram = !/[;&|()\n]|^(?:exec\s|\w+=)/.test(command);
  const transport = new sdk.StdioClientTransport({
    command: findSh(),
    // The server does not write atomically, so the user's Ctrl-C must not reach it. It ends when its input does.
    args: ['-c', `trap '' INT HUP; ${isOneProgram ? 'exec ' : ''}${command}`],
    cwd,
    // AOPS_OFFLINE stops a 2 GB model download. A later server commits its writes, which must not start us again.
    env: { ...environmentWithoutRepository(), AOPS_OFFLINE: '1', PKB_SYNC: '0' },
    // A file, since a pipe would break under a server that outlives us.
    stderr: log,
    maxBufferSize: 4 * MAX_FILE_BYTES,
  });
  return {
    transport,
    async leave(started) {
      if (!started && transport.pid) process.kill(transport.pid);
      await transport.close();
    },
    whyClosed() {
      const said = lastWords(log);
      const next = said.includes('AOPS_OFFLINE')
        ? 'Run `pkb reindex` once by hand, so that it can download its model.'
        : 'Run that command by hand to see why.';
      return new SyncError(
        'unreachable',
        `The PKB server ${label} exited before it answered${said && ` (${said})`}.`,
        next,
      );
    },
  };
}

function openScratchFile(): number {
  const folder = mkdtempSync(join(tmpdir(), 'pkb-sync-'));
  const file = openSync(join(folder, 'server.log'), 'a+');
  rmSync(folder, { recursive: true, force: true });
  return file;
}

function lastWords(log: number): string {
  const tail = Buffer.alloc(2000);
  const length = readSync(log, tail, 0, tail.length, Math.max(0, fstatSync(log).size - tail.length));
  const lines = stripVTControlCharacters(tail.toString('utf8', 0, length))
    .trim()
    .split('\n');
  const line =
    lines.find((each) => each.includes('AOPS_OFFLINE')) ??
    lines.findLast((each) => /error/i.test(each)) ??
    lines.at(-1);
  return shorten(oneLine(line ?? ''), 200);
}
