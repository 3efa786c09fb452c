import {
  type Decision,
  type EchoRecord,
  type FindingId,
  hasFreeReceipt,
  isSettled,
  isWaiting,
  Ledger,
  type LedgerData,
  mayLand,
} from './ledger.js';

/** A tick as the ledger knows it. */
export interface Tick {
  row: string;
  title: string;
  /** Its entry's. Null while the task is in todo.md. */
  receipt: string | null;
  receipts?: string[];
}

/** Where ticks were read. */
export interface Origin {
  /** Null for the work tree. */
  commit: string | null;
  branch: string | null;
}

export type LedgerEvent =
  /** Before the PKB is contacted, so that a failed echo is retried. */
  | { type: 'seen'; tick: Tick; origin: Origin }
  | { type: 'answered'; tick: Tick; decision: Decision }
  /** As `answered`, for a tick that is on the trunk. It may be a teammate's, so it makes no debt. */
  | { type: 'landed'; tick: Tick; decision: Decision }
  /** `release` has given the row this status. `isUnchanged`: it had that before this run. */
  | { type: 'released'; row: string; receipt: string; status: string; isTicked: boolean; isUnchanged: boolean }
  /** The row is open again on purpose, so its old ticks count no more. One that is still in todo.md keeps its receipt. */
  | { type: 'reopened'; row: string; keepsTick?: boolean }
  /** A push found that the tick which closed the row no longer does. */
  | { type: 'outdated'; row: string }
  | { type: 'unbound'; row: string }
  /** The tick seems gone. */
  | { type: 'missed'; row: string; receipt: string }
  | { type: 'waived'; finding: FindingId; reason: string }
  | { type: 'blocked'; findings: FindingId[] }
  | { type: 'drafted'; key: string; id: string }
  | { type: 'created'; key: string };

export interface Moment {
  worktree: string;
  now: Date;
  newReceipt(): string;
  older?: Ledger['older'];
}

/** The only place that changes a ledger. Gives back the same object when the events change nothing. */
export function apply(data: LedgerData, events: LedgerEvent[], moment: Moment): LedgerData {
  const next = new NextLedger(data, moment);
  for (const event of events) next.apply(event);
  return next.isChanged ? next.result : data;
}

type RecordChange = { [Key in keyof EchoRecord]?: EchoRecord[Key] | undefined };

/** A copy that shares each record with the original until that record changes. */
class NextLedger extends Ledger {
  isChanged = false;
  /** Where each record stands in `echoes`, so that many changes need no search each. */
  private places: Map<EchoRecord, number> | undefined;

  constructor(
    data: LedgerData,
    private readonly moment: Moment,
  ) {
    super({ ...data, echoes: [...data.echoes] }, moment.worktree, moment.older);
  }

  get result(): LedgerData {
    return { ...this.data, drafts: [...this.drafts].map(([key, id]) => ({ key, id })) };
  }

  apply(event: LedgerEvent): void {
    const { waivers, blocked } = this.data;
    switch (event.type) {
      case 'seen': {
        const { tick, origin } = event;
        const record = this.recordFor(tick) ?? this.add(tick, origin.branch);
        // A teammate's tick that was settled long ago is not the work of a commit that brings it back.
        const lacksCommit = !record.commit && (hasFreeReceipt(record) || !isSettled(record.outcome));
        this.change(record, {
          dormant: undefined,
          ...(origin.commit !== null && lacksCommit && { commit: origin.commit, branch: origin.branch }),
          ...(origin.commit !== null && tick.receipt !== null && { spent: true }),
        });
        break;
      }
      case 'answered': {
        const { outcome } = event.decision;
        const record = this.recordFor(event.tick);
        if (record) this.noteBareTick(this.answer(record, event.decision));
        // An old entry that nobody here asked to echo starts waiting only once its row is known to be ours.
        else if (outcome !== 'no-row' && outcome !== 'failed' && outcome !== 'unverified')
          this.answer(this.change(this.add(event.tick, null), { spent: true }), event.decision);
        break;
      }
      case 'landed': {
        const { outcome, detail } = event.decision;
        const record = this.recordFor(event.tick);
        if (!record && outcome === 'no-row') break;
        const isDebt = record !== undefined && isWaiting(record.outcome);
        const isFinal = isSettled(outcome) || isDebt || outcome === 'no-row';
        const found = record ?? this.change(this.add(event.tick, null), { spent: true });
        if (isFinal) this.answer(found, event.decision);
        else if (!record || mayLand(record)) this.change(found, { outcome: 'merged', status: undefined, detail });
        break;
      }
      case 'released': {
        const { status, isTicked, isUnchanged } = event;
        const record = this.recordFor(event);
        if (!record || (isUnchanged && isSettled(record.outcome))) break;
        const decision: Decision =
          status === 'done'
            ? { outcome: 'completed', closedRow: isTicked && !isUnchanged }
            : { outcome: status === 'cancelled' ? status : 'handed-off', status };
        // Work that was handed back unfinished is still to be ticked, and that tick must be echoed.
        const isUnfinished = !isTicked && (status === 'partial' || status === 'blocked');
        const answered = this.change(this.answer(record, decision), isUnfinished ? { spent: true } : {});
        if (isTicked) this.noteBareTick(answered);
        break;
      }
      case 'reopened':
        this.endWaivers(({ kind, pkbId }) => kind === 'unverified' && pkbId === event.row);
        for (const record of this.recordsOf(event.row)) {
          const retired = { spent: true, ...(!isSettled(record.outcome) && { dormant: true }) };
          this.change(record, {
            closedRow: false,
            ...(!event.keepsTick && retired),
            ...(mayLand(record) && !event.keepsTick && { outcome: 'reopened', status: undefined }),
          });
        }
        break;
      case 'outdated':
        for (const record of this.recordsOf(event.row))
          if (record.closedRow) this.change(record, { closedRow: false, spent: true });
        break;
      case 'unbound':
        for (const record of this.recordsOf(event.row))
          if (isWaiting(record.outcome)) this.answer(record, { outcome: 'unsent' });
        break;
      case 'missed': {
        const record = this.recordFor(event);
        if (record && !isSettled(record.outcome)) this.change(record, { dormant: true });
        break;
      }
      case 'waived': {
        const { kind, pkbId, stamp } = event.finding;
        const waiver = { kind, pkbId, stamp, reason: event.reason, since: this.moment.now.toISOString() };
        if (!this.isWaived(waiver)) this.set('waivers', [...waivers, waiver]);
        break;
      }
      case 'blocked':
        if (event.findings.length + blocked.length > 0)
          this.set(
            'blocked',
            event.findings.map(({ kind, pkbId, stamp }) => ({ kind, pkbId, stamp })),
          );
        break;
      case 'drafted':
        if (this.drafts.has(event.key)) break;
        this.drafts.set(event.key, event.id);
        this.isChanged = true;
        break;
      case 'created':
        if (this.drafts.delete(event.key)) this.isChanged = true;
        break;
    }
  }

  private answer(record: EchoRecord, { outcome, status, cause, detail, closedRow }: Decision): EchoRecord {
    // Another worktree may have settled it while we waited. And a row that holds no receipt is known only from here.
    const isKept = !isSettled(outcome) || (outcome === 'reopened' && !mayLand(record));
    if (isSettled(record.outcome) && isKept) return record;
    if (!isSettled(outcome)) return this.change(record, { outcome, cause, detail });
    this.endWaivers(({ pkbId, stamp }) => pkbId === record.row && stamp === 'done');
    return this.change(record, { outcome, status, cause, detail, closedRow: closedRow ?? record.closedRow });
  }

  private noteBareTick(record: EchoRecord): void {
    if (mayLand(record) && hasFreeReceipt(record) && !record.commit) this.change(record, { wasTicked: true });
  }

  private endWaivers(isOver: (waiver: FindingId) => boolean): void {
    const waivers = this.data.waivers.filter((waiver) => !isOver(waiver));
    if (waivers.length < this.data.waivers.length) this.set('waivers', waivers);
  }

  private add({ row, receipt, title }: Tick, branch: string | null): EchoRecord {
    const { worktree, now, newReceipt } = this.moment;
    const since = now.toISOString();
    const record: EchoRecord = {
      row,
      receipt: receipt ?? newReceipt(),
      title,
      branch,
      outcome: 'unsent',
      worktree,
      since,
    };
    this.places?.set(record, this.data.echoes.length);
    this.data.echoes.push(record);
    this.byRow.set(row, [...this.recordsOf(row), record]);
    this.isChanged = true;
    return record;
  }

  private change(record: EchoRecord, change: RecordChange): EchoRecord {
    if (Object.entries(change).every(([key, value]) => record[key as keyof EchoRecord] === value)) return record;
    const kept = Object.entries({ ...record, ...change }).filter(([, value]) => value !== undefined);
    const changed = Object.fromEntries(kept) as unknown as EchoRecord;
    this.places ??= new Map(this.data.echoes.map((each, at) => [each, at]));
    // One that was put away comes back.
    const at = this.places.get(record) ?? this.data.echoes.length;
    this.data.echoes[at] = changed;
    this.places.set(changed, at);
    this.byRow.set(
      record.row,
      this.recordsOf(record.row).map((each) => (each === record ? changed : each)),
    );
    this.isChanged = true;
    return changed;
  }

  private set<Key extends 'waivers' | 'blocked'>(key: Key, list: LedgerData[Key]): void {
    this.data[key] = list;
    this.isChanged = true;
  }
}
