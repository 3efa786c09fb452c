import { plural, printable } from '../base/text.js';
import type { DoctorResult } from '../commands/doctor.js';
import type { InitResult } from '../commands/init.js';
import type { Counts, LogResult, Stats } from '../commands/log.js';
import type { PullResult } from '../commands/pull.js';
import type { StatusResult } from '../commands/status.js';
import type { TaskSummary } from '../todo/summary.js';
import type { Colors } from './output.js';
import { box, driftLines, echoWords, MANY, title } from './render-sync.js';

export function changeLines(changes: string[], colors: Colors): string[] {
  return changes.map((change) => `${colors.green('✓')} ${printable(change)}`);
}

export function taskLine(
  { state, title: text, pkbId }: Pick<TaskSummary, 'state' | 'title' | 'pkbId'>,
  colors: Colors,
): string {
  return `${box(state, colors)} ${printable(text)}${pkbId ? ` ${colors.dim(printable(pkbId))}` : ''}`;
}

export function listLines(tasks: TaskSummary[], colors: Colors): string[] {
  const width = String(tasks.at(-1)?.line).length;
  return tasks.map(
    (task) => `${colors.dim(String(task.line).padStart(width))}  ${'  '.repeat(task.depth)}${taskLine(task, colors)}`,
  );
}

export function initLines({ changes, todo, devlog, willArchive }: InitResult, colors: Colors): string[] {
  const lines = changes.length > 0 ? changeLines(changes, colors) : ['Everything is set up already.'];
  if (willArchive.length > 0) {
    const shown = willArchive.slice(0, MANY).map((task) => ({ ...task, title: title(task.title) }));
    lines.push(
      '',
      printable(
        `The next commit that changes ${todo} will move ${plural(willArchive.length, 'resolved task')} to ${devlog}:`,
      ),
    );
    lines.push(...listLines(shown, colors).map((line) => `  ${line}`));
    if (willArchive.length > MANY) lines.push(`  and ${willArchive.length - MANY} more`);
    lines.push('Here [~] means superseded, [>] absorbed and [-] deferred. Change any that you meant otherwise.');
  }
  if (changes.length > 0)
    lines.push('', printable(`Next: commit any new files. Then tick a task in ${todo}, and commit that.`));
  return lines;
}

export function statusLines(status: StatusResult, colors: Colors): string[] {
  const counts = Object.entries(status.tasks).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []));
  const label = (text: string): string => colors.bold(text.padEnd(8));
  const bindings = status.bindings.flatMap(({ pkbId, title: text, progress, worktree, session }) => {
    if (pkbId === null) return [];
    const done = progress.total > 0 ? `, ${progress.done} of ${progress.total} done` : '';
    const where = printable(`session ${session}${worktree ? ` in ${worktree}` : ''}`);
    return [`${label('Bound')}${printable(pkbId)} ${title(text ?? '')}${done}`, `${label('')}${colors.dim(where)}`];
  });
  return [
    `${label('Tasks')}${counts.join(', ') || 'none'} in ${printable(status.todo)}`,
    `${label('PKB')}${printable(status.pkb ?? 'none')}`,
    ...bindings,
    ...status.waiting.slice(0, MANY).map((echo) => `${label('Echo')}${title(echo.title)}: ${echoWords(echo, colors)}`),
    ...(status.waiting.length > MANY ? [`${label('')}and ${status.waiting.length - MANY} more`] : []),
    '',
    ...(status.drift.length > 0 ? driftLines(status.drift, colors) : [`${colors.green('✓')} No drift.`]),
  ];
}

export function doctorLines({ checks, changes }: DoctorResult, colors: Colors): string[] {
  return [
    ...changes.map((change) => `${colors.cyan('+')} ${printable(change)}`),
    ...checks.flatMap(({ ok, messages }) =>
      messages.map((message) => `${ok ? colors.green('✓') : colors.red('✗')} ${printable(message)}`),
    ),
  ];
}

export function pullLines({ pkbId, title: text, goal, children, replaced }: PullResult, colors: Colors): string[] {
  const depths = new Map([[pkbId, 0]]);
  const childLines = children.map((child) => {
    depths.set(child.pkbId, (depths.get(child.parent) ?? 0) + 1);
    return '  '.repeat(depths.get(child.pkbId) ?? 1) + taskLine({ ...child, state: 'active' }, colors);
  });
  return [
    ...changeLines([...(replaced ? [`Put ${replaced} aside`] : []), `Pulled ${pkbId}: ${text}`], colors),
    ...(goal ? [`  ${colors.dim(`Goal: ${printable(goal)}`)}`] : []),
    ...childLines,
  ];
}

export function logLines({ entries, stats }: LogResult, colors: Colors): string[] {
  if (entries.length === 0) return ['The devlog has no such entries.'];
  if (stats) return statsLines(stats, colors);
  return entries.map(
    (entry) =>
      `${colors.dim(printable(entry.date))} ${taskLine(entry, colors)}${entry.by ? ` → ${printable(entry.by)}` : ''}`,
  );
}

const BAR_WIDTH = 24;

/** The three states have their own glyphs, so that the bars read without colour too. */
function statsLines({ total, byWeek, byAuthor }: Stats, colors: Colors): string[] {
  const sum = ({ done, superseded, absorbed }: Counts): number => done + superseded + absorbed;
  const table = (heading: string, rows: [string, Counts][]): string[] => {
    const width = Math.max(heading.length, ...rows.map(([name]) => name.length));
    const scale = Math.min(1, BAR_WIDTH / Math.max(...rows.map(([, counts]) => sum(counts))));
    const bar = (glyph: string, count: number): string => glyph.repeat(Math.ceil(count * scale));
    return [
      '',
      colors.bold(`${heading.padEnd(width)}  done  superseded  absorbed`),
      ...rows.map(([name, { done, superseded, absorbed }]) => {
        const figures = `${String(done).padStart(4)}  ${String(superseded).padStart(10)}  ${String(absorbed).padStart(8)}`;
        return `${printable(name).padEnd(width)}  ${figures}  ${colors.green(bar('█', done))}${colors.magenta(bar('▒', superseded))}${colors.dim(bar('░', absorbed))}`;
      }),
    ];
  };
  return [
    `${colors.green('█')} ${total.done} done  ${colors.magenta('▒')} ${total.superseded} superseded  ${colors.dim('░')} ${total.absorbed} absorbed`,
    ...table(
      'Week of',
      byWeek.map((row) => [row.week, row]),
    ),
    ...table(
      'Author',
      byAuthor.map((row) => [row.author, row]),
    ),
  ];
}
