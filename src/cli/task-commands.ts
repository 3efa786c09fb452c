import { type Command, InvalidArgumentError, Option } from 'commander';
import { contextWithText, DEFAULT_MAX_CHARS } from '../agents/context-text.js';
import { printable } from '../base/text.js';
import { add } from '../commands/add.js';
import { link } from '../commands/link.js';
import { list } from '../commands/list.js';
import { log } from '../commands/log.js';
import { type MarkOptions, mark } from '../commands/mark.js';
import { pull } from '../commands/pull.js';
import { release } from '../commands/release.js';
import { reopen } from '../commands/reopen.js';
import { unbind } from '../commands/unbind.js';
import { RELEASE_STATUSES } from '../pkb/backend.js';
import { RESOLVED_STATES } from '../todo/states.js';
import { changeLines, listLines, logLines, pullLines, taskLine } from './render-reports.js';
import { box, echoFailures, echoWords, movementLines } from './render-sync.js';
import { action } from './run.js';

const TASK_HELP = 'a PKB id, a line number, or text that matches one title';

function integer(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`);
  };
}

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
        const hint =
          givesUp && task.pkbId
            ? [printable(`Its row is unchanged. To cancel it, run \`pkb-sync resolve ${task.pkbId} --cancel\`.`)]
            : [];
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

export function addSessionCommands(program: Command): void {
  program.commandsGroup('Sessions and agents:');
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
  action(
    program
      .command('context')
      .description('what an agent needs to know now')
      .option('--max-chars <count>', "cut the text at a task's boundary", integer(1), DEFAULT_MAX_CHARS),
    contextWithText,
    { lines: ({ text }) => [text.trimEnd()] },
  );
}
