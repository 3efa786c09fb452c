import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, SyncError } from '../../base/errors.js';
import { randomHex } from '../../base/ids.js';
import type { Patience } from '../../base/time.js';
import type { Effect, Transactions } from '../backend.js';
import type { Copy } from './copy.js';
import { Guess } from './guess.js';

/** One try at a transaction. */
interface Draft {
  changes: string[];
  effects: Effect[];
  undos: Effect[];
}

/** Each rejection means that someone else got through, so only a very busy branch takes this many. */
const MOST_TRIES = 100;
/** When the tip stays where it was, the branch's lock on the remote was probably left by a crash. */
const MOST_TRIES_AT_ONE_TIP = 5;
const LONGEST_PAUSE_MS = 3000;

/** Decide, commit, push; and when the push is rejected, decide again from the new tip. */
export class GitTransactions implements Transactions {
  hasPushed = false;
  readonly guess: Guess;
  private readonly current = new AsyncLocalStorage<Draft>();
  private queue: Promise<unknown> = Promise.resolve();
  /** The files could not be put back after a failed try. */
  private spoiled: SyncError | undefined;

  constructor(
    private readonly liveCopy: () => Promise<Copy>,
    private readonly patience: Patience,
  ) {
    this.guess = new Guess(patience);
  }

  /** After this, the files may not be what the remote has. */
  private get outage(): SyncError | undefined {
    return this.spoiled ?? this.guess.outage;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.current.getStore()) return work();
    const [result, effects] = await this.inTurn(async () => this.untilKept(await this.liveCopy(), work));
    const failures: unknown[] = [];
    // The remote has all the writes, so one effect that fails must not cost the others.
    for (const effect of effects) failures.push(await attempt(effect));
    const failure = failures.find((each) => each instanceof SyncError);
    if (failure) throw failure;
    return result;
  }

  /** `copy` gives the run's copy, if `work` has opened one. */
  fromLastCopy<T>(work: () => Promise<T>, copy: () => Copy | undefined): Promise<T> {
    return this.guess.readAhead(work, () => (this.outage ? undefined : copy()));
  }

  async whenKept(effect: Effect): Promise<void> {
    const draft = this.current.getStore();
    if (draft) draft.effects.push(effect);
    else await effect();
  }

  whenDropped(undo: Effect): void {
    this.current.getStore()?.undos.unshift(undo);
  }

  /** For the commit's message. */
  describe(change: string): void {
    this.current.getStore()?.changes.push(change);
  }

  /** Only a transaction's own work may see what it has not pushed yet. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.current.getStore()) return work();
    const result = this.queue.then(() => (this.outage ? Promise.reject(this.outage) : work()));
    this.queue = result.catch(() => {});
    return result;
  }

  /** The first try starts from the run's one fetch, or from the last copy. If that is old by now, the push says so. */
  private async untilKept<T>(copy: Copy, work: () => Promise<T>): Promise<[T, Effect[]]> {
    const { guess } = this;
    const checkReads = guess.watchReads(copy);
    for (let tries = 1, triesHere = 1; ; tries++) {
      checkReads();
      const [draft, base, start] = [{ changes: [], effects: [], undos: [] } as Draft, copy.tip, Date.now()];
      let fate: 'kept' | 'dropped' | 'unknown' = 'dropped';
      try {
        const result = await this.current.run(draft, work);
        const commit = copy.tree.isChanged ? await attempt(() => copy.commit(messageOf(draft.changes))) : null;
        const { deadline } = this.patience;
        if (commit instanceof SyncError) {
          if (!(await copy.mend(commit, deadline))) throw commit;
          await guess.fetch(copy);
          continue;
        }
        // No push will test a decision to write nothing.
        if (!commit && (await guess.provesWrong(copy))) continue;
        const failure = commit && (await copy.remote.push(commit, base, deadline));
        if (!commit || !failure) {
          fate = 'kept';
          if (commit) await copy.followOwn(commit);
          this.hasPushed ||= commit !== null;
          return [result, draft.effects];
        }
        const isUnsent = copy.isGuess && failure.isUnsent;
        if (failure.kind === 'unknown' && !isUnsent) fate = 'unknown';
        // A lost race is common, and checking the copy is slow.
        const isRace = failure.kind === 'busy' && triesHere === 1;
        const wasDamaged = !isRace && (await copy.mend(failure.error, deadline));
        if ((failure.kind === 'refused' || isUnsent) && !wasDamaged) throw failure.error;
        if (failure.kind === 'busy' && !copy.isGuess) await this.pause(tries, Date.now() - start);

        const unreached = await attempt(() => guess.fetch(copy));
        if (unreached instanceof SyncError) throw fate === 'unknown' ? inDoubt(failure.error) : unreached;
        const { tip } = copy;
        // The reply was lost. Or else the branch has moved on without the commit, which can then never arrive.
        if (tip !== base) fate = tip !== null && (await copy.store.isAncestor(commit, tip)) ? 'kept' : 'dropped';
        else if (wasDamaged) fate = 'dropped';
        if (fate === 'kept') return [result, draft.effects];
        if (fate === 'unknown') throw inDoubt(failure.error);
        triesHere = tip === base ? triesHere + 1 : 1;
        if (tries === MOST_TRIES || triesHere > MOST_TRIES_AT_ONE_TIP) throw failure.error;
      } catch (error) {
        const reset = await attempt(() => copy.checkOut(copy.tip));
        if (reset instanceof SyncError) this.spoiled = reset;
        if (this.outage || !(await guess.explains(error, copy))) throw error;
      } finally {
        if (fate === 'dropped') for (const undo of draft.undos) await undo();
      }
    }
  }

  /** Of random length, so that those who lost one race do not all meet in the next. */
  private pause(tries: number, lastTryMs: number): Promise<void> {
    return sleep(Math.random() * Math.min(lastTryMs * 2 ** tries, LONGEST_PAUSE_MS, this.patience.left / 8));
  }
}

function inDoubt({ problem, next }: SyncError): SyncError {
  return new SyncError('unreachable', `${problem} It may have the change all the same.`, next);
}

/** Two machines must never make the same commit, or both would take its push for their own. */
function messageOf(changes: string[]): string {
  const subject = changes.length > 1 ? `${changes[0]}, and ${changes.length - 1} more` : changes[0];
  const list = changes.length > 1 ? `${changes.join('\n')}\n\n` : '';
  return `${subject}\n\n${list}Pkb-Sync-Write: ${randomHex(16)}\n`;
}
