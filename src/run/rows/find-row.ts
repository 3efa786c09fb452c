import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { nearest } from '../../base/suggest.js';
import { oneLine, shellQuote } from '../../base/text.js';
import { hasOneFile } from '../../config/task-files.js';
import type { ArchivedTask } from '../../devlog/history.js';
import type { ListedRow } from '../../pkb/backend.js';
import { isClosed } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { looksLikeId } from '../../todo/link.js';
import type { Task, Todo } from '../../todo/parse.js';
import { findTask, matchTasks, noSuchTask, titledExactly } from '../../todo/select.js';
import type { Context } from '../context.js';
import { findAnywhere } from '../files/focus.js';
import { rowWithOldId } from '../import/earlier-rows.js';
import { copyLine } from './copy-rows.js';
import { Repositories } from './repository.js';

const MOST_SHOWN = 10;

/** Null where there is no task list to look in. */
export async function treeIfAny(context: Context): Promise<Tree | null> {
  return context.repo.isBare || !context.hasSoundConfig ? null : context.files.read('work', true);
}

/**
 * The id that a user means: an id itself, else a line or a title in todo.md, else a title in the PKB.
 * One word that matches nothing is given back, for the command to say what it makes of such an id.
 * A title reaches another repository's row only with `anyRepository`, which is for rows that are not changed.
 * A number is mostly a line's, so it is taken for an id of another tracker only by a command that `onlyReads`.
 */
export async function idFor(
  context: Context,
  query: string,
  anyRepository = false,
  onlyReads = false,
): Promise<string> {
  if (query.trim() === '') throw new SyncError('usage', 'The id is empty.', 'Give an id, a line number or a title.');
  const { pkb } = context;
  const isWord = /^\S+$/.test(query);
  const tree = await treeIfAny(context);
  if (tree?.link(query) || context.bindings.boundRows().has(query)) return query;
  const line = /^(?:.+:)?\d+$/.test(query) ? tree && findAnywhere(context, tree, query) : undefined;
  const exact = isWord && !line ? await attempt(() => pkb?.get(query)) : null;
  // With the PKB away nothing shows that the word is no id, and a guess must not reach a row.
  if (exact) return query;
  const whole = line ? undefined : await titledWithNoLine(context, tree, query, anyRepository);
  if (whole) return idOf(whole);
  const mayBeOldId = isWord && !line && (/\w[-./]\w/.test(query) || (onlyReads && /^\d+$/.test(query)));
  const imported = pkb && mayBeOldId ? await rowWithOldId(context, query) : undefined;
  if (imported) return imported;
  const task = line ?? (tree && findAnywhere(context, tree, query));
  if (task?.pkbId) return task.pkbId;
  const row = line || !pkb ? undefined : await byTitle(context, query);
  if (row && (!task || row.title === task.title)) return row.id;
  if (task) {
    const place = `${hasOneFile(context.config) ? '' : `${task.file}:`}${task.start + 1}`;
    const next = `Run \`pkb-sync link ${place.startsWith('-') ? '-- ' : ''}${shellQuote(place)}\` to give it one.`;
    throw new SyncError('usage', `"${task.title}" is only a line in ${task.file}, and is not in the PKB.`, next);
  }
  if (tree && /^\d+$/.test(query)) throw noSuchTask(tree.todo, query);
  const [copy, ...more] = (await pkb?.list({ words: [copyLine(query).toLowerCase()] }))?.rows ?? [];
  if (copy && more.length === 0) return copy.id;
  const rows = (await pkb?.list({}))?.rows ?? [];
  // Nothing here matched, so these are other repositories' rows.
  const elsewhere = /^\d+$/.test(query) ? [] : titled(rows, query);
  if (anyRepository && elsewhere.length === 1) return (elsewhere[0] as ListedRow).id;
  if (elsewhere.length > 0)
    throw new SyncError(
      'usage',
      `"${query}" matches no task of this repository, only:${listed(elsewhere)}`,
      'Give the id, if you mean one of those.',
    );
  const near = nearest(
    query,
    rows.flatMap(({ id, title }) => [id, title]),
  );
  const meant = rows.find(({ id, title }) => id === near || title === near);
  if (isWord && !meant) return query;
  throw new SyncError(
    'usage',
    isWord ? `The PKB at ${pkb?.label} has no task ${query}.` : `No task matches "${query}".`,
    meant ? `Did you mean ${meant.id} "${meant.title}"?` : `Try \`pkb-sync search ${shellQuote(query)} --all\`.`,
  );
}

/** Only among this repository's rows and the unassigned ones. */
async function byTitle(context: Context, query: string): Promise<ListedRow | undefined> {
  if (/^\d*$/.test(query.trim())) return undefined;
  const { rows } = await context.requirePkb().list({ words: query.toLowerCase().split(/\s+/).filter(Boolean) });
  const matches = titled(await (await Repositories.seenFrom(context, context.repo.isAbsent)).inSight(rows), query);
  if (matches.length <= 1) return matches[0];
  throw severalRows(query, matches);
}

function severalRows(query: string, rows: ListedRow[]): SyncError {
  return new SyncError('usage', `"${query}" matches ${rows.length} tasks:${listed(rows)}`, 'Give the id of one.');
}

/** A row's id, or a task in the devlog that never had a row. */
export type Lineless = string | ArchivedTask;

/** The row or archived task whose whole title this is, unless a line has that title too. */
async function titledWithNoLine(
  context: Context,
  tree: Tree | null,
  query: string,
  anyRepository = false,
): Promise<Lineless | undefined> {
  if (/^\d*$/.test(query.trim()) || titledExactly(tree?.tasks ?? [], query).length > 0) return undefined;
  // Lines can be marked while the PKB is away.
  const listing = await attempt(() => context.pkb?.list({}));
  const all = titledExactly(named(listing instanceof SyncError ? [] : (listing?.rows ?? [])), query);
  const own = all.length > 0 ? await (await Repositories.seenFrom(context, context.repo.isAbsent)).inSight(all) : [];
  const rows = openFirst<ListedRow>(own.length === 0 && anyRepository ? all : own);
  if (rows.length > 1) throw severalRows(query, rows);
  if (rows[0]) return rows[0].id;
  const tasks = (tree?.history.tasks() ?? []).map((archived) => ({ ...archived.task, archived }));
  const latest = titledExactly(tasks, query).at(-1);
  return latest && (latest.pkbId ?? latest.archived);
}

/** What has this whole title, where a look at the task files alone would take a part of another task's title for it. */
export async function betterThanPart(
  context: Context,
  query: string,
  orArchived = false,
): Promise<Lineless | undefined> {
  const tree = await treeIfAny(context);
  if (!tree || /^(?:.+:)?\d+$/.test(query) || tree.link(query)) return undefined;
  const tasks = [...tree.tasks, ...(orArchived ? tree.history.tasks().map(({ task }) => task) : [])];
  return matchTasks(tasks, query).length > 0 ? titledWithNoLine(context, tree, query) : undefined;
}

export function idOf(found: Lineless): string {
  if (typeof found === 'string') return found;
  const { title, state } = found.task;
  throw new SyncError(
    'usage',
    `"${title}" is in the devlog as ${state}, and is not in the PKB.`,
    `To work on it again, run \`pkb-sync reopen ${title.startsWith('-') ? '-- ' : ''}${shellQuote(title)}\`.`,
  );
}

function named(rows: ListedRow[]): (ListedRow & { pkbId: string })[] {
  return rows.map((row) => ({ ...row, pkbId: row.id }));
}

function titled(rows: ListedRow[], query: string): ListedRow[] {
  return openFirst(matchTasks(named(rows), query));
}

/** Closed rows count only where there is no open one. */
export function openFirst<T extends ListedRow>(rows: T[]): T[] {
  return rows.some((row) => !isClosed(row)) ? rows.filter((row) => !isClosed(row)) : rows;
}

function listed(rows: ListedRow[]): string {
  const lines = rows.slice(0, MOST_SHOWN).map(({ id, title }) => `\n  ${id}: ${oneLine(title)}`);
  return `${lines.join('')}\n`;
}

/** The line with no row that a user means, if that is what they mean. */
export async function localTask({ pkb }: Context, todo: Todo, query: string): Promise<Task | undefined> {
  const isId = /^(?!\d+$)\S+$/.test(query) && (await attempt(() => pkb?.get(query)));
  const task = isId && !(isId instanceof SyncError) ? undefined : findTask(todo, query);
  return task?.pkbId === null ? task : undefined;
}

/** Each query is a list of ids or line numbers, with commas or spaces, or else one title. */
export async function idsFor(context: Context, queries: string[], anyRepository = false): Promise<string[]> {
  const ids: string[] = [];
  for (const query of queries) {
    const words = query.split(/[\s,]+/).filter(Boolean);
    const isId = async (word: string): Promise<boolean> =>
      /^(?:.+:)?\d+$/.test(word) || looksLikeId(word) || Boolean(await attempt(() => context.pkb?.get(word)));
    const isList = words.length < 2 || (await mapInParallel(words, isId)).every(Boolean);
    for (const each of isList ? words : [query]) ids.push(await idFor(context, each, anyRepository));
  }
  return ids;
}
