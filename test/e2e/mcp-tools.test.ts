import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, Sandbox, snapshot, threeTasks } from '../support/sandbox.js';

test.each(['legacy', 'auto'])('a client (%s handshake) with no git hooks does a whole session', async (mode) => {
  const box = new Sandbox();
  const repo = box.repo('# Todo\n');
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: repo.dir, env: box.env }),
  );
  onTestFinished(() => client.close());
  const raw = (name, args = {}) => client.callTool({ name, arguments: args });
  const call = async (name, args?) => {
    const result = await raw(name, args);
    expect(result.isError, JSON.stringify(result)).toBeUndefined();
    return result.structuredContent;
  };

  await client.listTools();
  const epic = (await call('add', { title: 'Epic', epic: true })).pkbId;
  const added = await Promise.all(['A', 'B', 'C', 'D'].map((title) => call('add', { title, parent: epic })));
  const [a, b] = added.map(({ pkbId }) => pkbId);
  expect(await raw('release')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('claimed no task') }],
  });
  expect((await raw('sync', { pkb: '/elsewhere' })).isError).toBe(true);

  await call('pull', { id: epic });
  await call('done', { task: added[0].line });
  await call('supersede', { task: b, by: a });
  await call('absorb', { task: 'C' });
  await call('defer', { task: 'D' });
  expect((await call('context')).text).toContain('### Deferred');
  expect((await call('context', { maxChars: 300 })).deferred).toEqual([]);
  await call('sync');
  expect(await call('list')).toEqual(repo.json('list'));
  expect(await call('status')).toMatchObject({ ok: false, drift: [{ kind: 'undecided' }, { kind: 'undecided' }] });
  expect((await call('check')).ok).toBe(true);
  await call('release', { summary: 'Some of it', pr: 'https://example.com/1' });

  expect([epic, a, b].map((id) => box.status(id))).toEqual(['merge_ready', 'done', 'queued']);
  expect(repo.logged()).toEqual(['done A', 'superseded B', 'absorbed C']);
});

test('a call that is under way when the input ends still gets its reply', () => {
  const repo = new Sandbox().repo('# Todo\n');
  const messages = [
    {
      id: 1,
      method: 'initialize',
      params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
    },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'add', arguments: { title: 'Piped' } } },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
  const { code, stdout } = repo.run(process.execPath, [CLI, 'mcp'], input);
  expect([code, JSON.parse(stdout.split('\n')[1])]).toMatchObject([
    0,
    { id: 2, result: { structuredContent: { title: 'Piped' } } },
  ]);
});

async function connect(repo) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: repo.dir, env: repo.box.env }),
  );
  onTestFinished(() => client.close());
  // Once it has listed them, the client checks each result against its tool's outputSchema.
  const { tools } = await client.listTools();
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    expect(result.isError, JSON.stringify(result)).toBeUndefined();
    return result.structuredContent;
  };
  return { client, tools, call };
}

test('every tool gives what its outputSchema says, and its hints are true', async () => {
  const { box, repo } = threeTasks();
  repo.append('todo.md', '- [ ] Loose\n');
  const { client, tools, call } = await connect(repo);
  const calls = Object.entries({
    add: { title: 'Four', goal: 'A goal' },
    link: { all: true },
    import: { text: '- [ ] Dig\n- [ ] Plant (after: Dig)\n' },
    edit: { task: 't-1', priority: 1 },
    note: { task: 't-1', text: 'Mind this' },
    pull: { id: 't-1' },
    context: {},
    board: {},
    ready: {},
    search: { words: 'Title' },
    release: { status: 'partial', reason: 'Half', summary: 'Some' },
    show: { task: 't-1' },
    done: { task: 't-2' },
    defer: { task: 't-1' },
    supersede: { task: 't-3' },
    absorb: { task: 'Loose' },
    status: {},
    list: {},
    checkpoint: {},
    resolve: { key: 't-3', cancel: true },
    cancel: { task: 'Four', reason: 'Not needed' },
    sync: {},
    log: { since: '2000-01-01', stats: true },
    why: { target: 'todo.md' },
    reopen: { task: 't-2' },
    unbind: { id: 'held' },
    check: {},
    doctor: {},
  });
  box.addRow('held', { status: 'in_progress', session_id: 'other' });
  expect(tools.map(({ name }) => name).sort()).toEqual(calls.map(([name]) => name).sort());
  const state = () => [snapshot(box.pkb), repo.read(), repo.has('devlog.md') && repo.read('devlog.md')];
  for (const [name, args] of calls) {
    const { annotations, outputSchema, inputSchema } = tools.find((tool) => tool.name === name);
    expect(Object.keys(annotations).sort()).toEqual(
      ['destructive', 'idempotent', 'openWorld', 'readOnly'].map((hint) => `${hint}Hint`),
    );
    expect([outputSchema.required.length > 0, outputSchema.additionalProperties], name).toEqual([true, {}]);
    expect(inputSchema.additionalProperties).toBe(false);
    if (!annotations.readOnlyHint) await call(name, args);
    if (!annotations.idempotentHint) continue;
    const before = state();
    await call(name, args);
    expect(state(), name).toEqual(before);
  }
  const raw = (name, args) => client.callTool({ name, arguments: args });
  expect((await raw('add', { title: 'Out', file: '../todo.md' })).isError).toBe(true);
  expect((await raw('doctor', { fix: true })).isError).toBe(true);
  expect((await raw('pull', { id: 't-3' })).content[0].text).toContain(
    '[{"name":"reopen","arguments":{"task":"t-3"}}]',
  );
});

test('an agent with only the tools clears a blocked push', async () => {
  const { box, repo } = threeTasks();
  repo.tick('One', '~');
  repo.commit();
  expect(repo.push().code).toBe(1);
  const { call } = await connect(repo);
  const [{ fix, toolFix }] = (await call('check')).drift;
  expect(toolFix).toHaveLength(fix.length);
  expect(toolFix[1].git).toMatch(/^git commit /);
  expect(toolFix[0]).toEqual({ calls: [{ name: 'resolve', arguments: { key: 't-1', cancel: true } }], git: null });
  for (const each of toolFix[0].calls) await call(each.name, each.arguments);
  expect([repo.push().code, box.status('t-1')]).toEqual([0, 'cancelled']);
});

test('a call that is cancelled before it starts writes nothing, whether it is first in line or waits', () => {
  const repo = new Sandbox().repo('# Todo\n');
  const add = (id, title) => ({ id, method: 'tools/call', params: { name: 'add', arguments: { title } } });
  const cancel = (requestId) => ({ method: 'notifications/cancelled', params: { requestId } });
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const messages = [
    { id: 1, method: 'initialize', params: hello },
    { method: 'notifications/initialized' },
    ...[add(2, 'First'), cancel(2), add(3, 'Kept'), add(4, 'Waiting'), cancel(4)],
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
  repo.run(process.execPath, [CLI, 'mcp'], input);
  expect(repo.read()).toMatch(/^# Todo\s+- \[ \] .*Kept\n$/);
  expect(Object.keys(snapshot(repo.box.pkb))).toEqual([expect.stringContaining('kept')]);
});

test.each([
  ['../pkb', false],
  ['github:owner/name', true],
  ['git:origin', true],
  ['http://127.0.0.1:1/mcp', true],
  ['stdio:false', true],
])('with the PKB at %s, openWorldHint is %s', async (location, isOpen) => {
  const { repo } = threeTasks();
  repo.git('config', 'pkb-sync.pkb', location);
  const { tools } = await connect(repo);
  expect([...new Set(tools.map(({ annotations }) => annotations.openWorldHint))]).toEqual([isOpen]);
});

test('a server that started on a folder writes to no remote PKB until it is started again', async () => {
  const { repo } = threeTasks();
  const { client, call } = await connect(repo);
  repo.ok('migrate', 'git:origin');
  const tip = repo.git('ls-remote', 'origin', 'pkb');
  const note = { task: 't-1', text: 'Private' };
  expect(await client.callTool({ name: 'note', arguments: note })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('Restart the MCP server') }],
  });
  expect([(await call('show', { task: 't-1' })).id, repo.git('ls-remote', 'origin', 'pkb')]).toEqual(['t-1', tip]);
  await (await connect(repo)).call('note', note);
  expect(repo.git('ls-remote', 'origin', 'pkb')).not.toBe(tip);
});

test('a tick that waits for its check sends the agent to a shell', async () => {
  const { box, repo } = threeTasks({ files: { '.pkb-sync.yaml': 'verify: touch .git/ran\n' } });
  const { client, tools, call } = await connect(repo);
  const textOf = async (name, args = {}) => (await client.callTool({ name, arguments: args })).content[0].text;
  const advice = /No tool runs a check. Run `([^`]* verify[^`]*)`.* in a shell/;
  expect(tools.map(({ name }) => name)).not.toContain('verify');
  await call('pull', { id: 't-2' });
  expect(await textOf('done', { task: 't-1' })).toMatch(advice);
  expect(await textOf('release', { status: 'done' })).toMatch(advice);
  repo.tick('t-3');
  repo.commit();
  expect(await textOf('context')).toMatch(advice);
  const { inShell } = await call('status');
  expect(repo.has('.git/ran')).toBe(false);
  repo.sh(advice.exec(inShell)[1]);
  expect([box.status('t-1'), box.status('t-3')]).toContain('done');
});

test('the server teaches the loop, and `pull` says what to do with the native task list', async () => {
  const { repo } = threeTasks();
  const { client, tools, call } = await connect(repo);
  const named = client.getInstructions().match(/(?<=`)\w+(?=`)/g);
  expect(named).toEqual(expect.arrayContaining(['context', 'pull', 'done', 'release']));
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
  await call('pull', { id: 't-1' });
  expect((await call('pull', { id: 't-2' })).nativeSteps).toEqual([
    expect.stringMatching(/PKB t-1, retire it.*deleted/),
    expect.stringMatching(/TaskCreate.*nativeTasks/),
    expect.stringContaining('also call the `done` tool'),
  ]);
});

test("the tools' names, descriptions and inputs stay under 4,000 tokens", async () => {
  const { tools } = await connect(threeTasks().repo);
  const text = JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
  // On the safe side: the tokenizers o200k_base and cl100k_base make a token of 4.3 characters of this text or more.
  expect(text.length / 4).toBeLessThan(4000);
});
