import { readFileSync } from 'node:fs';
import { Argument, type Command } from 'commander';
import { handleClaudeEvent } from '../agents/claude-hook.js';
import { contextWithText, DEFAULT_MAX_CHARS } from '../agents/context-text.js';
import { serveMcp } from '../agents/mcp-server.js';
import { instructions } from '../agents/with-agents.js';
import type { CloneOptions } from '../sync/clone.js';
import { integer } from './arguments.js';
import { complain, warn } from './diagnostics.js';
import { STDOUT, write } from './output.js';
import { changeLines } from './render-reports.js';
import { echoFailures } from './render-sync.js';
import { action } from './run.js';

export function addAgentCommands(program: Command): void {
  program.commandsGroup('Agents:');
  action(
    program
      .command('context')
      .description('what an agent needs to know now')
      .option('--max-chars <count>', "cut the text at a task's boundary", integer(1), DEFAULT_MAX_CHARS),
    contextWithText,
    { lines: ({ text }) => [text.trimEnd()] },
  );
  action(
    program
      .command('instructions')
      .description("write, check or remove our block in agents' instruction files")
      .addArgument(new Argument('<action>').choices(['write', 'check', 'remove']))
      .option('--all', 'all seven files, not only those of the tools in use'),
    (options: CloneOptions & { action: 'write' | 'check' | 'remove' }) => instructions(options.action, options),
    {
      lines({ ok, files, changes }, colors) {
        const current = files.filter(({ state }) => state === 'current').map(({ path }) => `${path} is up to date`);
        const faulty = files
          .filter(({ state }) => state !== 'current')
          .map(({ path, state }) => `${colors.red('✗')} ${path}: ${state}`);
        if (ok && files.length + changes.length === 0) return ['No file has a pkb-sync block.'];
        return [...changeLines(changes.length > 0 ? changes : current, colors), ...faulty];
      },
    },
  );
  program
    .command('mcp')
    .description('serve these commands as MCP tools, on standard input and output')
    .action(() => serveMcp(program.opts()));
  program
    .command('hook')
    .description("handle one of Claude Code's hook events, read from standard input")
    .addArgument(new Argument('<agent>').choices(['claude']))
    .action(() => claudeHook(program.opts()));
}

/** Always exits with 0: any other code could stop the agent's tool call. */
async function claudeHook(options: CloneOptions): Promise<void> {
  try {
    const outcome = await handleClaudeEvent(readFileSync(0, 'utf8'), options);
    if (outcome && 'context' in outcome) await write(STDOUT, outcome.context);
    else if (outcome) await warn([...outcome.marked.warnings, ...echoFailures(outcome.marked.echoes)]);
  } catch (error) {
    await (error instanceof SyntaxError
      ? warn(['The event on standard input is not JSON, so it was ignored.'])
      : complain(error));
  }
}
