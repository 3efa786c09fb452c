// What the page is given. Every judgement is made here, so the page only filters and draws.
import { uniqueBy } from '../base/collections.js';
import { printable } from '../base/text.js';
import { localDate } from '../base/time.js';
import { mondayOf } from '../devlog/summary.js';
import type { RowEvent } from '../pkb/history/read.js';
import { dayOf } from '../pkb/query.js';
import { goalOf, type Row } from '../pkb/row.js';
import { type Board, DAYS_LATELY, dayBefore, type ShownNeed, shownNeeds } from '../plan/board/board.js';
import { type Card, COLUMNS, type Column } from '../plan/board/card.js';
import { NEED_WORDS } from '../plan/board/needs.js';
import { PROOF_WORDS, type ProofState, proofOnRow } from '../plan/proof/proof.js';
import { dayFinished } from '../plan/rows/day-finished.js';
import type { Progress } from '../plan/rows/progress.js';
import { taggedRepos } from '../plan/rows/repository.js';
import { notesOf, type RowNote } from '../plan/rows/row-notes.js';
import { reportOn } from './proof.js';

export const WEEKS_ON_PAGE = 12;

/** What is absent is empty. */
export interface PageRow {
  id: string;
  title: string;
  status: string;
  priority: number;
  column?: Column | undefined;
  repo?: string | undefined;
  people?: string[] | undefined;
  /** Its ancestors' too. */
  tags?: string[] | undefined;
  /** Nearest first. */
  above?: string[] | undefined;
  after?: string[] | undefined;
  why?: string | undefined;
  branch?: string | undefined;
  pr?: string | undefined;
  proof?: ProofState | undefined;
  progress?: Progress | undefined;
  due?: string | undefined;
  /** The day, and the Monday of its week. */
  finished?: [day: string, week: string] | undefined;
}

/** Null for a row that was not read. */
export type RowDetails = {
  goal?: string | undefined;
  description?: string | undefined;
  notes?: RowNote[] | undefined;
  history?: RowNote[] | undefined;
  checks?: string[] | undefined;
} | null;

export interface PageData {
  madeAt: string;
  program: string;
  warnings: string[];
  needs: ShownNeed[];
  rows: PageRow[];
  /** Mondays, oldest first. */
  weeks: string[];
  /** The first day of "lately". */
  lately: string;
  words: { columns: typeof COLUMNS; needs: typeof NEED_WORDS; proofs: typeof PROOF_WORDS };
}

const some = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

/** The details are in the order of the rows. */
export function pageDataOf(board: Board, program: string, warnings: string[]): [PageData, RowDetails[]] {
  const { madeAt, cards } = board;
  const byId = new Map(cards.map((card) => [card.listed.id, card]));
  const blockers = new Map<string, string[]>();
  for (const { listed } of cards)
    for (const id of listed.blocks) blockers.set(id, [...(blockers.get(id) ?? []), listed.id]);
  const rowOf = (card: Card): PageRow => {
    const { listed, row, column } = card;
    const line = new Set([card]);
    // A set's iterator also visits what is added on the way.
    for (const each of line) line.add(byId.get(each.listed.parent ?? '') ?? card);
    const tags = [...line].flatMap((each) => each.listed.tags).filter((tag) => !taggedRepos({ tags: [tag] }).length);
    const day = column === 'done' && (row ? dayFinished(row) : dayOf(listed.modified ?? ''));
    return {
      id: listed.id,
      title: listed.title,
      status: listed.status,
      priority: card.priority,
      column: column ?? undefined,
      repo: card.repo ?? undefined,
      people: some(uniqueBy([...card.people, ...card.assignees], (name) => name.toLowerCase())),
      tags: some([...new Set(tags.map((tag) => tag.toLowerCase()))]),
      above: some([...line].slice(1).map((each) => each.listed.id)),
      after: some([...new Set([...listed.dependsOn, ...(blockers.get(listed.id) ?? [])])]),
      why: card.why || undefined,
      branch: card.branch ?? undefined,
      pr: card.pr ?? undefined,
      proof: card.proof ?? undefined,
      progress: card.progress ?? undefined,
      due: listed.due ?? undefined,
      finished: day ? [day, mondayOf(day)] : undefined,
    };
  };
  const data: PageData = {
    madeAt: madeAt.toISOString(),
    program,
    warnings,
    needs: shownNeeds(board, program),
    rows: cards.map(rowOf),
    weeks: Array.from({ length: WEEKS_ON_PAGE }, (_, ago) => mondayOf(localDate(madeAt), ago)).reverse(),
    lately: dayBefore(madeAt, DAYS_LATELY),
    words: { columns: COLUMNS, needs: NEED_WORDS, proofs: PROOF_WORDS },
  };
  return [data, cards.map(({ row }) => row && detailsOf(row))];
}

function detailsOf(row: Row): RowDetails {
  const { created, claim, history } = row;
  const goal = goalOf(row) ?? undefined;
  const lines = history.description.split('\n');
  const description = lines.slice(Number(lines[0]?.trim() === goal)).join('\n');
  const claimed = claim && ['Claimed', claim.by && `by ${claim.by}`, claim.branch && `on ${claim.branch}`];
  const events = [
    ...(created ? [{ at: created, text: 'Added' }] : []),
    ...(claimed ? [{ at: claim.at, text: claimed.filter(Boolean).join(' ') }] : []),
    ...history.events.flatMap((event) =>
      event.kind === 'note' ? [] : { at: event.at ?? '', text: eventWords(event) },
    ),
  ];
  // A section's time is to the minute.
  const minuteOf = ({ at }: RowNote): number => Math.floor(Date.parse(at) / 60_000);
  return {
    goal,
    description: printable(description.replaceAll('\t', '    ')).trim() || undefined,
    notes: some(notesOf(row)),
    history: some(events.sort((a, b) => minuteOf(a) - minuteOf(b) || 0)),
    checks: some(reportOn(proofOnRow(row)).checks.map(({ detail }) => detail)),
  };
}

function eventWords(event: Exclude<RowEvent, { kind: 'note' }>): string {
  const where = `${event.commit ? ` in ${event.commit.slice(0, 12)}` : ''}${event.branch ? ` on ${event.branch}` : ''}`;
  if (event.kind === 'completion') return `Done${where}`;
  const what = event.awaitsMerge ? 'Handed off to its merge' : `Released as ${event.status}`;
  return [what + where, event.summary, event.reason].filter(Boolean).join('\n');
}
