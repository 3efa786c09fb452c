// The board for a host or a wiki. It is read later than it was made, so its times are dates.
import { codeSpan } from '../../base/code-span.js';
import { oneLine, shorten } from '../../base/text.js';
import { markdownText, markdownUrl } from '../../pkb/markdown-text.js';
import { PROOF_WORDS } from '../proof/proof.js';
import { progressWords } from '../rows/progress.js';
import { type Board, cardsIn, epicsOf, type ShownNeed, shownNeeds } from './board.js';
import { type Card, COLUMNS, type Column, peopleWords } from './card.js';
import { NEED_WORDS } from './needs.js';

export const MOST_IN_A_TABLE = 30;
const LONGEST_TEXT = 300;

type Cells<T> = Record<string, (item: T) => string | null | false>;

function utcWords(moment: Date | string | null): string {
  const date = new Date(moment ?? '');
  return Number.isNaN(date.getTime()) ? '' : `${date.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export const sinceInUtc = (moment: string | null): string => `since ${utcWords(moment)}`;

const text = (words: string | null): string => (words ? markdownText(shorten(words, LONGEST_TEXT)) : '');
/** A table ends its cell at a bar, also in a code span. */
const code = (words: string): string => codeSpan(oneLine(words)).replaceAll('|', '\\|');
const inLink = (path: string): string =>
  path.replace(/[^\w./-]+/gu, (signs) => Buffer.from(signs).toString('hex').replace(/../g, '%$&'));

/** With `paths`, each id leads to its row's file. */
export function boardMarkdown(board: Board, paths?: Map<string, string>): string {
  const showsRepo = new Set(board.cards.flatMap(({ repo }) => repo ?? [])).size > 1;
  const idCell = (id: string | null): string => {
    const path = id === null ? undefined : paths?.get(id);
    return id === null ? '' : path ? `[${code(id)}](${inLink(path)})` : code(id);
  };
  const ofCards = (heading: string, cards: Card[], cells: Cells<Card>): string[] =>
    table(heading, cards, {
      Task: ({ listed }) => text(listed.title),
      ...cells,
      Repository: ({ repo }) => showsRepo && text(repo),
      Id: ({ listed }) => idCell(listed.id),
    });
  const column = (name: Column, cells: Cells<Card>): string[] => ofCards(COLUMNS[name], cardsIn(board, name), cells);
  const Who = (card: Card): string => text(peopleWords(card));
  const Why = ({ why }: Card): string => text(why);
  const hasChecks = board.cards.some(({ proof }) => proof !== null && proof !== 'none');
  const sections = [
    ...table<ShownNeed>('Needs you', shownNeeds(board, 'pkb-sync'), {
      Task: ({ id, title, repo }) => [text(title), idCell(id), showsRepo && text(repo)].filter(Boolean).join('<br>'),
      Why: ({ kind, why, pr }) => `**${NEED_WORDS[kind]}:** ${text(why)}${pr ? `<br>${markdownUrl(pr)}` : ''}`,
      Who: ({ by }) => text(by),
      'Next step': ({ steps }) => steps.map(({ does, command }) => `To ${does}: ${code(command)}`).join('<br>'),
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
function table<T>(heading: string, items: T[], cells: Cells<T>): string[] {
  if (items.length === 0) return [];
  const shown = items.slice(0, MOST_IN_A_TABLE);
  const columns = Object.entries(cells)
    .map(([name, cell]) => [name, '---', ...shown.map((item) => cell(item) || '')])
    .filter((column) => column.slice(2).some(Boolean));
  const lines = (columns[0] ?? []).map((_, at) => `| ${columns.map((column) => column[at]).join(' | ')} |`);
  const more = items.length > shown.length ? ['', `And ${items.length - shown.length} more.`] : [];
  return ['', `## ${heading} (${items.length})`, '', ...lines, ...more];
}
