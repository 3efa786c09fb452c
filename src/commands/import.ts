import { join } from 'node:path';
import { SyncError } from '../base/errors.js';
import { plural, printable } from '../base/text.js';
import { namesIn } from '../plan/claims/steering.js';
import { type Count, type Report, reportOf } from '../plan/import/report.js';
import type { Context } from '../run/context.js';
import { bringIn } from '../run/import/bring-in.js';
import { bringPlan } from '../run/import/bring-plan.js';
import { type Leftover, leftoversOf } from '../run/import/leftovers.js';
import { readInput } from '../run/import/read-input.js';
import { throwawayWarnings } from '../run/rows/wrong-pkb.js';
import { checkCanFinish } from '../run/writable.js';
import type { Colors } from '../view/colors.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { FILE } from './params.js';

interface ImportInput {
  path?: string | undefined;
  text?: string | undefined;
  closed?: boolean | undefined;
  parent?: string | undefined;
  tag?: string[] | undefined;
  file?: string | undefined;
}

export interface ImportResult extends Omit<Report, 'notes'> {
  /** `plan`, or a tracker's name. */
  format: string;
  from: string;
  /** How many lines a plan's tasks got, and where. */
  lines: { file: string; count: number } | null;
  leftovers: Leftover[];
  warnings: string[];
}

export const importTasks: Command<ImportInput, ImportResult> = {
  name: 'import',
  summary: 'bring in a markdown plan, or the tasks of beads, Backlog.md or task-master',
  description:
    'Brings in a markdown plan, or the tasks of beads, Backlog.md or task-master. Safe to repeat: it takes only what is new. It takes up to 20,000 tasks and 50 MB, and a plan of 10 MB.',
  params: {
    path: {
      type: 'text',
      positional: 'optional',
      value: 'path',
      help: "a file or a folder; - reads standard input (default: this repository's tracker)",
      readsStdin: 'text',
    },
    text: { type: 'text', help: 'the plan itself' },
    closed: { type: 'flag', help: 'finished tasks too' },
    parent: { type: 'text', value: 'id', help: 'a task to put it under' },
    tag: { type: 'ids', value: 'tag', help: 'for every task' },
    file: FILE,
  },
  access: 'writes',
  tool: {
    effect: 'adds-once',
    description: 'Add the tasks of a nested `- [ ]` list. `(after: <title>)` orders them. No text: the old tracker.',
    leavesOut: ['path', 'file'],
  },
  prepare({ path, text }) {
    if (path !== undefined && text !== undefined)
      throw new SyncError('usage', 'import takes a path or --text.', 'Give one of the two.');
    if (path?.trim() === '') throw new SyncError('usage', 'The path is empty.', 'Give one, or leave it out.');
    return undefined;
  },
  run: (context, input) => context.disk.locked(join(context.sharedState, 'import'), () => run(context, input)),
  render,
};

async function run(context: Context, input: ImportInput): Promise<ImportResult> {
  const options = { takesClosed: input.closed ?? false, parent: input.parent, tags: namesIn('--tag', input.tag) };
  const read = readInput(context, input.path, input.text);
  const tracker = 'tracker' in read ? read.tracker : null;
  const leftovers = tracker ? await leftoversOf(context, tracker) : [];
  if (!tracker) checkCanFinish(context, 'state-and-line');
  const { backlog, brought, lines } =
    'tracker' in read
      ? { backlog: read.backlog, brought: await bringIn(context, { ...options, backlog: read.backlog }), lines: null }
      : await bringPlan(context, read, options);
  const { notes, ...report } = reportOf(backlog, brought, tracker ? 'id' : 'place');
  return {
    format: tracker?.name ?? 'plan',
    from: backlog.label,
    ...report,
    lines: lines === null ? null : { file: context.file, count: lines },
    leftovers,
    warnings: [...throwawayWarnings(context), ...backlog.warnings, ...brought.warnings, ...notes],
  };
}

function render(result: ImportResult, colors: Colors): string[] {
  const { format, from, rows, already, lines, leftovers } = result;
  const changes = [
    ...(rows.length > 0 ? [`Imported ${plural(rows.length, 'task')} from ${from} (${format})`] : []),
    ...(lines?.count ? [`Added ${plural(lines.count, 'line')} to ${lines.file}`] : []),
  ];
  const section = (heading: string, items: string[]): string[] =>
    items.length > 0 ? ['', colors.bold(heading), ...items.map((item) => `  ${printable(item)}`)] : [];
  const table = (counts: Count[]): string[] => counts.map(({ kind, count }) => `${kind}: ${count}`);
  const asText = result.asText.map(({ kind, count }) => `${kind} (${count})`).join(', ');
  return [
    ...(changes.length > 0 ? changeLines(changes, colors) : [printable(`Nothing new in ${from} (${format}).`)]),
    ...(already > 0
      ? [`${plural(already, 'task was', 'tasks were')} there already, and nothing was overwritten.`]
      : []),
    ...section('Imported', table(result.came)),
    ...section('Kept only as text in the description', asText ? [asText] : []),
    ...section('Left out', table(result.leftOut)),
    ...section('Links that were left out', result.badLinks),
    ...section(
      `Once you are done with ${format}, remove what it installed`,
      leftovers.map(({ place, how }) => `${place}: ${how}`),
    ),
    ...(rows.length > 0 ? ['', 'Next: `pkb-sync ready` shows what can start.'] : []),
  ];
}
