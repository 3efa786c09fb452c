// A title's own words, apart from what people and their tools hang on a line.
import { escapeRegExp, oneLine } from '../base/text.js';
import { readTaskText } from './link.js';
import { ORDER_NOTE } from './order-note.js';
import type { Task, Todo } from './parse.js';

const CODE = '(`+)(?!`)[\\s\\S]*?(?<!`)\\1(?!`)';
const TRIMMINGS = [
  '<!--[\\s\\S]*?-->',
  ORDER_NOTE,
  // A number alone names an issue, and is part of the words.
  '(?<!\\S)\\\\?#(?!\\d+\\b)[\\p{L}\\p{N}_/-]+',
  '(?<!\\S)\\^[A-Za-z0-9-]+\\s*$',
  // The dates, priorities and fields of Obsidian's Tasks and Dataview.
  '[📅⏳🛫✅➕❌]\\ufe0f?\\s*\\d{4}-\\d\\d-\\d\\d|[🔺⏫🔼🔽⏬]\\ufe0f?',
  '\\[\\w+:: [^\\]]*\\]',
];

const patternWith = (...link: string[]): RegExp =>
  new RegExp([CODE, '\\\\<!--', ...link, ...TRIMMINGS].join('|'), 'gu');
const WITHOUT_LINK = patternWith();

function patternFor(text: string, row: string): RegExp {
  if (!/pkb/i.test(text)) return WITHOUT_LINK;
  const id = escapeRegExp(row).replaceAll('_', '(?:\\\\?[_*])');
  return patternWith(`[(\\[]?(?<![\\w/-])[Pp][Kk][Bb](?::\\s*|\\s+)${id}(?![\\w-])[)\\]]?`);
}

/** Splits a line's text. A link to `row` in the middle of it is a trimming too. */
export function splitWording(text: string, row: string): { words: string; trimmings: string[] } {
  const trimmings: string[] = [];
  const words = text.replace(patternFor(text, row), (found, ticks) => {
    if (ticks || found.startsWith('\\<')) return found;
    trimmings.push(found.trim());
    return '';
  });
  return { words: oneLine(words), trimmings };
}

/** Equal for two titles that differ only in trimmings, or in what a formatter does to them. */
export function wordingOf(title: string, row: string): string {
  return splitWording(title, row).words.normalize().replaceAll('\\', '').replaceAll('*', '_');
}

/** Splits a task's text at the end of its first line. A link or comment that is wrapped there goes with the rest. */
export function splitFirstLine(text: string, row: string): [first: string, rest: string] {
  const end = text.search(/[\r\n]/);
  if (end < 0) return [text, ''];
  const wrapped = [...text.matchAll(patternFor(text, row))].find(
    ({ 0: found, 1: ticks, index }) => !ticks && index < end && index + found.length > end,
  );
  const first = text.slice(0, wrapped?.index ?? end).trimEnd();
  return [first, text.slice(first.length)];
}

/** The words of each plain line below a task's first. They may be a wrapped title or a note, so no rewording touches them. */
export function plainLinesBelow(todo: Todo, { textLine, textLines, pkbId }: Task): string[] {
  return todo.lines
    .slice(textLine + 1, textLine + textLines)
    .map((line) => splitWording(readTaskText(line.replace(/^[\s>]+/, '')).title, pkbId ?? '').words)
    .filter(Boolean);
}

/** A title without those of the lines that it ends with. */
export function withoutLines(title: string, lines: string[]): string {
  return lines.reduceRight((rest, line) => (rest.endsWith(` ${line}`) ? rest.slice(0, -line.length - 1) : rest), title);
}
