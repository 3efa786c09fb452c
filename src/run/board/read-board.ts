// Makes the board from listings, and reads the few rows that those say too little of.
import { compareText } from '../../base/text.js';
import { statusesBelow } from '../../pkb/family.js';
import type { Pkb } from '../../pkb/pkb.js';
import type { Row } from '../../pkb/row.js';
import { type Board, epicsOf } from '../../plan/board/board.js';
import { type Card, cardOf, columnOf, type Entry, isWorkedOn } from '../../plan/board/card.js';
import { driftNeed, inOrderOfNeed, type Need, needOf, quietNeed } from '../../plan/board/needs.js';
import type { Quiet } from '../../plan/claims/quiet.js';
import { isEpic } from '../../plan/claims/readiness.js';
import type { Finding } from '../../plan/drift/finding.js';
import { progressOf } from '../../plan/rows/progress.js';

/** The rows as one reader sees them: a checkout, or whoever looks at the PKB's branch. */
export interface Sight {
  pkb: Pkb;
  now: Date;
  /** In the order of their turns. */
  open: Entry[];
  done: Entry[];
  findings: Finding[];
  quietOf(row: Row): Quiet | null;
  /** Such as "for 3 h". */
  sinceWords(moment: string | null): string;
}

/** How many rows of each kind are worth a read. Those in progress, in review or blocked always are. */
export interface Depth {
  done: number;
  epics: number;
  others: number;
}

export async function readBoard(sight: Sight, depth: Depth): Promise<Board> {
  const { pkb, open, findings } = sight;
  const timeOf = ({ listed }: Entry): number => Date.parse(listed.modified ?? '') || 0;
  const done = sight.done.toSorted((a, b) => timeOf(b) - timeOf(a) || compareText(a.listed.id, b.listed.id));
  const isNeeded = (entry: Entry): boolean => isWorkedOn(columnOf(entry));
  const others = depth.others > 0 ? open.filter((entry) => !isNeeded(entry)).slice(0, depth.others) : [];
  const wanted = [...open.filter(isNeeded), ...done.slice(0, depth.done), ...others];
  const rows = await pkb.getMany(wanted.map(({ listed }) => listed.id));
  const entries = [...open, ...done];
  const parents = new Set(entries.map(({ listed }) => listed.parent));
  const cards = entries.map((entry) =>
    cardOf(entry, rows.get(entry.listed.id) ?? null, isEpic(entry.listed) || parents.has(entry.listed.id)),
  );

  const epics = epicsOf({ cards }).slice(0, depth.epics);
  const below = await statusesBelow(
    pkb,
    epics.map(({ listed }) => listed.id),
  );
  for (const epic of epics) epic.progress = progressOf(below.get(epic.listed.id) ?? []);

  const needOfCard = (card: Card): Need | null => {
    const quiet = card.row && sight.quietOf(card.row);
    return quiet ? quietNeed(card, quiet, sight.sinceWords) : needOf(card);
  };
  const cardFor = ({ pkbId }: Finding): Card | undefined => cards.find(({ listed }) => listed.id === pkbId);
  const needs = [
    ...findings.map((finding) => driftNeed(finding, cardFor(finding))),
    ...cards.map(needOfCard).filter((need) => need !== null),
  ];
  return { madeAt: sight.now, needs: inOrderOfNeed(needs), cards };
}
