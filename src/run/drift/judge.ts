import { isCi } from '../../base/ci.js';
import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import type { DriftKind, Levels } from '../../config/drift-kinds.js';
import { hasOneFile } from '../../config/task-files.js';
import type { Range } from '../../git/commits.js';
import type { ListedRow } from '../../pkb/backend.js';
import { rowsBelow } from '../../pkb/family.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { rowsInTheWay } from '../../plan/completion/transition.js';
import {
  type Concern,
  findConcerns,
  isClearedBy,
  mayHaveLostTicks,
  type Snapshot,
  stampOf,
} from '../../plan/drift/concerns.js';
import { fileDrift } from '../../plan/drift/file-drift.js';
import type { Finding } from '../../plan/drift/finding.js';
import { type FixContext, Fixes } from '../../plan/drift/fixes.js';
import { grade } from '../../plan/drift/grade.js';
import type { Answer, RowFacts } from '../../plan/drift/judging.js';
import { findableTickOf, isOutdated } from '../../plan/drift/lost-tick-drift.js';
import { judgeRow } from '../../plan/drift/row-drift.js';
import { withoutWaived } from '../../plan/drift/trailers.js';
import type { Tree } from '../../plan/files/tree.js';
import { knowsEarlierWording } from '../../plan/rows/title-changes.js';
import { saysRevert } from '../../plan/trunk/reverts.js';
import { unloggedTick } from '../checkpoint/vanished-ticks.js';
import type { Context } from '../context.js';
import { unmergedStage } from '../trunk/stage.js';
import { tickFinder } from '../trunk/whereabouts.js';
import { withoutPastWaivers } from './past-waivers.js';

export const NO_PKB_NOTE =
  'This clone has no PKB, so only the checks that need none were run. `pkb-sync init` sets one up.';

export async function snapshotOf(
  context: Context,
  [tree, ...bases]: Tree[],
  range: Range,
  judged: Pick<Snapshot, 'branch' | 'tip' | 'everything'>,
): Promise<Snapshot> {
  const hasRevert =
    bases.some((base) => mayHaveLostTicks(base, tree as Tree)) && saysRevert(await context.commits.messages(range));
  return {
    tree: tree as Tree,
    hasRevert,
    bases,
    commits: range.commits,
    ledger: context.ledger.read(),
    claimant: context.claimant(),
    ...judged,
  };
}

export async function fixesFor(
  context: Context,
  state: FixContext['files'],
  branch = context.repo.branch,
): Promise<Fixes> {
  const { files, config } = context;
  let invocation: string | undefined;
  const decisionsIn = (await context.trunk.defers(branch)) ? files.devlogPlaces.at(-1) : undefined;
  return new Fixes({
    // Finding it reads files, and most runs print no fix.
    get command(): string {
      invocation ??= context.invocation;
      return invocation;
    },
    todo: [files.locateOr(context.file)],
    hasOneFile: hasOneFile(config),
    devlog: files.devlogPlaces.at(-1) as string,
    devlogIs: state === 'clean' ? await oddityOfDevlog(context) : undefined,
    files: state,
    decisionsIn,
    isInCi: context.options.isCheck === true && isCi(context.env),
  });
}

async function oddityOfDevlog({ files, checkout }: Context): Promise<FixContext['devlogIs']> {
  if (await files.isDevlogIgnored()) return 'ignored';
  return checkout.mayBeSparse ? 'maybe outside the cone' : undefined;
}

/** Gives each finding its level, and leaves out what is off, or waived in this clone or by a commit. */
export async function gradeIn(context: Context, range: Range, findings: Finding[], fixes: Fixes): Promise<Finding[]> {
  const graded = grade(findings, context.config.drift, context.ledger.read(), fixes);
  if (graded.length === 0) return [];
  let left = withoutWaived(graded, await context.commits.messages(range));
  for (const base of range.bases) left = await withoutPastWaivers(context, base, left);
  return left.map((finding) => fixes.withTrailer(finding));
}

export interface Rules {
  levels: Levels;
  fixes: Fixes;
  justEchoed: boolean;
  /** See `Pkb.glance`. */
  glanced?: Map<string, ListedRow>;
}

/** Reads the rows that a snapshot calls for, and no others, and says where they disagree with it. */
export async function findDrift(
  context: Context,
  snapshot: Snapshot,
  rules: Rules,
): Promise<{ findings: Finding[]; outdatedRows: string[]; rows: Row[] }> {
  const { pkb, trunk } = context;
  const concerns = findConcerns(snapshot).filter((concern) => {
    const listed = rules.glanced?.get(concern.row);
    return !listed || !isClearedBy(listed, concern, () => knowsEarlierWording(context.titles.read(concern.row)));
  });
  const stage = concerns.length > 0 ? await unmergedStage(context, snapshot) : {};
  const leavesRevertsToTrunk =
    concerns.some(({ undoneReceipt }) => undoneReceipt !== null) &&
    (stage.waitsForMerge === true || !(await trunk.is(snapshot.branch)));
  const findTick = tickFinder(context);
  const givenUp = new Set(concerns.filter(({ suspicions }) => suspicions.includes('undecided')).map(({ row }) => row));
  const { ledger, claimant } = snapshot;
  const isOwnRow = (row: string): boolean =>
    context.choice?.isShared === true || context.titles.read(row).agreed.length > 0;
  const judging = { ...rules, stage, hasPkb: pkb !== null, isOwnRow, givenUp, ledger, claimant, leavesRevertsToTrunk };
  const isSought = (concern: Concern, kind: DriftKind): boolean =>
    rules.levels[kind] !== 'off' && !ledger.isWaived({ kind, pkbId: concern.row, stamp: stampOf(concern) });
  let forks: ReturnType<typeof forksFromTrunk> | undefined;
  const ask = async (store: Pkb, concern: Concern): Promise<Answer> => {
    const facts = await lookUp(store, concern);
    if (facts && concern.suspicions.includes('dropped') && !concern.isReopened)
      return { ...facts, wasTicked: (await unloggedTick(context, concern.row, snapshot.tip)) !== null };
    const mayBeGone = facts && concern.suspicions.includes('abandoned');
    const receipt =
      (mayBeGone ? findableTickOf(facts.row, ledger) : null) ?? (leavesRevertsToTrunk ? concern.undoneReceipt : null);
    if (!facts || !receipt) return facts;
    const whereabouts = await findTick(facts.row, receipt);
    if (whereabouts !== 'trunk' || concern.undoneReceipt !== null) return { ...facts, whereabouts };
    forks ??= forksFromTrunk(context, snapshot.tip);
    return { ...facts, whereabouts, wasInBranch: (await forks).some((tree) => tree?.holdsWorkOf(concern.row)) };
  };
  const answers = await mapInParallel(
    concerns,
    async (concern) =>
      pkb && concern.suspicions.some((kind) => isSought(concern, kind)) ? attempt(() => ask(pkb, concern)) : undefined,
    pkb?.readsAtOnce,
  );
  const ofRows = concerns.flatMap(
    (concern, index) =>
      judgeRow(concern, answers[index], { ...judging, fixes: rules.fixes.in(concern.file ? [concern.file] : []) }) ??
      [],
  );
  const landed = snapshot.everything && context.config.done === 'merge' ? await trunk.tree() : undefined;
  return {
    findings: [...ofRows, ...fileDrift(snapshot, rules.fixes, landed)],
    rows: answers.flatMap((answer) => (answer && !(answer instanceof SyncError) ? answer.row : [])),
    outdatedRows: concerns
      .filter((concern, index) => isOutdated(concern, answers[index], ledger))
      .map(({ row }) => row),
  };
}

/** The trunk as it was where this commit's branch left it, or merged it. */
async function forksFromTrunk({ commits, trunk }: Context, tip: string | null): Promise<(Tree | undefined)[]> {
  const trunkTip = await trunk.tip();
  const { bases } = tip && trunkTip ? await commits.since(tip, trunkTip) : { bases: [] };
  return Promise.all(bases.map((base) => trunk.treeAt(base)));
}

async function lookUp(pkb: Pkb, { row: id, link, suspicions }: Concern): Promise<RowFacts | null> {
  const row = await pkb.get(id);
  if (!row) return null;
  const childrenMatter =
    !isClosed(row) && suspicions.some((kind) => kind === 'open-children' || kind === 'undecided' || kind === 'dropped');
  const by = childrenMatter && suspicions.includes('undecided') ? link?.task.by : null;
  const successor = by && (await pkb.get(by).catch(() => null)) ? by : null;
  return { row, openBelow: childrenMatter ? rowsInTheWay(await rowsBelow(pkb, row)) : [], successor };
}
