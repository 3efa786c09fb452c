import { foldText } from '../base/fold.js';
import type { PageRow } from '../view/page-data.js';
import type { Address } from './address.js';
import { detailsOf, needOf } from './data.js';

const texts = new WeakMap<PageRow, string>();

function textOf(row: PageRow): string {
  let text = texts.get(row);
  if (text === undefined) {
    const { goal, description, notes = [] } = detailsOf(row) ?? {};
    const own = [row.id, row.title, row.why, needOf.get(row.id)?.why, row.branch, row.people, row.tags];
    text = foldText([...own, goal, description, ...notes.map((note) => note.text)].join('\n'));
    texts.set(row, text);
  }
  return text;
}

/** A row must meet every filter, and hold every word. */
export function filterFor({ q, repo, person, tag, epic }: Address): (row: PageRow) => boolean {
  const words = foldText(q).split(/\s+/).filter(Boolean);
  const has = (names: (string | undefined)[] | undefined, wanted: string): boolean =>
    wanted === '' || (names ?? []).some((name) => name?.toLowerCase() === wanted.toLowerCase());
  return (row) =>
    has([row.repo], repo) &&
    has(row.people, person) &&
    has(row.tags, tag) &&
    (epic === '' || row.id === epic || row.above?.includes(epic) === true) &&
    words.every((word) => textOf(row).includes(word));
}
