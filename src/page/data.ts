// What `board --html` put in the page.
import type { PageData, PageRow, RowDetails } from '../view/page-data.js';

const read = <T>(id: string): T => JSON.parse(document.getElementById(id)?.textContent ?? 'null');

export const board: PageData = read('board');

const places = new Map(board.rows.map(({ id }, at) => [id, at]));
let details: RowDetails[] | undefined;

export function rowWith(id: string | null | undefined): PageRow | undefined {
  return board.rows[places.get(id ?? '') ?? -1];
}

export function detailsOf({ id }: PageRow): RowDetails {
  details ??= read<RowDetails[]>('details');
  return details[places.get(id) ?? -1] ?? null;
}

export const needOf: Map<string | null, PageData['needs'][number]> = new Map(
  board.needs.map((need) => [need.id, need]),
);
export const epics: PageRow[] = board.rows.filter(({ progress }) => progress);

export function childrenOf({ id }: PageRow): PageRow[] {
  return board.rows.filter(({ above }) => above?.[0] === id);
}

function namesIn(pick: (row: PageRow) => string | string[] | undefined): string[] {
  const names = new Map(board.rows.flatMap((row) => pick(row) ?? []).map((name) => [name.toLowerCase(), name]));
  return [...names.values()].sort(new Intl.Collator().compare);
}

export const repos: string[] = namesIn(({ repo }) => repo);
export const people: string[] = namesIn((row) => row.people);
export const tags: string[] = namesIn((row) => row.tags);
