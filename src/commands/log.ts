import { mapInParallel } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { foldText } from '../base/fold.js';
import type { ArchivedTask } from '../devlog/history.js';
import { logEntries, type Stats, statsOf } from '../devlog/summary.js';
import { isClosed } from '../pkb/row.js';
import { lastHandOff } from '../plan/completion/hand-off.js';
import type { Tree } from '../plan/files/tree.js';
import { proofOnRow, stateOfProof } from '../plan/proof/proof.js';
import { workOfEntry } from '../plan/proof/work.js';
import type { Context } from '../run/context.js';
import { usesChecks } from '../run/proof/describe-proof.js';
import { proverFor } from '../run/proof/unproved.js';
import { isWithinDates, resolvedWithin, spanOf } from '../run/provenance/log-span.js';
import { finishedRows } from '../run/rows/finished-rows.js';
import { RowReader } from '../run/rows/row-reader.js';
import { wrongPkbInListing } from '../run/rows/wrong-pkb.js';
import type { Task } from '../todo/parse.js';
import { RESOLVED_STATES, type ResolvedState } from '../todo/states.js';
import type { Colors } from '../view/colors.js';
import { entryLines, type ReportedEntry, releaseNoteLines, standUpLines } from '../view/log.js';
import { statsLines } from '../view/stats.js';
import type { Command } from './command.js';
import { ALL, type Listing } from './params.js';

interface LogInput extends Listing {
  since?: string | undefined;
  until?: string | undefined;
  author?: string | undefined;
  state?: ResolvedState | undefined;
  stats?: boolean | undefined;
  byEpic?: boolean | undefined;
}

export interface LogResult {
  entries: ReportedEntry[];
  warnings?: string[];
  stats?: Stats;
}

export const log: Command<LogInput, LogResult> = {
  name: 'log',
  summary: 'show what was resolved, and how',
  params: {
    since: {
      type: 'text',
      value: 'when',
      help: 'a stand-up from this day (YYYY-MM-DD, today, yesterday, 7d, 2w) or after this git revision',
    },
    until: { type: 'text', value: 'when', help: 'the last day or revision, in the same forms' },
    author: { type: 'text', value: 'name', help: 'only what was resolved by an author whose name holds this' },
    state: { type: 'text', value: 'state', choices: RESOLVED_STATES, help: 'only this state' },
    stats: { type: 'flag', help: 'count by week and by author' },
    byEpic: { type: 'flag', help: 'release notes, grouped by epic' },
    all: ALL,
  },
  access: 'reads',
  tool: { description: 'What was resolved. With since, a stand-up: by day, with summaries and pull requests.' },
  needsNoConfig: true,
  prepare({ stats, byEpic, all = false }) {
    if (stats && byEpic) throw new SyncError('usage', '--stats and --by-epic are two reports.', 'Give one of them.');
    return { mayBeAbsent: true, mayBeBare: all };
  },
  async run(context, input) {
    const rows = new RowReader(context.pkb);
    const found = await (input.all ? fromRows : fromDevlog)(context, input, rows);
    const entries = found.entries.filter(({ state }) => !input.state || state === input.state);
    if (input.stats) return { ...(input.all && { warnings: found.warnings }), entries, stats: statsOf(entries) };
    if (!isMarkdown(input)) return { entries };
    const whole = await mapInParallel(entries, (entry) => withHandOff(entry, rows));
    const lacksRows = whole.some(({ pkbId, rowStatus }) => pkbId !== null && rowStatus === null);
    const doubts = lacksRows && found.tree ? await wrongPkbInListing(context, found.tree, []) : [];
    const lack = input.all
      ? 'Some tasks are missing.'
      : `Some summaries ${input.byEpic ? 'and epics ' : ''}are missing.`;
    return { entries: whole, warnings: [...found.warnings, ...rows.warnings(lack), ...doubts] };
  },
  render: logLines,
};

interface Found {
  entries: ReportedEntry[];
  warnings: string[];
  tree?: Tree;
}

/** Each row costs a read, so the stand-up for every repository does not go back without being asked. */
const SINCE_FOR_ALL = '7d';
const MOST_PROOFS = 200;

function isMarkdown({ since, byEpic, all }: LogInput): boolean {
  return Boolean(since !== undefined || byEpic || all);
}

function isBy(author: string | null | undefined, input: LogInput): boolean {
  return foldText(author ?? '').includes(foldText(input.author ?? ''));
}

async function fromRows(context: Context, input: LogInput, rows: RowReader): Promise<Found> {
  const since = input.since ?? (input.until === undefined ? SINCE_FOR_ALL : undefined);
  const span = await spanOf(context, { since, until: input.until }, false);
  const { entries, warnings } = await finishedRows(context, rows, span.since.date);
  const wanted = entries.filter(({ date, author }) => isWithinDates(span, date) && isBy(author, input));
  const hasChecks = wanted.some(({ proof = 'none' }) => proof !== 'none');
  const reported = await mapInParallel(wanted, async ({ proof, ...entry }) => ({
    ...entry,
    ...(hasChecks && proof && { proof }),
    ...(input.byEpic && { epic: await epicOfRow(entry.pkbId, rows) }),
  }));
  return { entries: reported, warnings };
}

/** The newest ticks get their proofs. One whose row cannot be read, or that has no row and passed elsewhere, is `pending`. */
async function fromDevlog(context: Context, input: LogInput, rows: RowReader): Promise<Found> {
  void context.config;
  const span = await spanOf(context, input, true);
  const work = await context.files.read('work');
  const { tree, tasks } = await resolvedWithin(context, work, span, ({ meta }) => isBy(meta.author, input));
  const isProved = usesChecks(context, tree) && !input.stats;
  if (!isProved && !input.byEpic) return { entries: logEntries(tasks), warnings: [], tree: work };
  const recent = new Set(isProved ? tasks.filter(({ task }) => task.state === 'done').slice(-MOST_PROOFS) : []);
  const prover = proverFor(context, tree, span.until.commit ?? null);
  const found = await mapInParallel(tasks, async (archived): Promise<ReportedEntry[]> => {
    const more: Partial<ReportedEntry> = input.byEpic ? { epic: await epicOfTask(archived, rows) } : {};
    if (recent.has(archived)) {
      const row = await rows.get(archived.task.pkbId);
      const asWork = workOfEntry(archived);
      more.proof = stateOfProof(row && isClosed(row) ? proofOnRow(row) : await prover.proofOf(asWork, row));
    }
    return logEntries([archived]).map((entry) => ({ ...entry, ...more }));
  });
  return { entries: found.flat(), warnings: [], tree: work };
}

type Epic = NonNullable<ReportedEntry['epic']>;

async function epicOfRow(id: string | null, rows: RowReader): Promise<Epic | null> {
  const epic = await rows.epicOf(id);
  return epic && { id: epic.id, title: epic.title };
}

/** The nearest row at or above the task tells. With none, the nesting of its line does. */
async function epicOfTask({ task, entry }: ArchivedTask, rows: RowReader): Promise<Epic | null> {
  let top = task;
  for (let each: Task | null = task; each; each = each.parent) {
    if (await rows.get(each.pkbId)) return epicOfRow(each.pkbId, rows);
    top = each;
  }
  const title = entry.meta.parent ?? (top.children.length > 0 ? top.title : null);
  return title === null ? null : { id: null, title };
}

async function withHandOff(entry: ReportedEntry, rows: RowReader): Promise<ReportedEntry> {
  const row = await rows.get(entry.pkbId);
  const handOff = row && lastHandOff(row);
  // What was said of unfinished work does not describe the result.
  const isFinal = handOff && ['done', 'merge_ready', 'review'].includes(handOff.status);
  return {
    ...entry,
    summary: isFinal ? handOff.summary : null,
    pr: handOff?.pr ?? null,
    rowStatus: row?.status ?? null,
  };
}

function logLines({ entries, stats }: LogResult, colors: Colors, input: LogInput): string[] {
  if (entries.length === 0)
    return [
      input.all ? 'No such task was finished in that time. Try an earlier --since.' : 'The devlog has no such entries.',
    ];
  if (stats) return statsLines(stats, colors);
  if (input.byEpic) return releaseNoteLines(entries, colors);
  return isMarkdown(input) ? standUpLines(entries, colors) : entryLines(entries, colors);
}
