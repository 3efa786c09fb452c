import { SyncError } from '../base/errors.js';
import { FORMAT_VERSIONS, newerFormat } from '../base/stored.js';
import { lineAt, withEol } from '../base/text.js';
import { CONFLICT_MARKER, readTodo, subtree, type Task, type Todo } from '../todo/parse.js';

export interface EntryMeta {
  id: string;
  date: string;
  author?: string;
  /** The title of the task that it stood under, or else the heading. */
  parent?: string;
  heading?: string;
  /** The task's file, where there are several. */
  file?: string;
  /** By row: the receipts of nested tasks that were echoed before the entry was made. */
  receipts?: Record<string, string>;
  /** Rows that were done before the entry was made, and so hold no receipt to show a later reopening. */
  closed?: string[];
  /** The commit that resolved the task, where that is not the one that added the entry. */
  commit?: string;
  /** In a devlog that git ignores: the branch that the entry belongs to. */
  branch?: string;
  /** The receipts of entries for the same resolution that a merge folded into this one. */
  same?: string[];
  /** For each of its tasks, a word that two branches agree on where they resolve the same line. See plan/checkpoint/origins.ts. */
  origins?: string;
  /** The task's line stayed in todo.md, for the trunk to take out. */
  kept?: boolean;
  /** A decision to cancel a row, which is carried out once this entry is on the trunk. */
  cancels?: { row: string; by?: string };
  /** Marks a task of an earlier entry as reopened: that entry's id, the task's place in it, and its key. */
  reopens?: { entry: string; task: number; key: string };
}

export interface Entry {
  meta: EntryMeta;
  /** The item. When read from a devlog, also whatever follows it up to the next entry. */
  text: string;
  /** With no blank line under its comment, as the first release wrote it. */
  isTight?: boolean;
}

/**
 * With the blank lines below it, so that an entry's text is the same with and without them.
 * No `m` flag and no dot, which take U+2028 and U+2029 for line ends.
 */
const ENTRY_COMMENT =
  /\ufeff?<!-- pkb-sync (?<=(?:^|[\r\n])\ufeff?<!-- pkb-sync )(\{[^\r\n]*?)(?:-->)?[ \t]*(?:[\r\n](?:[ \t\r\n]*[\r\n])?|$)/g;

export function formatEntry({ meta, text, isTight }: Entry): string {
  // Escaped, so that no title can end the comment.
  const json = JSON.stringify({ v: FORMAT_VERSIONS.entry, ...meta }).replace(
    /[<>\u2028\u2029]|-(?=-)/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  // Formatters want the blank line.
  return `<!-- pkb-sync ${json} -->\n${isTight ? '' : '\n'}${text.replace(/^\n+/, '')}`;
}

/** Spelled out and apart, which searches a long text fastest. */
export function mayHaveConflict(text: string): boolean {
  return /<<<<<<</.test(text) || />>>>>>>/.test(text);
}

export function checkNoConflict(text: string, name: string): void {
  // The parser throws on a marker, unless it is only quoted in a fence.
  if (mayHaveConflict(text) && CONFLICT_MARKER.test(text)) readTodo(text, name);
}

/** Finds entries by their comments alone. An entry's markdown is parsed only when its tasks are asked for. */
export function readEntries(text: string, name: string): (Entry & { comment: string })[] {
  checkNoConflict(text, name);
  const comments = [...text.matchAll(ENTRY_COMMENT)];
  return comments.map((comment, index) => ({
    meta: readMeta(comment[1] as string, () => `${name}:${lineAt(text, comment.index)}`),
    comment: comment[0],
    text: text.slice(comment.index + comment[0].length, comments[index + 1]?.index),
  }));
}

const OPENING = '<!-- pkb-sync ';
const COMMENT_HERE = new RegExp(ENTRY_COMMENT.source, 'y');
/** A comment that is not plainly one of ours with only flat values. */
const UNUSUAL =
  /<!-- pkb-sync \{(?!"v":1,"id":"\w+","date":"[\d-]+"(?:,"\w+":(?:"(?:[ !#-[\]-\uffff]|\\["\\]|\\u[0-9a-f]{4})*"|true))*\} -->\r?\n)/g;

/** False when `readEntries` would not throw, at a small part of its cost. */
export function mayBeDamaged(text: string): boolean {
  if (mayHaveConflict(text)) return true;
  try {
    for (const { index } of text.matchAll(UNUSUAL)) if (commentAt(text, index)) readEntryAt(text, index, '');
    return false;
  } catch {
    return true;
  }
}

function commentAt(text: string, start: number): RegExpExecArray | null {
  COMMENT_HERE.lastIndex = start;
  return COMMENT_HERE.exec(text);
}

/** Where the entry starts that this offset is in, or -1. */
export function entryStartAt(text: string, offset: number): number {
  let start = text.lastIndexOf(OPENING, offset);
  while (start >= 0 && !commentAt(text, start)) start = start === 0 ? -1 : text.lastIndexOf(OPENING, start - 1);
  return start;
}

export function readEntryAt(text: string, start: number, name: string): Entry {
  const [comment, json] = commentAt(text, start) as RegExpExecArray;
  let end = text.indexOf(OPENING, start + comment.length);
  while (end >= 0 && !commentAt(text, end)) end = text.indexOf(OPENING, end + 1);
  return {
    meta: readMeta(json as string, () => `${name}:${lineAt(text, start)}`),
    text: text.slice(start + comment.length, end < 0 ? undefined : end - Number(text[end - 1] === '\ufeff')),
  };
}

function readMeta(json: string, where: () => string): EntryMeta {
  let stored: Partial<EntryMeta> & { v?: number } = {};
  try {
    stored = JSON.parse(json);
  } catch {}
  if (stored.v !== undefined && stored.v > FORMAT_VERSIONS.entry) throw newerFormat(`The entry at ${where()}`);
  if (typeof stored.id === 'string' && typeof stored.date === 'string') return stored as EntryMeta;
  throw new SyncError('unreadable', `${where()} has a damaged entry comment.`, 'Restore that line from git history.');
}

export function hasEntry(devlog: string, id: string): boolean {
  // First without its quotes, of which a devlog is full.
  const first = devlog.indexOf(id);
  if (first < 0) return false;
  return (
    devlog.includes(`"id":"${id}"`, first - '"id":"'.length) ||
    (devlog.includes('"same":[') && devlog.includes(`"${id}"`))
  );
}

/** Past this many look-ups, one pass over a devlog is cheaper than a search for each. */
export const SEARCHES_BEFORE_LISTING = 32;

/** The ids for which `hasEntry` holds. */
export function entryIdsIn(devlog: string): string[] {
  return [...devlog.matchAll(/"id":"([^"\r\n]*)"|"same":\["([^\]\r\n]*)"\]/g)].flatMap(
    ([, id, same = '']) => id ?? same.split('","'),
  );
}

/** `hasEntry`, for a caller that may ask about many ids. */
export function entryFinder(devlog: string): (id: string) => boolean {
  let searches = 0;
  let ids: Set<string> | undefined;
  return (id) => {
    if (++searches <= SEARCHES_BEFORE_LISTING) return hasEntry(devlog, id);
    ids ??= new Set(entryIdsIn(devlog));
    return ids.has(id);
  };
}

/** Gives an entry the form that this devlog has it in, so that a second copy of the file gets the same bytes. */
export function asWrittenIn(devlog: string, count: number): (entry: Entry) => Entry {
  const starts =
    count > SEARCHES_BEFORE_LISTING &&
    new Map([...devlog.matchAll(/"id":"([^"\r\n]*)"/g)].map((match) => [match[1], match.index]));
  return (entry) => {
    const { id } = entry.meta;
    const start = starts ? (starts.get(id) ?? -1) : devlog.lastIndexOf(`"id":"${id}"`);
    return start >= 0 && /^[^\r\n]*(?:\r\n?|\n)[^\r\n]/.test(devlog.slice(start)) ? { ...entry, isTight: true } : entry;
  };
}

export interface EntryItem {
  todo: Todo;
  /** The archived task first, then the tasks nested in it. */
  tasks: Task[];
  /** How many lines of the entry's text are its own. */
  length: number;
}

const items = new WeakMap<Entry, EntryItem>();

export function itemOf(entry: Entry): EntryItem {
  let item = items.get(entry);
  if (!item) {
    const todo = readTodo(entry.text, `The devlog entry ${entry.meta.id}`, { allowConflicts: true });
    // An entry in a journal may start with a blank line.
    const start = todo.lines.findIndex((line) => line.trim() !== '');
    const isRemark = entry.meta.reopens || entry.meta.cancels;
    const root = todo.tasks[0]?.start === start && !isRemark ? todo.tasks[0] : undefined;
    item = { todo, tasks: root ? subtree(root) : [], length: root?.end ?? (isRemark ? start + 1 : 0) };
    items.set(entry, item);
  }
  return item;
}

/** The entry without the prose and headings that follow it. */
export function ownPart(entry: Entry): Entry {
  const { todo, length } = itemOf(entry);
  return {
    meta: entry.meta,
    text: withEol(
      `${todo.lines
        .slice(0, length)
        .join('')
        .replace(/[\r\n]+$/, '')}\n`,
      '\n',
    ),
  };
}

/** Stands in `origins` for a task that has a link, or whose line no commit held. */
export const NO_ORIGIN = '-';

export function originOf({ meta }: Entry, index: number): string | undefined {
  const origin = typeof meta.origins === 'string' ? meta.origins.split(' ', index + 1)[index] : undefined;
  return origin === NO_ORIGIN ? undefined : origin;
}

export function receiptOf(entry: Entry, row: string): string {
  const { receipts = {}, id } = entry.meta;
  return Object.hasOwn(receipts, row) ? (receipts[row] as string) : id;
}
