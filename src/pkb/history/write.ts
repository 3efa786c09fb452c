// The text of each section that we append to a row. read.ts reads it back.
import { codeSpan } from '../../base/code-span.js';
import { oneLine } from '../../base/text.js';
import type { CheckResult } from './read.js';
import {
  asBodyText,
  CHECK,
  COMPLETION_HEADING,
  MERGE_LINE,
  NOTE_HEADING,
  PROVES,
  RECEIPT,
  RELEASE_HEADING,
  RELEASED,
  TICKED,
  WITHDRAWN,
} from './words.js';

/** What a row keeps of the tick or the release that finished it. */
export interface Evidence {
  title: string;
  receipt: string;
  commit?: string | null | undefined;
  branch?: string | null | undefined;
  /** Who handed it off. A task that was only ticked has no claim to tell. */
  author?: string | null | undefined;
  /** The trunk's commit, where a merge brought the tick. */
  trunk?: string | undefined;
  /** A few words on what sent the tick. */
  occasion?: string | undefined;
  /** The lines below the task's title. */
  notes?: string[] | undefined;
  awaitsMerge?: boolean | undefined;
  checks?: CheckResult[] | undefined;
}

const lines = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join('\n');
const paragraphs = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join('\n\n');

function checkLines(checks: CheckResult[] = []): string {
  const ending = (check: CheckResult): string =>
    check.result === 'passed' ? ` on ${check.commit} in ${check.seconds} s` : `: ${oneLine(check.reason)}`;
  return paragraphs(...checks.map((check) => `${CHECK}${check.result}: ${codeSpan(check.command)}${ending(check)}`));
}

/** For a tick that has to wait, so that whoever completes its row later knows that it is proved. */
export function proofText(checks: CheckResult[], receipt: string): string {
  return paragraphs(checkLines(checks), PROVES + receipt);
}

function quotedNotes(notes: string[] = []): string | false {
  const own = notes.filter((line) => !/^[-*+] Goal: /.test(line));
  // Quoted, so that no line of them reads as one of ours.
  return own.length > 0 && lines('Notes:', ...own.map((line) => `> ${asBodyText(line)}`.trimEnd()));
}

export function tickEvidence({
  title,
  receipt,
  commit,
  branch,
  author,
  trunk,
  occasion,
  notes,
  awaitsMerge,
  checks,
}: Evidence): string {
  return paragraphs(
    quotedNotes(notes),
    lines(`${TICKED}${occasion ? `, ${occasion}` : ''}: ${title}`, awaitsMerge && MERGE_LINE),
    checkLines(checks),
    lines(
      trunk && `Trunk: ${trunk}`,
      awaitsMerge && author && `Author: ${oneLine(author)}`,
      `Commit: ${commit ?? 'not yet committed'}`,
      `Branch: ${branch ?? 'detached HEAD'}`,
      RECEIPT + receipt,
    ),
  );
}

export function releaseSummary(title: string, summary: string | undefined): string {
  return summary?.trim() || RELEASED + title;
}

export function releaseEvidence(summary: string, followUps: string[], evidence: Evidence): string {
  const { notes, awaitsMerge, commit, receipt, checks } = evidence;
  return paragraphs(
    asBodyText(summary),
    followUps.length > 0 && `Follow-ups: ${followUps.join(', ')}`,
    quotedNotes(notes),
    awaitsMerge && MERGE_LINE,
    checkLines(checks),
    commit && `Commit: ${commit}`,
    RECEIPT + receipt,
  );
}

export function noteText(text: string): string {
  return paragraphs(NOTE_HEADING, asBodyText(text));
}

/** Leaves a receipt on a row that its tick or decision must not change again. `trunk` is a commit that has the tick. */
export function receiptText(words: string, receipt: string, trunk?: string): string {
  return paragraphs(words, lines(trunk && `Trunk: ${trunk}`, RECEIPT + receipt));
}

/** `trunk` is a commit that lacks the tick. Only one after it can bring the tick back. */
export function withdrawalText(words: string, receipt: string, trunk: string | null): string {
  return paragraphs(words, lines(trunk && `Trunk: ${trunk}`, WITHDRAWN + receipt));
}

export function completionSection(evidence: string): string {
  return paragraphs(COMPLETION_HEADING, evidence);
}

interface ReleaseFacts {
  status: string;
  evidence: string;
  branch?: string | undefined;
  prUrl?: string | undefined;
  reason?: string | undefined;
}

/** As the server writes it, for the stores where we do the writing. */
export function releaseSection({ status, evidence, prUrl, branch, reason }: ReleaseFacts, at?: string): string {
  return paragraphs(
    RELEASE_HEADING + status,
    at && `**${at}**`,
    evidence,
    lines(prUrl && `PR: ${prUrl}`, branch && `Branch: ${branch}`),
    reason && `Reason: ${reason}`,
  );
}
