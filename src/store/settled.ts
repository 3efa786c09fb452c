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
    const shards = new Map<string, Buffer | null>();
    return (row) => {
      const name = shardOf(row);
      if (!shards.has(name)) shards.set(name, this.disk.read(join(this.folder, name)));
      return linesStarting(`{"row":${JSON.stringify(row)},`, shards.get(name) ?? Buffer.alloc(0)).flatMap((line) => {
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

/** Searched as bytes, since few of a shard's lines are ever wanted. */
function linesStarting(start: string, bytes: Buffer): string[] {
  const lines: string[] = [];
  for (let at = bytes.indexOf(start); at >= 0; at = bytes.indexOf(start, at + 1)) {
    const end = bytes.indexOf(10, at);
    lines.push(bytes.toString('utf8', at, end < 0 ? undefined : end));
  }
  return lines;
}

function shardOf(row: string): string {
  let sum = 0;
  for (let at = 0; at < row.length; at++) sum = (sum * 31 + row.charCodeAt(at)) % 65_521;
  return `${sum % SHARDS}.jsonl`;
}
