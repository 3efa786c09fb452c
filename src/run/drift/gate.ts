import { uniqueBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { isSameButForEol } from '../../base/text.js';
import { DEFAULT_CONFIG } from '../../config/config.js';
import { hasOneFile } from '../../config/task-files.js';
import type { Range } from '../../git/commits.js';
import { branchOf } from '../../git/repo.js';
import { type EchoRecord, isWaiting } from '../../plan/completion/ledger.js';
import { unreadableFile } from '../../plan/drift/file-drift.js';
import { type Finding, type Verdict, verdictOf } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import { withStranded } from '../checkpoint/stranded-entries.js';
import { vanishedTicks } from '../checkpoint/vanished-ticks.js';
import { keepAlive } from '../claims/keep-alive.js';
import { type EchoReport, reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { lenientRevisions } from '../files/revisions.js';
import { proverFor, ticksWithChecks, withUnverified } from '../proof/unproved.js';
import { land } from '../trunk/land.js';
import { closedBy, type Landed } from '../trunk/landed.js';
import { expectLanding, type PushToTrunk } from '../trunk/push-to-trunk.js';
import { checkCanRecord } from '../writable.js';
import { findDrift, fixesFor, gradeIn, NO_PKB_NOTE, snapshotOf } from './judge.js';

export interface Tip {
  /** A commit, or a tag that leads to one. */
  sha: string;
  branch: string | null;
  range: Range;
  /** It is named by a tag or a hash, so a new commit would not be part of the push. */
  isFixed?: boolean;
}

export interface TipReport {
  findings: Finding[];
  echoes: EchoReport[];
  notes: string[];
  landed?: Landed | undefined;
  /** Absent when it cannot be read. */
  tree?: Tree;
  /** Its commits have a tick that only history holds. */
  hasVanished?: boolean;
  /** Under the commit's own config. */
  context?: Context;
}

/** Judges one commit under its own config. Null when it has none. Nothing is written unless `echoFirst` is set. */
export async function judgeTip(
  context: Context,
  { sha, branch, range, isFixed }: Tip,
  echoFirst: boolean,
): Promise<TipReport | null> {
  const { repo, files } = context;
  const [commit, [config, ...baseConfigs]] = await Promise.all([
    sha === repo.head || range.commits.has(sha) ? sha : context.commits.resolve(sha),
    files.readConfigs([sha, ...range.bases]),
  ]);
  if (!commit || !config) return null;
  const isCheckedOut = !repo.isBare && !isFixed && commit === repo.head && (branch === null || branch === repo.branch);
  const here = context.under(config instanceof SyncError ? DEFAULT_CONFIG : config);
  const unreadable = async (error: SyncError, isMine: boolean): Promise<TipReport> => {
    const fixes = await fixesFor(here, isCheckedOut ? 'clean' : 'elsewhere', branch);
    return {
      findings: await gradeIn(here, range, [unreadableFile(error, isMine, fixes)], fixes),
      echoes: [],
      notes: [],
    };
  };

  if (config instanceof SyncError) return unreadable(config, range.commits.size > 0);
  const read = (lenient: boolean): Promise<Tree[]> =>
    here.files.readCommits([
      { commit, config, branch, lenient },
      ...lenientRevisions(range.bases, baseConfigs, config),
    ]);
  const trees = await attempt(async () => {
    const found = await read(false);
    found[0]?.checkReadable();
    return found;
  });
  if (trees instanceof SyncError) {
    const raw = await attempt(() => read(true));
    const [own, ...ofBases] = raw instanceof SyncError ? [] : raw.map(contentOf);
    const isInherited = own === undefined ? range.commits.size === 0 : ofBases.includes(own);
    return unreadable(trees, !isInherited || context.ledger.read().waiting().length > 0);
  }
  const snapshot = await snapshotOf(here, trees, range, { branch, tip: commit, everything: false });
  const { tree } = snapshot;

  // Before the gate judges, so that a parent finds its children cancelled.
  const landed = echoFirst ? await land(here, null) : undefined;
  const vanished = echoFirst && context.pkb ? await vanishedTicks(here, tree, snapshot.bases, range, commit) : [];
  const prover = proverFor(here, tree, commit);
  const checked = await ticksWithChecks(here, prover, snapshot.bases, range);
  // A row that was handed off before it was ticked has no proof yet, so rows with checks are looked at again.
  const doubted = new Set(checked.flatMap(([{ row }]) => row ?? []));
  const scope = { range: snapshot, vanished, doubted, waiting: 'all' } as const;
  const echoes = echoFirst ? await reconcile(here, tree, scope, { commit, branch }) : [];
  snapshot.ledger = here.ledger.read();
  const unsent = vanished.filter((link) => holdsUpPush(snapshot.ledger.recordFor(link)));
  snapshot.unsent = new Map(unsent.map(({ row, task }) => [row, task.title]));
  // `git commit <path>` passes over a file outside the sparse cone.
  const canCommit = isCheckedOut && (!hasOneFile(config) || here.files.isTodoCheckedOut);
  const isEdited = canCommit && (await attempt(() => differsFromWorkTree(here, tree))) !== false;
  const fixes = await fixesFor(here, !canCommit ? 'elsewhere' : isEdited ? 'edited' : 'clean', branch);
  const found = await findDrift(here, snapshot, { levels: config.drift, fixes, justEchoed: echoFirst });
  if (echoFirst) await here.ledger.record(found.outdatedRows.map((row) => ({ type: 'outdated', row })));
  const findings = await gradeIn(
    here,
    range,
    await withUnverified(
      here,
      prover,
      checked,
      await withStranded(here, { commit, isCheckedOut }, snapshot, fixes, found.findings),
      fixes,
    ),
    fixes,
  );
  const notes = [
    ...tree.todos.flatMap(({ warnings }) => warnings),
    ...(landed?.warnings ?? []),
    ...(context.pkb ? [] : [NO_PKB_NOTE]),
  ];
  if (isEdited && findings.some(({ level }) => level === 'block'))
    notes.push(
      `${hasOneFile(config) ? here.file : 'A task file'} has uncommitted edits, so no fix that would commit it is shown.`,
    );
  return {
    findings,
    echoes: [...closedBy(landed), ...echoes],
    landed,
    notes,
    tree,
    hasVanished: vanished.length > 0,
    context: here,
  };
}

/** A claimed task waits for its release, and blocks nothing. */
function holdsUpPush(record: EchoRecord | undefined): boolean {
  return record !== undefined && isWaiting(record.outcome) && record.outcome !== 'claimed';
}

async function differsFromWorkTree({ files, config }: Context, tree: Tree): Promise<boolean> {
  // A fix that records a decision commits the devlog. With a file for each checkpoint, nobody edits that.
  if (config.done === 'merge' && !config.devlog.includes('{entry}'))
    return !isSameButForEol(contentOf(await files.read('work')), contentOf(tree));
  if (!hasOneFile(config))
    return (await files.read('work', true)).changedSince(tree).some((name) => !tree.faultOf(name));
  return !isSameButForEol((await files.readTodoText()) ?? '', tree.files.todo);
}

function contentOf({ files }: Tree): string {
  return [...[...files.taskFiles.values()].map(({ text }) => text), ...files.devlogs.values()].join('\0');
}

export interface PushVerdict extends Verdict, Pick<Landed, 'cancelled' | 'reverted'> {
  echoes: EchoReport[];
}

/** A tag on a commit that another pushed ref leads on from is judged with that ref, as any commit is. */
async function withoutCoveredTags<T extends { ref: string; sha: string }>(
  { commits }: Context,
  pushed: T[],
): Promise<T[]> {
  const isTag = ({ ref }: T): boolean => ref.startsWith('refs/tags/');
  if (pushed.length < 2 || !pushed.some(isTag)) return pushed;
  const peeled = await commits.peel(pushed.map(({ sha }) => sha));
  const tips = new Set(await commits.independent([...new Set(peeled.filter((commit) => commit !== null))]));
  for (const [at, each] of pushed.entries()) if (!isTag(each)) tips.delete(peeled[at] ?? '');
  return pushed.filter((each, at) => !isTag(each) || tips.delete(peeled[at] ?? ''));
}

type PushedTip = TipReport & Omit<PushToTrunk, 'tree'> & { target: string | null };

async function prepareLanding({ context, tree, target, ...push }: PushedTip): Promise<EchoReport[]> {
  return context && tree && (await context.trunk.is(target)) ? expectLanding(context, { ...push, tree }) : [];
}

/** `refLines` is what git gives pre-push on its standard input, and `remote` its first argument. */
export async function gatePush(context: Context, refLines: string, remote?: string): Promise<PushVerdict> {
  const pushed = refLines
    .split('\n')
    // The local ref may hold spaces, as in `HEAD@{2 days ago}`.
    .map((line) => /^(.+) ([0-9a-f]+) (\S+) ([0-9a-f]+)$/.exec(line.trim()) ?? [])
    .flatMap(([, ref, sha, remoteRef = '', remoteSha]) =>
      ref && sha && /[^0]/.test(sha) ? [{ ref, sha, remoteRef, remoteSha }] : [],
    );
  const reports: PushedTip[] = [];
  // An echo that cannot be recorded is not sent. The push is then judged as `check` would.
  const denied = await attempt(() => checkCanRecord(context));
  for (const { ref, sha, remoteRef, remoteSha } of await withoutCoveredTags(context, pushed)) {
    const branch = ref === 'HEAD' ? context.repo.branch : branchOf(ref);
    const range = await context.commits.unpushed(sha, remoteSha);
    const report = await judgeTip(context, { sha, branch, isFixed: branch === null && ref !== 'HEAD', range }, !denied);
    if (report) reports.push({ ...report, range, sha, branch, remote, remoteSha, target: branchOf(remoteRef) });
  }
  const findings = uniqueBy(
    reports.flatMap((report) => report.findings),
    ({ kind, level, message }) => kind + level + message,
  );
  const blocks = findings.filter(({ level }) => level === 'block');
  if (!denied) await context.ledger.record([{ type: 'blocked', findings: blocks }]);
  else if (blocks.length > 0) reports[0]?.notes.push(`No task was changed, and no fix can run here. ${denied.message}`);
  if (!denied && blocks.length === 0)
    for (const report of reports) report.echoes.push(...(await prepareLanding(report)));
  if (!denied && !context.repo.isBare) await keepAlive(context);
  // `git push --recurse-submodules` prints the fixes in the superproject, so they must change folder first.
  if (findings.length > 0 && (await context.refs.hasSuperproject()))
    for (const finding of findings) finding.fix = finding.fix.map((fix) => ({ ...fix, folder: context.repo.root }));
  return {
    ...verdictOf(findings, [...new Set(reports.flatMap((report) => report.notes))]),
    cancelled: reports.flatMap((report) => report.landed?.cancelled ?? []),
    reverted: reports.flatMap((report) => report.landed?.reverted ?? []),
    echoes: reports.flatMap((report) => report.echoes),
  };
}
