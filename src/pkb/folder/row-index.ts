import { groupBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import { listedFields } from '../fields.js';
import { isWork } from '../query.js';
import { type Fields, type Row, textField } from '../row.js';
import { plainLinesOf } from './damaged-row.js';
import type { IgnoreRules } from './ignored.js';
import type { FreshRow, IndexCache } from './index-cache.js';
import type { Indexed } from './index-columns.js';
import type { Listing } from './listing.js';
import type { RowFile } from './row-file.js';

/** With fewer files to read afresh, that is cheaper than writing the cache. */
const WORTH_SAVING = 20;
/** Up to this many front matters are parsed sooner than the cached ones are read. */
const FEW_FRONT_MATTERS = 3;

/** Up to this many look-ups, a pass over the rows for each is cheaper than a table of them. */
const FEW_LOOK_UPS = 8;

type NameKey = 'id' | 'parent' | 'permalink';

export interface DamagedFile {
  fault: SyncError;
  lines: ReturnType<typeof plainLinesOf>;
}

export interface IndexSource {
  listing: Listing;
  ignored: IgnoreRules;
  read(path: string): { row: Row; file: RowFile } | SyncError | null;
}

/** Every file of a PKB at one moment. Only those that have changed since they were cached are read. */
export class RowIndex {
  readonly rows: Indexed[] = [];
  readonly damaged = new Map<string, DamagedFile>();
  /** By key, and then by its value in lower case. */
  private readonly tables = new Map<NameKey, Map<string, Indexed[]>>();
  private lookUps = 0;
  private places: Map<string, number> | undefined;
  private asked = 0;

  private constructor(private readonly cache: IndexCache | undefined) {}

  static async of({ listing, ignored, read }: IndexSource, cache?: IndexCache): Promise<RowIndex> {
    const index = new RowIndex(cache);
    const { rows: cached = [], rules: oldRules } = (await cache?.read(() => listing.visible())) ?? {};
    const rules = ignored.summary(listing.folders());
    const cachedAt = finder(rules === oldRules ? cached : cached.filter(({ path }) => !ignored.ignores(path)));
    const fresh = new Map<Indexed, FreshRow>();
    for (const path of listing.visible()) {
      const old = cachedAt(path);
      if (old) {
        index.rows.push(old);
        continue;
      }
      if (ignored.ignores(path)) continue;
      // A link's own stamp says nothing of the file behind it.
      const stamp = cache && !listing.isLink(path) ? cache.stampOf(path) : null;
      const found = read(path);
      if (found instanceof SyncError)
        index.damaged.set(path, { fault: found, lines: plainLinesOf(`${listing.root}/${path}`) });
      else if (found) {
        const { yaml, fields } = found.file;
        const row = indexedOf(path, found.row, fields);
        index.rows.push(row);
        if (stamp !== null) fresh.set(row, { stamp, frontMatter: JSON.stringify([yaml, fields]) });
      }
    }
    if (fresh.size >= WORTH_SAVING) await cache?.save(index.rows, fresh, rules);
    return index;
  }

  /** The files that may give one of the values for the key, in any letter case. Read them to be sure. */
  pathsWith(key: NameKey, values: string[]): string[] {
    const wanted = values.map((value) => value.toLowerCase());
    const rows =
      ++this.lookUps <= FEW_LOOK_UPS
        ? this.rows.filter((row) => wanted.includes(row[key]?.toLowerCase() ?? ''))
        : wanted.flatMap((value) => this.tableOf(key).get(value) ?? []);
    const damaged = [...this.damaged].flatMap(([path, { lines }]) =>
      lines?.some(([name, value]) => name === key && wanted.includes(value.toLowerCase())) ? path : [],
    );
    return [...new Set([...rows.map(({ path }) => path), ...damaged])].sort(compareText);
  }

  /** For a file that this run has read since. */
  note(path: string, row: Row, fields: Fields): void {
    const at = this.placeOf(path) ?? this.rows.length;
    const [old, now] = [this.rows[at], indexedOf(path, row, fields)];
    this.rows[at] = now;
    for (const [key, table] of this.tables) {
      const value = now[key]?.toLowerCase();
      if (value && old?.[key] !== now[key]) table.set(value, [...(table.get(value) ?? []), now]);
    }
    this.places?.set(path, at);
    this.damaged.delete(path);
  }

  expectReads(count: number): void {
    if (count > FEW_FRONT_MATTERS) this.asked = count;
  }

  /** Spares parsing a front matter that is still the same text. */
  fieldsOf(path: string, yaml: string): Fields | undefined {
    const row = this.rows[this.placeOf(path) ?? -1];
    if (!row?.end || ++this.asked <= FEW_FRONT_MATTERS) return undefined;
    try {
      const [text, fields] = JSON.parse(`${this.cache?.frontMatterOf(row)}`);
      return text === yaml ? fields : undefined;
    } catch {
      return undefined;
    }
  }

  private tableOf(key: NameKey): Map<string, Indexed[]> {
    const table = this.tables.get(key) ?? groupBy(this.rows, (row) => row[key]?.toLowerCase() ?? '');
    this.tables.set(key, table);
    return table;
  }

  private placeOf(path: string): number | undefined {
    this.places ??= placesOf(this.rows);
    return this.places.get(path);
  }
}

/** The rows are in the order of an earlier listing, so the one that is asked for is mostly the next. */
function finder(rows: Indexed[]): (path: string) => Indexed | undefined {
  let next = 0;
  let places: Map<string, number> | undefined;
  return (path) => {
    if (rows[next]?.path === path) return rows[next++];
    places ??= placesOf(rows);
    const at = places.get(path);
    if (at === undefined) return undefined;
    next = at + 1;
    return rows[at];
  };
}

function placesOf(rows: Indexed[]): Map<string, number> {
  const places = new Map<string, number>();
  rows.forEach((row, at) => void places.set(row.path, at));
  return places;
}

function indexedOf(path: string, row: Row, fields: Fields): Indexed {
  return {
    path,
    id: row.id,
    ...listedFields(row),
    permalink: textField(fields, 'permalink'),
    isWork: isWork(fields),
    start: 0,
    end: 0,
  };
}
