import { groupBy } from '../base/collections.js';
import { compareText, printable } from '../base/text.js';
import type { LogEntry } from '../devlog/summary.js';
import { markdownText, markdownUrl } from '../pkb/markdown-text.js';
import type { ProofState } from '../plan/proof/proof.js';
import { PROOF_WORDS } from '../plan/proof/proof.js';
import type { Colors } from './colors.js';
import { taskLine } from './tasks.js';

/** In markdown, an entry also tells what its row's hand-off said. */
export type ReportedEntry = LogEntry & {
  summary?: string | null;
  pr?: string | null;
  rowStatus?: string | null;
  proof?: ProofState;
  repo?: string | null;
  /** With no row to tell, the task that it stood under, which has no id here. */
  epic?: { id: string | null; title: string } | null;
};

export function entryLines(entries: ReportedEntry[], colors: Colors): string[] {
  return entries.map(
    (entry) =>
      `${colors.dim(printable(entry.date))} ${taskLine(entry, colors)}${entry.by ? ` → ${printable(entry.by)}` : ''}${entry.proof ? colors.dim(`, ${PROOF_WORDS[entry.proof]}`) : ''}`,
  );
}

/** Markdown, to be pasted. */
export function standUpLines(entries: ReportedEntry[], colors: Colors): string[] {
  const days = [...groupBy(entries, ({ date }) => date)].sort(([a], [b]) => compareText(a, b));
  const item = itemAmong(entries);
  return days.flatMap(([date, some]) => ['', colors.bold(markdownText(date)), ...some.flatMap(item)]).slice(1);
}

/** Markdown, to be pasted. What has no epic comes last. */
export function releaseNoteLines(entries: ReportedEntry[], colors: Colors): string[] {
  const idsByTitle = new Map(entries.flatMap(({ epic }) => (epic?.id ? [[epic.title, epic.id] as const] : [])));
  const keyOf = ({ epic }: ReportedEntry): string =>
    epic ? (epic.id ?? idsByTitle.get(epic.title) ?? ` ${epic.title}`) : '';
  const groups = [...groupBy(entries, keyOf)].sort(([a], [b]) => Number(a === '') - Number(b === ''));
  const item = itemAmong(entries);
  const lines = groups.flatMap(([, some]) => {
    const title = some[0]?.epic?.title;
    // The heading says all that an epic's own plain line would.
    const addsNothing = (entry: ReportedEntry): boolean =>
      some.length > 1 && entry.title === title && entry.state === 'done' && !entry.summary && !entry.pr;
    const heading = title === undefined ? (groups.length > 1 ? 'Other changes' : 'Changes') : markdownText(title);
    const [own] = some.filter(addsNothing);
    return ['', colors.bold(`## ${heading}`), '', ...some.filter((entry) => entry !== own).flatMap(item)];
  });
  return lines.slice(1);
}

function itemAmong(entries: ReportedEntry[]): (entry: ReportedEntry) => string[] {
  const hasAuthors = new Set(entries.map(({ author }) => author)).size > 1;
  return ({ state, title, pkbId, author, by, summary, pr, rowStatus, proof, repo }) => {
    const outcome = state === 'superseded' && !by && rowStatus === 'cancelled' ? rowStatus : state;
    const facts = [
      repo,
      state !== 'done' && outcome + (by ? ` by ${by}` : ''),
      repo !== undefined && state === 'done' && rowStatus !== 'done' && 'not merged yet',
      pkbId,
      proof && PROOF_WORDS[proof],
      hasAuthors && author,
    ].filter(Boolean);
    return [
      `- ${markdownText(title)}${facts.length > 0 ? ` (${markdownText(facts.join(', '))})` : ''}`,
      ...(summary ? [`  - ${markdownText(summary)}`] : []),
      ...(pr ? [`  - ${markdownUrl(pr)}`] : []),
    ];
  };
}
