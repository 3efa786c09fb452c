// A run may start from the last copy of the PKB, with no fetch. A push tests that guess, and any other outcome needs a fetch to.
import { debug } from '../../base/debug.js';
import { attempt, SyncError } from '../../base/errors.js';
import type { Patience } from '../../base/time.js';
import type { Copy } from './copy.js';

/** What was read before the transaction came from a copy that the remote has left behind. */
class CopyWasOld extends Error {}

export class Guess {
  /** Inside `readAhead`, a read outside any transaction needs no fetch either. */
  mayReadAhead = false;
  /** Why the guess could not be tested. The copy is then not read again. */
  outage: SyncError | undefined;

  constructor(private readonly patience: Patience) {}

  /** Starts `work` again if what it read proves old. `copy` gives the run's copy, if `work` has opened one. */
  async readAhead<T>(work: () => Promise<T>, copy: () => Copy | undefined): Promise<T> {
    this.mayReadAhead = true;
    try {
      const outcome = await attempt(work);
      const used = copy();
      if (used && (await this.provesWrong(used))) throw new CopyWasOld();
      if (outcome instanceof SyncError) throw outcome;
      return outcome;
    } catch (error) {
      if (!(error instanceof CopyWasOld)) throw error;
    } finally {
      this.mayReadAhead = false;
    }
    debug('the last copy of the PKB was old, so the command starts again');
    return work();
  }

  /** Gives back a check that sends `readAhead` back to its start once the copy has left the tip that was read. */
  watchReads(copy: Copy): () => void {
    const readAt = this.mayReadAhead && copy.isGuess ? copy.tip : undefined;
    return () => {
      if (readAt !== undefined && copy.tip !== readAt) throw new CopyWasOld();
    };
  }

  /** Fetches only while the copy is a guess. */
  async provesWrong(copy: Copy): Promise<boolean> {
    if (!copy.isGuess) return false;
    const guessed = copy.tip;
    await this.fetch(copy);
    return copy.tip !== guessed;
  }

  /** Whether a refusal came of an old copy, so that the work deserves another try. */
  async explains(error: unknown, copy: Copy): Promise<boolean> {
    if (!copy.isGuess || !(error instanceof SyncError)) return false;
    if (error.kind === 'unreachable') this.outage = error;
    return !this.outage && this.provesWrong(copy);
  }

  /** Moves the copy to the remote's tip, which ends the guess. */
  async fetch(copy: Copy): Promise<void> {
    const failure = await attempt(() => copy.update(this.patience.deadline));
    if (!(failure instanceof SyncError)) return;
    if (copy.isGuess) this.outage = failure;
    throw failure;
  }
}
