import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Disk } from '../../base/disk.js';
import { SyncError } from '../../base/errors.js';
import { eolOf, slug } from '../../base/text.js';
import { localTime } from '../../base/time.js';
import type {
  Backend,
  ListedRow,
  NewRow,
  Release,
  RowChange,
  RowFiles,
  RowList,
  RowPatch,
  RowQuery,
} from '../backend.js';
import { newBody, patchBody } from '../body.js';
import { changedFields, type FieldChanges, patchedFields } from '../fields.js';
import { completionSection, releaseSection } from '../history/write.js';
import { listField, type Row, textField } from '../row.js';
import { checkRowFits } from '../row-size.js';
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

  readonly files: RowFiles = {
    read: async (id) => {
      const { path, opening, yaml, closing, body } = (await this.existing(id)).file;
      return { name: basename(path), text: opening + yaml + closing + body };
    },
    add: async ({ id, parent, tags, dependsOn }, { name, text }) => {
      this.reader.checkReachable();
      const place = (existsSync(join(this.root, 'tasks')) ? 'tasks/' : '') + name;
      const file = parseRowFile(text, join(this.root, place));
      if (existsSync(file.path)) return null;
      // A copy may gain a tag, and lose its ties to rows that stay behind.
      const differs = (key: string, items: string[]): boolean => listField(file.fields, key).length !== items.length;
      const changes: FieldChanges = {
        ...(differs('tags', tags) && { tags }),
        ...(differs('depends_on', dependsOn) && { depends_on: patchedFields({ dependsOn }).depends_on }),
        ...(parent === null && textField(file.fields, 'parent') !== null && { parent: null }),
      };
      this.save(file.path, Object.keys(changes).length === 0 ? text : editRowFile(file, changes));
      await this.reader.remember(place);
      return (await this.existing(id)).row;
    },
  };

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

  readyIds(): Promise<string[]> {
    return this.reader.readyIds();
  }

  list(query: RowQuery): Promise<RowList> {
    return this.reader.list(query);
  }

  async create({ id, title, type, parent, project, priority, goal, tags, dependsOn }: NewRow): Promise<Row> {
    this.reader.checkReachable();
    const folder = existsSync(join(this.root, 'tasks')) ? 'tasks/' : '';
    const name = `${folder}${[id, slug(title)].filter(Boolean).join('-')}.md`;
    const path = join(this.root, name);
    const { modified, last_modified } = timestamps(new Date());
    const lists = patchedFields({ tags, dependsOn });
    const fields = {
      id,
      title,
      type,
      created: modified,
      modified,
      last_modified,
      status: 'queued',
      priority,
      parent,
      project,
      tags: lists.tags,
      depends_on: lists.depends_on,
    };
    this.save(path, editRowFile(parseRowFile('', path), fields, newBody(title, goal)));
    await this.reader.remember(name);
    return (await this.existing(id)).row;
  }

  complete(row: Row, evidence: string): Promise<void> {
    return this.edit(row, { status: 'done' }, completionSection(evidence));
  }

  update(row: Row, change: RowChange): Promise<void> {
    return this.edit(row, changedFields(change));
  }

  async patch({ id }: Row, patch: RowPatch): Promise<void> {
    const { row, file } = await this.existing(id);
    const changes = patchedFields(patch);
    // The later server's name for it.
    if ('intent' in file.fields) {
      changes.intent = patch.priority;
      if (!('priority' in file.fields)) changes.priority = undefined;
    }
    await this.write(withBody(file, patchBody(file.body, row.title, patch, eolOf(file.opening + file.body))), changes);
  }

  note(row: Row, text: string): Promise<void> {
    return this.edit(row, {}, text);
  }

  async release(row: Row, release: Release): Promise<string> {
    const { status, prUrl, branch } = release;
    const releasedAt = new Date().toISOString().replace(/\.\d+/, '');
    const fields = {
      status,
      released_at: releasedAt,
      release_summary: release.summary,
      session_id: release.sessionId,
      pr_url: prUrl,
      branch,
      follow_up_tasks: release.followUps.length > 0 ? release.followUps : undefined,
    };
    await this.edit(row, fields, releaseSection(release, releasedAt));
    return status;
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

  private async edit(row: Row, changes: FieldChanges, section?: string): Promise<void> {
    await this.write((await this.existing(row.id)).file, changes, section);
  }

  private async write(file: RowFile, changes: FieldChanges, section?: string): Promise<void> {
    const now = new Date();
    const { modified, last_modified } = timestamps(now);
    const times = 'last_modified' in file.fields ? { modified, last_modified } : { modified };
    const stamp = `**${now.toISOString().slice(0, 16).replace('T', ' ')} UTC**`;
    this.save(file.path, editRowFile(file, { ...changes, ...times }, section && `${stamp}\n\n${section}`));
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

function timestamps(now: Date): { modified: string; last_modified: string } {
  const east = -now.getTimezoneOffset();
  const zone = (east < 0 ? '-' : '+') + new Date(Math.abs(east) * 60_000).toISOString().slice(11, 16);
  return { modified: now.toISOString().replace('Z', '+00:00'), last_modified: localTime(now) + zone };
}
