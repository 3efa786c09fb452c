import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import type { ZodObject, ZodType } from 'zod';
import { messageOf, SyncError } from '../base/errors.js';
import { packageVersion } from '../base/paths.js';
import type { Command, Grammar, Param } from '../commands/command.js';
import { execute } from '../commands/execute.js';
import { nativeSteps } from '../commands/native-steps.js';
import { pull } from '../commands/pull.js';
import { isFolder } from '../pkb/location.js';
import type { Drift } from '../plan/drift/finding.js';
import type { ToolFix } from '../plan/drift/fix.js';
import { type Context, type RunOptions, withContext } from '../run/context.js';
import { runnable } from './diagnostics.js';
import { callsNamedIn, linesNamedIn, shellAdvice, toolCommands, toolFixOf } from './tool-calls.js';
import { toolPromises, type Zod } from './tool-schemas.js';

const INSTRUCTIONS = `pkb-sync keeps this repository's task files, its devlog and the PKB (the task store) in agreement. The loop:
1. \`context\` shows what is open. \`pull\` claims a task; follow its nativeSteps.
2. Do the work. Call \`done\` for each task that is finished, and never for one that is not.
3. A task with a check counts as done only once that has passed. No tool runs a check: run the command that inShell names in a shell.
4. Commit the work with the task files. Then \`release\`, with a summary, hands the claimed task off.
5. If you cannot finish, \`release\` with the status partial or blocked, and a reason.
Never delete a task's line, and never invent an id: \`add\` makes one. If a push is blocked, \`check\` gives the fixes.`;

const pullTool: typeof pull = {
  ...pull,
  async run(context, input) {
    const result = await pull.run(context, input);
    return { ...result, ...nativeSteps(context, result, 'tool') };
  },
};

/** Serves until standard input ends and the calls under way have finished. */
export async function serveMcp(options: RunOptions): Promise<void> {
  const { McpServer, StdioServerTransport, serveStdio, z } = await import('./server-sdk.js');
  // A PKB that cannot be told yet may turn out to be anywhere.
  const isOpenWorld = await withContext(options, async (context) => mayBeRemote(context)).catch(() => true);
  const promises = toolPromises(z, isOpenWorld);
  let queue: Promise<unknown> = Promise.resolve();
  // One call at a time, in the order asked: an agent that sends `done` and `release` together means that order.
  const inTurn = (command: Command, signal: AbortSignal, work: () => Promise<object>): Promise<CallToolResult> => {
    const start = async (): Promise<object> => {
      // Lets the SDK read a cancellation that has arrived. It only drops the reply, so the call is ours to stop.
      await nextTurn();
      signal.throwIfAborted();
      return work();
    };
    const result = queue
      .then(start)
      .then((done) => success(command, done))
      .catch(failure);
    queue = result;
    return result;
  };
  // The SDK drops the replies that are still to come when its input ends, so it never sees the end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const createServer = (): McpServer => {
    const server = new McpServer({ name: 'pkb-sync', version: packageVersion() }, { instructions: INSTRUCTIONS });
    for (const command of toolCommands().map((each): Command => (each.name === pull.name ? pullTool : each))) {
      const promise = promises.get(command.name);
      const onlyReads = promise?.annotations.readOnlyHint ?? command.access === 'reads';
      const inputSchema = inputSchemaOf(command, onlyReads, z);
      const served = isOpenWorld || onlyReads ? command : keptToThisMachine(command);
      server.registerTool(
        command.name,
        { description: command.tool?.description ?? command.summary, inputSchema, ...promise },
        (args, { mcpReq }) => {
          const defaults = Object.entries(command.params).map(([name, param]) => [name, param.default]);
          const given: RunOptions = { ...Object.fromEntries(defaults), ...args };
          const { session = options.session, dryRun = options.dryRun, ...input } = given;
          return inTurn(command, mcpReq.signal, () =>
            execute(served, input, {
              ...options,
              session,
              dryRun,
              onlyLooks: onlyReads,
              isAgent: true,
              asTools: toolFixOf,
            }),
          );
        },
      );
    }
    return server;
  };
  serveStdio(createServer, { transport: new StdioServerTransport(input) });
  await once(process, 'beforeExit');
}

/** Only a folder is surely on this machine: git may rewrite a URL, a port may be a tunnel, and a command may be ssh. */
function mayBeRemote({ choice }: Context): boolean {
  return choice !== null && (choice.isShared === true || !isFolder(choice.location));
}

/** A client reads the hints once, and may then write without asking its user. So a PKB that moves needs a new start. */
function keptToThisMachine(command: Command): Command {
  return {
    ...command,
    run(context, input) {
      if (!mayBeRemote(context)) return command.run(context, input);
      const problem = `The PKB is now ${context.pkb?.label}, but this server told its client that it writes only on this machine.`;
      throw new SyncError('refused', problem, 'Restart the MCP server.');
    },
  };
}

/** The parts of a result that may name a command. */
interface Advice {
  text?: string;
  drift?: (Drift & { toolFix?: ToolFix[] })[];
  warnings?: string[];
  notes?: string[];
  checks?: { messages?: string[] }[];
}

function success(command: Command, result: Advice): CallToolResult {
  const { drift, warnings = [], notes = [], checks = [] } = result;
  const messages = [...warnings, ...notes, ...checks.flatMap((check) => check.messages ?? [])];
  const nextCalls = callsNamedIn(messages);
  const inShell = shellAdvice([
    ...linesNamedIn([...messages, ...(command.warnings?.(result) ?? [])].map(runnable)),
    ...(drift ?? []).flatMap(({ fix }) => fix),
  ]);
  const structuredContent = {
    ...result,
    ...(nextCalls.length > 0 && { nextCalls }),
    ...(inShell && { inShell }),
  };
  const firstFixes = drift?.flatMap(({ toolFix }) => toolFix?.[0] ?? []) ?? [];
  const text =
    result.text === undefined ? JSON.stringify(structuredContent) : withAdvice(result.text, firstFixes, inShell);
  return { content: [{ type: 'text', text }], structuredContent };
}

function failure(error: unknown): CallToolResult {
  const message = messageOf(error);
  const text = withAdvice(message, callsNamedIn([message]), shellAdvice(linesNamedIn([runnable(message)])));
  return { content: [{ type: 'text', text }], isError: true };
}

/** For a client that shows its model only the text. */
function withAdvice(text: string, calls: object[], inShell: string | undefined): string {
  return [text, inShell, calls.length > 0 && `As tool calls: ${JSON.stringify(calls)}`].filter(Boolean).join('\n');
}

/** Strict, so that no argument can name another PKB or folder. */
function inputSchemaOf({ params, tool }: Command, onlyReads: boolean, z: Zod): ZodObject {
  const all: Grammar['params'] = {
    ...params,
    ...(tool?.takesSession && { session: { type: 'text', help: "by default the server's" } }),
    ...(!onlyReads && { dryRun: { type: 'flag', help: 'only say what would change' } }),
  };
  const taken = Object.entries(all).filter(([name]) => !tool?.leavesOut?.includes(name));
  const shape = Object.fromEntries(taken.map(([name, param]) => [name, schemaOf(param, z)]));
  // `$schema` would only name MCP's default dialect, at a tenth of the tokens that the tools cost.
  return z.strictObject(shape).meta({ $schema: undefined });
}

function schemaOf({ type, help, positional, choices, range }: Param, z: Zod): ZodType {
  const [least = 0, most] = range ?? [];
  const task = z.union([z.string(), z.number()]).transform(String);
  const integer = z.number().int().min(least);
  const schema = {
    text: choices ? z.enum(choices) : z.string(),
    words: z.preprocess((given) => (Array.isArray(given) ? given.join(' ') : given), z.string()),
    task,
    tasks: z.array(task),
    flag: z.boolean(),
    integer: most === undefined ? integer : integer.max(most),
    ids: z.preprocess(
      (given) => [given].flat().map((id) => (typeof id === 'number' ? String(id) : id)),
      z.array(z.string()),
    ),
  }[type];
  const wanted = positional === 'required' ? schema : schema.optional();
  return help ? wanted.describe(help) : wanted;
}
