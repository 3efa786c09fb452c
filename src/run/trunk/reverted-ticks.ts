// The ticks that the trunk has had, and has lost since. Those that were only tidied away do not count.
import { groupBy, uniqueBy } from '../../base/collections.js';
import { type Entry, receiptOf } from '../../devlog/entry.js';
import type { LineChange } from '../../git/file-log.js';
import type { Row } from '../../pkb/row.js';
import { tasksIn } from '../../plan/checkpoint/past-ticks.js';
import { closes, closingReceipt, lastEnding } from '../../plan/completion/receipt.js';
import { lostEntries } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import { isTitledRevert, saysRevert } from '../../plan/trunk/reverts.js';
import { keyOf } from '../../todo/key.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { lineChanges, opens, RECENT_CHANGES, span, tickedBy, untickedBy } from './line-history.js';
import { type RevertedCommit, revertedCommits } from './reverted-commits.js';
import { revertsAmong, tidiedAgain, undoesCodeOf, undoingAmong } from './undoing.js';

/** A commit that takes out more entries than this is tidying, unless it says otherwise. Tracing each costs git processes. */
const MOST_TRACED = 10;

export interface RevertedTick {
  row: string;
  commit: string;
  /** The commit of the trunk that shows it, if that is another. */
  seenIn?: string;
  /** Those under which the row may have had it. */
  receipts: (row: Row) => Promise<string[]>;
}

export async function revertedTicks(context: Context, since: string | null): Promise<RevertedTick[]> {
  const { fileLog, trunk, files } = context;
  const [tip, now] = [await trunk.tip(), await trunk.tree()];
  if (!tip || !now) return [];
  const [commits, changes, past] = await Promise.all([
    fileLog.removing(tip, since, files.devlogPlaces, RECENT_CHANGES),
    lineChanges(context, { ...span(tip, since), isOwnLine: true }),
    since === null ? revertedCommits(context, tip) : undefined,
  ]);
  const reverted: RevertedTick[] = [];
  for (const commit of commits) reverted.push(...(await lostWithEntries(context, now, commit)));
  const isGone = ({ row, tickedIn }: RevertedCommit): boolean =>
    !now.holdsWorkOf(row) || loggedLate(now, row) === tickedIn;
  const hookless = [
    ...(await lostWithLines(context, now, changes)),
    ...[...(past?.reverted ?? []).filter(isGone), ...(await lostBesideEntries(context, now, changes))].map((each) => ({
      ...each,
      seenIn: tip,
    })),
  ];
  const ticks = groupBy(
    changes.flatMap((change) => tickedBy(change).map((row) => ({ row, commit: change.commit }))),
    ({ row }) => row,
  );
  for (const each of hookless) {
    const lastTick = ticks.get(each.row)?.[0]?.commit;
    const isBack = lastTick !== undefined && (await context.commits.leadsTo(each.commit, lastTick));
    if (!isBack) reverted.push({ ...each, receipts: (row) => receiptsBefore(context, row, each, tip) });
  }
  return reverted;
}

async function lostWithEntries(context: Context, now: Tree, commit: string): Promise<RevertedTick[]> {
  const { commits, fileLog, trunk } = context;
  const parent = await commits.resolve(`${commit}^`);
  const [before, after] = [await trunk.treeAt(parent), await trunk.treeAt(commit)];
  if (!parent || !before || !after) return [];
  const lost = before.history.tasks(lostEntries(before, after)).filter(({ task }) => task.state === 'done');
  const isRevert = lost.length > 0 && saysRevert(await commits.messages(await commits.since(commit, parent)));
  const isUndone = async (entry: Entry): Promise<boolean> => {
    const work = await fileLog.lastTouching(before.pathOf(entry), `"${entry.meta.id}"`, parent);
    const start = work && (await commits.resolve(`${work}^`));
    return work !== null && undoesCodeOf(context, { commit, parent }, { commit: work, parent: start });
  };
  const isOpenAgain = (row: string): boolean => after.linked.get(row)?.some(({ state }) => !isResolved(state)) === true;
  const reverted: RevertedTick[] = [];
  for (const { task, entry } of lost) {
    const row = task.pkbId;
    if (row === null || now.holdsWorkOf(row) || after.holdsWorkOf(row)) continue;
    if (isRevert || isOpenAgain(row) || (lost.length <= MOST_TRACED && (await isUndone(entry))))
      reverted.push({ row, commit, receipts: async () => [receiptOf(entry, row), ...(entry.meta.same ?? [])] });
  }
  const lineless = reverted.flatMap(({ row }) => (isOpenAgain(row) ? [] : row));
  const tidied = new Set(await tidiedAgain(context, { commit, parent }, lineless, { devlog: 'only' }));
  return reverted.filter(({ row }) => !tidied.has(row));
}

type Lost = Pick<RevertedTick, 'row' | 'commit'> & { tickedIn?: string };

/** A tick that no hook saw has only its line to lose. */
async function lostWithLines(context: Context, now: Tree, changes: LineChange[]): Promise<Lost[]> {
  const { trunk } = context;
  const latest = uniqueBy(
    changes.flatMap((change) => untickedBy(change).map((row): [LineChange, string] => [change, row])),
    ([, row]) => row,
  ).filter(([, row]) => !now.holdsWorkOf(row));
  const isOpened = ([change, row]: [LineChange, string]): boolean => opens(change, row);
  const deleted = uniqueBy(
    latest.filter((each) => !isOpened(each)),
    ([{ commit }]) => commit,
  );
  const reverts = await revertsAmong(context, deleted, changes);
  const lost: Lost[] = [];
  for (const [{ commit, parent }, row] of latest.filter((each) => isOpened(each) || reverts.has(each[0].commit))) {
    const [before, after] = [await trunk.treeAt(parent), await trunk.treeAt(commit)];
    if (before?.tickOf(row)?.archived === null && !after?.tickOf(row)) lost.push({ row, commit });
  }
  return lost;
}

/** The commit of the row's tick, where a later one made its entry and no line is ticked now. Reverting it leaves that entry. */
function loggedLate(now: Tree, row: string): string | undefined {
  const isTicked = now.linked.get(row)?.some(({ state }) => state === 'done');
  return isTicked ? undefined : now.archivedAs({ key: keyOf(row, '') }).at(-1)?.entry.meta.commit;
}

/** For a revert of such a tick that no longer names its commit. */
async function lostBesideEntries(context: Context, now: Tree, changes: LineChange[]): Promise<Lost[]> {
  const lost: Lost[] = [];
  for (const change of changes.filter(({ message }) => isTitledRevert(message)))
    for (const row of new Set(tasksIn([...change.added, ...change.removed]).flatMap(({ pkbId }) => pkbId ?? [])))
      if (loggedLate(now, row) && (await undoingAmong(context, [[change, row]], changes)).size > 0)
        if ((await tidiedAgain(context, change, [row])).length === 0) lost.push({ row, commit: change.commit });
  return lost;
}

/** A line has no receipt, so the row's own counts, unless that is of other work than was lost. */
async function receiptsBefore(context: Context, row: Row, { commit, tickedIn }: Lost, tip: string): Promise<string[]> {
  const { commits, ledger } = context;
  const [receipt, { commit: closedIn, trunk } = {}] = [closingReceipt(row, ledger.read()), lastEnding(row)];
  if (!receipt || !closedIn || (await commits.leadsTo(commit, closedIn))) return [];
  const wasClosedAgain = row.history.events.filter(closes).length > 1;
  if (wasClosedAgain && trunk && (await commits.leadsTo(commit, trunk))) return [];
  if (await commits.leadsTo(closedIn, commit)) return [receipt];
  // A squash keeps no commit of the branch. A row that was closed once, and ticked once, has no other work to stand on.
  if (wasClosedAgain) return [];
  // A tick that made its own entry was another one, on a branch.
  if ((await context.trunk.treeAt(await commits.resolve(closedIn)))?.hasEntry(receipt)) return [];
  const changes = await lineChanges(context, { tip, row: row.id, isTicked: true, isOwnLine: true, devlog: 'too' });
  for (const { commit: other } of changes.filter((change) => tickedBy(change).includes(row.id)))
    if ((await commits.leadsTo(commit, other)) || (tickedIn && !(await commits.leadsTo(tickedIn, other)))) return [];
  return [receipt];
}
