import { join } from 'node:path';
import { groupBy } from '../base/collections.js';
import type { Disk } from '../base/disk.js';
import type { EchoRecord } from '../plan/completion/ledger.js';
import { upgradeRecord } from './ledger-v1.js';

const SHARDS = 64;

/**
 * The ledger's old records, of which a run reads only its own rows'. They save reading
 * every old row again. Each is a line of JSON, and the last for a receipt stands.
 */
export class SettledRecords {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  /** For one reading of the ledger. */
  reader(): (row: string) => EchoRecord[] {
    const shards = new Map<string, Map<string, string[]>>();
    let names: string[] | undefined;
    return (row) => {
      const name = shardOf(row);
      names ??= this.disk.list(this.folder);
      if (!names.includes(name)) return [];
      if (!shards.has(name)) {
        const lines = this.disk.read(join(this.folder, name))?.toString().split('\n') ?? [];
        shards.set(
          name,
          groupBy(lines, (line) => line.slice(0, line.indexOf('",') + 1)),
        );
      }
      return (shards.get(name)?.get(`{"row":${JSON.stringify(row)}`) ?? []).flatMap((line) => {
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
      const path = join(this.folder, name);
      this.disk.write(path, (this.disk.read(path)?.toString() ?? '') + lines.join(''), { durable: false });
    }
  }
}

function shardOf(row: string): string {
  let sum = 0;
  for (let at = 0; at < row.length; at++) sum = (sum * 31 + row.charCodeAt(at)) % 65_521;
  return `${sum % SHARDS}.jsonl`;
}
