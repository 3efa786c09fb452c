import { Command, CommanderError } from 'commander';
import { packageVersion } from '../base/paths.js';
import { addAgentCommands } from './agent-commands.js';
import { complain } from './diagnostics.js';
import { STDERR, STDOUT, write } from './output.js';
import { printJsonError } from './run.js';
import { addSessionCommands } from './session-commands.js';
import { addSetupCommands } from './setup-commands.js';
import { addSyncCommands } from './sync-commands.js';
import { addTaskCommands } from './task-commands.js';

const WRONG_USAGE = 2;

async function main(): Promise<void> {
  const printed: Promise<void>[] = [];
  const program = new Command('pkb-sync')
    .description('Keeps todo.md, the devlog and your PKB in agreement, from git hooks.')
    .version(packageVersion())
    .option('--json', 'print the result as JSON')
    .option('--dry-run', 'say what would change, and change nothing')
    .option('--pkb <location>', 'a folder, an http(s):// MCP URL, or stdio:<command line>')
    .option('--session <id>', "the agent session's id")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => printed.push(write(STDOUT, text)),
      writeErr: (text) => printed.push(write(STDERR, text)),
    })
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', '\nExit status: 0 fine, 1 blocking drift or a refusal, 2 wrong usage or unreadable input.')
    .exitOverride();
  addSetupCommands(program);
  program.helpCommand(true);
  addSyncCommands(program);
  addTaskCommands(program);
  addSessionCommands(program);
  addAgentCommands(program);

  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) await complain(error);
    else if (error.exitCode !== 0 && program.opts().json)
      await printJsonError('usage', error.message.replace(/^error: /, ''));
    process.exitCode = error instanceof CommanderError ? error.exitCode && WRONG_USAGE : 1;
  }
  await Promise.all(printed);
  // A PKB server that is still writing may hold a pipe. It finishes without us.
  process.exit();
}

void main();
