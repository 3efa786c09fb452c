import { isRetriedOnCommit, type Outcome } from '../../plan/completion/ledger.js';
import { missedEchoes } from '../../plan/completion/owed.js';
import { nameOf } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import { whyMissing } from '../../plan/proof/proof.js';
import { workOfEntry } from '../../plan/proof/work.js';
import { leaveErrand, leftUndone, retryErrands } from '../completion/errands.js';
import { type EchoReport, reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { proverFor } from '../proof/unproved.js';
import { sendRewordings } from '../rows/sync-titles.js';
import { land } from '../trunk/land.js';
import { closedBy, nothingLanded } from '../trunk/landed.js';
import { reportMoves, type SyncReport } from './by-hand.js';
import { recover } from './recover.js';

export const COMMIT_PATIENCE_MS = 3000;

/** Brings the index and work tree along with the new commit, then echoes what it archived and what waits. */
export async function finishCommit(context: Context): Promise<SyncReport> {
  const { repo, journals } = context;
  context.pkb?.expect(journals.read('commit')?.ticks ?? []);
  // Read while git writes the index. If that fails, whoever needs it is told.
  if (context.pkb) readTrunkEarly(context).catch(() => {});
  const { committed, failure, ...recovery } = await journals.locked(() => recover(context, 'post-commit'));
  const head = recovery.head ?? (await context.files.read('head'));
  const entries = committed?.entries ?? [];

  const before = context.ledger.read();
  // A squash that is committed on the trunk brings decisions along, and a merged tick may be waiting for the PKB.
  const bringsDecision = head.decisions().some(({ entry }) => entries.includes(entry.meta.id));
  const landsSince = bringsDecision ? `${repo.head}^` : null;
  const { warnings: undone } = leftUndone(context);
  const isLeft = await leaveErrand(context, {
    sends: { commit: repo.head as string, branch: repo.branch },
    landsSince,
  });
  const echoes = isLeft ? [] : await reconcile(context, head, { entries, waiting: 'all' }, { commit: repo.head });
  await context.ledger.record(missedEchoes(before, head, { branch: repo.branch, worktree: repo.root }, context.now()));

  const isRetry = before.unsettled().some((record) => record.outcome === 'merged' && isRetriedOnCommit(record));
  const isDue = !isLeft && (bringsDecision || isRetry || context.pushNote.read() !== null);
  const landed = isDue ? await land(context, landsSince) : nothingLanded();
  const titles = isLeft ? { retitled: [], warnings: [] } : await sendRewordings(context, head);
  const retried = !isLeft && undone.length > 0 ? await retryErrands(context, COMMIT_PATIENCE_MS) : nothingLanded();
  echoes.push(...retried.echoes);

  const fresh = new Set(head.linksArchivedIn(entries).map(({ row }) => row));
  const lastOutcome = (row: string): Outcome | undefined =>
    head.links([row]).map((link) => before.recordFor(link))[0]?.outcome;
  // An echo that goes on waiting for a release, its children or its row is no news.
  const isNews = ({ pkbId, outcome }: EchoReport): boolean =>
    fresh.has(pkbId) || lastOutcome(pkbId) !== outcome || outcome === 'failed';
  return {
    archived: reportMoves(committed?.moves ?? []),
    echoes: [...echoes.filter(isNews), ...closedBy(landed)],
    cancelled: [...landed.cancelled, ...retried.cancelled],
    reverted: [...landed.reverted, ...retried.reverted],
    retitled: titles.retitled,
    warnings: [
      ...undone,
      ...landed.warnings,
      ...(failure ? [`${failure.problem} The commit is whole; the next one brings your files along.`] : []),
      ...titles.warnings,
      ...(await checksWithoutRows(context, head, entries, echoes)),
    ],
  };
}

/** Says what the new ticks wait for whose rows could not: they have none, or the PKB is away. */
async function checksWithoutRows(
  context: Context,
  head: Tree,
  entries: string[],
  echoes: EchoReport[],
): Promise<string[]> {
  const answered = new Set(
    echoes.flatMap(({ pkbId, outcome }) => (['failed', 'no-row'].includes(outcome) ? [] : pkbId)),
  );
  const ticks = head.history
    .tasks(entries.length > 0 ? head.history.withIds(entries) : [])
    .filter(({ task }) => task.state === 'done');
  const prover = proverFor(context, head, context.repo.head);
  const lines: string[] = [];
  for (const archived of ticks.filter(({ task }) => !answered.has(task.pkbId ?? ''))) {
    const { task, entry } = archived;
    const proof = await prover.proofOf(workOfEntry(archived), null, {
      tickedIn: entry.meta.commit ?? context.repo.head,
    });
    if (proof.missing.length > 0)
      lines.push(
        `${nameOf(task.pkbId, task.title)} waits for its check. ${whyMissing(proof)} Run \`pkb-sync verify\`.`,
      );
  }
  return lines;
}

async function readTrunkEarly({ trunk }: Context): Promise<void> {
  if (await trunk.defers()) await trunk.trees();
}
