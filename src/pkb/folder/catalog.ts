import { setImmediate as nextTurn } from 'node:timers/promises';
import { grepMarkdown } from '../../git/grep.js';
import type { Listing } from './listing.js';
import type { RowIndex } from './row-index.js';

/** A key's value where it is plain to see; any other way of writing one is left for the YAML parser. */
const PLAIN_LINE = /^["']?(\w+)["']?\s*:\s*(?:"([^"\\]+)"|'([^']+)'|([^\s"'&*!|>[{#].*?))\s*(?: #.*)?$/;

export const GRAPH_KEYS: string[] = ['id', 'parent'];
/** Past this many, a search for them is no faster than one for all. */
export const MOST_EXPECTED_IDS = 16;

const tailOf = (value: string): string | undefined => /[0-9a-f]{8}$/.exec(value.toLowerCase())?.[0];

/**
 * Which files may hold a given value under a key, found by one search and kept for one run.
 * It only narrows down: every file that it names is then read, so it can hold no stale status.
 */
export class Catalog {
  private readonly byKey = new Map<string, Map<string, string[]>>();
  /** An index is gone through for a key when that is first asked for. */
  private unread: Record<string, RowIndex | undefined> = {};
  /** By key. A line that may hold any key is under the empty one. */
  private readonly unclear = new Map<string, string[]>();

  private constructor(private readonly tails: string[] | undefined) {}

  /**
   * Most values are ids that end in 8 hex digits. With `onlyIds` the search leaves out the lines that plainly
   * end in other such digits, which in a large PKB halves its cost.
   */
  static async of(listing: Listing, keys: string[], onlyIds?: string[], signal?: AbortSignal): Promise<Catalog> {
    const tails = onlyIds?.flatMap((id) => tailOf(id) ?? []);
    const catalog = new Catalog(tails);
    const endings = ['[#*\\]', '[^0-9a-f][0-9a-f]{0,7}$', ...(tails ?? []).map((tail) => `${tail}$`)];
    const value = tails ? `([0-9a-f]{0,7}$|.*(${endings.join('|')}))` : '';
    const key = `(${keys.join('|')})`;
    const [found, inLinks] = await Promise.all([
      grepMarkdown(listing.root, `^(["']?${key}["']? *:${value}|\\{.*${key})`, [], signal),
      // Git passes over links. They are looked for while it runs.
      nextTurn().then(() => listing.grepLinks(new RegExp(`^(["']?${key}["']? *:|\\{.*${key})`, 's'))),
    ]);
    for (const hit of found.split('\n').concat(inLinks)) {
      const split = hit.indexOf('\0');
      if (split < 0) continue;
      const [, key, ...quotings] = PLAIN_LINE.exec(hit.slice(split + 1)) ?? [];
      if (key) catalog.add(key, quotings.join(''), hit.slice(0, split));
      else append(catalog.unclear, /^["']?(\w*)/.exec(hit.slice(split + 1))?.[1] ?? '', hit.slice(0, split));
    }
    return catalog;
  }

  /** The same from an index, in which no line is unclear. The search tells what a damaged file may be. */
  static async ofIndex(listing: Listing, index: RowIndex): Promise<Catalog> {
    const catalog = index.damaged.size > 0 ? await Catalog.of(listing, GRAPH_KEYS) : new Catalog(undefined);
    catalog.unclear.clear();
    catalog.unread = { id: index, parent: index };
    return catalog;
  }

  /** False when the search may have left out a line with this value. */
  covers(value: string): boolean {
    const tail = tailOf(value);
    return !this.tails || !tail || this.tails.includes(tail);
  }

  add(key: string, value: string, path: string): void {
    append(this.valuesOf(key), value.toLowerCase(), path);
  }

  /** Files whose line gives one of the values, in any letter case. */
  likely(key: string, values: string[]): string[] {
    return [...new Set(values.flatMap((value) => this.valuesOf(key).get(value.toLowerCase()) ?? []))];
  }

  /** Those, and the files whose line could not be read at a glance. */
  possible(key: string, values: string[]): string[] {
    return [...new Set([...this.likely(key, values), ...[key, ''].flatMap((each) => this.unclear.get(each) ?? [])])];
  }

  private valuesOf(key: string): Map<string, string[]> {
    const values = this.byKey.get(key) ?? new Map<string, string[]>();
    this.byKey.set(key, values);
    this.unread[key]?.rows.forEach((row) => {
      const value = key === 'id' ? row.id : row.parent;
      if (value !== null) append(values, value.toLowerCase(), row.path);
    });
    this.unread[key] = undefined;
    return values;
  }
}

function append(lists: Map<string, string[]>, name: string, path: string): void {
  const paths = lists.get(name);
  if (paths) paths.push(path);
  else lists.set(name, [path]);
}
