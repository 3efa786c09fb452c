// The rows as this checkout sees them, with what only this clone knows.
import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow, PlannedRow } from '../../pkb/backend.js';
import { isClosed } from '../../pkb/row.js';
import type { Entry } from '../../plan/board/card.js';
import { NEEDED_DRIFT } from '../../plan/board/needs.js';
import { assigneesOf, isSteered, type Steering } from '../../plan/claims/steering.js';
import { isRetriedOnCommit } from '../../plan/completion/ledger.js';
import type { Finding } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import { quietness } from '../claims/quiet-claims.js';
import { queueOf } from '../claims/ready.js';
import { steered } from '../claims/steering.js';
import type { Context } from '../context.js';
import { surveyWorkTree } from '../drift/survey.js';
import { movedRows } from '../rows/moved-rows.js';
import { type Placed, Repositories } from '../rows/repository.js';
import { wrongPkbInListing } from '../rows/wrong-pkb.js';
import type { Sight } from './read-board.js';

export interface Scope {
  all: boolean;
  steering: Steering;
  /** The first day whose finished rows count. */
  since: string;
  /** For a board that others read, a task that is ready for its assignee is ready. */
  isForAnyone: boolean;
}

export async function sightFrom(
  context: Context,
  tree: Tree | null,
  { all, steering, since, isForAnyone }: Scope,
): Promise<Omit<Sight, 'sinceWords'> & { warnings: string[]; pkbSeemsWrong: boolean }> {
  const pkb = context.requirePkb();
  const repositories = await Repositories.seenFrom(context, all);
  const { rule, placed, listed, warnings } = await queueOf(context, tree, repositories, steering);
  const finished = await pkb.list({ statuses: ['done'], since, isForPlanning: true });
  const moved = await movedRows(context, all);
  const closed = new Map(finished.rows.map((row) => [row.id, row]));
  const entryOf = ({ id, repo, priority }: Placed<ListedRow>): Entry => {
    const lineage = closed.has(id) ? [closed.get(id) as PlannedRow] : rule.lineage(id);
    const row = lineage[0] as PlannedRow;
    let wait = isClosed(row) ? null : rule.waitOf(row);
    // What a task waits for says more than whose it is.
    if (wait?.reason === 'assigned') wait = rule.waitOf(row, true) ?? (isForAnyone ? null : wait);
    return { listed: row, repo, priority, assignees: assigneesOf(lineage), wait };
  };
  const open = moved.without(placed).map(entryOf);
  // The user's own tasks are first only for that user.
  if (isForAnyone) open.sort((a, b) => a.priority - b.priority);
  const done = moved.without(await repositories.inSight(await steered(context, finished.rows, steering))).map(entryOf);
  const known = [...listed, ...finished.rows];
  const doubts = await wrongPkbInListing(context, tree, known);
  const found = tree ? await attempt(() => findingsIn(context, tree, known)) : [];
  const isInSight = ({ pkbId }: Finding): boolean =>
    !isSteered(steering) || [open, done].some((entries) => entries.some(({ listed }) => listed.id === pkbId));
  const unchecked = found instanceof SyncError ? [`Proofs and abandoned work are missing. ${found.message}`] : [];
  return {
    pkb,
    now: context.now(),
    open,
    done,
    findings: found instanceof SyncError ? [] : found.filter(isInSight),
    quietOf: (row) => quietness(context, row),
    warnings: [...new Set([...warnings, ...finished.warnings, ...moved.warnings(), ...doubts, ...unchecked])],
    pkbSeemsWrong: doubts.length > 0,
  };
}

async function findingsIn(context: Context, tree: Tree, rows: ListedRow[]): Promise<Finding[]> {
  const { findings } = await surveyWorkTree(context, tree, { kinds: NEEDED_DRIFT, listed: rows });
  const isNews = (id: string): boolean =>
    !findings.some(({ pkbId }) => pkbId === id) && rows.some((row) => row.id === id && !isClosed(row));
  // Agents work in worktrees of their own, whose files the survey does not read.
  const elsewhere = context.ledger
    .read()
    .unsettled()
    .filter(isRetriedOnCommit)
    .filter(({ outcome, worktree }) => outcome === 'unverified' && worktree !== context.repo.root)
    .filter(({ row, worktree }) => isNews(row) && context.disk.has(worktree))
    .map(
      ({ row, branch, worktree }): Finding => ({
        kind: 'unverified',
        pkbId: row,
        stamp: 'done',
        level: 'warn',
        message: `It is ticked ${branch ? `on ${branch}` : 'in another worktree'}, and its check has not passed.`,
        fix: [{ program: '', calls: [{ name: 'verify', subject: row, flags: {} }], git: [], folder: worktree }],
      }),
    );
  return [...findings, ...elsewhere];
}
