import { join } from 'node:path';
import { groupBy } from '../base/collections.js';
import type { Disk } from '../base/disk.js';
import { ifPossible } from '../base/errors.js';
import { readSealed, seal } from '../base/sealed.js';
import type { EchoRecord } from '../plan/completion/ledger.js';
import { upgradeRecord } from './ledger-v1.js';

const SHARDS = 64;
const NAMES = Array.from({ length: SHARDS }, (_, at) => `${at}.jsonl`);
const QUOTED_ROW = /(?<=\{"row":)"(?:[^"\\\n]|\\.)*"(?=,)/g;
/** Past this many, the list of all their rows is read sooner than the shards. */
const FEW_ROWS = 8;

/**
 * The ledger's old records, of which a run reads only its own rows'. They save reading
 * every old row again. Each is a line of JSON, and the last for a receipt stands.
 */
export class SettledRecords {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    /** A file that lists the rows which have a record. */
    private readonly cache: string,
  ) {}

  /** For one reading of the ledger. */
  reader(): (row: string) => EchoRecord[] {
    const shards = new Map<string, string[]>();
    let asked = 0;
    let known: Set<string> | undefined;
    return (row) => {
      const quoted = JSON.stringify(row);
      if (++asked > FEW_ROWS) known ??= this.quotedRows();
      if (known?.has(quoted) === false) return [];
      const [name, start] = [shardOf(row), `{"row":${quoted},`];
      if (!shards.has(name)) shards.set(name, this.textOf(name).split('\n'));
      const lines = shards.get(name)?.filter((line) => line.startsWith(start)) ?? [];
      return lines.flatMap((line) => {
        try {
          return upgradeRecord(JSON.parse(line));
        } catch {
          // A damaged line is as good as lost.
          return [];
        }
      });
    };
  }

  /** Needs the ledger's lock. */
  add(records: EchoRecord[]): void {
    for (const [name, some] of groupBy(records, ({ row }) => shardOf(row))) {
      const lines = some.map(({ row, ...rest }) => `${JSON.stringify({ row, ...rest })}\n`);
      this.disk.write(join(this.folder, name), this.textOf(name) + lines.join(''), { durable: false });
    }
  }

  private textOf(name: string): string {
    return this.disk.read(join(this.folder, name))?.toString() ?? '';
  }

  /** The cache's first line names the versions of the shards that it was made from. */
  private quotedRows(): Set<string> {
    const { disk, folder, cache } = this;
    if (!disk.has(folder)) return new Set();
    const versions = NAMES.map((name) => disk.versionOf(join(folder, name))).join();
    const cached = new Set(readSealed(disk, cache)?.toString().split('\n'));
    if (cached.has(versions)) return cached;
    const rows = NAMES.flatMap((name) => this.textOf(name).match(QUOTED_ROW) ?? []);
    ifPossible(() => disk.write(cache, seal([versions, ...rows].join('\n')), { durable: false }));
    return new Set(rows);
  }
}

function shardOf(row: string): string {
  let sum = 0;
  for (let at = 0; at < row.length; at++) sum = (sum * 31 + row.charCodeAt(at)) % 65_521;
  return NAMES[sum % SHARDS] as string;
}
