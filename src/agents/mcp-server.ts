import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import type { ZodObject, ZodRawShape, z as zod } from 'zod';
import { messageOf } from '../base/errors.js';
import { packageVersion } from '../base/paths.js';
import { add } from '../commands/add.js';
import { check } from '../commands/check.js';
import { list } from '../commands/list.js';
import { mark } from '../commands/mark.js';
import { pull } from '../commands/pull.js';
import { release } from '../commands/release.js';
import { sync } from '../commands/sync.js';
import { RELEASE_STATUSES } from '../pkb/backend.js';
import type { CloneOptions } from '../sync/clone.js';
import { contextWithText } from './context-text.js';
import { statusWithAgents } from './with-agents.js';

type Zod = typeof zod;

/** Serves until standard input ends and the calls under way have finished. */
export async function serveMcp(options: CloneOptions): Promise<void> {
  const { McpServer, StdioServerTransport, serveStdio, z } = await import('./server-sdk.js');
  let queue: Promise<unknown> = Promise.resolve();
  // One call at a time, in the order asked: an agent that sends `done` and `release` together means that order.
  const inTurn = (work: () => Promise<object>): Promise<CallToolResult> => {
    const result = queue.then(work).then(success, failure);
    queue = result;
    return result;
  };
  // The SDK drops the replies that are still to come when its input ends, so it never sees the end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const createServer = (): McpServer => {
    const server = new McpServer({ name: 'pkb-sync', version: packageVersion() });
    registerTools(server, z, options, inTurn);
    return server;
  };
  serveStdio(createServer, { transport: new StdioServerTransport(input) });
  await once(process, 'beforeExit');
}

function success(result: object): CallToolResult {
  const text = 'text' in result ? String(result.text) : JSON.stringify(result);
  return { content: [{ type: 'text', text }], structuredContent: { ...result } };
}

function failure(error: unknown): CallToolResult {
  return { content: [{ type: 'text', text: messageOf(error) }], isError: true };
}

function registerTools(
  server: McpServer,
  z: Zod,
  options: CloneOptions,
  inTurn: (work: () => Promise<object>) => Promise<CallToolResult>,
): void {
  const tool = <Shape extends ZodRawShape>(
    name: string,
    access: 'reads' | 'writes',
    description: string,
    shape: Shape,
    run: (given: CloneOptions & zod.infer<ZodObject<Shape>>) => Promise<object>,
  ): void => {
    const dryRun = z.boolean().optional().describe('Report what would change, and change nothing');
    // Strict, so that no argument can name another PKB or folder.
    const inputSchema: ZodObject = z.strictObject(access === 'writes' ? { ...shape, dryRun } : shape);
    const annotations = { readOnlyHint: access === 'reads' };
    server.registerTool(name, { description, inputSchema, annotations }, (args) =>
      inTurn(() => run({ ...options, ...(args as zod.infer<ZodObject<Shape>>) })),
    );
  };
  const text = (description: string): zod.ZodOptional<zod.ZodString> => z.string().optional().describe(description);
  const task = z
    .union([z.string(), z.number()])
    .transform(String)
    .describe('A PKB id, a line number, or text that matches one title');
  const by = text('The id of the row that takes its place');
  const session = text('The session id; by default that of the server');
  const force = z.boolean().optional().describe('Take the row even if another session holds it');

  tool(
    'status',
    'reads',
    'Tasks by state, bindings, waiting echoes, and where todo.md and the PKB disagree.',
    {},
    statusWithAgents,
  );
  tool(
    'context',
    'reads',
    'What to know before starting: the bound task, open tasks, blocking drift, recent work.',
    { maxChars: z.number().int().positive().optional(), session },
    contextWithText,
  );
  tool('list', 'reads', 'Every task in todo.md, with its line, state and PKB id.', {}, list);
  tool(
    'check',
    'reads',
    "The push gate's verdict on HEAD, with a fix for each finding.",
    { base: text('Judge the commits since this revision') },
    check,
  );
  tool(
    'add',
    'writes',
    'Create a queued row in the PKB, and its line in todo.md.',
    {
      title: z.string(),
      parent: text("The parent row's id"),
      epic: z.boolean().optional(),
      priority: z.number().int().min(0).max(4).optional(),
      goal: text('One line on what done means'),
    },
    add,
  );
  tool(
    'pull',
    'writes',
    'Claim a task and mirror it into todo.md. With no id, the most urgent queued one.',
    { id: text("The row's id"), force, session },
    pull,
  );
  tool(
    'done',
    'writes',
    'Tick a task and complete its row now. The bound task itself waits for release.',
    { task },
    (given) => mark('done', given),
  );
  tool('defer', 'writes', 'Mark a task as put off. It stays in todo.md.', { task }, (given) => mark('deferred', given));
  tool('supersede', 'writes', 'Mark a task as replaced by other work. Its row is not closed.', { task, by }, (given) =>
    mark('superseded', given),
  );
  tool('absorb', 'writes', 'Mark a task as taken into another. Its row is not closed.', { task, by }, (given) =>
    mark('absorbed', given),
  );
  tool(
    'release',
    'writes',
    'Echo what is owed, then hand off the bound task. The status is done, or merge_ready with a pr.',
    {
      id: text("The row's id; by default the bound one"),
      status: z.enum(RELEASE_STATUSES).optional(),
      summary: text('What was done'),
      pr: text("The pull request's URL"),
      reason: text('Needed for review, blocked, partial and cancelled'),
      followUp: z.array(z.string()).optional().describe('The ids of follow-up rows'),
      force,
      session,
    },
    release,
  );
  tool(
    'sync',
    'writes',
    'Archive resolved tasks, echo all that is owed, and take in rows that were closed elsewhere.',
    {},
    sync,
  );
}
