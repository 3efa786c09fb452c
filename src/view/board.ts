import { oneLine } from '../base/text.js';
import type { FileProgress } from '../plan/files/file-progress.js';
import type { ProofState } from '../plan/proof/proof.js';
import { PROOF_WORDS } from '../plan/proof/proof.js';
import type { Progress } from '../plan/rows/progress.js';
import type { Holder, RowSummary } from '../run/rows/describe-row.js';
import type { Colors } from './colors.js';
import { cutTo, holderWords, widthOf } from './rows.js';

export interface Board {
  ready: RowSummary[];
  inProgress: (RowSummary & { holder: Holder | null })[];
  blocked: (RowSummary & { why: string })[];
  inReview: (RowSummary & { pr: string | null; branch: string | null; proof: ProofState })[];
  /** `proof` is there for the first 50, in a repository that has checks. */
  done: (RowSummary & { proof?: ProofState })[];
  epics: (RowSummary & { progress: Progress })[];
  /** The epics past those that the text shows. JSON has them in `epics`. */
  moreEpics?: RowSummary[];
  /** Open rows that are in no other list: not queued yet, put off here, or in a family that a session holds. */
  later: RowSummary[];
  /** Where there are several task files. */
  files?: FileProgress[];
  pkbSeemsWrong?: true;
}

export const MOST_IN_A_LIST = 8;
const BAR = 10;
/** A title gives way to its details only down to this. Then they get a line of their own. */
const LEAST_TITLE = 24;

export function boardLines(
  board: Board,
  colors: Colors,
  { width, showsRepo }: { width: number; showsRepo: boolean },
): string[] {
  const section = <T extends RowSummary>(
    heading: string,
    rows: T[],
    detail: (row: T) => string | null,
    most = Infinity,
  ): string[] => {
    const lines = rows.slice(0, most).flatMap((row) => {
      const id = cutTo(row.id, width - 2);
      const details = oneLine([detail(row), showsRepo && row.repo && `[${row.repo}]`].filter(Boolean).join(' '));
      const room = width - widthOf(id) - 4;
      const beside = details === '' ? room : room - widthOf(details) - 2;
      const isBeside = beside >= Math.min(LEAST_TITLE, widthOf(row.title));
      const parts = [
        colors.dim(id),
        cutTo(row.title, isBeside ? beside : room),
        isBeside && details && colors.dim(details),
      ];
      return [
        `  ${parts.filter(Boolean).join('  ')}`,
        ...(isBeside || !details ? [] : [`    ${colors.dim(cutTo(details, width - 4))}`]),
      ];
    });
    const more = rows.length > most ? [`  ${colors.dim(cutTo(`and ${rows.length - most} more`, width - 2))}`] : [];
    return rows.length > 0 ? ['', colors.bold(cutTo(`${heading} (${rows.length})`, width)), ...lines, ...more] : [];
  };
  // One person's agents all claim in that person's name.
  const sharesName = ({ by, branch, session }: Holder): boolean =>
    board.inProgress.some(({ holder }) => holder?.by === by && holder.branch === branch && holder.session !== session);
  // Where nothing was checked, no row can be taken for a pass.
  const hasChecks = [...board.done, ...board.inReview].some(({ proof = 'none' }) => proof !== 'none');
  const proofWords = ({ proof }: { proof?: ProofState }): string | null =>
    hasChecks && proof ? PROOF_WORDS[proof] : null;
  const lines = [
    ...section('Ready', board.ready, ({ priority }) => `P${priority}`, MOST_IN_A_LIST),
    ...section('In progress', board.inProgress, ({ holder }) => holder && holderWords(holder, sharesName(holder))),
    ...section('Blocked', board.blocked, ({ why }) => why, MOST_IN_A_LIST),
    ...section('In review', board.inReview, (row) =>
      [row.pr ?? (row.branch && `on ${row.branch}`), proofWords(row)].filter(Boolean).join(', '),
    ),
    ...section('Later', board.later, ({ status }) => status, MOST_IN_A_LIST),
    ...section('Done lately', board.done, proofWords, MOST_IN_A_LIST),
    ...section<RowSummary & { progress?: Progress }>(
      'Epics',
      [...board.epics, ...(board.moreEpics ?? [])],
      ({ progress }) => (progress ? progressWords(progress) : null),
      MOST_IN_A_LIST,
    ),
    ...(board.files?.length
      ? [
          '',
          colors.bold(cutTo(`Files (${board.files.length})`, width)),
          ...fileLines(board.files, colors, width - 2).map((line) => `  ${line}`),
        ]
      : []),
  ];
  if (lines.length === 0 && board.pkbSeemsWrong)
    return [`${colors.yellow('!')} This PKB lacks most of the linked tasks.`];
  return lines.length > 0
    ? lines.slice(1)
    : [`There is no open work${showsRepo ? '' : ' in this repository'}.`, 'Add some: `pkb-sync add <title>`'];
}

function progressWords({ done, total }: Progress): string {
  const filled = total === 0 ? 0 : Math.floor((done / total) * BAR);
  return `${'█'.repeat(filled)}${'░'.repeat(BAR - filled)} ${done}/${total}`;
}

const MOST_FILES = 20;

/** Unfinished files first. */
export function fileLines(files: FileProgress[], colors: Colors, width = Infinity): string[] {
  const sorted = files.toSorted((a, b) => Number(a.done === a.total) - Number(b.done === b.total));
  const more = files.length > MOST_FILES ? [colors.dim(cutTo(`and ${files.length - MOST_FILES} more`, width))] : [];
  return [...sorted.slice(0, MOST_FILES).map((file) => cutTo(`${progressWords(file)} ${file.file}`, width)), ...more];
}
