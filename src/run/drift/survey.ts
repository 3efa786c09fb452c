import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { isSameButForEol } from '../../base/text.js';
import type { DriftKind } from '../../config/drift-kinds.js';
import { hasOneFile } from '../../config/task-files.js';
import type { Range } from '../../git/commits.js';
import type { ListedRow } from '../../pkb/backend.js';
import { recentRows } from '../../plan/drift/concerns.js';
import { staleBinding } from '../../plan/drift/file-drift.js';
import type { Finding } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { proverFor, ticksWithChecks, withUnverified } from '../proof/unproved.js';
import { titleClashes } from '../rows/sync-titles.js';
import { findDrift, fixesFor, gradeIn, snapshotOf } from './judge.js';

export interface Survey {
  findings: Finding[];
  /** See `Pkb.glance`. */
  glanced: Map<string, ListedRow>;
}

/** Narrows a survey, so that no row is read for another kind's sake, and none that a listing has cleared. */
export interface Narrowing {
  kinds: readonly DriftKind[];
  listed: ListedRow[];
}

/** The drift over every link of the work tree. What a remote already holds can only warn. */
export async function surveyWorkTree(context: Context, tree: Tree, only?: Narrowing): Promise<Survey> {
  const { repo, config, files, pkb } = context;
  const isCommitted = async (): Promise<boolean> =>
    hasOneFile(config)
      ? files.isTodoCheckedOut && isSameButForEol(await files.readCommittedTodo(), tree.files.todo)
      : tree.changedSince(await files.read('head', true)).length === 0;
  const readBases = async (): Promise<[Range, Tree[]]> => {
    const range: Range = repo.head ? await context.commits.unpushed(repo.head) : { commits: new Set(), bases: [] };
    return [range, await readRevisions(context, range.bases)];
  };
  const [isClean, [range, bases], glanced = new Map()] = await Promise.all([
    isCommitted(),
    readBases(),
    pkb?.glance([...tree.linked.keys(), ...recentRows(tree)]),
  ]);
  if (!pkb?.hasRowsAtHand) for (const row of only?.listed ?? []) glanced.set(row.id, row);
  const isSought = (kind: string): boolean => only?.kinds.includes(kind as DriftKind) ?? true;
  const levels = Object.entries(config.drift).map(([kind, level]) => [kind, isSought(kind) ? level : 'off']);
  const judged = { branch: repo.branch, tip: repo.head, everything: true };
  const snapshot = await snapshotOf(context, [tree, ...bases], range, judged);
  const fixes = await fixesFor(context, isClean ? 'clean' : 'uncommitted');
  const { findings, rows } = await findDrift(context, snapshot, {
    levels: Object.fromEntries(levels),
    fixes,
    justEchoed: false,
    glanced,
  });
  const prover = proverFor(context, tree, null);
  const checked = await ticksWithChecks(context, prover, bases, range);
  const all = [
    ...(await withUnverified(context, prover, checked, findings, fixes)),
    ...titleClashes(context, tree, rows, fixes),
    ...(await staleBindings(context)),
  ].filter(({ kind }) => isSought(kind));
  return { findings: await gradeIn(context, range, all, fixes), glanced };
}

export async function staleBindings(context: Context): Promise<Finding[]> {
  const fixes = await fixesFor(context, 'uncommitted');
  const found = await mapInParallel(context.bindings.all(), async (binding) => {
    const row = await attempt(() => (binding.row ? context.pkb?.get(binding.row) : null));
    return staleBinding(binding, row instanceof SyncError ? null : (row ?? null), fixes, context.now()) ?? [];
  });
  return found.flat();
}
