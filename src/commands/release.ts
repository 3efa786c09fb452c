import { SyncError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import type { Release, ReleaseStatus } from '../pkb/backend.js';
import type { Pkb } from '../pkb/pkb.js';
import { isClaimed, isClosed, type Row } from '../pkb/row.js';
import { holdsReceipt, receiptLine } from '../plan/echo.js';
import { listOf } from '../plan/finding.js';
import { isTicked, type Link } from '../plan/tree.js';
import type { Binding } from '../session/binding.js';
import { withFiles } from '../sync/checkpoint.js';
import { noBinding, otherHolder, ownBinding, sessionOf } from '../sync/claims.js';
import type { CloneOptions } from '../sync/clone.js';
import { type EchoReport, echoAllOwed, recordOf } from '../sync/echo.js';
import { readWorkTree } from '../sync/trees.js';
import { requirePkb, type Workspace, withWorkspace } from '../sync/workspace.js';

export interface ReleaseOptions extends CloneOptions {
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

export function release(options: ReleaseOptions): Promise<ReleaseResult> {
  return withWorkspace(options, async (workspace) => {
    const id = options.id ?? ownBinding(workspace)?.row;
    if (!id) throw noBinding(workspace, 'release');
    const pkb = requirePkb(workspace);
    const tree = await withFiles(workspace, () => readWorkTree(workspace));
    const link = tree.link(id);
    const status = chooseStatus(options, link);
    const bindings = workspace.bindings.all().filter((binding) => binding.row === id);
    const first = await pkb.require(id);
    const holder = options.force ? null : holderOf(workspace, first, bindings);
    if (holder) throw new SyncError('refused', `${id} is held by ${holder}.`, 'Release it there, or add --force.');
    for (const followUp of options.followUp ?? []) await pkb.require(followUp);

    const echoes = await echoAllOwed(workspace, tree, 'reconciled at session close', id);
    const echoOf = { row: id, receipt: link?.receipt ?? null };
    const { receipt, outcome: earlier } = await workspace.ledger.update((ledger) =>
      recordOf(ledger, echoOf, first.title, workspace.repo.branch),
    );
    const warnings: string[] = [];
    const reached = await pkb.withRow(id, async (row) => {
      // An earlier run got this far, and lost the reply or was killed.
      if (
        holdsReceipt(row, receipt) &&
        (row.status === status || (status === 'merge_ready' && row.status === 'review'))
      ) {
        if (earlier === 'released' && bindings.length === 0)
          warnings.push(
            `${id} was released before, so it is unchanged. To release it anew, \`pkb-sync pull ${id}\` first.`,
          );
        return row.status;
      }
      if (isClosed(row)) {
        if (bindings.length === 0)
          throw new SyncError('refused', `${id} is already ${row.status}.`, 'There is nothing to release.');
        warnings.push(`${id} was already ${row.status}, so it is unchanged and your summary was not recorded.`);
        return row.status;
      }
      await checkChildren(pkb, row, status);
      return pkb.release(row, payload(workspace, options, row, status, receipt));
    });

    const ticked = link !== null && isTicked(link);
    await workspace.ledger.update((ledger) => {
      const record = recordOf(ledger, { row: id, receipt }, first.title, workspace.repo.branch);
      ledger.setOutcome(record, 'released');
      record.releasedAs = reached;
      if (earlier !== 'released') record.closedRow = ticked && reached === 'done' && warnings.length === 0;
      // Work that was handed back unfinished is still to be ticked, and that tick must be echoed.
      if (!ticked && (reached === 'partial' || reached === 'blocked')) record.spent = true;
    });
    for (const binding of bindings) workspace.bindings.remove(binding);
    return {
      pkbId: id,
      title: first.title,
      status: reached,
      echoes: echoes.filter(({ outcome }) => outcome !== 'no-row'),
      warnings,
    };
  });
}

/** Any session may release what is bound in its worktree, unless another clone has taken the row over since. */
function holderOf(workspace: Workspace, row: Row, bindings: Binding[]): string | null {
  const here = bindings.find((binding) => binding.worktree === workspace.repo.root);
  if (!here) return otherHolder(workspace, row);
  return isClaimed(row) && row.sessionId !== here.session ? `session ${row.sessionId}` : null;
}

function chooseStatus({ status, pr, reason }: ReleaseOptions, link: Link | null): ReleaseStatus {
  const state = link?.task.state;
  if (!status && (state === 'deferred' || state === 'superseded' || state === 'absorbed')) {
    const next = `Say how it ends: --status ${state === 'deferred' ? 'partial' : 'cancelled'} --reason <text>, for example.`;
    throw new SyncError('usage', `${link?.row} is marked ${state}, so it is not released as done.`, next);
  }
  const chosen = status ?? (pr ? 'merge_ready' : 'done');
  if (chosen !== 'done' && chosen !== 'merge_ready' && !reason?.trim()) {
    throw new SyncError('usage', `A release as ${chosen} needs a reason.`, 'Add --reason <text>.');
  }
  return chosen;
}

async function checkChildren(pkb: Pkb, row: Row, status: ReleaseStatus): Promise<void> {
  const open = status === 'done' || status === 'cancelled' ? await pkb.openDescendants(row) : [];
  if (open.length === 0) return;
  const problem = `${row.id} cannot be ${status} while rows below it are open: ${listOf(open.map((each) => each.id))}.`;
  throw new SyncError('refused', problem, 'Finish or cancel them, or release with --status partial --reason <text>.');
}

function payload(
  workspace: Workspace,
  options: ReleaseOptions,
  row: Row,
  status: ReleaseStatus,
  receipt: string,
): Release {
  const followUps = options.followUp ?? [];
  const summary = options.summary?.trim() || `Released: ${row.title}`;
  const evidence = [summary, followUps.length > 0 && `Follow-ups: ${followUps.join(', ')}`, receiptLine(receipt)];
  return {
    status,
    summary: oneLine(summary),
    evidence: evidence.filter(Boolean).join('\n\n'),
    sessionId: sessionOf(workspace),
    followUps,
    branch: workspace.repo.branch ?? undefined,
    prUrl: options.pr && oneLine(options.pr),
    reason: options.reason && oneLine(options.reason),
  };
}
