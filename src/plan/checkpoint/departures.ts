import { posix } from 'node:path';
import { groupBy, uniqueBy } from '../../base/collections.js';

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
