// What a command says when `transition` holds its row.
import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import type { Row } from '../../pkb/row.js';
import type { Hold, Intent } from './intent.js';

export function alreadyClosed(row: Row): SyncError {
  const next = `To work on it again, run \`pkb-sync reopen ${row.id}\`.`;
  return new SyncError('refused', `${row.id} "${row.title}" is already ${row.status}.`, next);
}

/** Null where the hold is no failure of the command. */
export function refusalOf(hold: Hold, row: Row, intent: Intent): SyncError | null {
  const { id } = row;
  const refused = (problem: string, next: string): SyncError => new SyncError('refused', problem, next);
  const release = (status: string): string =>
    `\`pkb-sync release ${id} --status ${status}${status === 'done' ? '' : ' --reason <text>'}\``;
  switch (hold.reason) {
    case 'closed':
      return alreadyClosed(row);
    case 'claimed':
      return refused(
        `${id} is held by ${hold.holder}.`,
        intent.kind === 'claim'
          ? `Run \`pkb-sync pull\` for another task. If its holder has stopped, \`pkb-sync pull ${id} --force\` takes it over.`
          : intent.kind === 'defer'
            ? 'Defer it there, or wait for its release.'
            : `${intent.kind === 'cancel' ? 'Cancel' : 'Release'} it there, or add --force.`,
      );
    case 'open-children':
      return intent.kind === 'release'
        ? refused(
            `${id} cannot be ${intent.release.status} while tasks below it are open: ${listOf(hold.open)}.`,
            `Finish or cancel them, or run ${release('partial')}.`,
          )
        : refused(`${id} has open tasks below it: ${listOf(hold.open)}.`, 'Finish or cancel those first.');
    case 'unverified':
      return refused(
        `${id} is not proved. ${hold.why}`,
        `Run \`pkb-sync verify ${id}\`, or stop short with ${release('partial')}. If the check can never pass, run \`pkb-sync resolve ${id} --waive --reason <text>\`.`,
      );
    case 'unfinished':
      return refused(
        `${id} "${row.title}" is not ticked, so nothing says that it is finished.`,
        `If you stop short, run ${release('partial')} or ${release('blocked')}. If it is finished, tick it, or run ${release('done')}.`,
      );
    default:
      return null;
  }
}
