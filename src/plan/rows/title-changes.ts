// Which side changed, when a line and its row have different titles.

import { headingIn } from '../../pkb/body.js';
import type { Row } from '../../pkb/row.js';
import { withoutLines, wordingOf } from '../../todo/wording.js';

export interface TitleHistory {
  /** The wordings that a line and the row have shared, oldest first. */
  agreed: string[];
  /** What the line said before commits reworded it, where the row has not been asked since. */
  was: string[];
}

export type Changed = 'neither' | 'line' | 'row' | 'both' | 'always differed';

/** A row may or may not have the plain lines `below` the task's first in its title, so they make no difference. */
export function whatChanged(title: string, row: Row, history: TitleHistory, below: string[]): Changed {
  const lines = below.map((line) => wordingOf(line, row.id));
  const firstLine = (wording: string): string => withoutLines(wording, lines);
  const [agreed, was] = [history.agreed.map(firstLine), history.was.map(firstLine)];
  const [line, stored, heading] = [title, row.title, headingIn(row.body) ?? ''].map((text) =>
    firstLine(wordingOf(text, row.id)),
  );
  if (line === stored) return 'neither';
  if (line === '') return 'always differed';
  if (was.includes(stored as string)) return 'line';
  // Any earlier wording counts, since another branch may still have it. An edit in the PKB leaves the heading behind.
  if (agreed.includes(line as string) || line === heading) return 'row';
  // A line that was reworded from an earlier wording, as on another branch, has not seen the row's title.
  if (agreed.at(-1) === stored && !was.some((wording) => agreed.includes(wording))) return 'line';
  return agreed.length > 0 || was.includes(heading as string) ? 'both' : 'always differed';
}

/** Only a clone that knows an earlier wording can find that both sides changed. */
export function knowsEarlierWording({ agreed, was }: TitleHistory): boolean {
  return agreed.length + was.length > 0;
}
