import { type Command, Option } from 'commander';
import { printable, shellQuote } from '../base/text.js';
import { add } from '../commands/add.js';
import { link } from '../commands/link.js';
import { list } from '../commands/list.js';
import { log } from '../commands/log.js';
import { type MarkOptions, mark } from '../commands/mark.js';
import { reopen } from '../commands/reopen.js';
import { RESOLVED_STATES } from '../todo/states.js';
import { integer } from './arguments.js';
import { listLines, logLines, taskLine } from './render-reports.js';
import { box, echoFailures, echoWords, movementLines } from './render-sync.js';
import { action } from './run.js';

const TASK_HELP = 'a PKB id, a line number, or text that matches one title';

export function addTaskCommands(program: Command): void {
  program.commandsGroup('Tasks:');
  action(
    program
      .command('list')
      .description('list the tasks')
      .option('--file <path>', 'any markdown file; needs no repository'),
    list,
    {
      lines: ({ tasks }, colors) => (tasks.length > 0 ? listLines(tasks, colors) : ['No tasks.']),
    },
  );
  action(
    program
      .command('add')
      .description('create a queued row, and its line')
      .argument('<title>')
      .option('--parent <id>', 'the parent row (default: git config pkb-sync.parent)')
      .option('--epic', 'make it an epic, which needs no parent')
      .option('--priority <0-4>', '0 is the most urgent', integer(0, 4))
      .option('--goal <text>', 'one line on what done means'),
    add,
    { lines: (task, colors) => [taskLine(task, colors)] },
  );
  action(
    program
      .command('link')
      .description('create rows for lines that have none')
      .argument('[tasks...]', TASK_HELP)
      .option('--all', 'every open task with no link')
      .option('--parent <id>', 'the parent of tasks with no linked task above them'),
    link,
    { lines: ({ linked }, colors) => (linked.length > 0 ? listLines(linked, colors) : ['Nothing needed a link.']) },
  );

  const marks = [
    ['done', 'done', 'tick a task, and complete its row now'],
    ['defer', 'deferred', 'mark a task [-]; it stays in todo.md'],
    ['supersede', 'superseded', 'mark a task [~]; its row is not closed'],
    ['absorb', 'absorbed', 'mark a task [>]; its row is not closed'],
  ] as const;
  for (const [name, state, description] of marks) {
    const command = program.command(name).description(description).argument('<task>', TASK_HELP);
    const givesUp = state === 'superseded' || state === 'absorbed';
    if (givesUp) command.option('--by <id>', 'the row that takes its place');
    action(command, (options: MarkOptions) => mark(state, options), {
      lines({ task, echoes }, colors) {
        const own = echoes.find(({ pkbId }) => pkbId === task.pkbId);
        const line = own
          ? `${box(state, colors)} ${printable(task.title)}: ${echoWords(own, colors)}`
          : taskLine(task, colors);
        const { by } = command.opts();
        const cancel = ['resolve', task.pkbId ?? '', '--cancel', ...(by ? ['--by', by] : [])].map(shellQuote).join(' ');
        const hint =
          givesUp && task.pkbId ? [printable(`Its row is unchanged. To cancel it, run \`pkb-sync ${cancel}\`.`)] : [];
        return [line, ...movementLines({ echoes: echoes.filter((echo) => echo !== own) }, colors), ...hint];
      },
      warnings: ({ echoes }) => echoFailures(echoes),
    });
  }
  action(
    program
      .command('reopen')
      .description('open a task again, even from the devlog, and its row')
      .argument('<task>', TASK_HELP),
    reopen,
    {
      lines: ({ task, fromDevlog, rowReopened }, colors) => [
        [taskLine(task, colors), fromDevlog && 'back from the devlog', rowReopened && 'row reopened']
          .filter(Boolean)
          .join(', '),
      ],
    },
  );
  action(
    program
      .command('log')
      .description('show what was resolved, and how')
      .option('--since <date>', 'YYYY-MM-DD, or days or weeks back: 7d, 2w')
      .addOption(new Option('--state <state>', 'only this state').choices(RESOLVED_STATES))
      .option('--stats', 'count by week and by author'),
    log,
    { lines: logLines },
  );
}
