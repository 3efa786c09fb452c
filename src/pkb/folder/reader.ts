import { realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { Disk } from '../../base/disk.js';
import { attempt, SyncError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import type { ListedRow, RowList, RowQuery } from '../backend.js';
import { holdsWords, matches } from '../query.js';
import { listField, type Row, rowOf, textField } from '../row.js';
import { FRONT_PAGE, isFrontPage } from './front-page.js';
import { IgnoreRules } from './ignored.js';
import { IndexCache } from './index-cache.js';
import type { Indexed } from './index-columns.js';
import { Listing } from './listing.js';
import { parseRowFile, type RowFile } from './row-file.js';
import { type DamagedFile, RowIndex } from './row-index.js';

export interface StoredRow {
  row: Row;
  file: RowFile;
}

const stemOf = (path: string): string => basename(path, '.md');
const NAMED_LIKE_A_ROW = /^tasks\/|[-_][0-9a-f]{8}(?![^-_.])/;
const ID_IN_FILE_NAME = /^(?:[a-z0-9_]{1,20}_[a-z0-9]+|[a-z]{1,10}-[a-z0-9]+)(?=-)/;

/** What other rows may call this one in `parent` and `children`, in lower case. The server takes no title there. */
function namesOfFile({ id, path, permalink }: Pick<Indexed, 'id' | 'path' | 'permalink'>): string[] {
  const stem = stemOf(path);
  return [id, stem, ID_IN_FILE_NAME.exec(stem)?.[0], permalink].flatMap((name) => name?.toLowerCase() ?? []);
}

function namesOf({ row, file }: StoredRow): string[] {
  return namesOfFile({ id: row.id, path: file.path, permalink: textField(file.fields, 'permalink') });
}

/** Gives the id of the row that goes by a name, or else the name. */
function idFinder(all: Indexed[]): (name: string) => string {
  const ids = new Set(all.map(({ id }) => id));
  let byName: Map<string, string> | undefined;
  return (name) => {
    if (ids.has(name)) return name;
    byName ??= new Map(all.flatMap((row) => namesOfFile(row).map((each) => [each, row.id])));
    return byName.get(name.toLowerCase()) ?? name;
  };
}

/** The rows, each with its parent's id, by whatever name and from whichever side the two are tied. */
function withParentIds(rows: Indexed[], all: Indexed[]): Indexed[] {
  const idOf = idFinder(all);
  const listing = all.filter(({ children }) => children.length > 0);
  const listedBy = new Map(listing.flatMap(({ id, children }) => children.map((name) => [idOf(name), id])));
  return rows.map((row) => {
    const parent = row.parent === null ? (listedBy.get(row.id) ?? null) : idOf(row.parent);
    return parent === row.parent ? row : { ...row, parent };
  });
}

/** Finds rows in a folder as the server would. The index only finds them: each is read from its file. */
export class FolderReader {
  private readonly disk = new Disk();
  private readonly parsed = new Map<string, { text: string; stored: StoredRow }>();
  private readonly listing: Listing;
  private readonly ignored: IgnoreRules;

  private readonly cache: IndexCache | undefined;
  private indexing: Promise<RowIndex> | undefined;
  private index: RowIndex | undefined;

  /** `cache` is a file that keeps the index between runs. `isPrivate`: only we write in `root`. */
  constructor(
    private readonly root: string,
    cache?: string,
    isPrivate?: boolean,
  ) {
    this.cache = cache === undefined ? undefined : new IndexCache(this.disk, root, cache, isPrivate);
    this.listing = new Listing(root);
    this.ignored = new IgnoreRules(this.disk, root);
  }

  checkReachable(): void {
    let isFolder = false;
    try {
      isFolder = statSync(this.root).isDirectory();
    } catch {}
    if (isFolder) return;
    const next =
      'Bring it back, or name the right place with PKB_SYNC_PKB (in a container) or `git config pkb-sync.pkb`.';
    throw new SyncError('unreachable', `The PKB folder ${this.root} is missing.`, next);
  }

  async find(id: string): Promise<StoredRow | null> {
    const paths = (await this.indexed()).pathsWith('id', [id]);
    const hasId = ({ row }: StoredRow): boolean => row.id === id;
    // A note that is merely named like the row is no rival of one with an id line.
    const found = this.readAll(paths).filter(({ file }) => textField(file.fields, 'id') === id);
    const clash = this.clashOf(found.map(({ row, file }) => ({ id: row.id, path: file.path })));
    if (clash) throw clash;
    if (found[0]) return found[0];
    this.checkReachable();
    // Not found: the row has no id line, or its file is damaged, which reading it now will tell.
    const named = this.listing
      .all()
      .filter((path) => path.includes(id))
      .filter((path) => stemOf(path).startsWith(id) && /^(?:[-_]|$)/.test(stemOf(path).slice(id.length)));
    for (const path of [...paths, ...named]) {
      const stored = this.read(path);
      if (stored && hasId(stored)) return stored;
    }
    return null;
  }

  async childIds({ row, file }: StoredRow): Promise<string[]> {
    const index = await this.indexed();
    // Behind links a row has several file names.
    const files = this.readAll(index.pathsWith('id', [row.id]));
    const names = [{ row, file }, ...files.filter((each) => each.row.id === row.id)].flatMap(namesOf);
    const paths = index.pathsWith('parent', names);
    const children: StoredRow[] = [];
    for (const child of this.readAll(paths)) {
      const parent = textField(child.file.fields, 'parent') ?? '';
      if (!names.includes(parent.toLowerCase())) continue;
      // Where one row's id is another's file name, the server picks either. The id is what was meant.
      if (parent === row.id || ((await this.tryFind(parent))?.row.id ?? row.id) === row.id) children.push(child);
    }
    // A damaged child is named by its file, so that reading it by that name reports the damage.
    const damaged = paths.filter((path) => this.tryRead(path) instanceof SyncError);
    return [
      ...oldestFirst(children).map((child) => child.row.id),
      ...(await Promise.all(listField(file.fields, 'children').map((name) => this.idOf(name)))),
      ...damaged.map(stemOf),
    ];
  }

  /** The id of the row that goes by this name, or else the name. */
  private async idOf(name: string): Promise<string> {
    if (await this.tryFind(name)) return name;
    const folded = name.toLowerCase();
    const index = await this.indexed();
    const paths = [
      ...index.pathsWith('id', [name]),
      ...index.pathsWith('permalink', [name]),
      ...this.listing.visible().filter((path) => stemOf(path).toLowerCase().startsWith(folded)),
    ];
    return this.readAll(paths).find((stored) => namesOf(stored).includes(folded))?.row.id ?? name;
  }

  private tryFind(id: string): Promise<StoredRow | null> {
    return this.find(id).catch(() => null);
  }

  expectMany(): void {
    // If it fails, the next question reports why.
    if (this.cache?.exists) this.indexed().catch(() => {});
  }

  async glance(ids: string[]): Promise<Map<string, ListedRow>> {
    const found = new Map<string, ListedRow>();
    const [wanted, twins] = [new Set(ids), [] as string[]];
    for (const row of (await this.indexed()).rowsWithIds(wanted)) {
      if (wanted.delete(row.id)) found.set(row.id, row);
      else if (found.has(row.id)) twins.push(row.id);
    }
    for (const id of twins) found.delete(id);
    return found;
  }

  async outline(): Promise<Map<string, ListedRow[]>> {
    const { rows } = await this.indexed();
    const [idOf, byId] = [idFinder(rows), new Map(rows.map((row) => [row.id, row]))];
    const outline = groupBy(byId.values(), ({ parent }) => (parent === null ? '' : idOf(parent)));
    for (const { id, children } of rows.filter((row) => row.children.length > 0))
      outline.set(id, [...(outline.get(id) ?? []), ...children.flatMap((name) => byId.get(idOf(name)) ?? [])]);
    return outline;
  }

  async getMany(ids: string[]): Promise<Map<string, Row>> {
    const [index, wanted] = [await this.indexed(), new Set(ids)];
    const paths = index.rowsWithIds(wanted).map(({ path }) => path);
    index.expectReads(paths.length);
    const read = paths.map((path) => this.tryRead(path, false)).filter(isStored);
    return new Map(read.map(({ row }) => [row.id, row]));
  }

  /** By id, relative to the root. */
  async paths(): Promise<Map<string, string>> {
    return new Map((await this.indexed()).rows.map(({ id, path }) => [id, path]));
  }

  async list(query: RowQuery): Promise<RowList> {
    const { words = [] } = query;
    this.checkReachable();
    // Git searches while the files are checked.
    const [inBody, index] = await Promise.all([words.length > 0 ? this.listing.mayHold(words) : null, this.indexed()]);
    const { words: _, ...rest } = query;
    const holdsAll = ({ path, title }: Indexed): boolean => {
      if (holdsWords(title, words)) return true;
      const read = inBody?.has(path) ? this.tryRead(path) : null;
      return isStored(read) && matches(read.row, query);
    };
    const candidates = query.statuses ? index.rowsWithStatus(query.statuses) : index.rows;
    const found = candidates.filter((row) => row.isWork && matches(row, rest) && holdsAll(row));
    const isUnique = new Set(found.map(({ id }) => id)).size === found.length;
    const twins = isUnique ? [] : [...groupBy(found, ({ id }) => id).values()];
    const damaged = [...index.damaged].flatMap(([path, file]) => (mayBeRow(path, file) ? file.fault : []));
    const faults = [await attempt(() => this.listing.all()), ...damaged, ...twins.map((files) => this.clashOf(files))];
    const rows = isUnique ? found : twins.map(([first]) => first as Indexed);
    return {
      rows: query.isForPlanning ? withParentIds(rows, index.rows) : rows,
      warnings: faults.flatMap((fault) => (fault instanceof SyncError ? fault.message : [])),
    };
  }

  /** For a file that this run has written. */
  async remember(path: string): Promise<void> {
    await this.indexed();
    this.tryRead(path);
  }

  private async indexed(): Promise<RowIndex> {
    this.checkReachable();
    const { listing, ignored } = this;
    this.indexing ??= RowIndex.of({ listing, ignored, read: (path) => this.tryRead(path, false) }, this.cache);
    this.index = await this.indexing;
    return this.index;
  }

  /** For files with one id. Links to one file are no clash. */
  private clashOf(files: Pick<Indexed, 'id' | 'path'>[]): SyncError | null {
    const paths = files.map(({ path }) => resolve(this.root, path));
    if (paths.length < 2 || new Set(paths.map((path) => realpathSync(path))).size < 2) return null;
    return new SyncError(
      'unreadable',
      `${paths.join(' and ')} both have the id ${files[0]?.id}.`,
      'Remove one, or give it another id.',
    );
  }

  /** Always from the disk. Only the parsing is spared where the text is the same. */
  private read(relativePath: string, keeps = true): StoredRow | null {
    if (this.ignored.ignores(relativePath)) return null;
    const path = `${this.root}/${relativePath}`;
    const text = this.disk.readText(path, path, true);
    if (text === null || (relativePath === FRONT_PAGE && isFrontPage(text))) return null;
    const known = this.parsed.get(path);
    if (known?.text === text) return known.stored;
    const file = parseRowFile(text, path, (yaml) => this.index?.fieldsOf(relativePath, yaml));
    const fields = { title: stemOf(path), ...file.fields };
    const stored = { file, row: rowOf(textField(file.fields, 'id') ?? stemOf(path), fields, file.body) };
    if (keeps) this.parsed.set(path, { text, stored });
    this.index?.note(relativePath, stored.row, file.fields);
    return stored;
  }

  private tryRead(path: string, keeps = true): StoredRow | SyncError | null {
    try {
      return this.read(path, keeps);
    } catch (error) {
      if (error instanceof SyncError) return error;
      throw error;
    }
  }

  /** Passes over damaged files, so that they hide no other row. */
  private readAll(paths: string[]): StoredRow[] {
    return paths.map((path) => this.tryRead(path)).filter(isStored);
  }
}

/** A damaged note is no business of a listing. */
function mayBeRow(path: string, { lines }: DamagedFile): boolean {
  return NAMED_LIKE_A_ROW.test(path) || (lines?.some(([key]) => key === 'status' || key === 'type') ?? true);
}

function isStored(read: StoredRow | SyncError | null): read is StoredRow {
  return read !== null && !(read instanceof SyncError);
}

function oldestFirst(rows: StoredRow[]): StoredRow[] {
  const created = ({ file }: StoredRow): string => textField(file.fields, 'created') ?? '';
  return rows.toSorted((a, b) => compareText(created(a), created(b)));
}
