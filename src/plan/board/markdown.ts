// The board for a host or a wiki. It is read later than it was made, so its times are dates.
import { codeSpan } from '../../base/code-span.js';
import { oneLine, shorten } from '../../base/text.js';
import { markdownText, markdownUrl } from '../../pkb/markdown-text.js';
import { PROOF_WORDS } from '../proof/proof.js';
import { progressWords } from '../rows/progress.js';
import { type Board, cardsIn, epicsOf, type ShownNeed, shownNeeds } from './board.js';
import { type Card, COLUMNS, type Column, peopleWords } from './card.js';
import { NEED_WORDS } from './needs.js';

/** Of what needs a person, and of what is in progress. */
const MOST_UNDER_WAY = 50;
export const MOST_IN_A_TABLE = 10;
const LONGEST_TEXT = 300;

type Cells<T> = Record<string, (item: T) => string | null | false>;

function utcWords(moment: Date | string | null): string {
  const date = new Date(moment ?? '');
  return Number.isNaN(date.getTime()) ? '' : `${date.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export const sinceInUtc = (moment: string | null): string => `since ${utcWords(moment)}`;

const text = (words: string | null): string =>
  words ? markdownText(words.length > LONGEST_TEXT ? shorten(words, LONGEST_TEXT) : words) : '';
/** A table ends its cell at a bar, also in a code span. */
const code = (words: string): string => codeSpan(oneLine(words)).replaceAll('|', '\\|');
const stacked = (...lines: (string | null | false)[]): string => lines.filter(Boolean).join('<br>');
const inLink = (path: string): string =>
  path.replace(/[^\w./-]+/gu, (signs) => Buffer.from(signs).toString('hex').replace(/../g, '%$&'));

/** With `paths`, each id leads to its row's file. */
export function boardMarkdown(board: Board, paths?: Map<string, string>): string {
  const showsRepo = new Set(board.cards.flatMap(({ repo }) => repo ?? [])).size > 1;
  const idCell = (id: string | null): string => {
    const path = id === null ? undefined : paths?.get(id);
    return id === null ? '' : path ? `[${code(id)}](${inLink(path)})` : code(id);
  };
  const ofCards = (heading: string, cards: Card[], cells: Cells<Card>, most = MOST_IN_A_TABLE): string[] =>
    table(heading, cards, most, {
      Task: ({ listed }) => text(listed.title),
      ...cells,
      Repository: ({ repo }) => showsRepo && text(repo),
      Id: ({ listed }) => idCell(listed.id),
    });
  const column = (name: Column, cells: Cells<Card>): string[] =>
    ofCards(COLUMNS[name], cardsIn(board, name), cells, name === 'inProgress' ? MOST_UNDER_WAY : undefined);
  const Who = (card: Card): string => text(peopleWords(card));
  const Why = ({ why }: Card): string => text(why);
  const hasChecks = board.cards.some(({ proof }) => proof !== null && proof !== 'none');
  const sections = [
    ...table<ShownNeed>('Needs you', shownNeeds(board, 'pkb-sync'), MOST_UNDER_WAY, {
      Task: ({ id, title, repo }) => stacked(text(title), idCell(id), showsRepo && text(repo)),
      Who: ({ by }) => text(by),
      'Why, and what to do': ({ kind, why, pr, steps }) =>
        stacked(
          `**${NEED_WORDS[kind]}:** ${text(why)}`,
          pr && markdownUrl(pr),
          ...steps.map(({ does, command }) => `To ${does}: ${code(command)}`),
        ),
    }),
    ...column('inProgress', {
      Who,
      Branch: ({ branch }) => branch && code(branch),
      Since: ({ row }) => utcWords(row?.claim?.at ?? null),
    }),
    ...column('ready', { Priority: ({ priority }) => `P${priority}`, Who }),
    ...column('waiting', { Why, Who }),
    ...ofCards('Epics', epicsOf(board), { Progress: ({ progress }) => progress && progressWords(progress) }),
    ...column('done', {
      Who,
      Proof: ({ proof }) => hasChecks && proof && PROOF_WORDS[proof],
      'Pull request': ({ pr }) => pr && markdownUrl(pr),
    }),
    ...column('later', { Why, Who }),
  ];
  const body = sections.length > 0 ? sections : ['', 'There is no open work.'];
  return ['# Board', '', `As of ${utcWords(board.madeAt)}.`, ...body, ''].join('\n');
}

/** A column with nothing in it is left out. */
function table<T>(heading: string, items: T[], most: number, cells: Cells<T>): string[] {
  if (items.length === 0) return [];
  const shown = items.slice(0, most);
  const columns = Object.entries(cells)
    .map(([name, cell]) => [name, '---', ...shown.map((item) => cell(item) || '')])
    .filter((column) => column.slice(2).some(Boolean));
  const lines = (columns[0] ?? []).map((_, at) => `| ${columns.map((column) => column[at]).join(' | ')} |`);
  const more = items.length > shown.length ? ['', `And ${items.length - shown.length} more.`] : [];
  return ['', `## ${heading} (${items.length})`, '', ...lines, ...more];
}
