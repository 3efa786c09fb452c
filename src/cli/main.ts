import { CommanderError, Command as Program } from 'commander';
import { packageVersion } from '../base/paths.js';
import { COMMANDS } from '../commands/all.js';
import type { Command } from '../commands/command.js';
import { taskIds } from './completion.js';
import { complain, runnable } from './diagnostics.js';
import { nextStepLines } from './next-step.js';
import { STDERR, STDOUT, write, writeLines } from './output.js';
import { SERVICES } from './services.js';
import { addCommand, addParams, GLOBAL_PARAMS, printJsonError, runAndPrint } from './terminal.js';

const WRONG_USAGE = 2;

export async function main(): Promise<void> {
  const printed: Promise<void>[] = [];
  const program = new Program('pkb-sync')
    .description('Tick a task in todo.md and commit: once its check passes, your task store (the PKB) marks it done.')
    // Not `version()`: finding ours would cost every other command time.
    .option('-V, --version', 'output the version number')
    .on('option:version', () => {
      printed.push(writeLines(STDOUT, [packageVersion()]));
      throw new CommanderError(0, 'commander.version', '');
    })
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => printed.push(write(STDOUT, text)),
      writeErr: (text) => printed.push(write(STDERR, text)),
    })
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText(
      'after',
      '\nExit status: 0 fine, 1 a blocking problem or a refusal, 2 wrong usage or unreadable input.',
    )
    .exitOverride();
  addParams(program, GLOBAL_PARAMS);
  for (const [heading, commands] of Object.entries<Command[]>(COMMANDS)) {
    program.commandsGroup(`${heading}:`);
    for (const command of commands)
      addCommand(program, command, (input, options) => runAndPrint(command, input, options));
    for (const service of SERVICES.filter((each) => each.heading === heading))
      addCommand(program, service, service.serve);
    if (heading === 'Set-up') program.helpCommand(true);
  }
  program.command('complete-ids', { hidden: true }).action(async () => writeLines(STDOUT, await taskIds()));

  try {
    const greeting = process.argv.length === 2 ? await nextStepLines() : null;
    if (greeting) return await writeLines(STDOUT, greeting.map(runnable));
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) await complain(error);
    else if (error.exitCode !== 0 && program.opts().json)
      await printJsonError('usage', error.message.replace(/^error: /, ''));
    process.exitCode = error instanceof CommanderError ? error.exitCode && WRONG_USAGE : 1;
  }
  await Promise.all(printed);
}
