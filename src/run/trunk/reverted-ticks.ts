// The ticks that the trunk has had, and has lost since. Those that were only tidied away do not count.
import { receiptOf } from '../../devlog/entry.js';
import type { LineChange } from '../../git/file-log.js';
import type { Row } from '../../pkb/row.js';
import { tasksIn, tickedRows } from '../../plan/checkpoint/past-ticks.js';
import { closes, closingReceipt, lastEnding } from '../../plan/completion/receipt.js';
import { lostEntries } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import { saysRevert, undoesWork } from '../../plan/trunk/reverts.js';
import { keyOf } from '../../todo/key.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import {
  lineChanges,
  messagesOf,
  RECENT_CHANGES,
  revertsLine,
  traceOf,
  undoesTickOf,
  untickedBy,
} from './line-history.js';

/** A commit that takes out more entries than this is tidying, unless it says otherwise. Tracing each costs git processes. */
const MOST_TRACED = 10;

export interface RevertedTick {
  row: string;
  commit: string;
  /** Those under which the row may have had it. */
  receipts: (row: Row) => Promise<string[]>;
}

export async function revertedTicks(context: Context, since: string | null): Promise<RevertedTick[]> {
  const { fileLog, trunk, files } = context;
  const [tip, now] = [await trunk.tip(), await trunk.tree()];
  if (!tip || !now) return [];
  const [commits, changes] = await Promise.all([
    fileLog.removing(tip, since, files.devlogPlaces, RECENT_CHANGES),
    lineChanges(context, { tip, not: since ? [since] : [], isOwnLine: true, most: RECENT_CHANGES }),
  ]);
  const reverted: RevertedTick[] = [];
  for (const commit of commits) reverted.push(...(await lostWithEntries(context, now, commit)));
  const tickedLater = new Set<string>();
  for (const change of changes) {
    const rows = [...(await lostWithLines(context, now, change)), ...(await lostBesideEntries(context, now, change))];
    const { commit } = change;
    for (const row of rows.filter((each) => !tickedLater.has(each)))
      reverted.push({ row, commit, receipts: (fresh) => receiptsBefore(context, fresh, commit) });
    for (const row of tickedRows(tasksIn(change.added))) tickedLater.add(row);
  }
  return reverted;
}

async function lostWithEntries(context: Context, now: Tree, commit: string): Promise<RevertedTick[]> {
  const { commits, fileLog, trunk } = context;
  const parent = await commits.resolve(`${commit}^`);
  const [before, after] = [await trunk.treeAt(parent), await trunk.treeAt(commit)];
  if (!parent || !before || !after) return [];
  const lost = before.history.tasks(lostEntries(before, after)).filter(({ task }) => task.state === 'done');
  const isRevert = lost.length > 0 && saysRevert(await messagesOf(context, commit, parent));
  const reverted: RevertedTick[] = [];
  for (const { task, entry } of lost) {
    const row = task.pkbId;
    if (row === null || now.holdsWorkOf(row)) continue;
    const isOpenAgain = after.linked.get(row)?.some(({ state }) => !isResolved(state));
    const findWork = (): Promise<string | null> =>
      fileLog.lastTouching(before.pathOf(entry), `"${entry.meta.id}"`, parent);
    if (
      isRevert ||
      isOpenAgain ||
      (lost.length <= MOST_TRACED && undoesWork(await traceOf(context, commit, parent, findWork)))
    )
      reverted.push({ row, commit, receipts: async () => [receiptOf(entry, row), ...(entry.meta.same ?? [])] });
  }
  return reverted;
}

/** A tick that no hook saw has only its line to lose. */
async function lostWithLines(context: Context, now: Tree, change: LineChange): Promise<string[]> {
  const lost = untickedBy(change).filter((row) => !now.holdsWorkOf(row));
  const opened = new Set(tasksIn(change.added).flatMap(({ state, pkbId }) => (isResolved(state) ? [] : pkbId)));
  const deleted = lost.find((row) => !opened.has(row));
  const isRevert = deleted !== undefined && (await revertsLine(context, change.commit, deleted));
  const rows = lost.filter((row) => isRevert || opened.has(row));
  if (rows.length === 0) return [];
  const { trunk, commits } = context;
  const [before, after] = [
    await trunk.treeAt(await commits.resolve(`${change.commit}^`)),
    await trunk.treeAt(change.commit),
  ];
  return rows.filter((row) => before?.tickOf(row)?.archived === null && !after?.tickOf(row));
}

/** Where a later commit logged such a tick, reverting the work leaves the entry. Then the revert must be of that very work. */
async function lostBesideEntries(context: Context, now: Tree, change: LineChange): Promise<string[]> {
  const { commit, message, added, removed } = change;
  const parent = saysRevert(message) && (await context.commits.resolve(`${commit}^`));
  if (!parent) return [];
  const [messages, stays] = [await messagesOf(context, commit, parent), tickedRows(tasksIn(added))];
  const rows: string[] = [];
  for (const row of new Set(tasksIn([...added, ...removed]).flatMap(({ pkbId }) => pkbId ?? []))) {
    const tickedIn = now.archivedAs({ key: keyOf(row, '') }).at(-1)?.entry.meta.commit;
    if (!tickedIn || stays.includes(row)) continue;
    if (messages.includes(tickedIn) || (await undoesTickOf(context, commit, parent, row))) rows.push(row);
  }
  return rows;
}

/** A line has no receipt, so the row's own counts, unless that is of work which was done after this commit. */
async function receiptsBefore({ commits, ledger }: Context, row: Row, commit: string): Promise<string[]> {
  const [receipt, tickedIn] = [closingReceipt(row, ledger.read()), lastEnding(row)?.commit];
  if (!receipt || !tickedIn || (await commits.leadsTo(commit, tickedIn))) return [];
  // A squash keeps no commit of the branch. A row that was only ever closed once has no other work to stand on.
  return row.history.events.filter(closes).length === 1 || (await commits.leadsTo(tickedIn, commit)) ? [receipt] : [];
}
