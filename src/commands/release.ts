import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { RELEASE_STATUSES, type ReleaseStatus } from '../pkb/backend.js';
import { type Evidence, noteText, releaseEvidence, releaseSummary } from '../pkb/history/write.js';
import { isClosed, isStopped, type Row } from '../pkb/row.js';
import { bindingInSight, noBinding, releaseStatus } from '../plan/claims/holders.js';
import type { ReleaseIntent } from '../plan/completion/intent.js';
import type { EchoRecord } from '../plan/completion/ledger.js';
import { isTicked } from '../plan/files/link.js';
import type { Tree } from '../plan/files/tree.js';
import { NO_CHECKS } from '../plan/proof/proof.js';
import { workOfRow } from '../plan/proof/work.js';
import { notesOf } from '../plan/rows/row-notes.js';
import { commitsOfTicks } from '../run/checkpoint/past.js';
import { noteUncommitted } from '../run/claims/give-back.js';
import { keepAlive, takenOver } from '../run/claims/keep-alive.js';
import { changeRow, foresee, orRefuse } from '../run/completion/change-row.js';
import { type EchoReport, reconcile } from '../run/completion/reconcile.js';
import type { Context } from '../run/context.js';
import { readRecovered } from '../run/files/edit-files.js';
import { proverFor } from '../run/proof/unproved.js';
import { stageOf, unmergedStage } from '../run/trunk/stage.js';
import { echoFailures, movementLines } from '../view/sync.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';

interface ReleaseInput {
  id?: string | undefined;
  status?: ReleaseStatus | undefined;
  summary?: string | undefined;
  pr?: string | undefined;
  reason?: string | undefined;
  followUp?: string[] | undefined;
  force?: boolean | undefined;
}

export interface ReleaseResult {
  pkbId: string;
  title: string;
  status: string;
  echoes: EchoReport[];
  warnings: string[];
}

export const release: Command<ReleaseInput, ReleaseResult> = {
  name: 'release',
  summary: 'finish or hand off the task that you claimed',
  params: {
    id: { type: 'text', positional: 'optional', value: 'id', help: "by default this session's task" },
    status: {
      type: 'text',
      value: 'status',
      choices: RELEASE_STATUSES,
      help: 'by default done, for a ticked task; merge_ready with --pr, or under done: merge',
    },
    summary: { type: 'text', help: 'what was done' },
    pr: { type: 'text', value: 'url', help: 'the pull request' },
    reason: { type: 'text', help: 'needed for review, blocked, partial and cancelled' },
    followUp: { type: 'ids', value: 'id', anyRepository: true, help: 'a follow-up task; repeat it, or use commas' },
    force: { type: 'flag', help: "release another session's task" },
  },
  access: 'writes',
  startsWithWrite: true,
  tool: {
    description:
      'Finish or hand off the claimed task, after marking other ticked tasks done. A ticked task is done, or merge_ready with a pr. To stop short, give the status partial or blocked, and a reason.',
    takesSession: true,
  },
  skipsCatchUp: true,
  run,
  render: ({ pkbId, title, status, echoes }, colors) => [
    ...movementLines({ echoes }, colors),
    ...changeLines([`Released ${pkbId} as ${status}: ${title}`], colors),
  ],
  warnings: ({ echoes }) => echoFailures(echoes),
};

async function run(context: Context, input: ReleaseInput): Promise<ReleaseResult> {
  await keepAlive(context, true);
  const claimant = context.claimant();
  const reminder = context.bindings.reminder(claimant.session, claimant.worktree)?.row;
  const id = input.id ?? claimant.own?.row ?? reminder ?? bindingInSight(claimant)?.row;
  if (!id) throw noBinding(claimant, 'release');
  const lost = id === reminder && !input.force ? takenOver(context) : null;
  if (lost) throw lost;
  const pkb = context.requirePkb();
  const tree = await readRecovered(context);
  const link = tree.link(id);
  const tick = link && isTicked(link) ? link : null;
  const first = await pkb.require(id);
  const place = { tree, branch: context.repo.branch };
  const stage = await (tick ? stageOf(context, tick, first, place) : unmergedStage(context, place));
  const status = releaseStatus(input, link, stage);
  const bindings = claimant.bindings.filter((binding) => binding.row === id);
  const intentWith = (evidence: Evidence, proof = NO_CHECKS): ReleaseIntent =>
    releaseIntent(context, input, { status, link, stage, tree, proof }, evidence);
  // Another session's row is refused before any other tick is sent.
  const early = intentWith({
    title: first.title,
    receipt: context.ledger.read().recordFor(link ?? { row: id, receipt: null })?.receipt ?? '',
  });
  const foreseen = await foresee(context, first, early);
  if (foreseen.hold?.reason === 'claimed')
    orRefuse({ row: first, status: first.status, intent: early, hold: foreseen.hold });
  for (const followUp of input.followUp ?? []) await pkb.require(followUp);

  const echoes = await reconcile(context, tree, { all: { except: id } }, { note: 'reconciled at session close' });
  const seen = { row: id, receipt: link?.receipt ?? null, title: first.title };
  const ledger = await context.ledger.record([
    { type: 'seen', tick: seen, origin: { commit: null, branch: context.repo.branch } },
  ]);
  const { receipt } = ledger.recordFor(seen) as EchoRecord;
  const commit = tick && (await (await commitsOfTicks(context, [tick], tree, null))(tick));
  const isFinished = (status === 'done' || status === 'merge_ready') && !isClosed(first);
  const known = { tickedIn: commit, receipt, hasLanded: stage.landedIn !== undefined };
  const proof = isFinished
    ? await proverFor(context, tree, null).proofOf(workOfRow(id, link), first, known)
    : NO_CHECKS;
  const changed = await changeRow(context, id, intentWith({ title: first.title, receipt, commit }, proof));

  const warnings: string[] = [];
  const wasOurs = bindings.length > 0 || reminder === id;
  const isUnchanged =
    changed.hold !== null && (isClosed(changed.row) ? changed.hold.reason === 'closed' || !bindings.length : !wasOurs);
  if (changed.hold && isClosed(changed.row) && isUnchanged && wasOurs)
    warnings.push(await keepSummary(context, changed.row, input));
  else if (changed.hold?.reason === 'closed')
    throw new SyncError('refused', `${id} is already ${changed.status}.`, 'There is nothing to release.');
  else if (orRefuse(changed).hold && isUnchanged)
    warnings.push(`${id} was released before, so it is unchanged. To release it anew, \`pkb-sync pull ${id}\` first.`);

  // Some servers say `review` for `merge_ready`.
  const ending = { status: isClosed(changed) ? changed.status : status, isTicked: tick !== null, isUnchanged };
  await context.ledger.record([{ type: 'released', row: id, receipt, ...ending }]);
  for (const binding of bindings) context.bindings.remove(binding);
  if (reminder === id) context.bindings.remind(claimant.session, claimant.worktree, null);
  if (status === 'merge_ready' && !isUnchanged && !commit)
    warnings.push(
      `No commit holds a tick of ${id}, so no merge will close it. If it is finished, ${tick ? 'commit its tick' : 'tick it, and commit that'} on this branch. If not, run \`pkb-sync release ${id} --status partial --reason <text>\`.`,
    );
  // The files here say nothing of a task that was held in another worktree.
  const wasHere = bindings.some(({ worktree }) => worktree === null || worktree === context.repo.root);
  if (wasHere && !isUnchanged && status !== 'done' && status !== 'merge_ready')
    warnings.push(...(await noteUncommitted(context, id, status)));
  if (tick && isStopped(changed))
    warnings.push(
      `${id} is still ticked here, as if it were finished. To take that back, run \`pkb-sync resolve ${id} --accept\`, and commit what it changes.`,
    );
  return {
    pkbId: id,
    title: first.title,
    status: changed.status,
    echoes: echoes.filter(({ outcome }) => outcome !== 'no-row'),
    warnings,
  };
}

/** A merge, or a person, closed the row while its session was still at work. Gives back a warning. */
async function keepSummary(context: Context, row: Row, { summary = '', pr }: ReleaseInput): Promise<string> {
  const pkb = context.requirePkb();
  const text = [summary.trim(), pr && `PR: ${oneLine(pr)}`].filter(Boolean).join('\n\n');
  if (text !== '' && notesOf(row).at(-1)?.text !== text)
    await pkb.withRow(row.id, (fresh) => pkb.note(fresh, noteText(text)));
  return `${row.id} was already ${row.status}${text === '' ? '' : ', so your summary is kept as a note'}.`;
}

function releaseIntent(
  context: Context,
  input: ReleaseInput,
  {
    status,
    link,
    stage,
    tree,
    proof,
  }: Pick<ReleaseIntent, 'link' | 'stage' | 'proof'> & { status: ReleaseStatus; tree: Tree },
  evidence: Evidence,
): ReleaseIntent {
  const followUps = input.followUp ?? [];
  const summary = releaseSummary(evidence.title, input.summary);
  const awaitsMerge = status === 'merge_ready';
  const notes = link && (awaitsMerge || status === 'done') ? tree.notesOf(link) : [];
  const commit = awaitsMerge || status === 'done' ? evidence.commit : null;
  const release = {
    status,
    summary: oneLine(summary),
    evidence: releaseEvidence(summary, followUps, { ...evidence, notes, awaitsMerge, commit, checks: proof.results }),
    sessionId: context.claimant().session,
    followUps,
    branch: context.repo.branch ?? undefined,
    prUrl: input.pr && oneLine(input.pr),
    reason: input.reason && oneLine(input.reason),
  };
  const isBare = !input.status && !input.pr;
  return {
    kind: 'release',
    release,
    receipt: evidence.receipt,
    link,
    stage,
    proof,
    isBare,
    isForced: input.force === true,
  };
}
