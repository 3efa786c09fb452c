// What a board says of one row. The terminal, the markdown and the page all show these.
import { listOf } from '../../base/text.js';
import type { PlannedRow } from '../../pkb/backend.js';
import { isClosed, isStopped, type Row } from '../../pkb/row.js';
import type { Wait } from '../claims/readiness.js';
import { waitWords } from '../claims/wait-words.js';
import { authorOf, lastHandOff } from '../completion/hand-off.js';
import { type ProofState, proofOnRow, stateOfProof } from '../proof/proof.js';
import type { Progress } from '../rows/progress.js';

export const COLUMNS = {
  ready: 'Ready',
  inProgress: 'In progress',
  inReview: 'In review',
  blocked: 'Blocked',
  waiting: 'Waiting',
  later: 'Later',
  done: 'Done lately',
} as const;

export type Column = keyof typeof COLUMNS;

/** A row as a listing has it, with what the rule of readiness says of it. */
export interface Entry {
  listed: PlannedRow;
  repo: string | null;
  /** Its own, or else an ancestor's. So are the assignees. */
  priority: number;
  assignees: string[];
  wait: Wait | null;
}

export interface Card extends Entry {
  /** Null for a parent that only waits for its children, or to be closed. */
  column: Column | null;
  /** Read whole only where the listing says too little. */
  row: Row | null;
  /** Who has it, or did it, or else is to do it. */
  people: string[];
  /** Why it is not ready, where its column does not say. */
  why: string;
  pr: string | null;
  branch: string | null;
  proof: ProofState | null;
  /** It is an epic, or has children. */
  isParent: boolean;
  progress: Progress | null;
}

export function columnOf({ listed, wait }: Entry): Column | null {
  if (isClosed(listed)) return 'done';
  if (listed.status === 'in_progress') return 'inProgress';
  if (listed.status === 'merge_ready' || listed.status === 'review') return 'inReview';
  if (isStopped(listed) && listed.status !== 'paused') return 'blocked';
  switch (wait?.reason) {
    case undefined:
      return 'ready';
    case 'open-children':
    case 'to-close':
      return null;
    case 'after':
      return 'waiting';
    case 'deferred':
      return listed.status === 'paused' ? 'waiting' : 'later';
    case 'stopped':
      return wait.row === listed.id ? 'later' : 'waiting';
    default:
      return 'later';
  }
}

export function cardOf(entry: Entry, row: Row | null, isParent: boolean): Card {
  const { listed, repo, priority, assignees, wait } = entry;
  const column = columnOf(entry);
  const handOff = row && column !== 'inProgress' ? lastHandOff(row) : null;
  const author = row && isWorkedOn(column) ? authorOf(row) : null;
  return {
    listed,
    repo,
    priority,
    assignees,
    wait,
    column,
    row,
    people: author ? [author] : assignees,
    why: whyOf(entry, column, handOff?.status === listed.status ? handOff.reason : null),
    pr: handOff?.pr ?? row?.prUrl ?? null,
    branch: (column === 'inProgress' ? row?.claim?.branch : row?.branch) ?? null,
    proof: row && (column === 'done' || column === 'inReview') ? stateOfProof(proofOnRow(row)) : null,
    isParent,
    progress: null,
  };
}

/** A listing lacks who has such a row, and why it stopped. */
export function isWorkedOn(column: Column | null): boolean {
  return column === 'inProgress' || column === 'inReview' || column === 'blocked' || column === 'done';
}

function whyOf({ listed: { id, status }, wait }: Entry, column: Column | null, reason: string | null): string {
  if (wait === null || column === 'inProgress') return '';
  if (column === 'blocked' || status === 'review') return reason ?? 'no reason was given';
  if (wait.reason === 'stopped' && wait.row === id) return status;
  // A holder's full name has the path of a worktree.
  return wait.reason === 'held' ? `claimed${wait.row === id ? '' : ` with ${wait.row}`}` : waitWords(wait, id);
}

export function peopleWords({ people }: Pick<Card, 'people'>): string {
  return listOf(people);
}
