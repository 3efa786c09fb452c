import { sep } from 'node:path';
import { attempt, SyncError } from '../../base/errors.js';
import type { Patience } from '../../base/time.js';
import type { AnyWrite, Backend, ListedRow, NewRow, RowList, RowQuery, WholeFile } from '../backend.js';
import type { FolderBackend } from '../folder/backend.js';
import type { Row } from '../row.js';
import { withoutCredentials } from './address.js';
import { Copy, type Project } from './copy.js';
import type { FrontPage } from './front-page.js';
import { Unreached } from './remote.js';
import { GitTransactions } from './transactions.js';

export interface GitBackendOptions {
  patience: Patience;
  dryRun: boolean;
  frontPage?: FrontPage | undefined;
}

/** How long a run that only shows rows waits for news, when it has a copy to show. */
const READER_PATIENCE_MS = 10_000;
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** A folder PKB on a branch of a git remote. A run fetches once, at its first question, unless it starts with a write. */
export class GitBackend implements Backend {
  readonly transactions: GitTransactions;
  oldBecause: SyncError | undefined;
  private acceptsOldCopy = false;
  private copy: Copy | undefined;
  private pushUrlNotice: string | null | undefined;
  private fetched: Promise<Copy> | undefined;

  constructor(
    private readonly location: string,
    private readonly repo: Project,
    private readonly options: GitBackendOptions,
  ) {
    this.transactions = new GitTransactions(async () => {
      const copy = await this.open(true);
      if (this.oldBecause) throw this.oldBecause;
      return copy;
    }, options.patience);
  }

  readFile(id: string): Promise<WholeFile> {
    return this.read((rows) => rows.readFile(id));
  }

  addFile(row: Row, file: WholeFile): Promise<Row | null> {
    return this.commit(`Add ${row.id}`, (rows) => rows.addFile(row, file));
  }

  get(id: string): Promise<Row | null> {
    return this.read((rows) => rows.get(id));
  }

  childIds(row: Row): Promise<string[]> {
    return this.read((rows) => rows.childIds(row));
  }

  glance(ids: string[]): Promise<Map<string, ListedRow>> {
    return this.read((rows) => rows.glance(ids));
  }

  getMany(ids: string[]): Promise<Map<string, Row>> {
    return this.read((rows) => rows.getMany(ids));
  }

  outline(): Promise<Map<string, ListedRow[]>> {
    return this.read((rows) => rows.outline());
  }

  async list(query: RowQuery): Promise<RowList> {
    const { rows, warnings } = await this.read((each) => each.list(query));
    return { rows, warnings: warnings.map((warning) => this.withBranchPaths(warning)) };
  }

  create(row: NewRow): Promise<Row> {
    return this.commit(`Add ${row.id}`, (rows) => rows.create(row));
  }

  write(row: Row, write: AnyWrite): Promise<undefined> {
    return this.commit(subjectOf(row, write), (rows) => rows.write(row, write));
  }

  /** The remote decides between two writers, on one machine too. */
  lockFolder(): null {
    return null;
  }

  fromLastCopy<T>(work: () => Promise<T>): Promise<T> {
    return this.transactions.fromLastCopy(work, () => this.copy);
  }

  acceptOldCopy(): void {
    this.acceptsOldCopy = true;
  }

  warnings(): string[] {
    const last = this.copy?.last;
    if (this.transactions.hasPushed) this.pushUrlNotice ??= this.copy?.takePushUrlNotice();
    if (!this.oldBecause || !last) return this.pushUrlNotice ? [this.pushUrlNotice] : [];
    return [`${this.oldBecause.problem} This is its last copy, from ${ageOf(last.at)} ago.`];
  }

  async close(): Promise<void> {
    await this.fetched?.catch(() => {});
    const { copy } = this;
    this.copy = this.fetched = undefined;
    if (!copy) return;
    try {
      // Not while a commit waits.
      if (this.options.patience.left === Infinity && !this.options.dryRun && !this.oldBecause) {
        await copy.tree.sweep();
        if (this.transactions.hasPushed) await attempt(() => copy.store.git(['gc', '--auto', '--quiet']));
      }
      copy.tree.giveBack();
    } catch {
      // The run's work is done, and a later one sweeps up.
    }
  }

  private open(mayGuess: boolean): Promise<Copy> {
    this.fetched ??= this.fetch(mayGuess && !this.acceptsOldCopy);
    return this.fetched;
  }

  private async fetch(mayGuess: boolean): Promise<Copy> {
    const { patience } = this.options;
    const copy = await Copy.open(this.location, this.repo);
    copy.frontPage = this.options.frontPage;
    this.copy = copy;
    if (mayGuess && (await copy.guess())) return copy;
    const fallback = this.acceptsOldCopy ? copy.last : null;
    const deadline = fallback ? Date.now() + Math.min(patience.left / 2, READER_PATIENCE_MS) : patience.deadline;
    const failure = await attempt(() => copy.update(deadline));
    if (!(failure instanceof SyncError)) return copy;
    if (!fallback || !(failure instanceof Unreached)) throw failure;
    const showing = await attempt(() => copy.checkOut(fallback.text));
    if (showing instanceof SyncError) throw failure;
    this.oldBecause = failure;
    return copy;
  }

  private read<T>(work: (rows: FolderBackend) => Promise<T>): Promise<T> {
    return this.transactions.inTurn(async () => {
      const { rows } = await this.open(this.transactions.guess.mayReadAhead);
      const result = await attempt(() => work(rows));
      if (!(result instanceof SyncError)) return result;
      throw new SyncError(result.kind, this.withBranchPaths(result.problem), this.withBranchPaths(result.next));
    });
  }

  private commit<T>(change: string, work: (rows: FolderBackend) => Promise<T>): Promise<T> {
    return this.transactions.run(async () => {
      const result = await this.read(work);
      this.transactions.describe(change);
      return result;
    });
  }

  /** A damaged file is to be mended on the branch, not in our copy. */
  private withBranchPaths(message: string): string {
    const [files, label] = [this.copy?.tree.files, withoutCredentials(this.location)];
    return files ? message.replaceAll(files + sep, () => `${label}:`).replaceAll(files, () => label) : message;
  }
}

function subjectOf({ id }: Row, write: AnyWrite): string {
  switch (write.kind) {
    case 'complete':
      return `Complete ${id}`;
    case 'release':
      return `Release ${id} as ${write.release.status}`;
    case 'update':
      return `Set ${id} to ${write.change.status}`;
    case 'note':
      return `Add a note to ${id}`;
    case 'patch':
      return write.patch.claimSeen ? `Renew the claim of ${id}` : `Edit ${id}`;
  }
}

function ageOf(date: Date): string {
  const ms = Date.now() - date.getTime();
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? [];
  if (!size) return 'less than a minute';
  const count = Math.floor(ms / size);
  return `${count} ${unit}${count === 1 ? '' : 's'}`;
}
