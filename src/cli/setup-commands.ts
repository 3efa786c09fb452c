import { readFileSync } from 'node:fs';
import { Argument, type Command } from 'commander';
import { handleClaudeEvent } from '../agents/claude-hook.js';
import { serveMcp } from '../agents/mcp-server.js';
import { initWithAgents, instructions, uninstallWithAgents } from '../agents/with-agents.js';
import { doctor } from '../commands/doctor.js';
import { install } from '../commands/install.js';
import type { CloneOptions } from '../sync/clone.js';
import { completionScript, SHELLS, taskIds } from './completion.js';
import { complain, warn } from './diagnostics.js';
import { type Colors, STDOUT, write, writeLines } from './output.js';
import { changeLines, doctorLines, initLines } from './render-reports.js';
import { echoFailures } from './render-sync.js';
import { action } from './run.js';

const changesOr = (nothing: string): { lines: (result: { changes: string[] }, colors: Colors) => string[] } => ({
  lines: ({ changes }, colors) => (changes.length > 0 ? changeLines(changes, colors) : [nothing]),
});

export function addSetupCommands(program: Command): void {
  program.commandsGroup('Set-up:');
  action(
    program
      .command('init')
      .summary('set up this repository: config, todo.md, devlog, hooks')
      .description(
        'Creates what is missing, adopts an existing TODO.md or project-docs/, and wires the hooks. Safe to repeat.',
      )
      .option('--todo <path>', 'the task file')
      .option('--devlog <path>', 'the devlog; may hold {user}, {branch} and {month}')
      .option('--agents', "also write agents' instruction files and Claude Code's hooks"),
    initWithAgents,
    { lines: initLines },
  );
  action(
    program.command('install').description('wire the hooks and the merge driver in this clone'),
    install,
    changesOr('The hooks are in place already.'),
  );
  action(
    program.command('uninstall').description('give the hooks back as they were; tasks and devlog stay'),
    uninstallWithAgents,
    changesOr('Nothing was installed.'),
  );
  action(
    program
      .command('doctor')
      .description('prove that git runs the hooks and that the PKB answers')
      .option('--fix', 'repair the hooks and the merge driver, and retry failed echoes'),
    doctor,
    { lines: doctorLines },
  );
  program
    .command('completion')
    .description('print a completion script')
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .action((shell) => write(STDOUT, completionScript(program, shell)));
  program.command('complete-ids', { hidden: true }).action(async () => writeLines(STDOUT, await taskIds()));
}

export function addAgentCommands(program: Command): void {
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
