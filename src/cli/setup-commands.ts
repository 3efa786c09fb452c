import { Argument, type Command } from 'commander';
import { initWithAgents, uninstallWithAgents } from '../agents/with-agents.js';
import { doctor } from '../commands/doctor.js';
import { install } from '../commands/install.js';
import { completionScript, SHELLS, taskIds } from './completion.js';
import { type Colors, STDOUT, write, writeLines } from './output.js';
import { changeLines, doctorLines, initLines } from './render-reports.js';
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
