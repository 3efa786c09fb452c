import { attempt, SyncError } from '../../base/errors.js';
import { withEntryName } from '../../devlog/path.js';
import { isClosed } from '../../pkb/row.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import { alreadyClosed } from '../../plan/completion/refusal.js';
import { asPlainText } from '../../todo/link.js';
import { isGivenUp } from '../../todo/states.js';
import type { Context } from '../context.js';
import { withFiles } from '../files/edit-files.js';
import { changeRow, orRefuse } from './change-row.js';
import { reconcile } from './reconcile.js';

/** Cancels a row. Where work waits for its merge, so does this: it goes into the devlog. Gives back what was done, in words. */
export async function cancelRow(context: Context, id: string, by: string | undefined): Promise<string> {
  const waits = !context.repo.isBare && context.hasSoundConfig && (await context.trunk.defers());
  // A line that is still open would make the decision void.
  const work = waits ? await context.files.read('work') : null;
  const link = work?.link(id);
  // The words of a file that git does not track stay out of the devlog.
  const title = link && (work?.isLogged(link.task.file) ? link.task.title : id);
  if (waits && (!link || isGivenUp(link.task.state))) return recordDecision(context, id, by, title ?? undefined);
  const pkb = context.requirePkb();
  if (by !== undefined) await pkb.require(by);
  // A ticked child may still wait, as after the dry run of the gate before an agent's push.
  if (context.ledger.read().waiting().length > 0 && !context.repo.isBare && context.hasSoundConfig)
    await reconcile(context, await context.files.read('work', true), { waiting: 'all' });
  const { hold } = orRefuse(await changeRow(context, id, { kind: 'cancel', by, isForced: true }));
  return hold ? `${id} was cancelled already` : `Cancelled ${id}${by ? `, superseded by ${by}` : ''}`;
}

async function recordDecision(
  context: Context,
  id: string,
  by: string | undefined,
  title: string | undefined,
): Promise<string> {
  const { files, pkb } = context;
  // It needs no PKB, but one that answers is asked.
  const row = await attempt(async () => (by === undefined || (await pkb?.require(by))) && pkb?.require(id));
  if (row instanceof SyncError && row.kind === 'usage') throw row;
  const known = row instanceof SyncError ? undefined : row;
  if (known?.status === 'cancelled') return `${id} was cancelled already`;
  if (known && isClosed(known)) throw alreadyClosed(known);
  await withFiles(context, async () => {
    const work = await files.read('work');
    if (work.decisions().some((decision) => decision.row === id)) return;
    const meta = { id: newReceipt(), date: context.today, cancels: { row: id, ...(by !== undefined && { by }) } };
    const entry = { meta, text: `- Cancelled: ${asPlainText(title ?? known?.title ?? id)}\n` };
    const filed = [{ path: withEntryName(context.devlog, meta.id, context.now()), entry }];
    await files.write({ devlogs: devlogsWith(work, filed) });
    // Staged, since `git commit -a` would miss a new file.
    await files.swap(await files.prepare({ devlogs: devlogsWith(await files.read('index'), filed) }), true);
  });
  return `Noted in the devlog that ${id} is to be cancelled. Commit that: the task is cancelled when that reaches ${await context.trunk.name()}`;
}
