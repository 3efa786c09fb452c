import { AsyncLocalStorage } from 'node:async_hooks';
import { Disk } from '../base/disk.js';
import { attempt, ifPossible, SyncError } from '../base/errors.js';
import { withLock } from '../base/lock.js';
import { readStored, writeStored } from '../base/stored.js';
import type { AnyWrite, RowSource } from './backend.js';
import { editedText } from './folder/backend.js';
import { parseRowFile } from './folder/row-file.js';
import { type Row, rowOf } from './row.js';
import { type StoredWrite, storedWrite } from './stored-write.js';

/** The user may read the store, and not write to it. */
export class ReadOnlyAccess extends SyncError {
  constructor(problem: string, next: string) {
    super('refused', problem, next);
  }
}

interface Kept {
  /** The refusal that the user has been told of. */
  told?: string | undefined;
  rows: Record<string, { over: string; writes: (StoredWrite & { at: string })[] }>;
}

/** Changes whenever someone claims, hands off, closes or reopens the row. */
function standingOf({ status, sessionId, history }: Row): string {
  return [status, sessionId, history.events.filter(({ kind }) => kind !== 'note').length].join(' ');
}

/**
 * The claims and ticks of a contributor who may not write to the team's PKB. They are laid over the team's rows as
 * those are read, each until the team's row moves on. None is ever sent: the merge closes the row.
 */
export class LocalClaims {
  private readonly disk = new Disk();
  private readonly draft = new AsyncLocalStorage<{ kept: Kept; denial: ReadOnlyAccess }>();
  private stored: Kept | undefined;
  /** Why this run's writes stayed here. */
  private denial: ReadOnlyAccess | undefined;
  private notice: string | undefined;

  constructor(
    private readonly path: string,
    private readonly source: RowSource,
  ) {}

  get ids(): string[] {
    return Object.keys(this.kept.rows);
  }

  /** Set within `keep`. */
  get refusal(): ReadOnlyAccess | undefined {
    return this.draft.getStore()?.denial;
  }

  async over(row: Row): Promise<Row> {
    const { rows } = this.kept;
    const own = Object.hasOwn(rows, row.id) ? rows[row.id] : undefined;
    const whole = own?.over === standingOf(row) && (await this.source.readFile?.(row.id));
    if (!own || !whole) return row;
    let file = parseRowFile(whole.text, whole.name);
    for (const { fields, section, at } of own.writes)
      file = parseRowFile(editedText(file, fields, section, new Date(at)), whole.name);
    return rowOf(row.id, file.fields, file.body);
  }

  /** Runs a transaction that the store has denied, and keeps its writes here, all or none. */
  keep<T>(denial: ReadOnlyAccess, work: () => Promise<T>): Promise<T> {
    return withLock(this.path, async () => {
      const kept = this.read();
      for (const [id, { over }] of Object.entries(kept.rows)) {
        const row = await attempt(() => this.source.get(id));
        if (!(row instanceof SyncError) && (!row || standingOf(row) !== over)) delete kept.rows[id];
      }
      const result = await this.draft.run({ kept, denial }, work);
      writeStored(this.disk, 'localClaims', this.path, kept);
      this.stored = kept;
      return result;
    });
  }

  /** Within `keep`. An edit, or a change to a row that is not the user's work, would only seem to have been made. */
  async write({ id }: Row, write: AnyWrite): Promise<void> {
    const { rows } = this.kept;
    const isOwn = Object.hasOwn(rows, id);
    if (write.kind === 'patch' && write.patch.claimSeen) return;
    const startsWork = write.kind === 'update' ? Boolean(write.change.claim) : write.kind !== 'note';
    const row = write.kind !== 'patch' && (isOwn || startsWork) && (await this.source.get(id));
    if (!row) throw this.refusal;
    const writes = [...((isOwn && rows[id]?.writes) || []), { ...storedWrite(write), at: new Date().toISOString() }];
    rows[id] = { over: standingOf(row), writes };
    this.denial = this.refusal;
  }

  /** Once for a clone, and again if the store gives another reason. */
  warnings(): string[] {
    const problem = this.denial?.problem;
    if (problem !== undefined && problem !== this.kept.told) {
      this.notice = `${problem} So your claims are only local, and others may take the same task. Tick and push as usual: the merge of your pull request marks it done.`;
      this.stored = { ...this.read(), told: problem };
      ifPossible(() => writeStored(this.disk, 'localClaims', this.path, this.kept));
    }
    return this.notice ? [this.notice] : [];
  }

  private get kept(): Kept {
    this.stored ??= this.read();
    return this.draft.getStore()?.kept ?? this.stored;
  }

  /** Damage costs only the local claims. The ticks are in the devlog. */
  private read(): Kept {
    const isWhole = ({ rows }: Kept): boolean =>
      rows instanceof Object && Object.values(rows).every((each) => Array.isArray(each?.writes));
    const kept = readStored(this.disk, 'localClaims', this.path, isWhole);
    return kept === null || kept === 'damaged' ? { rows: {} } : kept;
  }
}
