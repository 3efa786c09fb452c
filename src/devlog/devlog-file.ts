import { escapeRegExp } from '../base/text.js';
import { type Entry, entryStartAt, mayBeDamaged, readEntries, readEntryAt } from './entry.js';

/** What follows the word in either form of a link. Looking ahead, since that may be the word again. */
const LINKED = /pkb(?!-)[\s>:]*(?=([\w\\*.-]+))/gi;
const PLAIN_KEY = /^#\w[\w.-]*[a-z0-9]$/i;
const NOT_PLAIN = /[\\*]|[._-]$/;
/** Past this many look-ups, one pass for all links is cheaper than a search for each. */
export const SEARCHES_BEFORE_INDEX = 8;

/** Past this many, reading every entry is cheaper than a search for each. */
const MOST_IDS = 32;
const LONG_TEXT = 50_000;

/** The length of the longest of `olds` that the text starts with. */
export function sharedStart(text: string, olds: string[]): number {
  // `startsWith` is many times slower on a long text.
  return Math.max(0, ...olds.map((old) => (text.slice(0, old.length) === old ? old.length : 0)));
}

/** What to look for to find a task. A formatter may have escaped anything but letters and digits. */
export interface Sought {
  row: string | null;
  /** The longest first. */
  words: string[];
}

export function soughtFor(key: string): Sought {
  return { row: rowInKey(key), words: key.match(/[a-z0-9]+/gi)?.sort((a, b) => b.length - a.length) ?? [] };
}

/** The row that a task's key names, where `rows` is sure to spell it alike. */
export function rowInKey(key: string): string | null {
  return PLAIN_KEY.test(key) ? key.slice(1) : null;
}

/** What `History` asks of each file or month. */
export type DevlogPart = Pick<
  DevlogFile,
  'name' | 'text' | 'from' | 'last' | 'holding' | 'mayHold' | 'withIds' | 'rows'
>;

/** One file of a devlog. Its entries are found by searching the text, and only those that are found are parsed. */
export class DevlogFile {
  private readonly parsed = new Map<number, Entry>();
  private readonly found = new Map<string, Entry[]>();
  private links: Map<string, number[]> | undefined;
  private searches = 0;

  /** Throws when the file has a conflict, or an entry that cannot be read. */
  constructor(
    readonly name: string,
    readonly text: string,
    isChecked = false,
  ) {
    if (!isChecked && mayBeDamaged(text)) readEntries(text, name);
  }

  /** The entries that start at this offset or later. */
  from(offset = 0): Entry[] {
    return this.around(this.offsetsOf('<!-- pkb-sync ', offset))
      .filter(({ start }) => start >= offset)
      .map(({ entry }) => entry);
  }

  last(count: number): Entry[] {
    let start = this.text.length;
    for (let found = 0; found < count && start > 0; found++) start = entryStartAt(this.text, start - 1);
    return this.from(Math.max(0, start));
  }

  /** Those whose comment or text holds this. */
  holding(text: string): Entry[] {
    if (!this.found.has(text))
      this.found.set(
        text,
        this.around(this.offsetsOf(text)).map(({ entry }) => entry),
      );
    return this.found.get(text) as Entry[];
  }

  /** Those that may hold the task. */
  mayHold({ row, words }: Sought): Entry[] {
    if (row && (this.links || (!this.found.has(words[0] ?? '') && ++this.searches > SEARCHES_BEFORE_INDEX))) {
      const offsets = this.linked.get(row);
      return offsets ? this.around(offsets).map(({ entry }) => entry) : [];
    }
    const found = words[0] === undefined ? this.from() : this.holding(words[0]);
    return found.filter(({ text }) => words.every((word) => text.includes(word)));
  }

  withIds(ids: string[]): Entry[] {
    const wanted = new Set(ids);
    const found = ids.length > MOST_IDS ? this.from() : ids.flatMap((id) => this.holding(id));
    return found.filter(({ meta }) => wanted.has(meta.id));
  }

  /** Every word that may be the id of a linked row. */
  rows(): Iterable<string> {
    return this.linked.keys();
  }

  mayLink(row: string): boolean {
    return this.linked.has(row);
  }

  private get linked(): Map<string, number[]> {
    this.links ??= this.findLinks();
    return this.links;
  }

  private findLinks(): Map<string, number[]> {
    const links = new Map<string, number[]>();
    const add = (id: string, offset: number): unknown => links.get(id)?.push(offset) ?? links.set(id, [offset]);
    LINKED.lastIndex = 0;
    for (let match = LINKED.exec(this.text); match; match = LINKED.exec(this.text)) {
      const written = match[1] as string;
      if (!NOT_PLAIN.test(written)) add(written, match.index);
      // A star may end the id, or stand for an underscore.
      else
        for (const id of [written, written.split('*', 1)[0] as string])
          add(
            id
              .replaceAll('\\', '')
              .replaceAll('*', '_')
              .replace(/[._-]+$/, ''),
            match.index,
          );
    }
    return links;
  }

  private offsetsOf(text: string, from = 0): number[] {
    const offsets: number[] = [];
    if (this.text.length < LONG_TEXT && !this.text.includes(text)) return offsets;
    // `indexOf` stops at each place that has the first letter, and in a long devlog that is many.
    const pattern = new RegExp(escapeRegExp(text), 'g');
    pattern.lastIndex = from;
    for (let match = pattern.exec(this.text); match; match = pattern.exec(this.text)) offsets.push(match.index);
    return offsets;
  }

  private around(offsets: number[]): { start: number; entry: Entry }[] {
    const starts = [...new Set(offsets.map((offset) => entryStartAt(this.text, offset)))].filter((start) => start >= 0);
    return starts.map((start) => {
      if (!this.parsed.has(start)) this.parsed.set(start, readEntryAt(this.text, start, this.name));
      return { start, entry: this.parsed.get(start) as Entry };
    });
  }
}
