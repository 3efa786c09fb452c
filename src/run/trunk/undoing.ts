// Whether commits undo the work of ticks.
import { mapInParallel } from '../../base/collections.js';
import { folderOf } from '../../config/task-files.js';
import type { LineChange } from '../../git/file-log.js';
import { isTitledRevert, onlyUndoesWork, saysRevert, type Trace, undoesWork } from '../../plan/trunk/reverts.js';
import { type LineMove, revertedTidying } from '../../plan/trunk/tidying.js';
import type { Context } from '../context.js';
import { isBookkeeping } from '../proof/content.js';
import { lineChanges, opens, RECENT_CHANGES, tickedBy, untickedBy } from './line-history.js';

export interface Step {
  commit: string;
  parent: string | null;
}

/** For each commit, and the work that it may undo. */
export async function tracesOf(context: Context, pairs: [undoing: Step, work: Step][]): Promise<Trace[]> {
  if (pairs.length === 0) return [];
  const isLeftOut = isBookkeeping(context);
  const found = await context.contents.ofCommits(
    pairs.flatMap(([undoing, work]): [string, string | null][] => [
      [undoing.commit, undoing.parent],
      [work.commit, work.parent],
      [undoing.commit, work.parent],
    ]),
  );
  const code = found.map((changes) => Object.keys(changes ?? {}).filter((path) => !isLeftOut(path)));
  return pairs.map((_, at) => {
    const [touched = [], made = [], left = []] = code.slice(at * 3, at * 3 + 3);
    return { touched, made, left };
  });
}

export async function undoesCodeOf(context: Context, step: Step, earlier: Step): Promise<boolean> {
  return earlier.parent !== null && (await tracesOf(context, [[step, earlier]])).some(undoesWork);
}

async function isRevertOf(context: Context, step: Step, earlier: Step): Promise<boolean> {
  const { commits } = context;
  const said = step.parent === null ? '' : await commits.messages(await commits.since(step.commit, step.parent));
  return saysRevert(said) || undoesCodeOf(context, step, earlier);
}

/**
 * A commit that tidies a ticked line or an entry away may be reverted, which puts it back. To take it out again undoes no work.
 * Gives those of these rows for which that is all that `removal` does, to their lines as they stand at `tip`.
 */
export async function tidiedAgain(
  context: Context,
  removal: Step,
  rows: string[],
  { tip = removal.parent, devlog }: { tip?: string | null; devlog?: 'only' } = {},
): Promise<string[]> {
  if (tip === null || rows.length === 0) return [];
  const past = await lineChanges(context, {
    tip,
    ...(devlog && { devlog }),
    isTicked: true,
    isOwnLine: true,
    most: RECENT_CHANGES,
  });
  const steps = past.map((change) => ({
    change,
    ticks: new Set(tickedBy(change)),
    unticks: new Set(untickedBy(change)),
  }));
  const known = new Map<string, Promise<boolean>>();
  const reverts = (step: Step, earlier: Step): Promise<boolean> => {
    const pair = step.commit + earlier.commit;
    const answer = known.get(pair) ?? isRevertOf(context, step, earlier);
    known.set(pair, answer);
    return answer;
  };
  const found: string[] = [];
  for (const row of rows) {
    const moves = steps.flatMap(({ change, ticks, unticks }): LineMove<Step>[] => {
      if (ticks.has(row)) return [{ step: change, did: 'tick' }];
      return unticks.has(row) ? [{ step: change, did: opens(change, row) ? 'open' : 'delete' }] : [];
    });
    const tidying = await revertedTidying(moves, reverts);
    if (tidying && !(tidying.work && (await undoesCodeOf(context, removal, tidying.work)))) found.push(row);
  }
  return found;
}

/** A commit, and one of the rows whose ticked lines it took out. An empty row stands for any task. */
export type Removal = [change: Step & Pick<LineChange, 'message'>, row: string];

/** The commits among these that do nothing to the code but undo the tick's commit. `known` spares searching for that. */
export async function undoingAmong(
  context: Context,
  removals: Removal[],
  known: LineChange[] = [],
): Promise<Set<string>> {
  const ticks = known.map(tickedBy);
  const found = await mapInParallel(removals, async ([change, row]): Promise<[Step, Step][]> => {
    const from = known.findIndex(({ commit }) => commit === change.commit);
    const search = change.parent && { tip: change.parent, row, isTicked: true, isOwnLine: true, most: 1 };
    const work =
      known.find((_, at) => at > from && ticks[at]?.includes(row)) ??
      (search ? (await lineChanges(context, search))[0] : undefined);
    return work?.parent ? [[change, work]] : [];
  });
  const pairs = found.flat();
  // A spec's own papers come and go with it, and are no code.
  const specs = context.config.patterns.keep.map((pattern) => `${folderOf(pattern)}/`);
  const isCode = (path: string): boolean => !specs.some((folder) => path.startsWith(folder));
  const traces = await tracesOf(context, pairs);
  const isUndone = (trace: Trace): boolean => onlyUndoesWork(trace) && trace.touched.some(isCode);
  return new Set(pairs.flatMap(([{ commit }], at) => (isUndone(traces[at] as Trace) ? commit : [])));
}

/** The commits among these that are reverts, and are not tidying. */
export async function revertsAmong(context: Context, removals: Removal[], known?: LineChange[]): Promise<Set<string>> {
  const titled = removals.filter(([{ message }]) => isTitledRevert(message));
  const undoing = await undoingAmong(
    context,
    removals.filter((each) => !titled.includes(each)),
    known,
  );
  const found = new Set<string>();
  for (const [change, row] of removals.filter((each) => titled.includes(each) || undoing.has(each[0].commit)))
    if ((await tidiedAgain(context, change, [row])).length === 0) found.add(change.commit);
  return found;
}
