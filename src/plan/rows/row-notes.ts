import type { Row } from '../../pkb/row.js';

export interface RowNote {
  at: string;
  text: string;
}

export function notesOf({ history }: Row): RowNote[] {
  return history.events.flatMap((event) => (event.kind === 'note' ? { at: event.at ?? '', text: event.text } : []));
}
