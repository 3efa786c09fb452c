import { join } from 'node:path';
import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { withLock } from '../base/lock.js';
import type { Patience } from '../base/time.js';
import type {
  AnyWrite,
  Backend,
  Effect,
  Limits,
  ListedRow,
  NewRow,
  RowList,
  RowPatch,
  RowQuery,
  RowSource,
  RowWrite,
  WholeFile,
} from './backend.js';
import { storedFields } from './fields.js';
import { type LocalClaims, ReadOnlyAccess } from './local-claims.js';
import { type Row, rowOf } from './row.js';

export interface PkbOptions {
  /** For messages. Holds no credentials. */
  label: string;
  /** Once it has run out, nothing more is asked. */
  patience: Patience;
  dryRun: boolean;
  local?: LocalClaims | undefined;
}

export function outOfTime(label: string): SyncError {
  return new SyncError(
    'unreachable',
    `The PKB at ${label} took longer than we wait here.`,
    'Run `pkb-sync sync`, which waits longer.',
  );
}

/** The PKB as the rest of the program sees it: any back end, behind the rules that keep writes safe. */
export class Pkb implements RowSource {
  readonly label: string;
  /** The store has been reached in this run. */
  hasAnswered = false;
  private unreachable: SyncError | null = null;
  /** What a dry run would have written. */
  private readonly pretended = new Map<string, Row>();

  constructor(
    private readonly backend: Backend,
    private readonly options: PkbOptions,
  ) {
    this.label = options.label;
  }

  /** Once the store is found unreachable it is not asked again, so one outage costs one timeout. */
  get outage(): SyncError | null {
    return this.unreachable;
  }

  /** Lets a folder start to look for these rows while the caller does other work. */
  expect(ids: string[]): void {
    if (ids.length > 0) this.backend.expect?.(ids);
  }

  /** The same, for a listing or a glance. */
  expectMany(): void {
    this.backend.expectMany?.();
  }

  async get(id: string): Promise<Row | null> {
    const row = this.pretended.get(id) ?? (await this.ask(() => this.read(id)));
    // The row may be newer than the copy.
    if (!row && this.backend.oldBecause) throw this.backend.oldBecause;
    return row;
  }

  /** Throws unless the store answers. */
  async ping(): Promise<void> {
    await (this.backend.ping ? this.ask(async () => this.backend.ping?.()) : this.get('pkb-sync-ping'));
  }

  get readsAtOnce(): number | undefined {
    return this.backend.readsAtOnce;
  }

  /** For work that reads a row for each item. */
  inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
    return mapInParallel(items, work, this.readsAtOnce);
  }

  /** See `Backend.whyMissing`. */
  whyMissing(id: string): string | undefined {
    return this.backend.whyMissing?.(id);
  }

  /** Some of these rows, as a listing has them. The others must be read, which also tells of an outage. */
  async glance(ids: string[]): Promise<Map<string, ListedRow>> {
    const rows = ids.length > 0 && (await attempt(() => this.ask(async () => this.backend.glance?.(ids))));
    if (!(rows instanceof Map)) return new Map();
    for (const id of this.options.local?.ids ?? []) rows.delete(id);
    return rows;
  }

  /** For a run that only shows rows. What decides anything must not call this. */
  acceptOldCopy(): void {
    this.backend.acceptOldCopy?.();
  }

  get limits(): Limits {
    return this.backend.limits ?? {};
  }

  get isOldCopy(): boolean {
    return this.backend.oldBecause !== undefined;
  }

  warnings(): string[] {
    return [...(this.backend.warnings?.() ?? []), ...(this.options.local?.warnings() ?? [])];
  }

  /**
   * Where the store can, the writes in `work` reach it together or not at all, and `work` runs again if someone
   * else wrote first. So whatever records a write goes after it, or in `whenKept`. One inside another joins it.
   */
  transaction<T>(work: () => Promise<T>): Promise<T> {
    const { transactions } = this.backend;
    const { local, dryRun } = this.options;
    if (!transactions || dryRun || local?.refusal) return work();
    return this.ask(() =>
      transactions.run(work).catch((error) => {
        if (!local || !(error instanceof ReadOnlyAccess)) throw error;
        return transactions.run(() => local.keep(error, work));
      }),
    );
  }

  /**
   * Lets `work` decide from the store's last copy, which its first write then tests. It runs again on a fresh copy if that
   * one was old, so up to that write it must keep nothing of what it read.
   */
  fromLastCopy<T>(work: () => Promise<T>): Promise<T> {
    return this.backend.fromLastCopy && !this.options.dryRun ? this.backend.fromLastCopy(work) : work();
  }

  /** Runs `effect` once the store has the writes made so far. Most stores have them already. */
  async whenKept(effect: Effect): Promise<void> {
    await (this.backend.transactions ? this.backend.transactions.whenKept(effect) : effect());
  }

  /** Runs `undo` if the store is sure never to get this transaction's writes. */
  whenDropped(undo: Effect): void {
    this.backend.transactions?.whenDropped(undo);
  }

  async require(id: string): Promise<Row> {
    const row = await this.get(id);
    if (row) return row;
    const why = this.whyMissing(id);
    if (why) throw new SyncError('usage', why, '');
    throw new SyncError('usage', `The PKB at ${this.label} has no task ${id}.`, 'Check the id: letter case counts.');
  }

  async list(query: RowQuery): Promise<RowList> {
    const listing = await this.ask(() => this.backend.list(query));
    for (const id of this.options.local?.ids ?? []) {
      const at = listing.rows.findIndex((row) => row.id === id);
      const row = at < 0 ? null : await this.get(id);
      if (row) listing.rows.splice(at, 1, ...(query.statuses?.includes(row.status) === false ? [] : [row]));
    }
    return listing;
  }

  /** The user's account in the store, where it has one that it will tell. */
  async login(): Promise<string | null> {
    return (await this.backend.login?.().catch(() => null)) ?? null;
  }

  childIds(row: Row): Promise<string[]> {
    return this.ask(() => this.backend.childIds(row));
  }

  /** A read of a row costs no request. */
  get hasRowsAtHand(): boolean {
    return this.backend.outline !== undefined;
  }

  /** For showing. A row that is missing or damaged is left out, and hides no other. */
  async getMany(ids: string[]): Promise<Map<string, Row>> {
    const atOnce = await this.ask(async () => this.backend.getMany?.(ids));
    const { local } = this.options;
    for (const id of local?.ids ?? []) {
      const row = atOnce?.get(id);
      if (row && local) atOnce?.set(id, await local.over(row));
    }
    if (atOnce) return atOnce;
    const found = await mapInParallel(ids, async (id) => {
      const row = await attempt(() => this.get(id));
      if (row instanceof SyncError && row.kind === 'unreachable') throw row;
      return row && !(row instanceof SyncError) ? [[id, row] as const] : [];
    });
    return new Map(found.flat());
  }

  /** By row, its children, where the store can tell that at once. */
  outline(): Promise<Map<string, ListedRow[]> | undefined> {
    return this.ask(async () => this.backend.outline?.());
  }

  /** Every write belongs in here: the row is read afresh and held against our other processes. It is a `transaction`. */
  withRow<T>(id: string, work: (row: Row) => Promise<T>): Promise<T> {
    const fresh = async (): Promise<T> => work(await this.require(id));
    if (this.options.dryRun) return fresh();
    // The server skips names that start with a dot. Two ids that give one name merely take turns.
    const name = `.pkb-sync-${id.replace(/\W/g, '_').slice(-100)}`;
    return this.ask(async () => this.backend.lockFolder()).then((folder) =>
      folder === null ? this.transaction(fresh) : withLock(join(folder, name), fresh, this.options.patience.deadline),
    );
  }

  async create(row: NewRow): Promise<Row> {
    const refusal = this.options.local?.refusal;
    if (refusal)
      throw new SyncError('refused', refusal.problem, 'Write the task as a plain line, for the team to link.');
    if (!this.options.dryRun) return this.ask(() => this.backend.create(row));
    return this.pretend(rowOf(row.id, storedFields({ ...row, status: 'queued' }), ''));
  }

  async readFile(id: string): Promise<WholeFile | null> {
    return (await this.ask(async () => this.backend.readFile?.(id))) ?? null;
  }

  /** Copies a row as its file. Null where either store has no files, or the name is taken. */
  async copyFile(source: Pick<RowSource, 'readFile'>, row: Row): Promise<Row | null> {
    const file = this.backend.addFile && (await source.readFile?.(row.id));
    if (!file) return null;
    return this.options.dryRun
      ? this.pretend(row)
      : ((await this.ask(async () => this.backend.addFile?.(row, file))) ?? null);
  }

  /** Only `changeRow` calls this. Gives back the status that the row has now. */
  writeTransition(row: Row, write: RowWrite): Promise<string> {
    return this.write(row, write);
  }

  /** A closed row can be corrected too. Like every write, it belongs in `withRow`. */
  async patch(row: Row, patch: RowPatch): Promise<void> {
    await this.write(row, { kind: 'patch', patch });
  }

  /** A closed row takes a note too. */
  async note(row: Row, text: string): Promise<void> {
    await this.write(row, { kind: 'note', text });
  }

  close(): Promise<void> {
    return this.backend.close();
  }

  private async write(row: Row, write: AnyWrite): Promise<string> {
    const changes = Object.entries(changesIn(write)).filter(([, value]) => value !== undefined);
    const outcome: Row = { ...row, ...Object.fromEntries(changes) };
    if (this.options.dryRun) return this.pretend(outcome).status;
    if (this.options.local?.refusal) return this.options.local.write(row, write).then(() => outcome.status);
    return (await this.ask(() => this.backend.write(row, write))) ?? outcome.status;
  }

  private async read(id: string): Promise<Row | null> {
    const row = await this.backend.get(id);
    return row && this.options.local ? this.options.local.over(row) : row;
  }

  private pretend(row: Row): Row {
    this.pretended.set(row.id, row);
    return row;
  }

  private async ask<T>(work: () => Promise<T>): Promise<T> {
    if (this.options.patience.left <= 0) this.unreachable ??= outOfTime(this.label);
    if (this.unreachable) throw this.unreachable;
    try {
      const answer = await work();
      this.hasAnswered = true;
      return answer;
    } catch (error) {
      if (error instanceof SyncError && error.kind === 'unreachable') this.unreachable = error;
      throw error;
    }
  }
}

function changesIn(write: AnyWrite): object {
  if (write.kind === 'update') return write.change;
  if (write.kind === 'patch') return write.patch;
  return write.kind === 'note' ? {} : { status: write.kind === 'complete' ? 'done' : write.release.status };
}
