import { dayOf } from '../../pkb/query.js';
import type { Row } from '../../pkb/row.js';

/** A note or a new title changes a row too, so its last change counts only where no ending is recorded. */
export function dayFinished({ history, modified, status }: Row): string {
  const ending = history.events.findLast((event) =>
    status === 'cancelled' ? event.kind === 'note' : event.kind !== 'note',
  );
  return dayOf(ending?.at ?? modified ?? '');
}
