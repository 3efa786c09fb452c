import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, type Row } from '../../pkb/row.js';
import type { Context } from '../context.js';
import type { Placed } from './repository.js';

export interface RowSummary {
  id: string;
  title: string;
  status: string;
  priority: number;
  repo: string | null;
}

export function summarizeRow({ id, title, status, priority, repo }: Placed<ListedRow>): RowSummary {
  return { id, title, status, priority, repo };
}

export type RowBrief = Pick<RowSummary, 'id' | 'title' | 'status'>;

/** A row that is missing or damaged is named as such, and hides no other. */
export function briefsOf(pkb: Pkb, ids: string[]): Promise<RowBrief[]> {
  return pkb.inParallel(ids, async (id) => {
    const row = await attempt(() => pkb.get(id));
    if (row instanceof SyncError && row.kind === 'unreachable') throw row;
    if (row && !(row instanceof SyncError)) return { id, title: row.title, status: row.status };
    return { id, title: '', status: row ? 'unreadable' : 'missing' };
  });
}

export interface Holder {
  session: string | null;
  by: string | null;
  branch: string | null;
  /** Known only in the clone that holds it. */
  worktree: string | null;
  since: string | null;
}

export function holderOf(context: Context, row: Row): Holder | null {
  const binding = context.bindings.all().find((each) => each.row === row.id);
  if (isClosed(row) || (row.status !== 'in_progress' && !binding)) return null;
  const { claim } = row;
  return {
    session: row.sessionId ?? binding?.session ?? null,
    by: claim?.by ?? null,
    // People often make their branch after the pull.
    branch: binding?.worktree === context.repo.root ? context.repo.branch : (claim?.branch ?? null),
    worktree: binding?.worktree ?? null,
    since: claim?.at ?? binding?.since ?? null,
  };
}
