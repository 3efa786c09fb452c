import type { Decision, EchoRecord } from '../plan/completion/ledger.js';

/** The outcomes of version 1 of the ledger and of its settled records, in today's words. */
const RENAMED: Record<string, Decision> = {
  'merge-ready': { outcome: 'handed-off', status: 'merge_ready' },
  bound: { outcome: 'claimed' },
  unreachable: { outcome: 'failed', cause: 'unreachable' },
  unreadable: { outcome: 'failed', cause: 'unreadable' },
  refused: { outcome: 'failed', cause: 'refused' },
};

/** Leaves a record of today's as it is. */
export function upgradeRecord(stored: EchoRecord): EchoRecord {
  const { releasedAs, ...record }: EchoRecord & { releasedAs?: string } = stored;
  const outcome: string = record.outcome;
  if (outcome !== 'released') return { ...record, ...RENAMED[outcome] };
  if (releasedAs === 'done') return { ...record, outcome: 'completed' };
  // `review` may have stood in for `merge_ready`. Once its tick lands, the row says which.
  const status = releasedAs === 'review' ? 'merge_ready' : releasedAs;
  return { ...record, outcome: status === 'cancelled' ? status : 'handed-off', status };
}
