import { endsLine, eolOf, splitBom, withEol } from './text.js';

/** `pattern` matches the block from its first line through its last line's end. */
export function putBlock(text: string, pattern: RegExp, block: string): string {
  const eol = eolOf(text);
  const lines = withEol(block, eol);
  if (pattern.test(text)) return text.replace(pattern, () => lines);
  // Always one line end in between, so that taking it out again restores a text with or without a final newline.
  return splitBom(text)[1] === '' ? text + lines : text + eol + lines;
}

export function takeBlock(text: string, pattern: RegExp): string {
  const match = pattern.exec(text);
  if (!match) return text;
  const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
  const shorter = before.replace(/(?:\r\n|\r|\n)$/, '');
  return (after === '' || endsLine(shorter) ? shorter : before) + after;
}
