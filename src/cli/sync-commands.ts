import type { Command } from 'commander';
import { statusWithAgents } from '../agents/with-agents.js';
import { printable } from '../base/text.js';
import { check } from '../commands/check.js';
import { checkpoint } from '../commands/checkpoint.js';
import { resolve } from '../commands/resolve.js';
import { sync } from '../commands/sync.js';
import { changeLines, statusLines } from './render-reports.js';
import { box, countBlocks, driftLines, echoFailures, movementLines, title } from './render-sync.js';
import { action } from './run.js';

export function addSyncCommands(program: Command): void {
  program.commandsGroup('Keeping in step:');
  action(
    program.command('status').description('tasks, bindings, waiting echoes and drift at a glance'),
    statusWithAgents,
    { lines: statusLines },
  );
  action(
    program.command('checkpoint').description('archive and echo from the work tree, as a commit would'),
    checkpoint,
    {
      lines: movementLines,
      warnings: ({ echoes }) => echoFailures(echoes),
    },
  );
  action(
    program.command('sync').description('checkpoint, echo all that is owed, and take in rows closed elsewhere'),
    sync,
    {
      lines: (result, colors) => [
        ...result.takenIn.map(
          (task) => `${box(task.state, colors)} ${title(task.title)}: ${printable(task.pkbId)} was closed in the PKB`,
        ),
        ...movementLines(result, colors),
      ],
      warnings: ({ echoes }) => echoFailures(echoes),
    },
  );
  action(
    program
      .command('check')
      .description("the push gate's verdict on HEAD; writes nothing")
      .option('--base <ref>', 'judge the commits since this one (default: those that no remote has)'),
    check,
    {
      lines: (verdict, colors) => [
        ...driftLines(verdict.drift, colors),
        verdict.ok
          ? `${colors.green('✓')} Nothing blocks a push.`
          : `A push would be blocked by ${countBlocks(verdict)}.`,
      ],
    },
  );
  action(
    program
      .command('resolve')
      .description('settle a finding')
      .argument('[key]', "the row's id, or the kind of drift")
      .option('--cancel', 'cancel the row')
      .option('--by <id>', 'with --cancel: the row that takes its place')
      .option('--reopen', 'reopen the row')
      .option('--accept', "take the PKB's state into todo.md")
      .option('--waive', 'let the finding pass in this clone')
      .option('--reason <text>', 'with --waive: why')
      .option('--all', 'with --waive: every finding that blocks'),
    resolve,
    { lines: ({ changes }, colors) => changeLines(changes, colors) },
  );
}
