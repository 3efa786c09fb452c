import { attempt, SyncError } from '../../base/errors.js';
import type { Pkb } from '../../pkb/pkb.js';
import type { Row } from '../../pkb/row.js';

/** For a report that can do without rows. Each is read once, and one that cannot be read is null. */
export class RowReader {
  private readonly rows = new Map<string, Promise<Row | null>>();
  private readonly failures = new Set<string>();

  constructor(private readonly pkb: Pkb | null) {}

  async get(id: string | null): Promise<Row | null> {
    if (id === null) return null;
    if (!this.rows.has(id)) this.rows.set(id, this.read(id));
    return this.rows.get(id) as Promise<Row | null>;
  }

  /** The nearest epic at or above a row. */
  async epicOf(id: string | null): Promise<Row | null> {
    // Parents may form a ring.
    const seen = new Set<string>();
    for (let row = await this.get(id); row && !seen.has(row.id); row = await this.get(row.parent)) {
      if (row.type === 'epic') return row;
      seen.add(row.id);
    }
    return null;
  }

  warnings(lack: string): string[] {
    return [...this.failures].map((failure) => `${lack} ${failure}`);
  }

  private async read(id: string): Promise<Row | null> {
    const row = await attempt(() => this.pkb?.get(id));
    if (!(row instanceof SyncError)) return row ?? null;
    this.failures.add(row.message);
    return null;
  }
}
