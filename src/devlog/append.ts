import { endsLine, eolOf, splitLines, withEol } from '../base/text.js';
import { type Entry, entryFinder, formatEntry, itemOf, readEntries } from './entry.js';

export const NEW_DEVLOG = '# Devlog\n';

/** The date whose `### Resolved` section is open at the end of the text. */
export function openSection(text: string): string | null {
  const tail = text.slice(text.lastIndexOf('\n## ') + 1);
  const all = tail.match(/(?<![^\r\n])#{1,3} [^\r\n]*/g) ?? [];
  const headings = all.slice(
    Math.max(
      0,
      all.findLastIndex((heading) => heading.startsWith('## ')),
    ),
  );
  const date = /^## (\d{4}-\d\d-\d\d)\s*$/.exec(headings[0] ?? '')?.[1];
  return date && headings.at(-1)?.trim() === '### Resolved' ? date : null;
}

export function sectionHeadings(date: string): string {
  return `## ${date}\n\n### Resolved\n\n`;
}

/** Adds the entries that the devlog lacks. Every byte that is there stays. */
export function appendEntries(devlog: string | null, entries: Entry[], defaultEol = '\n'): string {
  const text = devlog ?? withEol(NEW_DEVLOG, defaultEol);
  const holds = entryFinder(text);
  const missing = entries.filter((entry) => !holds(entry.meta.id));
  if (missing.length === 0) return text;
  let section = openSection(text);
  const blocks = missing.map((entry) => {
    const headings = entry.meta.date === section ? '' : sectionHeadings(entry.meta.date);
    section = entry.meta.date;
    return headings + formatEntry(entry);
  });
  const endsBlank = text === '' || /(?:\n\r?\n|\r\r)$/.test(text.slice(-3));
  const gap = endsBlank ? '' : endsLine(text) ? '\n' : '\n\n';
  return text + withEol(gap + blocks.join('\n'), eolOf(text, defaultEol));
}

/** Gives entries other texts, by id, and leaves the prose after each alone. */
export function replaceEntryTexts(devlog: string, texts: Map<string, string>): string {
  if (texts.size === 0) return devlog;
  const [left, eol] = [new Map(texts), eolOf(devlog)];
  return withEntries(devlog, 'The devlog', (entry) => {
    const text = left.get(entry.meta.id);
    if (text === undefined) return entry.comment + entry.text;
    left.delete(entry.meta.id);
    return entry.comment + withEol(text, eol) + splitLines(entry.text).slice(itemOf(entry).length).join('');
  });
}

/** The devlog, with what `write` makes of each entry in place of its comment and text. */
export function withEntries(
  devlog: string,
  name: string,
  write: (entry: Entry & { comment: string }) => string,
): string {
  const entries = readEntries(devlog, name);
  const length = entries.reduce((sum, { comment, text }) => sum + comment.length + text.length, 0);
  return devlog.slice(0, devlog.length - length) + entries.map(write).join('');
}
