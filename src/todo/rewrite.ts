import { endsLine, eolOf } from '../base/text.js';
import { isBlank } from './lines.js';
import { lineOwners, readTodo, type Task, type Todo } from './parse.js';

/** A line of a new version: the number of a line that is kept, or new text with no line end. */
export type Source = number | string;

export interface Rewrite {
  todo: Todo;
  /** The first kept line (by its old number) that no longer reads as it did, or -1. */
  misread: number;
}

/**
 * Builds a new version and reads it back. Taking lines out of markdown, or putting them in,
 * can turn a neighbour into a child or into plain text, so no edit is trusted until it is read.
 */
export function rewrite(before: Todo, sources: Source[]): Rewrite {
  const eol = eolOf(before.text);
  const lines = sources.map((source, index) => {
    if (typeof source === 'string') return source + eol;
    const line = before.lines[source] as string;
    return index === sources.length - 1 || endsLine(line) ? line : line + eol;
  });
  const todo = readTodo(before.bom + lines.join(''), before.name, { allowConflicts: true });
  const oldOwners = lineOwners(before);
  const newOwners = lineOwners(todo);
  const readsAsBefore = (source: number, index: number): boolean => {
    const [old, now] = [oldOwners[source], newOwners[index]];
    if (!old || !now) return old === now;
    const isInTitle = (task: Task, line: number): boolean => line < task.textLine + task.textLines;
    return (
      sources[now.start] === old.start && now.depth === old.depth && isInTitle(old, source) === isInTitle(now, index)
    );
  };
  const misread = sources.find(
    (source, index) => typeof source === 'number' && !readsAsBefore(source, index) && !isBlank(lines[index] as string),
  );
  return { todo, misread: (misread as number | undefined) ?? -1 };
}
