import { groupBy } from '../base/collections.js';
import { plural, printable, shorten } from '../base/text.js';
import { type Decision, isSettled, mayLand, type Outcome } from '../plan/completion/ledger.js';
import type { Drift, Verdict } from '../plan/drift/finding.js';
import type { ArchivedReport } from '../run/checkpoint/by-hand.js';
import type { EchoReport } from '../run/completion/reconcile.js';
import type { Retitling } from '../run/rows/sync-titles.js';
import type { ChangedRow } from '../run/trunk/landed.js';
import { TASK_STATUSES, type TaskState } from '../todo/states.js';
import type { Colors } from './colors.js';

/** Past this many, a count says more than a list. */
export const MANY = 10;

const OUTCOMES: Record<Outcome, string> = {
  completed: 'done',
  'already-done': 'done already',
  cancelled: 'stays cancelled',
  'handed-off': 'stays with its reviewer',
  merged: 'merged, but not yet marked done',
  reopened: 'stays reopened',
  'no-row': 'not in your PKB',
  unsent: 'waiting, not yet marked done',
  claimed: 'waiting for release',
  'open-children': 'waiting for open tasks',
  unverified: 'waiting for its check',
  failed: 'waiting, not yet marked done',
};

function wordsFor(decision: Decision): string {
  if (decision.outcome === 'no-row' && decision.detail) return 'no longer in your PKB';
  return decision.outcome === 'handed-off' && mayLand(decision) ? 'done once merged' : OUTCOMES[decision.outcome];
}

export function box(state: TaskState, colors: Colors): string {
  if (state === 'unknown') return '[?]';
  const paint = {
    active: String,
    done: colors.green,
    deferred: colors.dim,
    superseded: colors.magenta,
    absorbed: colors.magenta,
  }[state];
  return paint(TASK_STATUSES[state]);
}

export function title(text: string): string {
  return printable(shorten(text, 72));
}

export function echoWords(echo: EchoReport, colors: Colors): string {
  const { pkbId, outcome, detail } = echo;
  const words = printable(`${pkbId} ${wordsFor(echo)}${outcome === 'open-children' && detail ? ` (${detail})` : ''}`);
  return outcome === 'completed'
    ? colors.green(words)
    : isSettled(outcome) && outcome !== 'cancelled'
      ? words
      : colors.yellow(words);
}

/** One line for each task: where it went, and what became of its row. */
export function movementLines(
  {
    cancelled = [],
    reverted = [],
    retitled = [],
    swept = 0,
    ...report
  }: {
    archived?: ArchivedReport[];
    echoes: EchoReport[];
    cancelled?: ChangedRow[];
    reverted?: ChangedRow[];
    retitled?: Retitling[];
    swept?: number;
  },
  colors: Colors,
  most = MANY,
): string[] {
  const cancellations = cancelled.map(
    (row) => `${box('superseded', colors)} ${title(row.title)}: ${printable(row.pkbId)} cancelled`,
  );
  const retitlings = retitled.map(({ pkbId, title: text, changed }) =>
    printable(
      changed === 'row'
        ? `${pkbId} is now called "${text}" in the PKB too`
        : `${pkbId} is called "${text}" in the PKB, so its line was reworded`,
    ),
  );
  return [
    ...retitlings,
    ...tickLines(report, colors, most),
    ...cancellations,
    ...reverted.map(
      (row) =>
        `${box('active', colors)} ${title(row.title)}: ${printable(row.pkbId)} queued again, since it was reverted`,
    ),
    ...(swept > 0 ? [`Took out ${plural(swept, 'line')} that the devlog has already. Commit that.`] : []),
  ];
}

function tickLines(
  { archived = [], echoes }: { archived?: ArchivedReport[]; echoes: EchoReport[] },
  colors: Colors,
  most: number,
): string[] {
  const echoOf = new Map(echoes.map((echo) => [echo.pkbId, echo]));
  const archivedRows = new Set(archived.map((task) => task.pkbId));
  const others = echoes.filter((echo) => !archivedRows.has(echo.pkbId));
  if (archived.length + others.length > most) {
    const files = [...groupBy(archived, (task) => task.devlog)].map(
      ([devlog, tasks]) => `${plural(tasks.length, 'task')} → ${printable(devlog)}`,
    );
    const rows = [...groupBy(echoes, wordsFor)].map(
      ([words, some]) => `${plural(some.length, 'task')} ${words.replace('stays', some.length > 1 ? 'stay' : 'stays')}`,
    );
    return [[...files, ...rows].join(', ')];
  }
  return [
    ...archived.map(({ state, title: text, pkbId, devlog }) => {
      const echo = echoOf.get(pkbId ?? '');
      return `${box(state, colors)} ${title(text)} ${colors.dim(`→ ${printable(devlog)}`)}${echo ? `, ${echoWords(echo, colors)}` : ''}`;
    }),
    ...others.map((echo) => `${box('done', colors)} ${title(echo.title)}: ${echoWords(echo, colors)}`),
  ];
}

/** Why ticks failed or are unproved, each cause once. */
export function echoFailures(echoes: EchoReport[]): string[] {
  const causes = echoes.flatMap(({ outcome, detail }) => {
    if (outcome === 'open-children' || !detail) return [];
    if (outcome === 'no-row') return detail;
    return `${detail} ${outcome === 'unverified' ? 'Run `pkb-sync verify`.' : 'Each commit and push tries again.'}`;
  });
  return [...new Set(causes)];
}

/** Findings that share a cause and a fix are shown together. */
export function driftLines(drift: Drift[], colors: Colors): string[] {
  const groups = groupBy(drift, ({ kind, level, message, fix }) =>
    [kind, level, message.split('\n')[1], ...fix].join('\n'),
  );
  return [...groups.values()].flatMap((group) => {
    const { kind, level, message, fix } = group[0] as Drift;
    const label = level === 'block' ? colors.red(`✗ ${kind}:`) : colors.yellow(`! ${kind}:`);
    const [best, ...others] = fix.map(printable);
    return [
      ...group.slice(0, MANY).map((each) => `${label} ${printable(each.message.split('\n')[0] ?? '')}`),
      ...(group.length > MANY ? [`  and ${group.length - MANY} more`] : []),
      ...message
        .split('\n')
        .slice(1)
        .map((cause) => `  ${printable(cause)}`),
      `    ${colors.dim('fix:')} ${colors.cyan(best)}`,
      ...others.map((line) => `    ${colors.dim(' or:')} ${line}`),
    ];
  });
}

export function countBlocks({ drift }: Verdict): string {
  return plural(drift.filter(({ level }) => level === 'block').length, 'problem');
}
