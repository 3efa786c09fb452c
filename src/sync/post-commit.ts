import { attempt, SyncError } from '../base/errors.js';
import { DAY_MS } from '../base/time.js';
import { waitingIn } from '../plan/echo.js';
import type { EchoRecord, Ledger } from '../plan/ledger.js';
import type { Link, Tree } from '../plan/tree.js';
import { type ArchivedReport, reportMoves } from './checkpoint.js';
import { type EchoReport, type Origin, recordEchoes, sendEchoes } from './echo.js';
import { followCommit, linksArchivedBy, readAftermath, undoSwaps } from './follow.js';
import { readJournal, removeJournal, withWorktreeLock } from './journal.js';
import { readHeadTree } from './trees.js';
import type { Workspace } from './workspace.js';

export interface SyncReport {
  archived: ArchivedReport[];
  echoes: EchoReport[];
  warnings: string[];
}

export const COMMIT_PATIENCE_MS = 3000;
const DORMANT_AFTER_MS = 7 * DAY_MS;

/** Brings the index and work tree along with the new commit, then echoes what it archived and what waits. */
export async function finishCommit(workspace: Workspace): Promise<SyncReport> {
  workspace.pkb?.expect(readJournal(workspace, 'commit')?.ticks ?? []);
  const origin = { commit: workspace.repo.head, branch: workspace.repo.branch };
  const { head, fresh, archived, warnings } = await withWorktreeLock(workspace, () => closeJournal(workspace, origin));

  const ledger = workspace.ledger.read();
  const waiting = waitingIn(head, ledger);
  const isFresh = (row: string): boolean => fresh.some((link) => link.row === row);
  const lastOutcomes = new Map(waiting.map((link) => [link.row, ledger.recordFor(link)?.outcome]));
  await recordEchoes(workspace, waiting, origin);
  const echoes = await sendEchoes(workspace, [...fresh, ...waiting], origin);
  await restUnseenEchoes(workspace, ledger, waiting);
  // An echo that goes on waiting for a release or for its children is no news.
  const isNews = ({ pkbId, outcome }: EchoReport): boolean =>
    isFresh(pkbId) || lastOutcomes.get(pkbId) !== outcome || (outcome !== 'bound' && outcome !== 'open-children');
  return { archived, echoes: echoes.filter(isNews), warnings };
}

/** `fresh` holds the links that this commit archived. */
async function closeJournal(
  workspace: Workspace,
  origin: Origin,
): Promise<Omit<SyncReport, 'echoes'> & { head: Tree; fresh: Link[] }> {
  const journal = readJournal(workspace, 'commit');
  if (!journal) return { head: await readHeadTree(workspace), fresh: [], archived: [], warnings: [] };
  const aftermath = await readAftermath(workspace, journal);
  const { head, landed } = aftermath;
  const failure = await attempt(() =>
    landed ? followCommit(workspace, landed, aftermath) : undoSwaps(workspace, journal),
  );
  const fresh = landed ? linksArchivedBy(landed, head) : [];
  await recordEchoes(workspace, fresh, origin);
  const warnings = [];
  if (failure instanceof SyncError)
    warnings.push(`${failure.problem} The commit is whole; the next one brings your files along.`);
  else removeJournal(workspace, 'commit');
  return { head, fresh, archived: reportMoves(landed?.moves ?? []), warnings };
}

/** An echo whose tick seems gone turns dormant, so that it alone no longer starts Node on each commit. */
async function restUnseenEchoes({ ledger: store, repo }: Workspace, ledger: Ledger, seen: Link[]): Promise<void> {
  const seemsGone = (record: EchoRecord): boolean =>
    !record.dormant &&
    !seen.some((link) => link.row === record.row) &&
    ((record.branch === repo.branch && record.worktree === repo.root) ||
      Date.now() - Date.parse(record.since) > DORMANT_AFTER_MS);
  if (!ledger.waiting().some(seemsGone)) return;
  await store.update((latest) => {
    for (const record of latest.waiting().filter(seemsGone)) record.dormant = true;
  });
}
