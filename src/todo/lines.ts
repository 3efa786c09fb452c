import { withoutEol } from '../base/text.js';

export const LIST_MARKER = '(?:[-*+]|\\d{1,9}[.)])';

const ODD_SPACE = /[\u00a0\u200b\ufeff]/;
const SPACE = '[ \\t\\u00a0\\u200b\\ufeff]';
const STRUCTURE = new RegExp(`^(?:${SPACE}|>)*(?:$|(?:${LIST_MARKER}${SPACE}+)+(?:\\[.\\]${SPACE}*)?)`);

/** A line as it is read: editors put invisible spaces around markers, and CommonMark takes them for text. */
export function cleanLine(line: string): string {
  const text = withoutEol(line);
  if (!ODD_SPACE.test(text)) return text;
  return text.replace(STRUCTURE, (lead) => lead.replace(/[\u200b\ufeff]/g, '').replaceAll('\u00a0', ' '));
}

/** `cleanLine` of each line of the text, which mostly one split gives. */
export function cleanLines(text: string, lines: string[]): string[] {
  return ODD_SPACE.test(text) ? lines.map(cleanLine) : text.split(/\r\n|\r|\n/, lines.length);
}

/** Blank, or blank inside a quote. */
export function isBlank(line: string): boolean {
  return /^[\s>\u200b]*$/.test(line);
}

/** How many lines at the top are YAML front matter. A rule with a list under it is not. */
export function frontMatterLength(lines: string[]): number {
  if (lines[0]?.trimEnd() !== '---') return 0;
  const end = lines.findIndex((line, index) => index > 0 && /^(?:---|\.\.\.)\s*$/.test(line));
  if (end < 0) return 0;
  const first = lines.slice(1, end).find((line) => !/^\s*(?:#|$)/.test(line));
  return first !== undefined && /^[^\s*+>-][^:[]*:(?:\s|$)/.test(first) ? end + 1 : 0;
}

export function expandTabs(text: string): string {
  let result = '';
  for (const character of text) result += character === '\t' ? ' '.repeat(4 - (result.length % 4)) : character;
  return result;
}
