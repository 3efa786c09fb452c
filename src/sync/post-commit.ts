import { attempt, SyncError } from '../base/errors.js';
import { DAY_MS } from '../base/time.js';
import { waitingIn } from '../plan/echo.js';
import type { EchoRecord } from '../plan/ledger.js';
import type { Link } from '../plan/tree.js';
import { type ArchivedReport, reportMoves } from './checkpoint.js';
import { type EchoReport, recordEchoes, sendEchoes } from './echo.js';
import { followCommit, landedPart, linksArchivedBy, undoSwaps } from './follow.js';
import { readJournal, removeJournal, withWorktreeLock } from './journal.js';
import { readHeadTree, readWorkTree } from './trees.js';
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
  const origin = { commit: workspace.repo.head, branch: workspace.repo.branch };
  const report: SyncReport = { archived: [], echoes: [], warnings: [] };
  const head = await readHeadTree(workspace);
  let fresh: Link[] = [];

  await withWorktreeLock(workspace, async () => {
    const journal = readJournal(workspace, 'commit');
    if (!journal) return;
    const landed = landedPart(journal, head);
    const failure = await attempt(() => (landed ? followCommit(workspace, landed) : undoSwaps(workspace, journal)));
    if (landed) {
      report.archived = reportMoves(landed.moves);
      fresh = linksArchivedBy(landed, head);
      await recordEchoes(workspace, fresh, origin);
    }
    if (failure instanceof SyncError)
      report.warnings.push(`${failure.problem} The commit is whole; the next one brings your files along.`);
    else removeJournal(workspace, 'commit');
  });

  const ledger = workspace.ledger.read();
  const waiting = waitingIn(head, ledger);
  const isFresh = (row: string): boolean => fresh.some((link) => link.row === row);
  const lastOutcomes = new Map(waiting.map((link) => [link.row, ledger.recordFor(link)?.outcome]));
  await recordEchoes(workspace, waiting, origin);
  const echoes = await sendEchoes(workspace, [...fresh, ...waiting], origin);
  // An echo that goes on waiting for a release or for its children is no news.
  const isNews = ({ pkbId, outcome }: EchoReport): boolean =>
    isFresh(pkbId) || lastOutcomes.get(pkbId) !== outcome || (outcome !== 'bound' && outcome !== 'open-children');
  report.echoes = echoes.filter(isNews);

  const seemsGone = (record: EchoRecord): boolean =>
    !record.dormant &&
    !waiting.some((link) => link.row === record.row) &&
    ((record.branch === origin.branch && record.worktree === workspace.repo.root) ||
      Date.now() - Date.parse(record.since) > DORMANT_AFTER_MS);
  if (ledger.waiting().some(seemsGone)) {
    await workspace.ledger.update((latest) => {
      for (const record of latest.waiting().filter(seemsGone)) record.dormant = true;
    });
  }
  return report;
}

/** Tries again each waiting echo whose tick is in the work tree. */
export async function retryWaiting(workspace: Workspace): Promise<EchoReport[]> {
  const waiting = waitingIn(await readWorkTree(workspace), workspace.ledger.read());
  return sendEchoes(workspace, waiting, { commit: null, branch: workspace.repo.branch });
}
