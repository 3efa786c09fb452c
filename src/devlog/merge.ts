import { compareText, splitLines } from '../base/text.js';
import {
  type Merged,
  mapVersions,
  mergeAsLines,
  narrowConflict,
  type Piece,
  pick,
  type Versions,
} from '../todo/three-way.js';
import { weave } from '../todo/weave.js';
import { openSection, sectionHeadings } from './append.js';
import { itemOf, readEntries } from './entry.js';
import { withTwinsFolded } from './twins.js';

/** One entry in one version. */
interface Version {
  date: string;
  /** The blank lines, and any headings of ours, directly above it. */
  lead: string;
  comment: string;
  item: string;
  /** False when someone has moved it out from under its date, where it then stays. */
  isUnderItsDate: boolean;
}

interface Side {
  /** A prose line is its own token, and an entry is `\0id`. */
  tokens: string[];
  entries: Map<string, Version>;
}

const HEADINGS = /^## \d{4}-\d\d-\d\d\r?\n\r?\n### Resolved\r?\n\r?\n$/;
const isEntry = (token: string): boolean => token.startsWith('\0');

/** Merges a devlog by entry. Date headings are made afresh, so that both sides share one. */
export function mergeDevlog(texts: Versions<string>, markerSize = 7): Merged | null {
  return mergeAsLines(texts, markerSize, (lines) => {
    const sides = mapVersions(withTwinsFolded(lines), readSide);
    const { base, ours, theirs } = sides;
    const versionsOf = (token: string): Versions<Version | undefined> =>
      mapVersions(sides, (side) => side.entries.get(token));
    const isDisputed = (token: string): boolean =>
      new Set(Object.values(versionsOf(token)).map((each) => each?.item)).size === 3;
    const isDropped = (token: string): boolean =>
      base.entries.has(token) && !(ours.entries.has(token) && theirs.entries.has(token)) && !isDisputed(token);
    const dateOf = (token: string): string => (ours.entries.get(token) ?? theirs.entries.get(token))?.date ?? '';

    const woven = weave(base.tokens, ours.tokens, theirs.tokens, {
      isProse: (token) => !isEntry(token) && token.trim() !== '',
      survives: (token) => isEntry(token) && isDisputed(token),
      join: (a, b) => {
        const both = [...a, ...b];
        if (both.every(isEntry)) return both.sort((x, y) => compareText(dateOf(x), dateOf(y)));
        // Prose that was written under the last entry stays under it.
        return isEntry(a[0] ?? '') && !isEntry(b[0] ?? '\0') ? [...b, ...a] : both;
      },
    });

    const pieces: Piece[] = [];
    const written = new Set<string>();
    const sections = new SectionTracker();
    const whole = (version: Version | undefined): string => (version ? version.comment + version.item : '');
    for (const token of woven) {
      if (typeof token !== 'string') {
        const texts = (side: Side, tokens: string[]): string[] =>
          tokens.map((each) =>
            isEntry(each)
              ? isDropped(each)
                ? ''
                : side.entries.get(each)?.lead + whole(side.entries.get(each))
              : each,
          );
        pieces.push(...narrowConflict(texts(ours, token.ours), texts(theirs, token.theirs)));
        sections.forget();
      } else if (!isEntry(token)) {
        pieces.push(sections.prose(token));
      } else if (!isDropped(token) && !written.has(token)) {
        written.add(token);
        const versions = versionsOf(token);
        const version = (
          versions.ours && versions.ours.item !== versions.base?.item
            ? versions.ours
            : (versions.theirs ?? versions.ours)
        ) as Version;
        const comment = pick(mapVersions(versions, (each) => each?.comment)) ?? version.comment;
        pieces.push(sections.leadFor(version));
        pieces.push(
          isDisputed(token) ? { ours: whole(versions.ours), theirs: whole(versions.theirs) } : comment + version.item,
        );
      }
    }
    return pieces;
  });
}

/** Follows which date's section is open as a devlog is read or written from the top. */
class SectionTracker {
  private headings = '';
  private last = '';

  get section(): string | null {
    return openSection(this.headings);
  }

  prose(line: string): string {
    if (line.startsWith('## ')) this.headings = line;
    else if (line.startsWith('#')) this.headings += line;
    this.last = line;
    return line;
  }

  forget(): void {
    this.headings = '';
    this.last = 'text';
  }

  leadFor({ date, lead, isUnderItsDate }: Version): string {
    const needsHeadings = isUnderItsDate && this.section !== date;
    const gap = this.last.trim() === '' ? '' : '\n';
    const text = needsHeadings === lead.includes('#') ? lead : gap + (needsHeadings ? sectionHeadings(date) : '');
    for (const line of splitLines(text)) this.prose(line);
    this.last = 'entry';
    return text;
  }
}

function readSide(text: string): Side {
  const found = readEntries(text, 'The devlog');
  const entries = new Map<string, Version>();
  const tokens: string[] = [];
  const sections = new SectionTracker();
  let prose = splitLines(found[0] ? text.slice(0, text.indexOf(found[0].comment)) : text);
  for (const entry of found) {
    for (const line of prose) sections.prose(line);
    const isUnderItsDate = sections.section === entry.meta.date;
    let start = prose.length - (isUnderItsDate && HEADINGS.test(prose.slice(-4).join('')) ? 4 : 0);
    while (prose[start - 1]?.trim() === '') start--;
    let token = `\0${entry.meta.id}`;
    while (entries.has(token)) token += '+';
    const { todo, length } = itemOf(entry);
    const item = todo.lines.slice(0, length).join('');
    entries.set(token, {
      date: entry.meta.date,
      lead: prose.slice(start).join(''),
      comment: entry.comment,
      item,
      isUnderItsDate,
    });
    for (const line of prose.slice(0, start)) tokens.push(line);
    tokens.push(token);
    prose = todo.lines.slice(length);
  }
  return { tokens: tokens.concat(prose), entries };
}
