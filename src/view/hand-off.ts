import { oneLine } from '../base/text.js';
import { dayOf } from '../pkb/query.js';
import type { HandOff } from '../plan/completion/hand-off.js';
import type { RowNote } from '../plan/rows/row-notes.js';

const LATEST_NOTES = 3;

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

export function noteLines(notes: RowNote[]): string[] {
  return notes.slice(-LATEST_NOTES).map(({ at, text }) => `Note of ${dayOf(at)}: ${oneLine(text)}`);
}
