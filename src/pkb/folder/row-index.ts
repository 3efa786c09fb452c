import { SyncError } from '../../base/errors.js';
import { endFrugality } from '../../base/frugal.js';
import { isWork } from '../query.js';
import { type Fields, listField, type Row, textField } from '../row.js';
import type { IgnoreRules } from './ignored.js';
import { type FreshRow, type IndexCache, stampOf } from './index-cache.js';
import type { Indexed } from './index-columns.js';
import type { Listing } from './listing.js';
import type { RowFile } from './row-file.js';

/** With fewer files to read afresh, that is cheaper than writing the cache. */
const WORTH_SAVING = { atFirst: 100, again: 20 };
/** Up to this many front matters are parsed sooner than the cached ones are read. */
const FEW_FRONT_MATTERS = 3;

export interface IndexSource {
  listing: Listing;
  ignored: IgnoreRules;
  read(path: string): { row: Row; file: RowFile } | SyncError | null;
}

/** Every file of a PKB at one moment. Only those that have changed since they were cached are read. */
export class RowIndex {
  readonly rows: Indexed[] = [];
  readonly damaged = new Map<string, SyncError>();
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
      const stamp = cache && !listing.isLink(path) ? stampOf(`${listing.root}/${path}`) : null;
      if (fresh.size === WORTH_SAVING.atFirst) endFrugality();
      const found = read(path);
      if (found instanceof SyncError) index.damaged.set(path, found);
      else if (found) {
        const { yaml, fields } = found.file;
        const row = indexedOf(path, found.row, fields);
        index.rows.push(row);
        if (stamp !== null) fresh.set(row, { stamp, frontMatter: JSON.stringify([yaml, fields]) });
      }
    }
    if (fresh.size >= WORTH_SAVING[cached.length > 0 ? 'again' : 'atFirst'])
      await cache?.save(index.rows, fresh, rules);
    return index;
  }

  /** For a file that this run has read since. */
  note(path: string, row: Row, fields: Fields): void {
    const at = this.placeOf(path) ?? this.rows.length;
    this.rows[at] = indexedOf(path, row, fields);
    this.places?.set(path, at);
    this.damaged.delete(path);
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
    title: row.title,
    type: row.type,
    status: row.status,
    priority: row.priority,
    parent: row.parent,
    dependsOn: row.dependsOn,
    tags: row.tags,
    modified: row.modified,
    isWork: isWork(fields),
    blocks: listField(fields, 'blocks'),
    due: textField(fields, 'due') ?? '9999',
    created: textField(fields, 'created') ?? '',
    start: 0,
    end: 0,
  };
}
