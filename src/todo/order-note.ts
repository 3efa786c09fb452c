// The notes by which a line names what it comes after: `(after: T003)` and `(depends on 2.1, Lay slabs)`.
import { oneLine } from '../base/text.js';

/** Such as `T003`, `2.1` or `AUTH-4`. */
export const LABEL = '(?:[A-Za-z]{1,8}-?)?\\d+(?:\\.\\d+)*[a-z]?';

/** With no colon, "after" counts only before labels such as `T008`: "(after lunch)" is prose. */
const LEAD = '(?:[Aa]fter:|[Dd]epends on\\b:?|[Aa]fter(?=(?:(?:,| and)? T\\d+)+\\)))';
const NAMES = '(?:[^()]|\\([^()]*\\))*';

/** It has no group, so that it can be part of another pattern. */
export const ORDER_NOTE = `(?:(?<!\\S)[*_]\\(${LEAD}${NAMES}\\)[*_](?!\\S)|(?<![\\w\\]])\\(${LEAD}${NAMES}\\))`;

const NOTE_OR_CODE = new RegExp(`(\`+)(?!\`)[\\s\\S]*?(?<!\`)\\1(?!\`)|${ORDER_NOTE}`, 'g');
const FRAME = new RegExp(`^[*_]?\\(${LEAD}|\\)[*_]?$`, 'g');

export interface OrderNote {
  /** As it is written. */
  text: string;
  names: string;
}

export function orderNotesIn(text: string): OrderNote[] {
  if (!text.includes('(')) return [];
  return [...text.matchAll(NOTE_OR_CODE)].flatMap(([found, ticks]) =>
    ticks ? [] : { text: found, names: oneLine(found.replace(FRAME, '')) },
  );
}

export function withoutOrderNotes(text: string, kept: string[] = []): string {
  const mark = '\0';
  const marked = text.replace(NOTE_OR_CODE, (found, ticks) => (ticks || kept.includes(found) ? found : mark));
  return marked === text ? text : oneLine(marked.replace(/\s*\0/g, ''));
}
