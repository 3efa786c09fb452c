import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Disk } from '../../base/disk.js';
import { SyncError } from '../../base/errors.js';
import { eolOf } from '../../base/text.js';
import type { AnyWrite, Backend, ListedRow, NewRow, RowList, RowQuery, WholeFile } from '../backend.js';
import { patchBody } from '../body.js';
import { type FieldChanges, storedFields } from '../fields.js';
import { listField, type Row, textField } from '../row.js';
import { checkRowFits } from '../row-size.js';
import { patchStillDue, storedWrite } from '../stored-write.js';
import { newRowFile, timestamps } from './new-file.js';
import { FolderReader, type StoredRow } from './reader.js';
import { editRowFile, parseRowFile, type RowFile, withBody } from './row-file.js';

/** A PKB in the files of `nicsuzor/mem`, which that program can open too. */
export class FolderBackend implements Backend {
  private readonly reader: FolderReader;

  constructor(
    private readonly root: string,
    private readonly disk = new Disk(),
    cache?: string,
    isPrivate?: boolean,
  ) {
    this.reader = new FolderReader(root, cache, isPrivate);
  }

  async readFile(id: string): Promise<WholeFile> {
    const { path, opening, yaml, closing, body } = (await this.existing(id)).file;
    return { name: basename(path), text: opening + yaml + closing + body };
  }

  async addFile({ id, parent, tags, dependsOn }: Row, { name, text }: WholeFile): Promise<Row | null> {
    this.reader.checkReachable();
    const place = (existsSync(join(this.root, 'tasks')) ? 'tasks/' : '') + name;
    const file = parseRowFile(text, join(this.root, place));
    if (existsSync(file.path)) return null;
    // A copy may gain a tag, and lose its ties to rows that stay behind.
    const differs = (key: string, items: string[]): boolean => listField(file.fields, key).length !== items.length;
    const changes: FieldChanges = {
      ...(differs('tags', tags) && { tags }),
      ...(differs('depends_on', dependsOn) && storedFields({ dependsOn })),
      ...(parent === null && textField(file.fields, 'parent') !== null && { parent: null }),
    };
    this.save(file.path, Object.keys(changes).length === 0 ? text : editRowFile(file, changes));
    await this.reader.remember(place);
    return (await this.existing(id)).row;
  }

  async get(id: string): Promise<Row | null> {
    return (await this.reader.find(id))?.row ?? null;
  }

  async childIds(row: Row): Promise<string[]> {
    const stored = await this.reader.find(row.id);
    return stored ? this.reader.childIds(stored) : [];
  }

  glance(ids: string[]): Promise<Map<string, ListedRow>> {
    return this.reader.glance(ids);
  }

  outline(): Promise<Map<string, ListedRow[]>> {
    return this.reader.outline();
  }

  getMany(ids: string[]): Promise<Map<string, Row>> {
    return this.reader.getMany(ids);
  }

  paths(): Promise<Map<string, string>> {
    return this.reader.paths();
  }

  list(query: RowQuery): Promise<RowList> {
    return this.reader.list(query);
  }

  async create(row: NewRow): Promise<Row> {
    this.reader.checkReachable();
    const file = newRowFile(row, new Date());
    const name = (existsSync(join(this.root, 'tasks')) ? 'tasks/' : '') + file.name;
    this.save(join(this.root, name), file.text);
    await this.reader.remember(name);
    return (await this.existing(row.id)).row;
  }

  async write(seen: Row, write: AnyWrite): Promise<undefined> {
    const { row, file } = await this.existing(seen.id);
    if (write.kind !== 'patch') {
      const { fields, section } = storedWrite(write);
      return void (await this.edit(file, fields, section));
    }
    const patch = patchStillDue(write.patch, seen, row);
    if (!patch) return;
    const { fields } = storedWrite({ ...write, patch });
    // The later server's name for it.
    if ('intent' in file.fields) {
      fields.intent = patch.priority;
      if (!('priority' in file.fields)) fields.priority = undefined;
    }
    await this.edit(withBody(file, patchBody(file.body, row.title, patch, eolOf(file.opening + file.body))), fields);
  }

  expect(): void {
    this.reader.expectMany();
  }

  expectMany(): void {
    this.reader.expectMany();
  }

  /** In the PKB itself, so that a lock holds across clones. */
  lockFolder(): string {
    this.reader.checkReachable();
    return this.root;
  }

  async close(): Promise<void> {}

  private async edit(file: RowFile, changes: FieldChanges, section?: string): Promise<void> {
    this.save(file.path, editedText(file, changes, section, new Date()));
    await this.reader.remember(file.path.slice(this.root.length + 1));
  }

  private save(path: string, text: string): void {
    checkRowFits(Buffer.byteLength(text), path);
    this.disk.write(path, text);
  }

  private async existing(id: string): Promise<StoredRow> {
    const stored = await this.reader.find(id);
    if (stored) return stored;
    throw new SyncError(
      'refused',
      `The file of ${id} is gone from ${this.root}, or ignored there.`,
      'Check that folder.',
    );
  }
}

export function editedText(file: RowFile, changes: FieldChanges, section: string | undefined, now: Date): string {
  const { modified, last_modified } = timestamps(now);
  const times = 'last_modified' in file.fields ? { modified, last_modified } : { modified };
  const stamp = `**${now.toISOString().slice(0, 16).replace('T', ' ')} UTC**`;
  return editRowFile(file, { ...changes, ...times }, section && `${stamp}\n\n${section}`);
}
