// Tags and assignees: whose a row is, and which rows a listing is narrowed to.
import { uniqueBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { oneLine } from '../../base/text.js';
import type { PlannedRow } from '../../pkb/backend.js';
import { splitWording } from '../../todo/wording.js';

export interface Steering {
  tag?: string[] | undefined;
  mine?: boolean | undefined;
}

/** A row, then its ancestors. */
type Lineage = Pick<PlannedRow, 'tags' | 'assignees'>[];

/** What academicOps writes for whichever agent comes. */
const ANY_AGENT = 'polecat';

const keyOf = (name: string): string => name.normalize().toLowerCase();

export function isAmong(names: string[], others: string[]): boolean {
  if (others.length === 0) return false;
  const has = (part: string): boolean => others.some((other) => keyOf(other) === keyOf(part.trim()));
  // A name such as "Doe, Jo" is stored as two.
  return names.some((name) => has(name) || name.split(',').every(has));
}

/** Those of the row, or else of its nearest ancestor that has any. */
export function assigneesOf(lineage: Lineage): string[] {
  const names = lineage.find(({ assignees }) => assignees.length > 0)?.assignees ?? [];
  return names.filter((name) => keyOf(name) !== ANY_AGENT);
}

export function isSteered({ tag = [], mine = false }: Steering): boolean {
  return mine || tag.length > 0;
}

/** A row has its ancestors' tags too. */
export function isWanted(lineage: Lineage, { tag, mine }: Steering, me: string[]): boolean {
  const hasTag = (wanted: string): boolean => lineage.some(({ tags }) => isAmong([wanted], tags));
  return namesIn('--tag', tag).every(hasTag) && (!mine || isAmong(me, assigneesOf(lineage)));
}

/** A flag's values. They may hold commas, as a stored list does, and start with the `#` or `@` of running text. */
export function namesIn(flag: string, given: string[] = []): string[] {
  const names = given.flatMap((each) => each.split(',')).map((each) => oneLine(each).replace(/^[#@]/, ''));
  if (names.includes('')) throw new SyncError('usage', `${flag} is empty.`, 'Give a name.');
  return uniqueBy(names, keyOf);
}

/** A list with some names added and others taken out, in any letter case. */
export function changedNames(names: string[], added: string[], removed: string[] = []): string[] {
  return uniqueBy([...names, ...added], keyOf).filter((name) => !isAmong([name], removed));
}

export function tagsIn(title: string): string[] {
  if (!title.includes('#')) return [];
  return splitWording(title, '').trimmings.flatMap((each) => /^\\?#(.+)/.exec(each)?.[1] ?? []);
}

export function withoutTags(text: string, tags: string[]): string {
  const gone = tagsIn(text).filter((tag) => isAmong([tag], tags));
  return text.replace(/[ \t]+\\?#([\p{L}\p{N}_/-]+)/gu, (found, tag) => (gone.includes(tag) ? '' : found));
}
