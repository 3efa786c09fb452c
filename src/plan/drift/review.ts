// What a change does to the tasks, for the person who reviews it.
import { groupBy } from '../../base/collections.js';
import { checksOf } from '../../todo/checks.js';
import type { Task } from '../../todo/parse.js';
import { isGivenUp, isResolved } from '../../todo/states.js';
import type { Tree } from '../files/tree.js';
import type { ProofState } from '../proof/proof.js';
import { lostEntries } from './concerns.js';

export interface Named {
  pkbId: string | null;
  title: string;
}

/** With no task, it is the repository's check. */
export type ChangedCheck = Named & { before: string[]; after: string[] };

export interface Review {
  closes: (Named & { proof: ProofState; checks: string[] })[];
  cancels: Named[];
  reopens: Named[];
  adds: Named[];
  changedChecks: ChangedCheck[];
  /** The trailers. A waiver in one clone shows in its task's proof. */
  waivers: { key: string; reason: string }[];
}

const named = ({ pkbId, title }: Task): Named => ({ pkbId, title });

/** `isRevert`: its commits say that they revert, so an entry that they take out is not merely tidied away. */
export function changedTasks(tree: Tree, base: Tree, isRevert: boolean): Pick<Review, 'cancels' | 'reopens' | 'adds'> {
  const entries = tree.history.addedSince([base.history]);
  const open = tree.tasks.filter(({ state }) => !isResolved(state));
  const openKeys = new Set(open.map(({ key }) => key));
  const givenUp = tree.history.tasks(entries).flatMap(({ task }) => (isGivenUp(task.state) ? task : []));
  const decided = tree
    .decisions()
    .filter(({ entry, row }) => entries.includes(entry) && !givenUp.some(({ pkbId }) => pkbId === row));
  const lost = base.history.tasks(lostEntries(base, tree)).map(({ task }) => task);
  const reopened = [
    ...lost.filter(
      ({ state, key }) => state === 'done' && (isRevert || openKeys.has(key)) && tree.archivedAs({ key }).length === 0,
    ),
    ...entries.flatMap(
      ({ meta }) =>
        (meta.reopens && openKeys.has(meta.reopens.key) && base.archivedAs(meta.reopens).at(-1)?.task) || [],
    ),
  ];
  const known = new Set([...base.tasks, ...reopened].map(({ key }) => key));
  const titles = new Set(base.tasks.map(({ title }) => title));
  return {
    cancels: [
      ...givenUp.map(named),
      ...decided.map(({ row }) => ({ pkbId: row, title: base.link(row)?.task.title ?? '' })),
    ],
    reopens: reopened.map(named),
    // A line that only gained its link is no new task.
    adds: open.filter(({ key, title }) => !known.has(key) && !titles.has(title)).map(named),
  };
}

/** The checks that the base has and the change has removed or reworded, also of tasks that stay open. */
export function changedChecks(
  tree: Tree,
  base: Tree,
  commandsNow: (task: Task) => string[] | undefined,
): ChangedCheck[] {
  const lines = groupBy(tree.tasks, ({ key }) => key);
  return base.tasks.flatMap((old) => {
    const before = isResolved(old.state) ? [] : commandsOf(base, old);
    const line = lines.get(old.key)?.[0];
    const after = before.length === 0 ? undefined : line ? commandsOf(tree, line) : commandsNow(old);
    return after && before.some((command) => !after.includes(command)) ? { ...named(old), before, after } : [];
  });
}

function commandsOf(tree: Tree, task: Task): string[] {
  return checksOf(tree.at(task.file).todo, task).flatMap((check) => ('command' in check ? check.command : []));
}
