import { DAY_MS, localDate } from '../../base/time.js';
import { shellLine } from '../drift/fix.js';
import type { Card, Column } from './card.js';
import type { Need } from './needs.js';

/** The one model of the board's three forms. */
export interface Board {
  madeAt: Date;
  needs: Need[];
  /** The open rows in the order of their turns, then the finished ones, latest first. */
  cards: Card[];
}

export const DAYS_LATELY = 7;

export function dayBefore(now: Date, days: number): string {
  return localDate(new Date(now.getTime() - days * DAY_MS));
}

export function cardsIn({ cards }: Board, column: Column): Card[] {
  return cards.filter((card) => card.column === column);
}

/** Later servers have no epics, so whatever has children counts as one. */
export function epicsOf({ cards }: Pick<Board, 'cards'>): Card[] {
  return cards.filter(({ isParent, column }) => isParent && column !== 'done');
}

export type ShownNeed = Omit<Need, 'steps'> & { steps: { does: string; command: string }[] };

/** `program` is the words that start this program where the reader is. */
export function shownNeeds({ needs }: Board, program: string): ShownNeed[] {
  return needs.map((need) => ({
    ...need,
    steps: need.steps.map(({ does, fix }) => ({ does, command: shellLine({ ...fix, program }) })),
  }));
}
