import { isUtf8 } from 'node:buffer';
import { SyncError } from './errors.js';

export const BOM = '\ufeff';
export const MAX_FILE_BYTES: number = 10 * 1024 * 1024;

export function checkSize(bytes: number, name: string): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new SyncError('unreadable', `${name} is larger than the limit of 10 MB.`, 'Move part of it to another file.');
}

/** Each line costs memory, however short it is. */
const MAX_LINES = 200_000;

export function checkLines(text: string, name: string): void {
  if (text.length <= MAX_LINES) return;
  const lineEnd = /\r\n?|\n/g;
  for (let lines = 0; lines < MAX_LINES; lines++) if (!lineEnd.test(text)) return;
  if (lineEnd.lastIndex === text.length) return;
  const problem = `${name} is longer than the limit of 200,000 lines.`;
  throw new SyncError('unreadable', problem, 'Move part of it to another file.');
}

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** Keeps a BOM in the text, so that writing the text back gives the same bytes. */
export function decode(bytes: Buffer, name: string): string {
  if (isText(bytes)) return bytes.toString();
  throw notText(name);
}

export function notText(name: string): SyncError {
  return new SyncError('unreadable', `${name} is not UTF-8 text.`, 'Save it with the UTF-8 encoding.');
}

export function splitBom(text: string): [bom: string, rest: string] {
  return text.startsWith(BOM) ? [BOM, text.slice(1)] : ['', text];
}

/** Each line keeps its line end. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

export function withoutEol(line: string): string {
  if (line.endsWith('\r\n')) return line.slice(0, -2);
  return endsLine(line) ? line.slice(0, -1) : line;
}

export function endsLine(text: string): boolean {
  return text.endsWith('\n') || text.endsWith('\r');
}

export function eolOf(text: string, fallback = '\n'): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? fallback;
}

export function withEol(text: string, eol: string): string {
  return text.replace(/\r\n|\r|\n/g, eol);
}

/** As git compares them under `core.autocrlf`. */
export function isSameButForEol(a: string, b: string): boolean {
  return a === b || withEol(a, '\n') === withEol(b, '\n');
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a terminal
const CONTROLS = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Safe to show in a terminal. Line feeds are kept. */
export function printable(text: string): string {
  return text.replace(CONTROLS, ' ');
}

/** Words of printable ASCII with one space between, as most titles are. */
const TIDY = /^[!-~]+(?: [!-~]+)*$/;

export function oneLine(text: string): string {
  if (text.length < 1000 && TIDY.test(text)) return text;
  return printable(text)
    .replace(/\s\s+|[^\S ]/g, ' ')
    .trim();
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const characters = [...text];
  if (characters.length <= length) return text;
  return `${characters
    .slice(0, length - 1)
    .join('')
    .trimEnd()}…`;
}

export function shellQuote(word: string): string {
  return /^[\w./:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Lower-case letters, digits and hyphens: safe as one part of a path. */
export function slug(text: string, maxBytes = 80): string {
  const characters = [
    ...text
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '-'),
  ].slice(0, maxBytes);
  while (Buffer.byteLength(characters.join('')) > maxBytes) characters.pop();
  return characters.join('').replace(/^-|-$/g, '');
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

export function listOf(names: string[], most = 5): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** By code unit, so that the order is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
