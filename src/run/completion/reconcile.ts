import { debug } from '../../base/debug.js';
import { attempt, SyncError } from '../../base/errors.js';
import { rowsBelow } from '../../pkb/family.js';
import type { Evidence } from '../../pkb/history/write.js';
import { awaitsWork, isClaimed, isClosed, type Row } from '../../pkb/row.js';
import { decide, decisionOnHold, tickIntent } from '../../plan/completion/decide.js';
import type { Stage, TickIntent } from '../../plan/completion/intent.js';
import { type Decision, isSettled, type Ledger, mayLand } from '../../plan/completion/ledger.js';
import type { Origin, Tick } from '../../plan/completion/ledger-events.js';
import { owed, type Scope } from '../../plan/completion/owed.js';
import { fateOf, newReceipt, revertedIn } from '../../plan/completion/receipt.js';
import { NEEDS_CHILDREN, transition } from '../../plan/completion/transition.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { workOfRow } from '../../plan/proof/work.js';
import { commitsOfTicks } from '../checkpoint/past.js';
import { endClaims } from '../claims/end-claims.js';
import type { Context } from '../context.js';
import type { Prover } from '../proof/prover.js';
import { proverFor } from '../proof/unproved.js';
import { type Place, stageOf } from '../trunk/stage.js';
import { type Changed, changeRow, debugHold } from './change-row.js';
import { ticksWorthSending } from './old-ticks.js';

export interface EchoReport extends Omit<Decision, 'closedRow'> {
  pkbId: string;
  title: string;
}

/** By default the ticks were read in the work tree. `note` goes into the evidence. */
export type Occasion = Partial<Origin> & Pick<Place, 'isAsked' | 'nextTip'> & { note?: string };

interface Sent extends Decision {
  /** This run changed the row's status. */
  isWritten?: boolean;
  stage: Stage;
}

const tickOf = ({ row, receipt, receipts, task }: Link): Tick => ({ row, receipt, receipts, title: task.title });

/** Notes ticks as waiting. That comes before the PKB is contacted, so that no failure loses one. */
export async function noteDebts(
  context: Context,
  debts: Link[],
  { commit = null, branch = context.repo.branch }: Occasion,
): Promise<Ledger> {
  const events = debts.map((link) => ({ type: 'seen', tick: tickOf(link), origin: { commit, branch } }) as const);
  return context.pkb && events.length > 0 ? context.ledger.record(events) : context.ledger.read();
}

/** The only sender of ticks. Sends those in scope that are not settled, leaves first, and reports on each that is news. */
export async function reconcile(
  context: Context,
  tree: Tree,
  scope: Scope,
  occasion: Occasion = {},
): Promise<EchoReport[]> {
  const { pkb } = context;
  if (!pkb) return [];
  const known = context.ledger.read();
  const { ticks, debts } = owed(tree, known, scope);
  const ledger = await noteDebts(context, debts, occasion);
  const isUnknown = (link: Link): boolean => !ledger.recordFor(link);
  const isSweep = scope.all !== undefined || scope.isWholeTrunk;
  const tip = occasion.commit ?? context.repo.head;
  const due = isSweep ? await ticksWorthSending(context, ticks, isUnknown, tip, scope.doubted) : [];
  for (const link of ticks) {
    const record = ledger.recordFor(link);
    if (!record && isSweep) continue;
    const isDue = !record || !isSettled(record.outcome) || occasion.isAsked || scope.doubted?.has(link.row);
    if (isDue || (mayLand(record) && (await context.trunk.holds(link)))) due.push(link);
    else debug(`tick on ${link.row}: not sent, since this clone has it as ${record.outcome}`);
  }
  if (due.length === 0) return [];

  const sender = new Sender(context, tree, due, { known, ledger }, occasion);
  let hasEnded = true;
  const sent = await attempt(() =>
    pkb.transaction(async () => {
      hasEnded = false;
      const answers = await sender.sendAll();
      hasEnded = true;
      return answers;
    }),
  );
  // Only the PKB's own failure makes the ticks wait.
  if (sent instanceof SyncError && !hasEnded) throw sent;
  const answers = sent instanceof SyncError ? await sender.sendAll(sent) : sent;

  const results = due.map((link) => ({ link, record: ledger.recordFor(link), ...(answers.get(link.row) as Sent) }));
  await context.ledger.record(
    results.map(({ link, record, stage, isWritten: _, ...decision }) => ({
      type: scope.landed || (stage.landedIn && record && mayLand(record)) ? 'landed' : 'answered',
      tick: tickOf(link),
      decision,
    })),
  );
  endClaims(
    context,
    // A row that is found closed by this very tick had its merge seen in another clone.
    results.flatMap(({ link, stage, outcome, closedRow, isWritten }) =>
      (stage.endsClaim && isDone(outcome)) || (closedRow && !isWritten) ? link.row : [],
    ),
  );
  return results.flatMap(({ link, record, stage, isWritten, closedRow, ...decision }) => {
    const wasOwed = record !== undefined && !isSettled(record.outcome);
    const isOld = !wasOwed && !isWritten && (record ? isSettled(decision.outcome) : isDone(decision.outcome));
    if ((isOld || stage.isReverted) && !occasion.isAsked) return [];
    // An earlier run may have written the row and lost the reply. Otherwise somebody else closed it.
    const isOurs = isWritten || (closedRow && record?.outcome === 'failed');
    const outcome = decision.outcome === 'completed' && !isOurs ? 'already-done' : decision.outcome;
    const why = outcome === 'no-row' && pkb.whyMissing(link.row);
    return { pkbId: link.row, title: link.task.title, ...decision, outcome, ...(why && { detail: why }) };
  });
}

const isDone = (outcome: Decision['outcome']): boolean => outcome === 'completed' || outcome === 'already-done';

class Sender {
  private readonly branch: string | null;
  private readonly prover: Prover;
  private readonly commits = new Map<Link, Promise<string | null>>();
  private commitOf: ReturnType<typeof commitsOfTicks> | undefined;

  /** `ledgers.known` is from before this run noted its debts. */
  constructor(
    private readonly context: Context,
    private readonly tree: Tree,
    private readonly ticks: Link[],
    private readonly ledgers: Record<'known' | 'ledger', Ledger>,
    private readonly occasion: Occasion,
  ) {
    this.branch = occasion.branch === undefined ? context.repo.branch : occasion.branch;
    this.prover = proverFor(context, tree, occasion.commit ?? null);
  }

  /** With a `failure`, nothing is sent: it is the answer for every row. */
  async sendAll(failure?: SyncError): Promise<Map<string, Sent>> {
    const { context, ticks } = this;
    const pkb = context.requirePkb();
    const claimant = context.claimant();
    const byRow = new Map(ticks.map((link) => [link.row, link]));
    const rows = new Map(
      await pkb.inParallel(ticks, async ({ row }) => [row, failure ?? (await attempt(() => pkb.get(row)))] as const),
    );
    const answers = new Map<string, Sent>();

    const visit = async (link: Link | undefined): Promise<void> => {
      if (!link || answers.has(link.row)) return;
      const [record, found] = [this.ledgers.ledger.recordFor(link), rows.get(link.row) ?? null];
      const first = found instanceof SyncError ? null : found;
      const stage = await this.stageOf(link, first);
      const judge = (row: Row | SyncError | null): Sent => ({
        ...decide(link, record, { row, stage, claimant }),
        stage,
      });
      answers.set(link.row, judge(found));
      if (!first)
        return debug(
          `tick on ${link.row}: not written (${found instanceof SyncError ? found.problem : 'no such row'})`,
        );
      const intent = await this.intentFor(link, first, claimant.session);
      const plan = transition(intent, first, { claimant });
      if (plan !== NEEDS_CHILDREN && plan.hold)
        answers.set(link.row, { ...decisionOnHold(plan.hold, first, intent), stage });
      if (plan !== NEEDS_CHILDREN && !plan.write) return debugHold(intent, first, plan.hold);

      const changed = await attempt(async () => {
        if (ticks.length > 1 && plan === NEEDS_CHILDREN)
          for (const child of await rowsBelow(pkb, first)) await visit(byRow.get(child.id));
        // Decided again under the lock: a pull may have claimed the row since we first looked.
        return changeRow(context, link.row, (row) => this.intentFor(link, row, claimant.session));
      });
      // A done row that takes no receipt is done all the same.
      answers.set(link.row, changed instanceof SyncError ? judge(isClosed(first) ? first : changed) : sentBy(changed));
      context.options.onStep?.(`Updated ${answers.size} of ${ticks.length} tasks`);
    };
    // Writes go one at a time: a later server makes a git commit for each.
    for (const link of ticks) await visit(link);
    return answers;
  }

  /** Most ticks close their rows wherever they are, and asking git about the trunk would cost each commit time. */
  private async stageOf(link: Link, row: Row | null): Promise<Stage> {
    const { config } = this.context;
    const record = this.ledgers.ledger.recordFor(link);
    const isHandedOn = record !== undefined && (mayLand(record) || record.outcome === 'claimed');
    const isPlain =
      !row || isClosed(row) || (awaitsWork(row) && !isClaimed(row) && fateOf(row, link.receipts) === 'new');
    const mayFollowRevert = link.vanished && row && revertedIn(row);
    const { isAsked, nextTip } = this.occasion;
    if (config.done !== 'merge' && !isHandedOn && !mayFollowRevert && !nextTip && isPlain) return {};
    return stageOf(this.context, link, row, { tree: this.tree, branch: this.branch, isAsked, nextTip });
  }

  private async intentFor(link: Link, row: Row, session: string): Promise<TickIntent> {
    const intent = tickIntent(link, this.ledgers.ledger.recordFor(link), await this.stageOf(link, row), session);
    if (!isClosed(row) && !this.commits.has(link)) this.commits.set(link, this.commitOfTick(link));
    const evidence: Evidence = {
      ...intent.evidence,
      receipt: intent.evidence.receipt || newReceipt(),
      commit: await this.commits.get(link),
      branch: this.branch,
      author: link.archived?.entry.meta.author ?? this.context.author,
      occasion: this.occasion.note,
      notes: this.tree.notesOf(link),
    };
    const known = {
      tickedIn: evidence.commit,
      receipt: evidence.receipt,
      hasLanded: intent.stage.landedIn !== undefined,
    };
    return {
      ...intent,
      evidence,
      ...(!link.archived && !this.occasion.isAsked && { unhookedIn: evidence.commit }),
      ...(!isClosed(row) && { proof: await this.prover.proofOf(workOfRow(row.id, link), row, known) }),
    };
  }

  /** The commit that made an entry recorded itself. Any other tick's commit is looked up. */
  private async commitOfTick(link: Link): Promise<string | null> {
    const { known, ledger } = this.ledgers;
    const { commit = null } = this.occasion;
    const recorded = link.archived && (link.archived.entry.meta.commit ?? known.recordFor(link)?.commit);
    if (recorded) return recorded;
    if (link.vanished) return link.vanished.tickedIn ?? link.vanished.commit;
    this.commitOf ??= commitsOfTicks(this.context, this.ticks, this.tree, commit);
    return (await (await this.commitOf)(link)) ?? ledger.recordFor(link)?.commit ?? commit;
  }
}

function sentBy({ row, status, hold, ...changed }: Changed): Sent {
  const intent = changed.intent as TickIntent;
  const { stage } = intent;
  if (hold) return { ...decisionOnHold(hold, row, intent), stage };
  if (isClosed(row)) return { outcome: 'completed', closedRow: false, stage };
  return status === 'done'
    ? { outcome: 'completed', closedRow: true, isWritten: true, stage }
    : { outcome: 'handed-off', status: 'merge_ready', isWritten: true, stage };
}
