// The board as `--json` and the MCP tool give it.
import type { Row } from '../pkb/row.js';
import { type Board, cardsIn, epicsOf, type ShownNeed, shownNeeds } from '../plan/board/board.js';
import { type Card, peopleWords } from '../plan/board/card.js';
import type { FileProgress } from '../plan/files/file-progress.js';
import type { ProofState } from '../plan/proof/proof.js';
import type { Progress } from '../plan/rows/progress.js';
import type { Holder, RowSummary } from '../run/rows/describe-row.js';

type Explained = RowSummary & { why: string };

export interface BoardLists {
  needsYou: ShownNeed[];
  ready: RowSummary[];
  inProgress: (RowSummary & { holder: Holder | null })[];
  /** All that cannot go on: what was stopped, and all of `waiting`. */
  blocked: Explained[];
  /** For another row, or for a day. */
  waiting: Explained[];
  inReview: (RowSummary & { by: string | null; pr: string | null; branch: string | null; proof: ProofState })[];
  /** `proof` is there for the first 50, in a repository that has checks. */
  done: (RowSummary & { proof?: ProofState })[];
  /** `progress` is absent only from those that the text has no room for. */
  epics: (RowSummary & { progress?: Progress })[];
  /** Open rows that are in no other list: not queued yet, put off here, somebody else's, or in a family that a session holds. */
  later: Explained[];
  /** Where there are several task files. */
  files?: FileProgress[];
  pkbSeemsWrong?: true;
}

function summary({ listed: { id, title, status }, priority, repo }: Card): RowSummary {
  return { id, title, status, priority, repo };
}

const explained = (card: Card): Explained => Object.assign(summary(card), { why: card.why });

export function listsOf(board: Board, program: string, holderOf: (row: Row) => Holder | null): BoardLists {
  const waiting = cardsIn(board, 'waiting').map(explained);
  return {
    needsYou: shownNeeds(board, program),
    ready: cardsIn(board, 'ready').map(summary),
    inProgress: cardsIn(board, 'inProgress').map((card) => ({
      ...summary(card),
      holder: card.row && holderOf(card.row),
    })),
    blocked: [...cardsIn(board, 'blocked').map(explained), ...waiting],
    waiting,
    inReview: cardsIn(board, 'inReview').map((card) => ({
      ...summary(card),
      by: peopleWords(card) || null,
      pr: card.pr,
      branch: card.branch,
      proof: card.proof ?? 'none',
    })),
    epics: epicsOf(board).map((card) => ({ ...summary(card), ...(card.progress && { progress: card.progress }) })),
    done: cardsIn(board, 'done').map((card) => ({ ...summary(card), ...(card.proof && { proof: card.proof }) })),
    later: cardsIn(board, 'later').map(explained),
  };
}
