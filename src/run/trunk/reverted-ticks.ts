// The ticks that the trunk has had, and has lost since. Those that were only tidied away do not count.
import { uniqueBy } from '../../base/collections.js';
import { type Entry, receiptOf } from '../../devlog/entry.js';
import type { LineChange } from '../../git/file-log.js';
import type { Row } from '../../pkb/row.js';
import { tasksIn } from '../../plan/checkpoint/past-ticks.js';
import { closes, closingReceipt, lastEnding } from '../../plan/completion/receipt.js';
import { lostEntries } from '../../plan/drift/concerns.js';
import type { Tree } from '../../plan/files/tree.js';
import { isTitledRevert, saysRevert, undoesWork } from '../../plan/trunk/reverts.js';
import { keyOf } from '../../todo/key.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { lineChanges, RECENT_CHANGES, span, untickedBy } from './line-history.js';
import { type NamedRevert, revertedByName, revertsAmong, tracesOf, undoingAmong } from './undoing.js';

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
  const search = span(tip, since);
  const [commits, changes, named] = await Promise.all([
    fileLog.removing(tip, since, files.devlogPlaces, RECENT_CHANGES),
    lineChanges(context, { ...search, isOwnLine: true }),
    revertedByName(context, tip, search.not),
  ]);
  const reverted: RevertedTick[] = [];
  for (const commit of commits) reverted.push(...(await lostWithEntries(context, now, commit)));
  const isGone = ({ row, tickedIn }: NamedRevert): boolean =>
    !now.holdsWorkOf(row) || loggedLate(now, row) === tickedIn;
  const hookless = [
    ...(await lostWithLines(context, now, changes)),
    ...[...named.filter(isGone), ...(await lostBesideEntries(context, now, changes))].map((each) => ({
      ...each,
      seenIn: tip,
    })),
  ];
  return [
    ...reverted,
    ...hookless.map((each) => ({ ...each, receipts: (row: Row) => receiptsBefore(context, row, each.commit) })),
  ];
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
    if (!work || !start) return false;
    return (
      await tracesOf(context, [
        [
          { commit, parent },
          { commit: work, parent: start },
        ],
      ])
    ).some(undoesWork);
  };
  const reverted: RevertedTick[] = [];
  for (const { task, entry } of lost) {
    const row = task.pkbId;
    if (row === null || now.holdsWorkOf(row)) continue;
    const isOpenAgain = after.linked.get(row)?.some(({ state }) => !isResolved(state));
    if (isRevert || isOpenAgain || (lost.length <= MOST_TRACED && (await isUndone(entry))))
      reverted.push({ row, commit, receipts: async () => [receiptOf(entry, row), ...(entry.meta.same ?? [])] });
  }
  return reverted;
}

type Lost = Pick<RevertedTick, 'row' | 'commit'>;

/** A tick that no hook saw has only its line to lose. */
async function lostWithLines(context: Context, now: Tree, changes: LineChange[]): Promise<Lost[]> {
  const { trunk } = context;
  const latest = uniqueBy(
    changes.flatMap((change) => untickedBy(change).map((row): [LineChange, string] => [change, row])),
    ([, row]) => row,
  ).filter(([, row]) => !now.holdsWorkOf(row));
  const isOpened = ([{ added }, row]: [LineChange, string]): boolean =>
    tasksIn(added).some(({ state, pkbId }) => pkbId === row && !isResolved(state));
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
        lost.push({ row, commit: change.commit });
  return lost;
}

/** A line has no receipt, so the row's own counts, unless that is of work which was done after this commit. */
async function receiptsBefore({ commits, ledger }: Context, row: Row, commit: string): Promise<string[]> {
  const [receipt, tickedIn] = [closingReceipt(row, ledger.read()), lastEnding(row)?.commit];
  if (!receipt || !tickedIn || (await commits.leadsTo(commit, tickedIn))) return [];
  // A squash keeps no commit of the branch. A row that was only ever closed once has no other work to stand on.
  return row.history.events.filter(closes).length === 1 || (await commits.leadsTo(tickedIn, commit)) ? [receipt] : [];
}
