import { endsLine, eolOf, splitBom, withEol } from '../base/text.js';

export interface Versions<T> {
  base: T;
  ours: T;
  theirs: T;
}

/** Merged text, or what each side has where they disagree. */
export type Piece = string | { ours: string; theirs: string };

export interface Merged {
  text: string;
  conflicts: number;
}

export function mapVersions<T, R>({ base, ours, theirs }: Versions<T>, change: (version: T) => R): Versions<R> {
  return { base: change(base), ours: change(ours), theirs: change(theirs) };
}

/** The side that differs from the base; ours when both do. */
export function pick<T>({ base, ours, theirs }: Versions<T>): T {
  return ours === base ? theirs : ours;
}

/** Runs a merge on texts with no BOM, LF line ends and a final newline, then puts those three back. */
export function mergeAsLines(
  texts: Versions<string>,
  markerSize: number,
  merge: (lines: Versions<string>) => Piece[] | null,
): Merged | null {
  const hasOneEol = Object.values(texts).every((text) => withEol(text, eolOf(text)) === text);
  const eol = pick(mapVersions(texts, (text) => eolOf(text, eolOf(texts.ours))));
  const pieces = merge(
    mapVersions(texts, (whole) => {
      const text = hasOneEol ? withEol(splitBom(whole)[1], '\n') : splitBom(whole)[1];
      return text === '' || endsLine(text) ? text : `${text}\n`;
    }),
  );
  if (!pieces) return null;

  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (typeof piece === 'string' || typeof last !== 'object') joined.push(piece);
    else joined[joined.length - 1] = { ours: last.ours + piece.ours, theirs: last.theirs + piece.theirs };
  }
  const marker = (sign: string, label = ''): string => `${sign.repeat(markerSize)}${label}\n`;
  const render = (piece: Piece): string =>
    typeof piece === 'string'
      ? piece
      : marker('<', ' ours') + piece.ours + marker('=') + piece.theirs + marker('>', ' theirs');
  const conflicts = joined.filter((piece) => typeof piece !== 'string').length;
  let text = joined.map(render).join('');
  if (conflicts === 0 && !pick(mapVersions(texts, (each) => each === '' || endsLine(each))))
    text = text.replace(/\n$/, '');
  return {
    text: pick(mapVersions(texts, (each) => splitBom(each)[0])) + (hasOneEol ? withEol(text, eol) : text),
    conflicts,
  };
}

/** Moves what both sides of a conflict start or end with out of it. */
export function narrowConflict(ours: string[], theirs: string[]): Piece[] {
  const shortest = Math.min(ours.length, theirs.length);
  let head = 0;
  while (head < shortest && ours[head] === theirs[head]) head++;
  let tail = 0;
  while (tail < shortest - head && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const middle = (texts: string[]): string => texts.slice(head, texts.length - tail).join('');
  const conflict = middle(ours) === middle(theirs) ? middle(ours) : { ours: middle(ours), theirs: middle(theirs) };
  return [...ours.slice(0, head), conflict, ...ours.slice(ours.length - tail)];
}
