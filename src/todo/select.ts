import { SyncError } from '../base/errors.js';
import { foldText } from '../base/fold.js';
import { nearest } from '../base/suggest.js';
import { oneLine, shellQuote } from '../base/text.js';
import { looksLikeId } from './link.js';
import type { Task, Todo } from './parse.js';
import { splitWording } from './wording.js';

type Named = Pick<Task, 'pkbId' | 'title'>;

const fold = (text: string): string => oneLine(text).normalize().toLowerCase();

/** Tasks whose whole title this is. Accents, character width and tags count only where they tell two apart. */
export function titledExactly<T extends Named>(tasks: T[], query: string): T[] {
  const [text, loose] = [fold(query), foldText(oneLine(query))];
  const exact = tasks.filter((task) => fold(task.title) === text);
  if (exact.length > 0 || text === '') return exact;
  return tasks.filter(({ title, pkbId }) => {
    const whole = foldText(oneLine(title));
    return whole === loose || (whole.includes(loose) && foldText(splitWording(title, pkbId ?? '').words) === loose);
  });
}

/** Tasks with this link, else those with this title, else those whose title holds this text. */
export function matchTasks<T extends Named>(tasks: T[], query: string): T[] {
  const linked = tasks.filter((task) => task.pkbId === query);
  if (linked.length > 0) return linked;
  const text = fold(query);
  const exact = titledExactly(tasks, query);
  if (exact.length > 0 || text === '') return exact;
  if (!/^[\w.-]+$/.test(text) || !looksLikeId(text)) {
    const [holding, loose] = [tasks.filter((task) => fold(task.title).includes(text)), foldText(text)];
    return holding.length > 0 ? holding : tasks.filter((task) => foldText(oneLine(task.title)).includes(loose));
  }
  // An id that appears in a title names another task. It may be a ticket's, but that guess must never reach a row.
  if (/[-_][0-9a-f]{8}(?:\.\d+)?$/.test(text)) return [];
  return tasks.filter(
    (task) =>
      task.pkbId === null &&
      fold(task.title)
        .split(/[^\w.-]+|\.(?!\w)/)
        .includes(text),
  );
}

export function linkedTask(todo: Todo, row: string | undefined): Task | undefined {
  return todo.tasks.find((task) => task.pkbId !== null && task.pkbId === row);
}

/** A number always means a line. Throws when several tasks match. */
export function findTask(todo: Todo, query: string): Task | undefined {
  return /^\d+$/.test(query)
    ? todo.tasks.find((task) => task.start + 1 === Number(query))
    : onlyTask(todo.tasks, query);
}

export function onlyTask(tasks: Task[], query: string): Task | undefined {
  const matches = matchTasks(tasks, query);
  if (matches.length <= 1) return matches[0];
  const isOneFile = tasks.every(({ file }) => file === tasks[0]?.file);
  const list = matches
    .map(({ file, start, title }) => `\n  ${isOneFile ? 'line ' : `${file}:`}${start + 1}: ${title}`)
    .join('');
  const next = isOneFile ? 'Give the line number of one.' : 'Give one as path:line.';
  throw new SyncError('usage', `"${query}" matches ${matches.length} tasks:${list}\n`, next);
}

export function noSuchTask(todo: Todo, query: string): SyncError {
  const problem = /^\d+$/.test(query)
    ? `No task starts at ${todo.name}:${query}.`
    : `No task in ${todo.name} matches "${query}".`;
  const meant = /^\d+$/.test(query)
    ? undefined
    : nearest(
        query,
        todo.tasks.flatMap(({ pkbId, title }) => [...(pkbId ? [pkbId] : []), title]),
      );
  if (meant) return new SyncError('usage', problem, `Did you mean ${shellQuote(meant)}?`);
  return new SyncError(
    'usage',
    problem,
    'Run `pkb-sync list` to see the tasks, or `pkb-sync log` for the archived ones.',
  );
}
