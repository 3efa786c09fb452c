// A commit with no hook can take a task out of its file and leave its entry behind, as `commit -na` does with a new devlog file.

import { mapInParallel, uniqueBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import { listOf, shellQuote } from '../../base/text.js';
import { itemOf } from '../../devlog/entry.js';
import { entriesAdded, entriesToStage, type FiledEntry } from '../../plan/checkpoint/moves.js';
import { tasksIn } from '../../plan/checkpoint/past-ticks.js';
import type { Snapshot } from '../../plan/drift/concerns.js';
import { type Finding, nameOf } from '../../plan/drift/finding.js';
import { type Fix, thenGit } from '../../plan/drift/fix.js';
import { type Fixes, gitAdd, pathspecOf } from '../../plan/drift/fixes.js';
import { Tree } from '../../plan/files/tree.js';
import type { Task } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { findDiscarded } from './discarded-entries.js';

const MESSAGE = 'Log finished tasks';

interface Judged {
  commit: string;
  /** A new commit here would be part of the push. */
  isCheckedOut: boolean;
}

/** Adds a finding for the tasks that the judged commits lost while this worktree has their entries. It replaces their `dropped`. */
export async function withStranded(
  context: Context,
  { commit, isCheckedOut }: Judged,
  snapshot: Snapshot,
  fixes: Fixes,
  findings: Finding[],
): Promise<Finding[]> {
  if (context.repo.isBare || snapshot.commits.size === 0) return findings;
  const { tree } = snapshot;
  // The gate judges commits, so a work tree that cannot be read must not stop it.
  const found = await attempt(() => uncommittedEntries(context, commit, tree));
  if (found instanceof SyncError || found.length === 0) return findings;
  const lost = await attempt(() => lostTasks(context, commit, snapshot));
  if (lost instanceof SyncError) return findings;
  const stranded = entriesToStage({ tasks: lost }, { tasks: [] }, found);
  if (stranded.length === 0) return findings;

  const paths = [...new Set(stranded.map(({ path }) => path))];
  const holdNoMore = found.filter(({ path }) => paths.includes(path)).length === stranded.length;
  const fix = isCheckedOut ? committing(context, tree, paths, holdNoMore, fixes) : [];
  const rows = new Set(stranded.flatMap(({ entry }) => itemOf(entry).tasks.map(({ pkbId }) => pkbId)));
  return [
    ...findings.filter(({ kind, pkbId }) => kind !== 'dropped' || !rows.has(pkbId)),
    findingFor(stranded, paths, fix, fixes),
  ];
}

/** The entries of tasks that left their files, where neither the judged commit nor HEAD has them. */
async function uncommittedEntries(context: Context, commit: string, tree: Tree): Promise<FiledEntry[]> {
  const { files, repo } = context;
  const onDisk = new Tree({ taskFiles: new Map(), todoName: '', devlogs: await files.readUncommittedDevlogs(tree) });
  const found = [...entriesAdded(onDisk, [tree]), ...(await findDiscarded(context)).entries];
  const committed = found.length > 0 && commit !== repo.head ? [tree, await files.read('head', true)] : [tree];
  return found.filter(
    ({ entry: { meta } }) => !meta.kept && !meta.reopens && !committed.some((each) => each.hasEntry(meta.id)),
  );
}

/** `holdNoMore`: the files have no other new entries, so committing them is safe whatever is edited in the task files. */
function committing(
  { checkout, files }: Context,
  tree: Tree,
  paths: string[],
  holdNoMore: boolean,
  fixes: Fixes,
): Fix[] {
  const pathspecs = paths.map(pathspecOf).join(' ');
  const add = gitAdd(paths, checkout.mayBeSparse);
  if (holdNoMore && paths.every((path) => checkout.isOnDisk(path)))
    return [fixes.git(add, `git commit -m ${shellQuote(MESSAGE)} -- ${pathspecs}`)];
  // Like any command that changes the files, `checkpoint` first restores what a reset discarded.
  const lists = tree.names.filter((name) => tree.at(name).files.todo !== '').map((name) => files.locateOr(name));
  return fixes.thenCommit(thenGit(fixes.run('checkpoint'), add), MESSAGE, [...lists, ...paths]);
}

/** The tasks that a base or one of the commits had, and for which the tip has neither a line nor a new entry. */
async function lostTasks(context: Context, commit: string, { tree, bases, commits }: Snapshot): Promise<Task[]> {
  const names = new Set([tree, ...bases].flatMap((each) => each.names));
  const versions = await mapInParallel([...names], async (name) => {
    const path = context.files.locateOr(name);
    const changes = (await context.fileLog.changes(commit, path, commits.size)).filter((each) =>
      commits.has(each.commit),
    );
    // Whole versions, since a filter may hide the lines of a diff.
    return context.checkout.readStored(changes.map((each) => ({ object: `${each.commit}^:${path}`, path })));
  });
  const lines = new Set(versions.flat().flatMap((version) => version?.bytes.toString().split(/\r?\n/) ?? []));
  const once = [...bases.flatMap(({ tasks }) => tasks), ...tasksIn([...lines])];
  const archived = tree.history.tasks(tree.history.addedSince(bases.map(({ history }) => history)));
  const held = new Set([...tree.tasks, ...archived.map(({ task }) => task)].map(({ key }) => key));
  return uniqueBy(
    once.filter(({ key }) => !held.has(key)),
    ({ key }) => key,
  );
}

function findingFor(stranded: FiledEntry[], paths: string[], fix: Fix[], fixes: Fixes): Finding {
  const names = stranded.flatMap(({ entry }) =>
    itemOf(entry)
      .tasks.slice(0, 1)
      .map(({ pkbId, title }) => nameOf(pkbId, title)),
  );
  return {
    kind: 'uncommitted',
    pkbId: null,
    stamp: digest(stranded.map(({ entry }) => entry.meta.id).join()),
    message: `${listOf(names)} left the task list, but the devlog entry is not committed (${listOf(paths)}).`,
    fix: [...fix, fixes.waive('uncommitted', 'the devlog will follow')],
    level: 'block',
  };
}
