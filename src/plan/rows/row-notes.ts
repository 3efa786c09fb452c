import type { Row } from '../../pkb/row.js';

export interface RowNote {
  at: string;
  text: string;
}

/** Without our records of a proof, which are shown as the proof. */
export function notesOf({ history }: Row): RowNote[] {
  return history.events.flatMap((event) =>
    event.kind === 'note' && event.proves === null ? { at: event.at ?? '', text: event.text } : [],
  );
}
