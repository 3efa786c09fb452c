// What is known of a task that history led to, from its entry and from its row.
import { attempt, SyncError } from '../../base/errors.js';
import type { PastRelease } from '../../pkb/history/read.js';
import { goalOf, isClosed, type Row } from '../../pkb/row.js';
import { type HandOff, lastHandOff } from '../../plan/completion/hand-off.js';
import type { Tree } from '../../plan/files/tree.js';
import { NO_CHECKS, type Proof, proofOnRow, recordedResults } from '../../plan/proof/proof.js';
import { type Work, workOfEntry, workOfLine } from '../../plan/proof/work.js';
import { type FoundTask, notesOfFound } from '../../plan/provenance/resolutions.js';
import { notesOf, type RowNote } from '../../plan/rows/row-notes.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { proofOfRow } from '../proof/describe-proof.js';
import { proverFor } from '../proof/unproved.js';
import type { Trace } from './tracer.js';

export interface TaskStory {
  title: string;
  pkbId: string | null;
  state: string;
  date: string | null;
  author: string | null;
  /** The title of the task that it stood under. */
  parent: string | null;
  goal: string | null;
  notes: string[];
  rowNotes: RowNote[];
  summary: string | null;
  pr: string | null;
  /** Null with no row, or while it cannot be read. */
  rowStatus: string | null;
  /** It was opened again after this, whatever became of it then. */
  reopened: boolean;
}

const GOAL_NOTE = /^[-*+] Goal: (.*)/;

/** `trace` is one that led to the task. */
export async function describeTask(
  context: Context,
  now: Tree,
  found: FoundTask,
  row: Row | null,
  { via, commit, merge }: Trace,
): Promise<{ story: TaskStory; proof: Proof }> {
  const { task, archived, tree } = found;
  const work = archived ? workOfEntry(archived) : workOfLine(tree, task);
  const line = task.pkbId === null ? undefined : now.link(task.pkbId)?.task;
  const isOpenAgain = isResolved(task.state) && line !== undefined && !isResolved(line.state);
  const reopened = isOpenAgain || (archived !== null && now.history.isReopened(archived));
  const notes = notesOfFound(found);
  const handOff = row && handOffOf(row, work, reopened);
  const resolver = archived?.entry.meta ?? (via === 'commit' ? commit : null);
  const story = {
    title: task.title,
    pkbId: task.pkbId,
    state: task.state,
    date: resolver?.date ?? null,
    author: resolver?.author ?? null,
    parent: task.parent?.title ?? archived?.entry.meta.parent ?? null,
    goal: (row && goalOf(row)) ?? notes.flatMap((note) => GOAL_NOTE.exec(note)?.[1] ?? [])[0] ?? null,
    notes: notes.filter((note) => !GOAL_NOTE.test(note)),
    rowNotes: row ? notesOf(row) : [],
    summary: handOff?.summary ?? null,
    pr: handOff?.pr ?? (reopened ? null : (row?.prUrl ?? null)),
    rowStatus: row?.status ?? null,
    reopened,
  };
  const tickedIn = via === 'commit' ? commit.sha : via === 'merge' ? merge?.sha : undefined;
  return { story, proof: await proofOf(context, found, work, row, { reopened, tickedIn }) };
}

/** A later hand-off of a task that was reopened is about other work. */
function handOffOf(row: Row, { receipts }: Work, reopened: boolean): Pick<HandOff, 'summary' | 'pr'> | null {
  if (!reopened) return lastHandOff(row);
  const releases = row.history.events.filter((event): event is PastRelease => event.kind === 'release');
  return releases.findLast(({ receipt }) => receipt !== null && receipts.includes(receipt)) ?? null;
}

/** Of this resolution, by the checks of its own day. */
async function proofOf(
  context: Context,
  { task, tree, commit }: FoundTask,
  work: Work,
  row: Row | null,
  { reopened, tickedIn }: { reopened: boolean; tickedIn: string | undefined },
): Promise<Proof> {
  if (row && !isResolved(task.state)) return proofOfRow(context, tree, row);
  if (task.state !== 'done' && isResolved(task.state)) return NO_CHECKS;
  const results = row ? recordedResults(row, work.receipts) : [];
  if (row && isClosed(row) && results.length > 0) return { ...NO_CHECKS, results };
  if (row?.status === 'done' && !reopened) return proofOnRow(row);
  const proof = await attempt(() => proverFor(context, tree, commit).proofOf(work, row, { tickedIn, hasLanded: true }));
  return proof instanceof SyncError ? { ...NO_CHECKS, missing: [{ command: '', why: proof.message }] } : proof;
}
