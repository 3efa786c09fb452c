// A stand-in for `pkb mcp [--http --port N]`, over the folder in ACA_DATA.
// The file in STAND_IN_CONTROL sets its faults; it notes each start and call beside that file.
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTools, Refusal } from './stand-in-tools.mjs';

const controlPath = process.env.STAND_IN_CONTROL;
const control = () => JSON.parse(readFileSync(controlPath, 'utf8'));
const note = (event) => appendFileSync(`${controlPath}.log`, `${JSON.stringify(event)}\n`);
const isLater = control().generation === 'later';
const isHttp = process.argv.includes('--http');
const port = Number(process.argv[process.argv.indexOf('--port') + 1]);
const never = () => new Promise(() => {});
const LOST = Symbol('the reply is lost');

note({ started: process.env, pid: process.pid });
if (control().lacksModel) {
  console.error('Error: Model files not found and AOPS_OFFLINE=true.');
  process.exit(1);
}
await sleep(control().startDelay ?? 0);
const runTool = createTools(process.env.ACA_DATA, isLater);

async function callTool({ name, arguments: args }) {
  const { prefix = '', delay = 0, hangOn, writeDelay = 0, loseReplyTo, garble, refuseWith } = control();
  const tool = name.startsWith(prefix) ? name.slice(prefix.length) : `unprefixed ${name}`;
  note({ tool, args });
  if (refuseWith) throw new Refusal(refuseWith, -32601);
  if (hangOn === tool) await never();
  await sleep(delay + (tool === 'complete_task' ? writeDelay : 0));
  try {
    const value = runTool(tool, args);
    if (loseReplyTo === tool) return LOST;
    const text = garble === 'text' ? '<html>' : typeof value === 'string' ? value : JSON.stringify(value);
    return {
      content: [{ type: 'text', text }],
      ...(isLater && typeof value === 'object' && { structuredContent: value }),
    };
  } catch (error) {
    if (isLater && error.code === -32602) return { content: [{ type: 'text', text: error.message }], isError: true };
    throw error;
  }
}

async function answer({ id, method, params }) {
  try {
    if (method === 'initialize') {
      return {
        jsonrpc: '2.0',
        id,
        result: {
          protocolVersion: '2024-11-05',
          capabilities: { tools: {} },
          serverInfo: { name: 'pkb', version: '0' },
        },
      };
    }
    if (method !== 'tools/call') throw new Refusal('Method not found', -32601);
    const result = await callTool(params);
    return result === LOST ? LOST : { jsonrpc: '2.0', id, result };
  } catch ({ code, message }) {
    return { jsonrpc: '2.0', id, error: { code: code ?? -32603, message } };
  }
}

async function serveFirstGenerationHttp(request, response) {
  if (request.method !== 'POST') return response.writeHead(request.method === 'DELETE' ? 202 : 405).end();
  const message = await json(request);
  if (message.method === 'initialize') note({ initialized: true });
  else if (request.headers['mcp-session-id'] !== 'one') return response.writeHead(422).end();
  if (message.id === undefined) return response.writeHead(202).end();
  const reply = await answer(message);
  if (reply === LOST) return request.socket.destroy();
  if (control().garble === 'frame')
    return response.writeHead(200, { 'content-type': 'application/json' }).end('{"jsonrpc":');
  response
    .writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': 'one' })
    .end(`data: ${JSON.stringify(reply)}\n\n`);
}

function listen(handle) {
  createServer((request, response) => {
    const { httpStatus, token } = control();
    if (token && request.headers.authorization !== `Bearer ${token}`)
      response.writeHead(401).end(`Bad ${request.headers.authorization}`);
    else if (httpStatus) response.writeHead(httpStatus).end();
    else handle(request, response);
  }).listen(port, '127.0.0.1');
}

if (isLater) {
  // The later server speaks only the 2026 protocol, which the SDK provides.
  const { Server, createMcpHandler } = await import('@modelcontextprotocol/server');
  const factory = () => {
    const server = new Server({ name: 'pkb', version: '0' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => ({ tools: [] }));
    server.setRequestHandler('tools/call', ({ params }) => callTool(params));
    return server;
  };
  if (isHttp)
    listen((await import('@modelcontextprotocol/node')).toNodeHandler(createMcpHandler(factory, { legacy: 'reject' })));
  else (await import('@modelcontextprotocol/server/stdio')).serveStdio(factory, { legacy: 'reject' });
} else if (isHttp) {
  listen(serveFirstGenerationHttp);
} else {
  process.stdout.on('error', () => {});
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const message = JSON.parse(line);
    if (message.id === undefined) return;
    const reply = await answer(message);
    if (reply === LOST) process.exit(1);
    console.log(JSON.stringify(reply));
  });
}
