// From a finished task to its commits, as history stands now: a rebase or a squash has replaced those that its row names.
import { uniqueBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { CONFIG_FILE } from '../../config/config.js';
import { standingTasks } from '../../devlog/history.js';
import type { CommitFacts } from '../../git/lineage.js';
import type { Row } from '../../pkb/row.js';
import { closes } from '../../plan/completion/receipt.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { daysFrom, type Trace, Tracer } from './tracer.js';

export interface CommitBrief {
  sha: string;
  date: string;
  author: string;
  subject: string;
}

export function briefOfCommit({ sha, date, author, subject }: CommitFacts): CommitBrief {
  return { sha, date, author, subject };
}

export interface TaskCommit extends CommitBrief {
  /** It resolved the task, it is other work on a branch that resolved only this task, or it merged the task's branch. */
  role: 'resolved' | 'branch' | 'merge';
}

/** Oldest first. Empty for a task that is open, or that this branch's history does not hold. */
export async function commitsOfRow(context: Context, tree: Tree, row: Row): Promise<TaskCommit[]> {
  const { commits, lineage } = context;
  const tracer = new Tracer(context, tree);
  const found: TaskCommit[] = [];
  for (const { commit, merge } of (await resolvingCommits(context, tree, row, tracer)).toReversed()) {
    const brought = merge ? await tracer.broughtBy(merge) : [];
    const isOnlyTask = brought.length > 0 && brought.every(({ task }) => isAtOrBelow(task, row.id));
    const branch = merge && isOnlyTask ? (await commits.since(merge.sha, merge.parents[0] as string)).commits : [];
    const described = await lineage.describe([...branch]);
    const others = described.filter(({ parents }) => parents.length === 1).toReversed();
    for (const each of others.length > 0 ? others : [commit])
      found.push({ ...briefOfCommit(each), role: each.sha === commit.sha ? 'resolved' : 'branch' });
    if (merge) found.push({ ...briefOfCommit(merge), role: 'merge' });
  }
  return uniqueBy(found, ({ sha }) => sha);
}

function isAtOrBelow(task: Task | null, id: string): boolean {
  return task !== null && (task.pkbId === id || isAtOrBelow(task.parent, id));
}

async function resolvingCommits(context: Context, tree: Tree, row: Row, tracer: Tracer): Promise<Trace[]> {
  const { commits, lineage, repo } = context;
  const task = tree.link(row.id)?.task;
  const isFinished = task ? isResolved(task.state) : row.status === 'done' || row.status === 'merge_ready';
  if (repo.head === null || !isFinished) return [];
  const { head } = repo;
  const entries = standingTasks(tree.history.holding(row.id), new Set())
    .filter((archived) => archived.task.pkbId === row.id)
    .map(({ entry }) => entry.meta);
  const endings = row.history.events.filter(closes).flatMap(({ at }) => at?.slice(0, 10) ?? []);
  const dates = (entries.length > 0 ? entries.map(({ date }) => date) : endings).sort();
  const paths = [
    ...new Set([...tree.names, ...entries.flatMap(({ file }) => file ?? []), ...(await placesEver(context, head))]),
  ];
  const named: string[] = [];
  for (const { commit } of entries) if (commit && (await commits.leadsTo(commit, head))) named.push(commit);
  const [first, last] = [dates[0], dates.at(-1)];
  // Most ticks are committed on their entry's day, and a search of all that came later is slow.
  const periods = first && last ? [{ since: daysFrom(first, -2), until: daysFrom(last, 3) }, {}] : [{}];
  let traces: Trace[] = [];
  for (const period of periods) {
    const candidates = new Set([...named, ...(await lineage.changingId(head, paths, row.id, period))]);
    const resolved = await tracer.resolvedIn(await lineage.describe([...candidates]));
    const own = [...resolved].filter(([, tasks]) => tasks.some((each) => each.task.pkbId === row.id));
    traces = await tracer.trace(own.map(([sha]) => sha));
    if (traces.length >= Math.max(1, entries.length)) break;
  }
  return traces;
}

/** Every place that a config has given the devlog. */
async function placesEver(context: Context, head: string): Promise<string[]> {
  const changes = await context.fileLog.changes(head, CONFIG_FILE);
  const configs = await context.files.readConfigs(changes.map(({ commit }) => commit));
  return [context.config, ...configs].flatMap((config) =>
    config === null || config instanceof SyncError ? [] : context.under(config).files.devlogPlaces,
  );
}
