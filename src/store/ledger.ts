import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { parseStored, writeStored } from '../base/stored.js';
import { isRetriedOnCommit, Ledger, type LedgerData, recordsToPutAway } from '../plan/completion/ledger.js';
import { apply, type LedgerEvent } from '../plan/completion/ledger-events.js';
import { newReceipt } from '../plan/completion/receipt.js';
import { upgradeRecord } from './ledger-v1.js';
import { SettledRecords } from './settled.js';

const EMPTY: LedgerData = { echoes: [], waivers: [], drafts: [], blocked: [] };
const isWhole = (data: LedgerData): boolean =>
  [data.echoes, data.waivers, data.drafts, data.blocked].every((list) => Array.isArray(list) && list.every(Boolean));

/** The only writer of the ledger, which the worktrees of a clone share. */
export class LedgerStore {
  readonly path: string;
  /** Tells the post-commit script, without Node, that an echo waits. */
  private readonly waitingFlag: string;
  private readonly settled: SettledRecords;
  private last: { bytes: Buffer | null; ledger: Ledger; isDamaged: boolean } | undefined;

  constructor(
    private readonly disk: Disk,
    folder: string,
    private readonly worktree: string,
    private readonly now: () => Date,
  ) {
    this.path = join(folder, 'ledger.json');
    this.waitingFlag = join(folder, 'waiting');
    this.settled = new SettledRecords(disk, join(folder, 'settled'), join(folder, 'cache', 'settled-rows'));
  }

  /** A damaged ledger counts as lost, which loses no completion: the devlog says what is owed. */
  read(): Ledger {
    const bytes = this.disk.read(this.path);
    if (!bytes || !this.last?.bytes?.equals(bytes)) {
      const stored = bytes && parseStored(bytes, 'ledger', this.path, isWhole);
      const isDamaged = stored === 'damaged';
      const data = stored === null || isDamaged ? EMPTY : { ...stored, echoes: stored.echoes.map(upgradeRecord) };
      this.last = { bytes, isDamaged, ledger: new Ledger(data, this.worktree, this.settled.reader()) };
    }
    return this.last.ledger;
  }

  isDamaged(): boolean {
    this.read();
    return this.last?.isDamaged === true;
  }

  /** Gives back the ledger as the events leave it. Any call replaces a damaged one. */
  async record(events: LedgerEvent[]): Promise<Ledger> {
    const after = ({ data, older }: Ledger): LedgerData =>
      apply(data, events, { worktree: this.worktree, now: this.now(), newReceipt, older });
    const seen = this.read();
    const planned = after(seen);
    if (planned === seen.data && !this.last?.isDamaged) return seen;
    return this.disk.locked(this.path, () => {
      const latest = this.read();
      const whole = latest === seen ? planned : after(latest);
      // Those first, so that a crash leaves a record in both places rather than in neither.
      const old = new Set(recordsToPutAway(whole));
      this.settled.add([...old]);
      const data = { ...whole, echoes: whole.echoes.filter((record) => !old.has(record)) };
      const waits = data.echoes.some(isRetriedOnCommit);
      if (waits && !this.disk.has(this.waitingFlag)) this.disk.write(this.waitingFlag, '', { durable: false });
      const bytes = writeStored(this.disk, 'ledger', this.path, data, false);
      if (!waits) this.disk.remove(this.waitingFlag);
      this.last = { bytes, isDamaged: false, ledger: new Ledger(data, this.worktree, this.settled.reader()) };
      return this.last.ledger;
    });
  }
}
