import { plural, printable, shorten } from '../base/text.js';
import type { LogEntry } from '../devlog/summary.js';
import type { HandOff } from '../plan/completion/hand-off.js';
import type { Drift } from '../plan/drift/finding.js';
import type { RowNote } from '../plan/rows/row-notes.js';
import { TASK_STATUSES } from '../todo/states.js';
import type { TaskSummary } from '../todo/summary.js';
import { handOffLines, noteLines } from './hand-off.js';

/** Claude Code cuts a hook's output at 10,000 characters. */
export const DEFAULT_MAX_CHARS = 8000;
const MAX_TITLE_LENGTH = 300;
const MAX_HAND_OFF_LENGTH = 800;

/** `wait` says why it cannot be started. */
export type BriefTask = TaskSummary & { notes: string[]; wait?: string | undefined };

export interface BoundTask {
  pkbId: string;
  title: string;
  goal: string | null;
  handOff: HandOff | null;
  rowNotes: RowNote[];
  /** It is ticked, and only `release` is left to do. */
  awaitsRelease: boolean;
  notes: string[];
  children: BriefTask[];
}

export interface Briefing {
  /** How to start this program here. */
  command: string;
  /** There are several task files. */
  namesFiles?: boolean;
  bound: BoundTask | null;
  /** In these lists `depth` counts only the ancestors that are in the same list. */
  active: BriefTask[];
  deferred: BriefTask[];
  drift: Drift[];
  recent: LogEntry[];
  notes: string[];
}

/** What may be left out, least important last, with what to call it. */
const KINDS = {
  bound: ['line of your task', 'lines of your task'],
  drift: ['problem', 'problems'],
  notes: ['note', 'notes'],
  active: ['active task', 'active tasks'],
  deferred: ['deferred task', 'deferred tasks'],
  recent: ['devlog entry', 'devlog entries'],
  taskNotes: ["task's notes", "tasks' notes"],
} satisfies Record<string, [one: string, many: string]>;
type Kind = keyof typeof KINDS;

const MAX_NOTE_LINES = 20;

/** The most important part of a briefing whose text fits, with that text. */
export function fitBriefing(whole: Briefing, maxChars: number): { text: string; shown: Briefing } {
  // The bound task's notes are shown once, in its own section.
  const inBound = new Set(whole.bound?.children.map(({ file, line }) => `${file}:${line}`));
  const hasOwnNotes = ({ notes, file, line, pkbId }: BriefTask): boolean =>
    notes.length > 0 && !inBound.has(`${file}:${line}`) && (pkbId === null || pkbId !== whole.bound?.pkbId);
  const withNotes = [...whole.active, ...whole.deferred].filter(hasOwnNotes);
  const sizes: Record<Kind, number> = {
    bound: whole.bound ? 1 + whole.bound.notes.length + whole.bound.children.length : 0,
    drift: whole.drift.length,
    notes: whole.notes.length,
    active: whole.active.length,
    deferred: whole.deferred.length,
    recent: whole.recent.length,
    taskNotes: withNotes.length,
  };

  /** With only the `count` most important items. */
  const withMost = (count: number): { text: string; shown: Briefing } => {
    let left = count;
    const kept = { ...sizes };
    const omitted = (Object.keys(KINDS) as Kind[]).flatMap((kind) => {
      kept[kind] = Math.min(left, sizes[kind]);
      left -= kept[kind];
      return kept[kind] < sizes[kind] ? plural(sizes[kind] - kept[kind], KINDS[kind][0], KINDS[kind][1]) : [];
    });
    const noted = new Set(withNotes.slice(0, kept.taskNotes));
    const tasks = (kind: 'active' | 'deferred'): BriefTask[] =>
      whole[kind].slice(0, kept[kind]).map((task) => (noted.has(task) ? task : { ...task, notes: [] }));
    const { bound } = whole;
    const shown: Briefing = {
      command: whole.command,
      ...(whole.namesFiles && { namesFiles: true }),
      bound:
        bound && kept.bound > 0
          ? {
              ...bound,
              notes: bound.notes.slice(0, kept.bound - 1),
              children: bound.children.slice(0, Math.max(0, kept.bound - 1 - bound.notes.length)),
            }
          : null,
      active: tasks('active'),
      deferred: tasks('deferred'),
      drift: whole.drift.slice(0, kept.drift),
      recent: whole.recent.slice(0, kept.recent),
      notes: whole.notes.slice(0, kept.notes),
    };
    const parts = sectionsOf(shown, sizes.active === 0);
    if (omitted.length > 0) parts.push(`Left out: ${omitted.join(', ')}. Raise --max-chars to see them.\n`);
    return { text: printable(parts.join('\n')), shown };
  };

  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  const all = withMost(total);
  if (all.text.length <= maxChars) return all;
  let [fits, tooMany] = [0, total];
  while (tooMany - fits > 1) {
    const middle = (fits + tooMany) >> 1;
    if (withMost(middle).text.length <= maxChars) fits = middle;
    else tooMany = middle;
  }
  return withMost(fits);
}

function sectionsOf(
  { command, namesFiles, bound, active, deferred, drift, recent, notes }: Briefing,
  hasNoActive: boolean,
): string[] {
  const listed = (tasks: BriefTask[]): string[] =>
    tasks.flatMap((task, at) => [
      ...(namesFiles && task.file !== tasks[at - 1]?.file ? [`${at > 0 ? '\n' : ''}In ${task.file}:\n`] : []),
      ...taskLines(task),
    ]);
  const sections: [heading: string, lines: string[]][] = [
    ['## Claimed Task', bound ? boundLines(bound, command) : []],
    ['## Active Tasks', hasNoActive ? ['None.'] : listed(active)],
    ['### Deferred', listed(deferred)],
    [
      '## Blocking Problems',
      drift.map(({ kind, message, fix }) => `- ${kind}: ${message.replaceAll('\n', ' ')}\n  Fix: \`${fix[0]}\``),
    ],
    ['## Recently Resolved', recent.map(({ date, state, title }) => `- ${date} ${state}: ${short(title)}`)],
    ['## Notes', notes.map((note) => `- ${note}`)],
  ];
  return sections.flatMap(([heading, lines]) => (lines.length > 0 ? `${heading}\n\n${lines.join('\n')}\n` : []));
}

function boundLines(
  { pkbId, title, goal, handOff, rowNotes, notes, awaitsRelease, children }: BoundTask,
  command: string,
): string[] {
  return [
    `PKB ${pkbId} — ${short(title)}`,
    ...(goal ? [`Goal: ${short(goal)}`] : []),
    ...[...handOffLines(handOff), ...noteLines(rowNotes)].map((line) => shorten(line, MAX_HAND_OFF_LENGTH)),
    awaitsRelease
      ? `It is ticked. Hand it off with \`${command} release --summary <text>\`.`
      : `When it is finished, tick it, commit, and run \`${command} release --summary <text>\`. To stop short, add --status partial --reason <text>.`,
    ...notes.map(short),
    ...children.flatMap(taskLines),
  ];
}

function taskLines({ depth, state, pkbId, title, notes, wait }: BriefTask): string[] {
  const indent = '  '.repeat(depth);
  const box = state === 'unknown' ? '[?]' : TASK_STATUSES[state];
  const more = notes.length > MAX_NOTE_LINES ? [`(${plural(notes.length - MAX_NOTE_LINES, 'more line')})`] : [];
  return [
    `${indent}- ${box} ${pkbId ? `PKB ${pkbId} — ` : ''}${short(title)}${wait ? ` (${short(wait)})` : ''}`,
    ...[...notes.slice(0, MAX_NOTE_LINES), ...more].map((line) => `${indent}  ${short(line)}`.trimEnd()),
  ];
}

function short(text: string): string {
  return shorten(text, MAX_TITLE_LENGTH);
}
