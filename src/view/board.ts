import { oneLine, printable } from '../base/text.js';
import type { ShownNeed } from '../plan/board/board.js';
import { COLUMNS } from '../plan/board/card.js';
import { NEED_WORDS } from '../plan/board/needs.js';
import { withTitles } from '../plan/board/titles.js';
import type { FileProgress } from '../plan/files/file-progress.js';
import type { ProofState } from '../plan/proof/proof.js';
import { PROOF_WORDS } from '../plan/proof/proof.js';
import { progressWords } from '../plan/rows/progress.js';
import type { Holder, RowSummary } from '../run/rows/describe-row.js';
import type { BoardLists } from './board-lists.js';
import type { Colors } from './colors.js';
import { cutTo, holderWords, widthOf } from './rows.js';

export const MOST_IN_A_LIST = 8;
const MOST_NEEDS = 20;
/** A title gives way to its details only down to this. Then they get a line of their own. */
const LEAST_TITLE = 24;

export function boardLines(
  board: BoardLists,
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
  const { ready, inProgress, inReview, blocked, later, epics, done } = board;
  const rows = [ready, inProgress, inReview, blocked, later, epics, done].flat();
  const whyWords = ({ why }: { why: string }): string =>
    withTitles(why, (id) => rows.find((row) => row.id === id)?.title);
  const lines = [
    ...needLines(board.needsYou, colors, { width, showsRepo }, (need) => [
      need.by,
      proofWords(board.inReview.find(({ id }) => id === need.id) ?? {}),
    ]),
    ...section(COLUMNS.ready, board.ready, ({ priority }) => `P${priority}`, MOST_IN_A_LIST),
    ...section(COLUMNS.inProgress, board.inProgress, ({ holder }) => holder && holderWords(holder, sharesName(holder))),
    ...section(COLUMNS.waiting, board.waiting, whyWords, MOST_IN_A_LIST),
    ...section(COLUMNS.later, board.later, whyWords, MOST_IN_A_LIST),
    ...section(COLUMNS.done, board.done, proofWords, MOST_IN_A_LIST),
    ...section('Epics', board.epics, ({ progress }) => (progress ? progressWords(progress) : null), MOST_IN_A_LIST),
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

/** An address and a command are never cut, since they are there to be used. */
function needLines(
  needs: ShownNeed[],
  colors: Colors,
  { width, showsRepo }: { width: number; showsRepo: boolean },
  detailsOf: (need: ShownNeed) => (string | null | false)[],
): string[] {
  const lines = needs.slice(0, MOST_NEEDS).flatMap((need) => {
    const [id, label] = [cutTo(need.id ?? '', width - 2), cutTo(`${NEED_WORDS[need.kind]}:`, width - 4)];
    const details = detailsOf(need).filter(Boolean).join(', ');
    const parts = [need.title, details && `(${details})`, showsRepo && need.repo && `[${need.repo}]`];
    const title = cutTo(parts.filter(Boolean).join(' '), width - widthOf(id) - 4);
    return [
      `  ${[id && colors.dim(id), title].filter(Boolean).join('  ')}`,
      `    ${colors.yellow(label)} ${cutTo(need.why, width - widthOf(label) - 5)}`.trimEnd(),
      ...(need.pr ? [`    ${oneLine(need.pr)}`] : []),
      ...need.steps.map(({ does, command }) => `    ${colors.dim(`To ${does}:`)} ${printable(command)}`),
    ];
  });
  const rest = needs.length - MOST_NEEDS;
  const more = rest > 0 ? [`  ${colors.dim(cutTo(`and ${rest} more`, width - 2))}`] : [];
  return needs.length > 0 ? ['', colors.bold(cutTo(`Needs you (${needs.length})`, width)), ...lines, ...more] : [];
}

const MOST_FILES = 20;

/** Unfinished files first. */
export function fileLines(files: FileProgress[], colors: Colors, width = Infinity): string[] {
  const sorted = files.toSorted((a, b) => Number(a.done === a.total) - Number(b.done === b.total));
  const more = files.length > MOST_FILES ? [colors.dim(cutTo(`and ${files.length - MOST_FILES} more`, width))] : [];
  return [...sorted.slice(0, MOST_FILES).map((file) => cutTo(`${progressWords(file)} ${file.file}`, width)), ...more];
}
