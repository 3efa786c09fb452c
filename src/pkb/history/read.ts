// A row's history: the sections that we and the server append to its body, read back as events.
import { firstCodeSpan } from '../../base/code-span.js';
import { STAMP } from '../body.js';
import {
  CHECK,
  COMPLETION_HEADING,
  DESCRIPTION_MARK,
  fromBodyText,
  MERGE_LINE,
  MERGE_REASON,
  NOTE_HEADING,
  PROVES,
  RECEIPT,
  RELEASE_HEADING,
  RELEASED,
  TICKED,
  WITHDRAWN,
} from './words.js';

export type CheckResult = { command: string } & (
  | { result: 'passed'; commit: string; seconds: number }
  | { result: 'waived'; reason: string }
);

interface Recorded {
  /** To the minute, in UTC. */
  at: string | null;
  /** Of the tick, the release or the decision that wrote it. */
  receipt: string | null;
  /** The commit that holds the tick. */
  commit: string | null;
  branch: string | null;
  /** The trunk's commit at the time. A clone that has not fetched so far knows less than the row does. */
  trunk: string | null;
  checks: CheckResult[];
}

export interface Completion extends Recorded {
  kind: 'completion';
}

export interface PastRelease extends Recorded {
  kind: 'release';
  status: string;
  /** We handed the row off to the merge of its tick, and not to a person. */
  awaitsMerge: boolean;
  /** Of a tick that was handed off. */
  author: string | null;
  summary: string | null;
  reason: string | null;
  pr: string | null;
}

/** A user's note, or a remark of ours or of another program's. */
export interface Note extends Recorded {
  kind: 'note';
  text: string;
  /** The receipt of a tick whose work was reverted or abandoned. */
  withdraws: string | null;
  /** The receipt of a tick that still waits, and whose checks these are. */
  proves: string | null;
}

export type RowEvent = Completion | PastRelease | Note;

export interface RowHistory {
  /** What people wrote above all that was appended, without the title. */
  description: string;
  /** Oldest first. */
  events: RowEvent[];
}

const STAMP_LINE = new RegExp(`${STAMP.source}[ \\t]*$`, 'gm');
/** A section that was typed or copied by hand may have no stamp. */
const HEADING_AHEAD = new RegExp(`^(?=${RELEASE_HEADING}|${COMPLETION_HEADING})`, 'm');
const FIELD_AHEAD =
  /^(?:Follow-ups|Notes|Commit|Branch|Receipt|PR|Reason|Blocker|Check passed|Check waived):|^It turns done /m;
const OWN_FIELD = new RegExp(`\\s*^(?:${RECEIPT}|${WITHDRAWN}|${PROVES}|Trunk: ).*`, 'gm');
const NOTHING = { receipt: null, commit: null, branch: null, trunk: null, checks: [], withdraws: null, proves: null };

export function historyOf(body: string): RowHistory {
  const [top = '', ...stamped] = body.replaceAll('\r', '').split(STAMP_LINE);
  const [written = '', ...unstamped] = `\n${top}`.split(HEADING_AHEAD);
  const events = unstamped.map((text) => eventOf(text.trim(), null));
  for (let index = 0; index < stamped.length; index += 3) {
    const at = `${stamped[index]}T${stamped[index + 1]}Z`;
    for (const text of (stamped[index + 2] ?? '').trim().split(HEADING_AHEAD)) events.push(eventOf(text.trim(), at));
  }
  const [above = '', ...below] = written.replace(/^\s*# .*/, '').split(`\n${DESCRIPTION_MARK}\n`);
  return { description: [above.trimEnd(), ...below.map(fromBodyText)].join('\n').trim(), events };
}

function lastMatch(text: string, pattern: string): string | null {
  return [...text.matchAll(new RegExp(pattern, 'gm'))].at(-1)?.[1]?.trim() ?? null;
}

function eventOf(text: string, at: string | null): RowEvent {
  if (text.startsWith(`${NOTE_HEADING}\n`))
    return {
      ...NOTHING,
      kind: 'note',
      at,
      text: fromBodyText(text.slice(NOTE_HEADING.length).trim()),
    };
  const recorded: Recorded = {
    at,
    receipt: lastMatch(text, `${RECEIPT}([\\w-]+)`),
    commit: lastMatch(text, '^Commit: ([0-9a-f]{40,})'),
    branch: lastMatch(text, '^Branch: (.*)'),
    trunk: lastMatch(text, '^Trunk: ([0-9a-f]{40,})'),
    checks: text.split('\n').flatMap((line) => checkIn(line) ?? []),
  };
  if (text.startsWith(COMPLETION_HEADING)) return { ...recorded, kind: 'completion' };
  if (text.startsWith(RELEASE_HEADING)) return releaseOf(text.slice(RELEASE_HEADING.length), recorded);
  const withdraws = lastMatch(text, `^${WITHDRAWN}(\\w+)`);
  return {
    ...recorded,
    kind: 'note',
    text: text.replace(OWN_FIELD, ''),
    withdraws,
    proves: lastMatch(text, `^${PROVES}(\\w+)`),
  };
}

function checkIn(line: string): CheckResult | null {
  const result = new RegExp(`^${CHECK}(passed|waived): `).exec(line)?.[1];
  const span = result && firstCodeSpan(line);
  if (!span) return null;
  if (result === 'waived') return { command: span.code, result, reason: span.rest.replace(/^: /, '').trim() };
  const [, commit, seconds] = /^ on ([0-9a-f]+) in ([\d.]+) s/.exec(span.rest) ?? [];
  return commit ? { command: span.code, result: 'passed', commit, seconds: Number(seconds) } : null;
}

function releaseOf(text: string, recorded: Recorded): PastRelease {
  const [, status = '', rest = ''] = /^(\S*)\s*(?:\*\*[^\n]*\*\*\s+)?([\s\S]*)/.exec(text) ?? [];
  const summary = fromBodyText((rest.split(FIELD_AHEAD, 1)[0] ?? '').trim());
  const reason = lastMatch(rest, '^(?:Reason|Blocker): (.*)');
  const standsIn = status === 'review' && (rest.includes(MERGE_LINE) || reason === MERGE_REASON);
  return {
    ...recorded,
    kind: 'release',
    status,
    awaitsMerge: recorded.receipt !== null && (status === 'merge_ready' || standsIn),
    author: lastMatch(rest, '^Author: (.*)\\nCommit: '),
    // With no summary given, a release only repeats the title.
    summary: summary === '' || summary.startsWith(RELEASED) || summary.startsWith(TICKED) ? null : summary,
    reason,
    pr: lastMatch(rest, '^PR: (.*)'),
  };
}
