import { endsLine, eolOf, oneLine, splitLines, withoutEol } from '../base/text.js';
import { asBodyText, DESCRIPTION_MARK } from './history/words.js';

/** What the PKB puts above each section that it appends to a row. The groups are its date and time. */
export const STAMP: RegExp = /^\*\*(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC\*\*/;
/** Markdown's own way to keep a line from being a heading, a list or a tag: `\# 1`, `1\. Go`. */
const ESCAPE = /^(\d*)\\(?=[!-/:-@[-`{-~])/;
const HEADING = /^#[ \t]+(.*)/;

function isProse(line: string): boolean {
  return /^\s*[^\s#<|>`~=_+-]/.test(line) && !/^\s*(?:\*|\d+[.)])\s/.test(line) && !STAMP.test(line);
}

/** Of the lines above the description and anything that the PKB appended. */
function indexOfWritten(lines: string[], test: (line: string) => boolean): number {
  const endsThem = (line: string): boolean => STAMP.test(line) || line.startsWith(DESCRIPTION_MARK);
  const index = lines.findIndex((line) => endsThem(line) || test(withoutEol(line)));
  return endsThem(lines[index] ?? '') ? -1 : index;
}

export function goalIn(body: string): string | null {
  const lines = splitLines(body);
  const line = lines[indexOfWritten(lines, isProse)];
  return line === undefined ? null : oneLine(line).replace(ESCAPE, '$1');
}

/** The title that the row was made with, or had when we last changed it. */
export function headingIn(body: string): string | null {
  return /^\s*# (.*)/.exec(body)?.[1]?.trim() ?? null;
}

function goalLine(goal: string): string {
  const text = oneLine(goal);
  return text === '' || (isProse(text) && !ESCAPE.test(text)) ? text : text.replace(/^\d*/, '$&\\');
}

type Intro = { goal?: string | undefined; description?: string | undefined };

/** A new row's text below its heading. */
export function newIntro({ goal = '', description = '' }: Intro): string {
  const text = asBodyText(
    description
      .replaceAll('\r\n', '\n')
      .replace(/^\s*\n/, '')
      .trimEnd(),
  );
  return [goalLine(goal), text && DESCRIPTION_MARK, text].filter(Boolean).join('\n\n');
}

export function newBody(row: Intro & { title: string }): string {
  return [`# ${row.title}`, newIntro(row)].filter(Boolean).join('\n\n');
}

/** Changes the heading, if it is the old title, and the goal's line. An empty goal removes that line. */
export function patchBody(
  body: string,
  oldTitle: string,
  { title, goal }: { title?: string | undefined; goal?: string | undefined },
  eol: string = eolOf(body),
): string {
  const lines = splitLines(body);
  const replace = (index: number, text: string): void => {
    const line = lines[index] ?? '';
    lines[index] = text && text + line.slice(withoutEol(line).length);
  };
  const heading = indexOfWritten(lines, (line) => HEADING.test(line));
  if (title !== undefined && heading >= 0 && oneLine(lines[heading]?.slice(1) ?? '') === oldTitle)
    replace(heading, `# ${oneLine(title)}`);
  if (goal === undefined) return lines.join('');

  const text = goalLine(goal);
  const old = indexOfWritten(lines, isProse);
  if (old >= 0) replace(old, text);
  if (old >= 0 || text === '') return lines.join('');
  const first = lines.findIndex((line) => line.trim() !== '');
  const at = first < 0 ? lines.length : first + Number(first === heading);
  const [above, next] = [lines[at - 1] ?? eol, lines[at] ?? ''];
  const gap = (endsLine(above) ? '' : eol) + (above.trim() === '' ? '' : eol);
  lines.splice(at, 0, gap + text + eol + (next.trim() === '' ? '' : eol));
  return lines.join('');
}
