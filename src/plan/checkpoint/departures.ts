// Task files and lines that have left.
import { posix } from 'node:path';
import { groupBy, uniqueBy } from '../../base/collections.js';
import { mayHoldCheck } from '../../todo/checks.js';
import { mayLink } from '../../todo/link.js';
import type { Task } from '../../todo/parse.js';
import type { Tree } from '../files/tree.js';
import { tasksIn } from './past-ticks.js';

/** A file that a commit deleted, added or renamed. */
interface FileMove {
  commit: string;
  from?: string | undefined;
  to?: string | undefined;
}

/**
 * The last time that each path was left. Git sees no rename where most lines changed too, as when one commit ticks a
 * spec's tasks and archives it. The names tell then: an archive keeps them, and may put a date before the folder's.
 */
export function departuresIn(moves: FileMove[]): (FileMove & { from: string })[] {
  const arrivals = groupBy(
    moves.filter(({ from }) => from === undefined),
    ({ commit }) => commit,
  );
  const left = moves.flatMap(({ commit, from, to }) => {
    if (from === undefined) return [];
    const name = posix.join(posix.basename(posix.dirname(from)), posix.basename(from));
    const isCopy = ({ to: path = '' }: FileMove): boolean => path.endsWith(`/${name}`) || path.endsWith(`-${name}`);
    return { commit, from, to: to ?? arrivals.get(commit)?.find(isCopy)?.to };
  });
  return uniqueBy(left, ({ from }) => from);
}

/**
 * The row's task, ticked, if a commit took it out of the task files as ticked or put a ticked copy elsewhere.
 * A diff alone would also show a box in a comment or a code block.
 */
export function taskThatLeft(
  row: string,
  before: Tree,
  after: Tree,
  { added, removed }: Record<'added' | 'removed', string[]>,
): Task | undefined {
  const [task] = before.linked.get(row) ?? [];
  if (!task || after.names.some((name) => mayLink(after.at(name).files.todo, row))) return undefined;
  // A check that came with the copy is in no task file. `sync` logs the copy, and so finds it.
  const bringsCheck = added.some((line) => mayHoldCheck(line) && !removed.includes(line));
  const copy = bringsCheck ? undefined : tasksIn(added).find(({ pkbId, state }) => pkbId === row && state === 'done');
  return task.state === 'done' ? task : copy && { ...copy, file: task.file };
}
