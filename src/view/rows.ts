import { eastAsianWidth } from 'get-east-asian-width';
import { oneLine, plural } from '../base/text.js';
import type { Holder, RowBrief, RowSummary } from '../run/rows/describe-row.js';
import type { Colors } from './colors.js';

const columnsOf = (character: string): number =>
  /[\p{Mn}\p{Cf}]/u.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) as number);

export function widthOf(text: string): number {
  return [...text].reduce((sum, character) => sum + columnsOf(character), 0);
}

/** One line that takes at most this many of a terminal's columns. */
export function cutTo(text: string, width: number): string {
  const line = oneLine(text);
  if (widthOf(line) <= width) return line;
  let [kept, used] = ['', 1];
  for (const character of line) {
    used += columnsOf(character);
    if (used > width) break;
    kept += character;
  }
  return width < 1 ? '' : `${kept.trimEnd()}…`;
}

export function rowLines(rows: RowSummary[], colors: Colors, shows: { status: boolean; repo: boolean }): string[] {
  const column = (pick: (row: RowSummary) => string): string[] => {
    const texts = rows.map((row) => oneLine(pick(row)));
    const width = texts.reduce((most, text) => Math.max(most, text.length), 0);
    return texts.map((text) => text.padEnd(width));
  };
  const ids = column((row) => row.id);
  const extras = [
    ...(shows.status ? [column((row) => row.status)] : []),
    ...(shows.repo ? [column((row) => row.repo ?? '-')] : []),
  ];
  return rows.map((row, at) => {
    const line = extras.reduce((start, each) => `${start}  ${each[at]}`, `${colors.dim(ids[at])}  P${row.priority}`);
    const title = oneLine(row.title);
    return title === '' ? line : `${line}  ${title}`;
  });
}

export function briefWords({ id, title, status }: RowBrief): string {
  return oneLine(`${id} ${title} (${status})`);
}

export function timeSince(moment: string | null, now = Date.now()): string | null {
  const minutes = Math.floor((now - Date.parse(moment ?? '')) / 60_000);
  if (Number.isNaN(minutes)) return null;
  if (minutes < 60) return minutes < 1 ? 'under a minute' : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : plural(Math.floor(minutes / 1440), 'day');
}

const SESSION_WIDTH = 16;

export function holderWords({ by, session, branch, since }: Holder, namesSession = false): string {
  const time = timeSince(since);
  const who = by && session && namesSession ? `${by} (${cutTo(session, SESSION_WIDTH)})` : by;
  return [who ?? (session && `session ${session}`), branch && `on ${branch}`, time && `for ${time}`]
    .filter(Boolean)
    .join(' ');
}
