// What the trunk has gained since this clone last looked.
import { mapInParallel } from '../../base/collections.js';
import type { Entry } from '../../devlog/entry.js';
import { tickedLines } from '../../plan/checkpoint/past-ticks.js';
import type { Tree } from '../../plan/files/tree.js';
import { mayUndoCommit, REVERT_WORDS } from '../../plan/trunk/reverts.js';
import type { Context } from '../context.js';
import { lineChanges, RECENT_CHANGES, span, tickedBy } from './line-history.js';

export interface News {
  tip: string;
  tree: Tree;
  isWholeTrunk: boolean;
  entries: Entry[];
  /** The rows of new entries, and of lines that were ticked. */
  ticked: string[];
  /** Where to look from for ticks that were lost. Null is the recent past, since a revert may be of any commit in it. */
  spans: (string | null)[];
}

/** Each of the `starts` is a commit, or `all`. */
export async function newsSince(context: Context, tip: string, tree: Tree, starts: string[]): Promise<News> {
  const { commits, trunk } = context;
  const known = starts.filter((start) => start !== 'all');
  const isWholeTrunk = known.length < starts.length;
  const [befores, said, changes] = await Promise.all([
    Promise.all(starts.map((start) => (start === 'all' ? undefined : trunk.treeAt(start)))),
    mapInParallel(known, (start) => commits.mentioning(tip, REVERT_WORDS, RECENT_CHANGES, [start])),
    // A tick that went and came back looks unchanged from here, while another clone may have seen it go.
    mapInParallel(known, (start) =>
      lineChanges(context, { ...span(tip, start), isTicked: true, isOwnLine: true, devlog: 'too' }),
    ),
  ]);
  const entries = [...new Set(befores.flatMap((before) => tree.history.addedSince(before ? [before.history] : [])))];
  const bare = starts.length === 0 ? [] : tickedLines(tree);
  const ticked = [
    ...changes
      .flat()
      .flatMap(tickedBy)
      .filter((row) => tree.tickOf(row)),
    ...tree.rowsIn(entries),
    ...bare.filter((row) => befores.some((before) => before?.link(row)?.task.state !== 'done')),
  ];
  const looksBack = isWholeTrunk || said.flat().some(({ message }) => mayUndoCommit(message));
  return { tip, tree, isWholeTrunk, entries, ticked, spans: looksBack ? [...known, null] : known };
}
