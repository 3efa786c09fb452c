// Text on its way to GitHub and back, and the data that hides in it.
import { SyncError } from '../../base/errors.js';
import type { Fields } from '../row.js';

const MARKER = '<!-- pkb-sync (\\{[^\\n>]*\\}) -->';
const AT_START = new RegExp(`^${MARKER}\\s*`);
const ANYWHERE = new RegExp(`\\s*^${MARKER}`, 'm');
const LONGEST_TITLE = 256;
export const LONGEST_TEXT = 40_000;

/** A zero-width space keeps `@name` from notifying anybody. */
export const quiet = (text: string): string => text.replace(/(?<![a-z0-9])@(?=[\w\u200b])/gi, '@\u200b');
export const unquiet = (text: string): string => text.replaceAll('@\u200b', '@').replaceAll('\r\n', '\n');

export function issueTitle(title: string): string {
  const letters = [...quiet(title)];
  return letters.length > LONGEST_TITLE ? `${letters.slice(0, LONGEST_TITLE - 1).join('')}…` : letters.join('');
}

/** For text that its writer can shorten. Nothing has been sent when this throws. */
export function checkFits(text: string, what: string): void {
  if (text.length <= LONGEST_TEXT) return;
  throw new SyncError(
    'refused',
    `The ${what} has ${text.length} characters, and on GitHub it may have ${LONGEST_TEXT}. Nothing was written.`,
    'Shorten it, or send it in several notes.',
  );
}

/** Other text goes in as many comments as it needs. A sign at each cut keeps the white space there. */
export function piecesOf(text: string): string[] {
  if (text.length <= LONGEST_TEXT) return [text];
  const pieces = text.match(new RegExp(`[^]{1,${LONGEST_TEXT}}`, 'gu')) ?? [];
  return pieces.map((piece, at) => `${at > 0 ? '…' : ''}${piece}${at < pieces.length - 1 ? '…' : ''}`);
}

export const joinPieces = (pieces: string[]): string =>
  pieces.reduce((text, next) => text.slice(0, -1) + next.slice(1));

/** Text that anybody may have written, in a form in which none of it is a receipt, a release or a section. */
export function inert(text: string): string {
  return text
    .replace(/^(?=\*\*\d{4}-\d\d-\d\d \d|## Completion Evidence)/gm, '\\')
    .replace(/(?<=Receipt|## Release): /g, '\\: ');
}

function marker(data: object): string {
  const json = JSON.stringify(data).replace(/[<>@]|-(?=-)/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  return `<!-- pkb-sync ${json} -->`;
}

function split(body: string, pattern: RegExp): { data: Fields | null; text: string } {
  try {
    return { data: JSON.parse(pattern.exec(body)?.[1] ?? 'null'), text: body.replace(pattern, '') };
  } catch {
    return { data: null, text: body };
  }
}

/** The marker comes first, so that a comment which quotes ours is not ours. */
export const commentText = (data: object, text: string): string => `${marker(data)}\n\n${quiet(text)}`;
export const splitComment = (body: string): ReturnType<typeof split> => split(body, AT_START);

export const bodyText = (data: object, text: string): string =>
  `${text.trimEnd()}\n\n${marker(data)}`.replace(/^\n+/, '');
export const splitBody = (body: string): ReturnType<typeof split> => split(body, ANYWHERE);
