import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { DAY_MS, localDate } from '../base/time.js';
import type { ListedRow } from '../pkb/backend.js';
import type { Pkb } from '../pkb/pkb.js';
import { OPEN_STATUSES, type Row } from '../pkb/row.js';
import type { Steering } from '../plan/claims/steering.js';
import { lastHandOff } from '../plan/completion/hand-off.js';
import { progressOfFiles } from '../plan/files/file-progress.js';
import { proofOnRow, stateOfProof } from '../plan/proof/proof.js';
import { progressOf } from '../plan/rows/progress.js';
import { readyRows } from '../run/claims/ready.js';
import { openDependencies } from '../run/claims/relatives.js';
import { steered } from '../run/claims/steering.js';
import type { Context } from '../run/context.js';
import { usesChecks } from '../run/proof/describe-proof.js';
import { holderOf, type RowSummary, summarizeRow } from '../run/rows/describe-row.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { movedRows } from '../run/rows/moved-rows.js';
import { type Placed, Repositories } from '../run/rows/repository.js';
import { wrongPkbInListing } from '../run/rows/wrong-pkb.js';
import { type Board, boardLines, MOST_IN_A_LIST } from '../view/board.js';
import type { Command } from './command.js';
import { ALL, type Listing, openAnywhere } from './params.js';
import { STEERING } from './steering.js';

const DAYS_LATELY = 7;

export const board: Command<Listing & Steering, Board & { warnings: string[] }> = {
  name: 'board',
  summary: 'the work at a glance',
  params: { all: ALL, ...STEERING },
  access: 'reads',
  surveysRows: true,
  tool: {
    description: 'The work at a glance: ready, in progress, blocked, in review, done lately, and epics with progress.',
    takesSession: true,
  },
  needsNoConfig: true,
  prepare: openAnywhere,
  run,
  render: (result, colors, { all = false }, width) => boardLines(result, colors, { width, showsRepo: all }),
};

async function run(
  context: Context,
  { all, ...steering }: Listing & Steering,
): Promise<Board & { warnings: string[] }> {
  const pkb = context.requirePkb();
  const repositories = await Repositories.seenFrom(context, all);
  const tree = await treeIfAny(context);
  const ready = await readyRows(context, tree, repositories, steering);
  const since = localDate(new Date(context.now().getTime() - DAYS_LATELY * DAY_MS));
  const [unfinished, finished] = [
    await pkb.list({ statuses: OPEN_STATUSES }),
    await pkb.list({ statuses: ['done'], since }),
  ];
  const moved = await movedRows(context, all);
  const open = moved
    .without(await repositories.inSight(await steered(context, unfinished.rows, steering)))
    .sort((a, b) => a.priority - b.priority);
  const done = moved.without(await repositories.inSight(await steered(context, finished.rows, steering)));
  const isReady = new Set(ready.rows.map(({ id }) => id));
  const parents = new Set([...open, ...done].map(({ parent }) => parent));

  /** The rows that a listing says too little of, read whole. */
  const detailed = async <T>(
    wanted: (row: Placed<ListedRow>) => boolean,
    detail: (row: Row) => T | Promise<T>,
  ): Promise<(RowSummary & T)[]> => {
    const found = await mapInParallel(open.filter(wanted), async (listed) => {
      const row = await attempt(() => pkb.get(listed.id));
      if (row instanceof SyncError && row.kind === 'unreachable') throw row;
      return row && !(row instanceof SyncError) ? [{ ...summarizeRow(listed), ...(await detail(row)) }] : [];
    });
    return found.flat();
  };
  const whyBlocked = async (row: Row): Promise<{ why: string }> => {
    const needs = await openDependencies(pkb, row);
    const reason = row.status === 'queued' ? null : (lastHandOff(row)?.reason ?? row.status);
    return { why: [reason, needs.length > 0 && `waits for ${needs.join(', ')}`].filter(Boolean).join('; ') };
  };
  const blocked = await detailed(
    ({ id, status, dependsOn }) =>
      ['blocked', 'paused', 'partial'].includes(status) ||
      (status === 'queued' && dependsOn.length > 0 && !isReady.has(id)),
    whyBlocked,
  );
  // Later servers have no epics, so whatever has children counts as one.
  const epics = open.filter(({ id, type }) => type === 'epic' || parents.has(id));
  // Progress costs a read of every row below the epic.
  const uncounted = context.options.isForText ? epics.splice(MOST_IN_A_LIST) : [];
  const shown = {
    ready: moved.without(ready.rows).map(summarizeRow),
    inProgress: await detailed(
      ({ status }) => status === 'in_progress',
      (row) => ({ holder: holderOf(context, row) }),
    ),
    blocked: blocked.filter(({ why }) => why !== ''),
    inReview: await detailed(
      ({ status }) => status === 'merge_ready' || status === 'review',
      (row) => ({ pr: lastHandOff(row)?.pr ?? row.prUrl, branch: row.branch, proof: stateOfProof(proofOnRow(row)) }),
    ),
    epics: await withProgress(pkb, epics),
    ...(uncounted.length > 0 && { moreEpics: uncounted.map(summarizeRow) }),
  };
  const listed = new Set(Object.values(shown).flatMap((rows) => rows.map(({ id }) => id)));
  const doubts = await wrongPkbInListing(context, tree, [...unfinished.rows, ...finished.rows]);
  return {
    ...shown,
    ...(doubts.length > 0 && { pkbSeemsWrong: true }),
    ...(tree && !tree.files.hasOneFile && { files: progressOfFiles(tree) }),
    done: await withProofs(
      pkb,
      done.sort((a, b) => Date.parse(b.modified ?? '') - Date.parse(a.modified ?? '')),
      usesChecks(context, tree),
    ),
    later: open.filter(({ id }) => !listed.has(id)).map(summarizeRow),
    warnings: [
      ...new Set([...ready.warnings, ...unfinished.warnings, ...finished.warnings, ...moved.warnings(), ...doubts]),
    ],
  };
}

const MOST_PROOFS = 50;

/** A proof costs a read of its row, which a repository with no checks is spared. */
function withProofs(pkb: Pkb, rows: Placed<ListedRow>[], reads: boolean): Promise<Board['done']> {
  const read = new Set(reads ? rows.slice(0, MOST_PROOFS) : []);
  return mapInParallel(rows, async (listed) => {
    const row = read.has(listed) ? await attempt(() => pkb.get(listed.id)) : null;
    return {
      ...summarizeRow(listed),
      ...(row && !(row instanceof SyncError) && { proof: stateOfProof(proofOnRow(row)) }),
    };
  });
}

/** A listing would not do: it lacks subtasks, and children that are tied to their parent by anything but its id. */
function withProgress(pkb: Pkb, epics: Placed<ListedRow>[]): Promise<Board['epics']> {
  return mapInParallel(epics, async (epic) => {
    const row = await pkb.get(epic.id);
    const below = row ? (await pkb.family(row)).descendants : [];
    return { ...summarizeRow(epic), progress: progressOf(below.map((each) => each.row.status)) };
  });
}
