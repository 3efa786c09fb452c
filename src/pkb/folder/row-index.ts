import { groupBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import { listedFields } from '../fields.js';
import { isWork } from '../query.js';
import { type Fields, type Row, textField } from '../row.js';
import { plainLinesOf } from './damaged-row.js';
import type { IgnoreRules } from './ignored.js';
import type { FreshRow, IndexCache } from './index-cache.js';
import { type Indexed, PackedRows } from './index-columns.js';
import type { Listing } from './listing.js';
import type { RowFile } from './row-file.js';

/** With fewer files to read afresh, that is cheaper than writing the cache. */
const WORTH_SAVING = 20;
/** Up to this many front matters are parsed sooner than the cached ones are read. */
const FEW_FRONT_MATTERS = 3;

/** Up to this many look-ups, a pass over the rows for each is cheaper than a table of them. */
const FEW_LOOK_UPS = 100;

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
  /** Each row, or its place in `packed` until it is needed. */
  private readonly slots: (Indexed | number)[] = [];
  private readonly paths: string[] = [];
  /** By path, the rows that this run has read from their files. */
  private readonly read = new Map<string, Indexed>();
  readonly damaged = new Map<string, DamagedFile>();
  /** The places of rows, by key and then by its value in lower case. */
  private readonly tables = new Map<NameKey, Map<string, number[]>>();
  private lookUps = 0;
  private places: Map<string, number> | undefined;
  private placesAsked = 0;
  private asked = 0;

  private constructor(
    private readonly cache: IndexCache | undefined,
    private readonly packed: PackedRows,
    private readonly changed: Set<string>,
  ) {}

  static async of({ listing, ignored, read }: IndexSource, cache?: IndexCache): Promise<RowIndex> {
    const {
      packed = new PackedRows(),
      changed = new Set<string>(),
      rules: oldRules,
    } = (await cache?.read(() => listing.visible())) ?? {};
    const index = new RowIndex(cache, packed, changed);
    const rules = ignored.summary(listing.folders());
    const cachedAt = finder(packed);
    const fresh = new Map<Indexed, FreshRow>();
    for (const path of listing.visible()) {
      const old = cachedAt(path);
      if ((old === undefined || rules !== oldRules) && ignored.ignores(path)) continue;
      if (old !== undefined && !changed.has(path)) {
        index.add(path, old);
        continue;
      }
      // A link's own stamp says nothing of the file behind it.
      const stamp = cache && !listing.isLink(path) ? cache.stampOf(path) : null;
      const found = read(path);
      if (found instanceof SyncError)
        index.damaged.set(path, { fault: found, lines: plainLinesOf(`${listing.root}/${path}`) });
      else if (found) {
        const { yaml, fields } = found.file;
        const row = indexedOf(path, found.row, fields);
        index.add(path, row);
        index.read.set(path, row);
        if (stamp !== null) fresh.set(row, { stamp, frontMatter: JSON.stringify([yaml, fields]) });
      }
    }
    if (fresh.size >= WORTH_SAVING) await cache?.save(index.rows, fresh, rules);
    return index;
  }

  get rows(): Indexed[] {
    for (let at = 0; at < this.slots.length; at++) this.rowAt(at);
    return this.slots as Indexed[];
  }

  /** In the order of the files, with each twin. */
  rowsWithIds(ids: Set<string>): Indexed[] {
    return this.rowsWhere((slot) => ids.has(typeof slot === 'number' ? this.packed.textAt('id', slot) : slot.id));
  }

  rowsWithStatus(statuses: readonly string[]): Indexed[] {
    return this.rowsWhere((slot) =>
      statuses.includes((typeof slot === 'number' ? this.packed.shapeAt(slot) : slot).status),
    );
  }

  /** The files that may give one of the values for the key, in any letter case. Read them to be sure. */
  pathsWith(key: NameKey, values: string[]): string[] {
    const wanted = values.filter(Boolean).map((value) => value.toLowerCase());
    const isFew = ++this.lookUps <= FEW_LOOK_UPS && this.read.size <= FEW_LOOK_UPS;
    const paths = wanted.flatMap((value) =>
      isFew ? this.search(key, value) : (this.tableOf(key).get(value) ?? []).map((at) => this.paths[at] as string),
    );
    const damaged = [...this.damaged].flatMap(([path, { lines }]) =>
      lines?.some(([name, value]) => name === key && wanted.includes(value.toLowerCase())) ? path : [],
    );
    return [...new Set([...paths, ...damaged])].sort(compareText);
  }

  /** For a file that this run has read since. */
  note(path: string, row: Row, fields: Fields): void {
    const [at, now] = [this.placeOf(path) ?? this.slots.length, indexedOf(path, row, fields)];
    for (const [key, table] of this.tables) {
      const value = now[key]?.toLowerCase();
      if (value && this.valueAt(at, key) !== now[key]) table.set(value, [...(table.get(value) ?? []), at]);
    }
    [this.slots[at], this.paths[at]] = [now, path];
    this.read.set(path, now);
    this.places?.set(path, at);
    this.damaged.delete(path);
  }

  expectReads(count: number): void {
    if (count > FEW_FRONT_MATTERS) this.asked = count;
  }

  /** Spares parsing a front matter that is still the same text. */
  fieldsOf(path: string, yaml: string): Fields | undefined {
    const slot = this.slots[this.placeOf(path) ?? -1];
    const row = typeof slot === 'number' ? this.packed.spanAt(slot) : slot;
    if (!row?.end || ++this.asked <= FEW_FRONT_MATTERS) return undefined;
    try {
      const [text, fields] = JSON.parse(`${this.cache?.frontMatterOf(row)}`);
      return text === yaml ? fields : undefined;
    } catch {
      return undefined;
    }
  }

  private add(path: string, slot: Indexed | number): void {
    this.paths.push(path);
    this.slots.push(slot);
  }

  private rowAt(at: number): Indexed {
    const slot = this.slots[at];
    if (typeof slot === 'number') this.slots[at] = this.packed.rowAt(slot, this.paths[at] as string);
    return this.slots[at] as Indexed;
  }

  private valueAt(at: number, key: NameKey): string {
    const slot = this.slots[at];
    return (typeof slot === 'number' ? this.packed.textAt(key, slot) : slot?.[key]) ?? '';
  }

  private rowsWhere(isWanted: (slot: Indexed | number) => boolean): Indexed[] {
    const rows: Indexed[] = [];
    this.slots.forEach((slot, at) => void (isWanted(slot) && rows.push(this.rowAt(at))));
    return rows;
  }

  private search(key: NameKey, value: string): string[] {
    return [
      ...this.packed.pathsWith(key, value).filter((path) => !this.changed.has(path)),
      ...[...this.read.values()].filter((row) => row[key]?.toLowerCase() === value).map(({ path }) => path),
    ];
  }

  private tableOf(key: NameKey): Map<string, number[]> {
    const table = this.tables.get(key) ?? groupBy(this.slots.keys(), (at) => this.valueAt(at, key).toLowerCase());
    this.tables.set(key, table);
    return table;
  }

  private placeOf(path: string): number | undefined {
    if (++this.placesAsked > FEW_LOOK_UPS) this.places ??= placesOf(this.paths);
    const at = this.places ? this.places.get(path) : this.paths.indexOf(path);
    return at === -1 ? undefined : at;
  }
}

/** The paths are in the order of an earlier listing, so the one that is asked for is mostly the next. */
function finder(packed: PackedRows): (path: string) => number | undefined {
  let next = 0;
  let places: Map<string, number> | undefined;
  return (path) => {
    if (next < packed.count && packed.textAt('path', next) === path) return next++;
    places ??= placesOf(Array.from({ length: packed.count }, (_, at) => packed.textAt('path', at)));
    const at = places.get(path);
    if (at !== undefined) next = at + 1;
    return at;
  };
}

function placesOf(paths: string[]): Map<string, number> {
  const places = new Map<string, number>();
  paths.forEach((path, at) => void places.set(path, at));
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
