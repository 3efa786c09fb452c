import { type Command, Option } from 'commander';
import { pull } from '../commands/pull.js';
import { release } from '../commands/release.js';
import { unbind } from '../commands/unbind.js';
import { RELEASE_STATUSES } from '../pkb/backend.js';
import { changeLines, pullLines } from './render-reports.js';
import { echoFailures, movementLines } from './render-sync.js';
import { action } from './run.js';

export function addSessionCommands(program: Command): void {
  program.commandsGroup('Sessions:');
  action(
    program
      .command('pull')
      .description('claim a task, and mirror it into todo.md')
      .argument('[id]', 'by default the most urgent queued row with no open dependency')
      .option('--force', 'take it from another session'),
    pull,
    { lines: pullLines },
  );
  action(
    program
      .command('release')
      .description('echo what is owed, then hand off the bound task')
      .argument('[id]', "by default this session's task")
      .addOption(new Option('--status <status>', 'by default done, or merge_ready with --pr').choices(RELEASE_STATUSES))
      .option('--summary <text>', 'what was done')
      .option('--pr <url>', 'the pull request')
      .option('--reason <text>', 'needed for review, blocked, partial and cancelled')
      .option('--follow-up <id>', 'a follow-up row; repeat it, or use commas', (ids, earlier: string[] = []) => [
        ...earlier,
        ...ids.split(/[\s,]+/).filter(Boolean),
      ])
      .option('--force', "release another session's task"),
    release,
    {
      lines: ({ pkbId, title, status, echoes }, colors) => [
        ...movementLines({ echoes }, colors),
        ...changeLines([`Released ${pkbId} as ${status}: ${title}`], colors),
      ],
      warnings: ({ echoes }) => echoFailures(echoes),
    },
  );
  action(
    program
      .command('unbind')
      .description('give up a claim; the row gets its earlier status back')
      .argument('[id]', "by default this session's task"),
    unbind,
    { lines: ({ changes }, colors) => changeLines(changes, colors) },
  );
}
