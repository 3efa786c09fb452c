import type { DriftKind } from '../../config/drift-kinds.js';
import type { Entry } from '../../devlog/entry.js';
import type { ListedRow } from '../../pkb/backend.js';
import { isClosed, isStopped, surelyAwaitsWork } from '../../pkb/row.js';
import type { Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { tickedLines } from '../checkpoint/past-ticks.js';
import type { Claimant } from '../claims/holders.js';
import { agreesWithRow } from '../completion/decide.js';
import { type EchoRecord, isSettled, isWaiting, type Ledger, mayLand } from '../completion/ledger.js';
import { archivedLink, followsRow, isTicked, type Link } from '../files/link.js';
import type { Tree } from '../files/tree.js';

export interface Snapshot {
  tree: Tree;
  /** The trees that the judged commits are built on. What they already hold is not this user's doing. */
  bases: Tree[];
  commits: Set<string>;
  tip: string | null;
  branch: string | null;
  ledger: Ledger;
  claimant: Claimant;
  /** `status` looks at every link, the gate only at what these commits did and what waits. */
  everything: boolean;
  /** One of these commits says that it reverts another. People also take old entries out to tidy up. */
  hasRevert?: boolean;
  /** The titles of the ticks that these commits made and then deleted with no entry, and that the PKB still lacks. By row. */
  unsent?: Map<string, string>;
}

/** A row that may disagree with the tree. */
export interface Concern {
  row: string;
  title: string;
  /** The file that a fix would change. */
  file?: string | undefined;
  isInKeptFile?: boolean;
  /** Null when the task was deleted. */
  link: Link | null;
  record: EchoRecord | undefined;
  /** These commits did it, or its echo waits in this clone. */
  isMine: boolean;
  /** What reading the row could reveal. Empty when the PKB is not needed. */
  suspicions: DriftKind[];
  /** The receipt of a tick that a base holds and the tree has undone. */
  undoneReceipt: string | null;
  /** The entry that has the task done although its line is open, where these commits brought either, or in `status`. */
  doneEntry?: Link & { isNew: boolean };
  /** The task was deleted, and its latest devlog entry reopens it. */
  isReopened?: boolean;
}

/** What a waiver is tied to. */
export function stampOf({ link }: Concern): string {
  return link?.task.state ?? 'deleted';
}

/** Of the entries that a remote has, `status` looks at only so many, so that its cost does not grow with the devlog. */
const RECENT_ENTRIES = 200;

export function recentRows(tree: Tree): string[] {
  return tree.rowsIn(tree.history.recent(RECENT_ENTRIES));
}

/** The rows of the devlog's newest entries, of those that no base has, and of its decisions to cancel. */
type DevlogRows = Record<'recent' | 'added' | 'decided', Set<string>>;

export function findConcerns(snapshot: Snapshot): Concern[] {
  const { tree, bases, everything } = snapshot;
  const logged: DevlogRows = {
    recent: new Set(everything ? recentRows(tree) : []),
    added: new Set(tree.rowsIn(tree.history.addedSince(bases.map(({ history }) => history)))),
    decided: new Set(tree.decisions().map(({ row }) => row)),
  };
  return [...rowsToExamine(snapshot, logged)].flatMap((row) => examine(row, snapshot, logged) ?? []);
}

function rowsToExamine(snapshot: Snapshot, { recent, added }: DevlogRows): Set<string> {
  const { tree, bases, ledger, everything } = snapshot;
  const rows = new Set(ledger.waiting().map((record) => record.row));
  const add = (more: Iterable<string>): void => {
    for (const row of more) rows.add(row);
  };
  tree.linked.forEach((tasks, row) => {
    if (everything || !isUnchanged(tasks, row, bases) || ledger.recordsOf(row).length > 0) rows.add(row);
  });
  for (const base of bases) add([...base.linked.keys()].filter((row) => !tree.linked.has(row)));
  add(added);
  add(recent);
  if (snapshot.hasRevert) for (const base of bases) add(base.rowsIn(lostEntries(base, tree)));
  if (everything)
    add(
      ledger.data.echoes
        .slice(-RECENT_ENTRIES)
        .filter(mayBeAbandoned)
        .map(({ row }) => row),
    );
  return rows;
}

export function isUnchanged(tasks: Task[], row: string, bases: Tree[]): boolean {
  return bases.some((base) => {
    const old = base.linked.get(row);
    return old?.length === tasks.length && old.every(({ state }, at) => state === tasks[at]?.state);
  });
}

/** Whether a listing of the row leaves nothing to look for, so that its history need not be read. */
export function isClearedBy(listed: ListedRow, { link, suspicions }: Concern, mayTitlesClash: () => boolean): boolean {
  if (!link || suspicions.includes('reverted') || !agreesWithRow(link.task.state, listed)) return false;
  return isClosed(listed) || (surelyAwaitsWork(listed) && (listed.title === link.task.title || !mayTitlesClash()));
}

export function lostEntries(base: Tree, tree: Tree): Entry[] {
  const hasMonths = base.packed.every((month) => tree.packed.includes(month));
  if (
    hasMonths &&
    [...base.files.devlogs].every(([path, text]) => tree.files.devlogs.get(path)?.slice(0, text.length) === text)
  )
    return [];
  const held = new Set(tree.history.entries.flatMap(({ meta }) => [meta.id, ...(meta.same ?? [])]));
  return base.history.entries.filter(({ meta }) => !held.has(meta.id));
}

/** Whether a base has an entry that the tree lacks, or a ticked line of which the tree has no tick. */
export function mayHaveLostTicks(base: Tree, tree: Tree): boolean {
  if (lostEntries(base, tree).length > 0) return true;
  const stillTicked = new Set(tickedLines(tree));
  return tickedLines(base).some((row) => !stillTicked.has(row) && !tree.tickOf(row));
}

/** A tick closed the row or handed it off, and we know of no reopening. */
function mayBeAbandoned(record: EchoRecord): boolean {
  return record.closedRow === true || ((record.commit !== undefined || record.wasTicked === true) && mayLand(record));
}

/** A row of which the tree has neither line nor entry. */
function examineAbsent(row: string, { tree, bases, ledger, everything, hasRevert, unsent }: Snapshot): Concern | null {
  const absent = { row, link: null, record: undefined, isMine: true, undoneReceipt: null };
  const title = unsent?.get(row);
  if (title !== undefined) return { ...absent, title, suspicions: ['dropped', 'uncommitted'] };
  const undone = hasRevert
    ? bases.flatMap((base) => base.link(row) ?? []).find((old) => old.archived && isTicked(old))
    : undefined;
  if (undone) return { ...absent, title: undone.task.title, suspicions: ['reverted'], undoneReceipt: undone.receipt };
  const [was] = bases[0]?.linked.get(row) ?? [];
  // A finished task leaves with its kept file, or with a revert, which the trunk sees to. An unreadable file has lost nothing.
  const mayLeave = was?.state === 'done' && (hasRevert || bases[0]?.at(was.file).files.isKept);
  if (mayLeave || (was && tree.faultOf(was.file))) return null;
  if (was && bases.every((base) => base.linked.has(row)))
    return {
      ...absent,
      file: fileFor(tree, was.file),
      title: was.title,
      suspicions: ['dropped'],
      isReopened: tree.wasReopened(row),
    };
  const record = everything ? ledger.recordsOf(row).findLast(mayBeAbandoned) : undefined;
  return record ? { ...absent, title: record.title, isMine: false, suspicions: ['abandoned'] } : null;
}

/** Where a task that has no line comes back: in its old file, if that still takes lines. */
export function fileFor(tree: Tree, old: string | undefined): string | undefined {
  return old !== undefined && tree.at(old).files.todo !== '' && !tree.at(old).files.isKept ? old : undefined;
}

function examine(row: string, snapshot: Snapshot, { recent, added, decided }: DevlogRows): Concern | null {
  const { tree, bases, ledger, everything } = snapshot;
  const link = tree.link(row);
  if (!link) return decided.has(row) ? null : examineAbsent(row, snapshot);
  if (link.inTodo.length > 1) return null;

  const before = bases.flatMap((base) => base.link(row) ?? []);
  const changed = !before.some(
    (old) => old.task.state === link.task.state && (!old.archived || old.receipt === link.receipt),
  );
  const record = link.task.state === 'done' ? ledger.recordFor(link) : undefined;
  const waits = record !== undefined && isWaiting(record.outcome);
  const isKnown = (): boolean =>
    snapshot.claimant.bindings.some((binding) => binding.row === row) ||
    ledger.recordsOf(row).some(({ outcome }) => isSettled(outcome));
  // A link that a base holds is someone else's, and its row may be in another PKB.
  const suspicions: DriftKind[] = before.length === 0 && (everything || !isKnown()) ? ['unknown-id'] : [];
  const concern: Concern = {
    row,
    title: link.task.title,
    file: link.inTodo[0]?.file ?? fileFor(tree, link.archived?.entry.meta.file),
    isInKeptFile: link.inTodo.some(({ file }) => tree.at(file).files.isKept),
    link,
    record,
    isMine: changed || waits,
    suspicions,
    undoneReceipt: null,
  };

  if (link.task.state === 'done') {
    if (record && isSettled(record.outcome)) {
      // A merge can bring a tick from before the reopening. And only the row says whether a tick that left it open counts.
      const leftRowOpen = record.outcome === 'reopened' || isStopped({ status: record.status ?? '' });
      if (recent.has(row) || (everything && !link.archived) || (changed && (leftRowOpen || tree.wasReopened(row))))
        suspicions.push('mismatch');
    } else if (concern.isMine || everything) suspicions.push('unsynced', 'open-children');
  } else if (isResolved(link.task.state)) {
    if ((changed || everything) && !decided.has(row)) suspicions.push('undecided');
  } else {
    const undone = changed ? before.find((old) => old.task.state === 'done') : undefined;
    const sent = undone && ledger.recordFor(undone);
    if (undone && sent?.closedRow !== false) concern.undoneReceipt = undone.receipt ?? sent?.receipt ?? null;
    concern.record = ledger.recordsOf(row).findLast((each) => closedRowHere(each, snapshot));
    // A base that has the tick's entry, and the task open all the same, got it from someone's `reopen`.
    if (!changed && bases.some((base) => base.hasEntry(concern.record?.receipt))) concern.record = undefined;
    const mayBeArchived = everything ? tree.history.mayLink(row) : changed || added.has(row);
    const archived = mayBeArchived ? tree.archivedAs(link.task).at(-1) : undefined;
    const isNew = archived && !bases.some((base) => base.hasEntry(archived.entry.meta.id));
    const outlastsRevert = archived && !isNew && followsRow({ row, archived }) && isReverted(row, tree, bases);
    if (archived?.task.state === 'done' && !outlastsRevert && (isNew || changed || everything))
      concern.doneEntry = { ...archivedLink(row, archived), isNew: Boolean(isNew) };
    if (concern.record || concern.doneEntry?.isNew) concern.isMine = true;
    if (concern.record || concern.undoneReceipt || concern.doneEntry) suspicions.push('reverted');
    if (concern.doneEntry && !concern.isInKeptFile) suspicions.push('duplicate-id');
    if (everything) suspicions.push('behind', 'abandoned');
  }
  return concern.isMine || everything ? concern : null;
}

function isReverted(row: string, tree: Tree, bases: Tree[]): boolean {
  return !tree.holdsWorkOf(row) && bases.some((base) => base.holdsWorkOf(row));
}

/** A tick that `done` echoed but no commit holds yet does not make the commits before it wrong. */
function closedRowHere(record: EchoRecord, { branch, commits, everything }: Snapshot): boolean {
  if (!record.closedRow || (!record.commit && !everything)) return false;
  return (branch !== null && record.branch === branch) || commits.has(record.commit ?? '');
}
