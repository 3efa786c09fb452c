// What we and the server append to a row's body, read back.
import { oneLine } from '../base/text.js';
import { STAMP } from '../pkb/body.js';
import { dayOf } from '../pkb/query.js';
import type { Row } from '../pkb/row.js';

const STAMP_LINE = new RegExp(`${STAMP.source}[ \\t]*\\r?$`, 'gm');
const NOTE_HEADING = '## Note';
/** Lines that would pass for ours. */
const OWN_LINE = /^(?=\*\*\d{4}-\d\d-\d\d \d|## (?:Release|Completion Evidence|Subtasks|Note)|\\)/gm;

export interface Section {
  at: string;
  text: string;
}

function partsOf(body: string): { written: string; sections: Section[] } {
  const [written = '', ...rest] = body.split(STAMP_LINE);
  const sections: Section[] = [];
  for (let at = 0; at < rest.length; at += 3)
    sections.push({ at: `${rest[at]}T${rest[at + 1]}Z`, text: (rest[at + 2] ?? '').replaceAll('\r', '').trim() });
  return { written, sections };
}

/** A user's text, in a form in which none of it is taken for a release or a receipt. */
export function asBodyText(text: string): string {
  return text.replace(OWN_LINE, '\\').replace(/(?<=Receipt|## Release)(\\*): /g, '$1\\: ');
}

function fromBodyText(text: string): string {
  return text.replace(/^\\/gm, '').replace(/(?<=Receipt|## Release)(\\*)\\: /g, '$1: ');
}

export function noteText(text: string): string {
  return `${NOTE_HEADING}\n\n${asBodyText(text)}`;
}

const isNote = ({ text }: Section): boolean => text.startsWith(`${NOTE_HEADING}\n`);

export function withoutNotes(body: string): string {
  if (!body.includes(NOTE_HEADING)) return body;
  const { written, sections } = partsOf(body);
  return [written, ...sections.filter((each) => !isNote(each)).map(({ text }) => text)].join('\n\n');
}

/** What people wrote above all that was appended, without the title. */
export function descriptionOf({ body }: Row): string {
  return partsOf(body)
    .written.replaceAll('\r', '')
    .replace(/^\s*# .*/, '')
    .trim();
}

/** The title that the row was made with, or had when we last changed it. */
export function headingOf({ body }: Row): string | null {
  return /^\s*# (.*)/.exec(body)?.[1]?.trim() ?? null;
}

/** Ours, and whatever else was appended that is no release and no completion. */
export function notesOf({ body }: Row): Section[] {
  return partsOf(body)
    .sections.filter(({ text }) => !/^## (?:Release|Completion Evidence)/.test(text))
    .map((each) =>
      isNote(each)
        ? { ...each, text: fromBodyText(each.text.slice(NOTE_HEADING.length).trim()) }
        : { ...each, text: each.text.replace(/\s*^Receipt: pkb-sync .*/gm, '') },
    );
}

export interface HandOff {
  status: string;
  at: string | null;
  summary: string | null;
  reason: string | null;
  pr: string | null;
  branch: string | null;
}

export function lastRelease({ body }: Row): string {
  const start = body.lastIndexOf('## Release: ');
  return start < 0 ? '' : body.slice(start);
}

export function lastHandOff(row: Row): HandOff | null {
  const [text = ''] = lastRelease(row).replaceAll('\r', '').split(STAMP_LINE, 1);
  const [, status, rest = ''] = /^## Release: (\S+)\s+(?:\*\*[^\n]*\*\*\s+)?([\s\S]*)/.exec(text) ?? [];
  if (status === undefined) return null;
  const field = (name: string): string | null =>
    [...rest.matchAll(new RegExp(`^(?:${name}): (.*)`, 'gm'))].at(-1)?.[1]?.trim() ?? null;
  const [words = ''] = rest.split(/^(?:Follow-ups|Notes|Commit|Branch|Receipt|PR|Reason|Blocker):|^It turns done /m, 1);
  const summary = fromBodyText(words.trim());
  return {
    status,
    at: row.releasedAt,
    // With no summary given, a release only repeats the title.
    summary: /^(?:$|Released: |Ticked as done)/.test(summary) ? null : summary,
    reason: field('Reason|Blocker'),
    pr: field('PR') ?? row.prUrl,
    branch: field('Branch'),
  };
}

export function handOffLines(handOff: HandOff | null): string[] {
  if (!handOff) return [];
  const { status, at, summary, reason, pr, branch } = handOff;
  const when = `${at ? ` on ${dayOf(at) || at}` : ''}${branch ? `, from ${branch}` : ''}`;
  return [
    `Last handed off as ${status}${when}${summary ? `: ${oneLine(summary)}` : '.'}`,
    ...(reason ? [`Reason: ${reason}`] : []),
    ...(pr ? [`PR: ${pr}`] : []),
  ];
}

const LATEST_NOTES = 3;

export function noteLines(notes: Section[]): string[] {
  return notes.slice(-LATEST_NOTES).map(({ at, text }) => `Note of ${dayOf(at)}: ${oneLine(text)}`);
}
