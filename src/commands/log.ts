import { groupBy, mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { foldText } from '../base/fold.js';
import { compareText, oneLine, printable } from '../base/text.js';
import { DAY_MS, localDate } from '../base/time.js';
import type { EntryMeta } from '../devlog/entry.js';
import type { ArchivedTask } from '../devlog/history.js';
import { type LogEntry, logEntries, type Stats, statsOf } from '../devlog/summary.js';
import { isClosed } from '../pkb/row.js';
import { lastHandOff } from '../plan/completion/hand-off.js';
import type { Tree } from '../plan/files/tree.js';
import { type ProofState, stateOfProof } from '../plan/proof/proof.js';
import { workOfEntry } from '../plan/proof/work.js';
import type { Context } from '../run/context.js';
import { proofOnRow, usesChecks } from '../run/proof/describe-proof.js';
import { proverFor } from '../run/proof/unproved.js';
import { wrongPkbInListing } from '../run/rows/wrong-pkb.js';
import { RESOLVED_STATES, type ResolvedState } from '../todo/states.js';
import type { Colors } from '../view/colors.js';
import { PROOF_WORDS } from '../view/proof.js';
import { statsLines } from '../view/stats.js';
import { taskLine } from '../view/tasks.js';
import type { Command } from './command.js';

interface LogInput {
  since?: string | undefined;
  until?: string | undefined;
  author?: string | undefined;
  state?: ResolvedState | undefined;
  stats?: boolean | undefined;
}

/** With `--since`, an entry also tells what its row's hand-off said. */
type StandUpEntry = LogEntry & {
  summary?: string | null;
  pr?: string | null;
  rowStatus?: string | null;
  proof?: ProofState;
};

export interface LogResult {
  entries: StandUpEntry[];
  warnings?: string[];
  stats?: Stats;
}

export const log: Command<LogInput, LogResult> = {
  name: 'log',
  summary: 'show what was resolved, and how',
  params: {
    since: {
      type: 'text',
      value: 'date',
      help: 'a stand-up from this day: YYYY-MM-DD, today, yesterday, or 7d or 2w back',
    },
    until: { type: 'text', value: 'date', help: 'the last day, in the same forms' },
    author: { type: 'text', value: 'name', help: 'only what was resolved by an author whose name holds this' },
    state: { type: 'text', value: 'state', choices: RESOLVED_STATES, help: 'only this state' },
    stats: { type: 'flag', help: 'count by week and by author' },
  },
  access: 'reads',
  tool: { description: 'What was resolved. With since, a stand-up: by day, with summaries and pull requests.' },
  async run(context, input) {
    const since = input.since === undefined ? '' : dateOf('since', input.since, context.now());
    const until = input.until === undefined ? '9' : dateOf('until', input.until, context.now());
    if (until < since) throw new SyncError('usage', `--until ${until} is before --since ${since}.`, 'Swap them.');
    const isByAuthor = ({ author = '' }: EntryMeta): boolean => foldText(author).includes(foldText(input.author ?? ''));
    const tree = await context.files.read('work');
    const { history } = tree;
    const tasks = history.resolutions(
      history.entries.filter(({ meta }) => meta.date >= since && meta.date <= until && isByAuthor(meta)),
    );
    const isProved = usesChecks(context, tree) && !input.stats;
    const entries = (isProved ? await withProofs(context, tree, tasks) : logEntries(tasks)).filter(
      ({ state }) => !input.state || state === input.state,
    );
    if (input.stats) return { entries, stats: statsOf(entries) };
    if (input.since === undefined) return { entries };
    const standUp = await withHandOffs(context, entries);
    const lacksRows = standUp.entries.some(({ pkbId, rowStatus }) => pkbId !== null && rowStatus === null);
    const doubts = lacksRows ? await wrongPkbInListing(context, tree, []) : [];
    return { ...standUp, warnings: [...(standUp.warnings ?? []), ...doubts] };
  },
  render: logLines,
};

const MOST_PROOFS = 200;

/** The newest ticks get their proofs. One whose row cannot be read, or that has no row and passed elsewhere, is `pending`. */
async function withProofs(context: Context, tree: Tree, tasks: ArchivedTask[]): Promise<StandUpEntry[]> {
  const recent = new Set(tasks.filter(({ task }) => task.state === 'done').slice(-MOST_PROOFS));
  const prover = proverFor(context, tree, null);
  const found = await mapInParallel(tasks, async (archived): Promise<StandUpEntry[]> => {
    const { pkbId } = archived.task;
    if (!recent.has(archived)) return logEntries([archived]);
    const answer = pkbId === null ? null : await attempt(() => context.pkb?.get(pkbId));
    const row = answer instanceof SyncError ? null : (answer ?? null);
    const proof = row && isClosed(row) ? proofOnRow(row) : await prover.proofOf(workOfEntry(archived), row);
    return logEntries([archived]).map((entry) => ({ ...entry, proof: stateOfProof(proof) }));
  });
  return found.flat();
}

async function withHandOffs({ pkb }: Context, entries: LogEntry[]): Promise<LogResult> {
  const failures = new Set<string>();
  const whole = await mapInParallel(entries, async (entry) => {
    const row = await attempt(() => (entry.pkbId === null ? null : pkb?.get(entry.pkbId)));
    if (row instanceof SyncError) failures.add(`Some summaries are missing. ${row.message}`);
    const found = row instanceof SyncError ? null : row;
    const handOff = found ? lastHandOff(found) : null;
    // What was said of unfinished work does not describe the result.
    const isFinal = handOff && ['done', 'merge_ready', 'review'].includes(handOff.status);
    return {
      ...entry,
      summary: isFinal ? handOff.summary : null,
      pr: handOff?.pr ?? null,
      rowStatus: found?.status ?? null,
    };
  });
  return { entries: whole, warnings: [...failures] };
}

function dateOf(flag: string, since: string, now: Date): string {
  const [, count, unit] =
    /^(\d{1,4})([dw])$/i.exec(since.replace(/^today$/i, '0d').replace(/^yesterday$/i, '1d')) ?? [];
  if (count) return localDate(new Date(now.getTime() - Number(count) * (unit?.toLowerCase() === 'w' ? 7 : 1) * DAY_MS));
  if (/^\d{4}-\d\d-\d\d$/.test(since) && new Date(since).toJSON()?.startsWith(since)) return since;
  throw new SyncError(
    'usage',
    `--${flag} ${since} is not a date.`,
    'Write it as YYYY-MM-DD, or as days or weeks back: 7d, 2w.',
  );
}

function logLines({ entries, stats }: LogResult, colors: Colors, { since }: LogInput): string[] {
  if (entries.length === 0) return ['The devlog has no such entries.'];
  if (stats) return statsLines(stats, colors);
  if (since !== undefined) return standUpLines(entries, colors);
  return entries.map(
    (entry) =>
      `${colors.dim(printable(entry.date))} ${taskLine(entry, colors)}${entry.by ? ` → ${printable(entry.by)}` : ''}${entry.proof ? colors.dim(`, ${PROOF_WORDS[entry.proof]}`) : ''}`,
  );
}

/** Markdown, to be pasted. */
function standUpLines(entries: StandUpEntry[], colors: Colors): string[] {
  const hasAuthors = new Set(entries.map(({ author }) => author)).size > 1;
  const days = [...groupBy(entries, ({ date }) => date)].sort(([a], [b]) => compareText(a, b));
  const lines = days.flatMap(([date, some]) => [
    '',
    colors.bold(printable(date)),
    ...some.flatMap(({ state, title, pkbId, author, by, summary, pr, rowStatus, proof }) => {
      const outcome = state === 'superseded' && !by && rowStatus === 'cancelled' ? rowStatus : state;
      const facts = [
        state !== 'done' && outcome + (by ? ` by ${by}` : ''),
        pkbId,
        proof && PROOF_WORDS[proof],
        hasAuthors && author,
      ].filter(Boolean);
      const head = `- ${title}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
      return [oneLine(head), ...[summary, pr].flatMap((text) => (text ? `  - ${oneLine(text)}` : []))];
    }),
  ]);
  return lines.slice(1);
}
