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
}

export function closedBy(landed: Landed | undefined): EchoReport[] {
  return landed?.echoes.filter(({ outcome }) => outcome === 'completed') ?? [];
}
