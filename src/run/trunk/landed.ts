import type { SyncError } from '../../base/errors.js';
import type { EchoReport } from '../completion/reconcile.js';

export interface ChangedRow {
  pkbId: string;
  title: string;
}

export interface Landed {
  echoes: EchoReport[];
  cancelled: ChangedRow[];
  /** Rows that are queued again, since the trunk has lost their work. */
  reverted: ChangedRow[];
  warnings: string[];
  /** Why it is not whole. */
  failure?: SyncError | undefined;
}

export const nothingLanded = (): Landed => ({ echoes: [], cancelled: [], reverted: [], warnings: [] });

export function addTo(landed: Landed, more: Landed): Landed {
  landed.echoes.push(...more.echoes);
  landed.cancelled.push(...more.cancelled);
  landed.reverted.push(...more.reverted);
  landed.warnings.push(...more.warnings);
  return landed;
}

/** `what` says which task is not as it should be. */
export function noteFailure(landed: Landed, what: string, failure: SyncError): void {
  const next =
    failure.kind === 'unreachable' ? 'Each commit and pull tries again.' : 'Run `pkb-sync sync` once that is mended.';
  landed.warnings = [...new Set([...landed.warnings, `${what} ${failure.problem} ${next}`])];
  landed.failure ??= failure;
}

export function closedBy(landed: Landed | undefined): EchoReport[] {
  return landed?.echoes.filter(({ outcome }) => outcome === 'completed') ?? [];
}
