import { join } from 'node:path';
import { groupBy } from '../base/collections.js';
import type { Disk } from '../base/disk.js';
import type { EchoRecord } from '../plan/completion/ledger.js';
import { upgradeRecord } from './ledger-v1.js';

const SHARDS = 64;
const LINE_START = /\{"row":"(?:[^"\\\n]|\\.)*",/g;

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
    const shards = new Map<string, { text: string; starts: Set<string> }>();
    return (row) => {
      const [name, start] = [shardOf(row), `{"row":${JSON.stringify(row)},`];
      let shard = shards.get(name);
      if (!shard) {
        const text = this.disk.read(join(this.folder, name))?.toString() ?? '';
        shard = { text, starts: new Set(text.match(LINE_START)) };
        shards.set(name, shard);
      }
      // Most rows that are asked for have no record, so a shard is seldom split into lines.
      const lines = shard.starts.has(start) ? shard.text.split('\n').filter((line) => line.startsWith(start)) : [];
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
