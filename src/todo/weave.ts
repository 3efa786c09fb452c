import { diffArrays } from 'diff';

export interface Clash {
  ours: string[];
  theirs: string[];
}

export interface WeaveRules {
  /** Prose follows git's rule: two changes that touch are a conflict. Other tokens never clash. */
  isProse(token: string): boolean;
  /** Tokens that stay although one side deleted them. */
  survives(token: string): boolean;
  /** Orders what both sides inserted at one place. */
  join(ours: string[], theirs: string[]): string[];
}

interface Hunk {
  side: keyof Clash;
  start: number;
  end: number;
  added: string[];
}

const same = (a: string[], b: string[]): boolean =>
  a.length === b.length && a.every((token, index) => token === b[index]);

/** A three-way merge of token lists in which neighbouring changes merge. */
export function weave(base: string[], ours: string[], theirs: string[], rules: WeaveRules): (string | Clash)[] {
  const hunks = [...hunksOf(base, ours, 'ours'), ...hunksOf(base, theirs, 'theirs')].sort((a, b) => a.start - b.start);
  const parts: (string | Clash)[][] = [];
  let done = 0;
  for (let first = 0; first < hunks.length; ) {
    const { start } = hunks[first] as Hunk;
    let end = start;
    const touching: Hunk[] = [];
    for (let hunk = hunks[first]; hunk && hunk.start <= end; hunk = hunks[++first]) {
      touching.push({ ...hunk, start: hunk.start - start, end: hunk.end - start });
      end = Math.max(end, hunk.end);
    }
    parts.push(base.slice(done, start), mergeRegion(base.slice(start, end), touching, rules));
    done = end;
  }
  return [...parts, base.slice(done)].flat();
}

function hunksOf(base: string[], changed: string[], side: Hunk['side']): Hunk[] {
  const hunks: Hunk[] = [];
  let position = 0;
  let open: Hunk | undefined;
  for (const { added, removed, value } of diffArrays(base, changed)) {
    if (added || removed) {
      if (!open) {
        open = { side, start: position, end: position, added: [] };
        hunks.push(open);
      }
      if (added) open.added = open.added.concat(value);
      else open.end += value.length;
    } else open = undefined;
    if (!added) position += value.length;
  }
  return hunks;
}

function mergeRegion(base: string[], hunks: Hunk[], rules: WeaveRules): (string | Clash)[] {
  const only = (side: Hunk['side']): Hunk[] => hunks.filter((hunk) => hunk.side === side);
  const [ours, theirs] = [apply(base, only('ours'), rules), apply(base, only('theirs'), rules)];
  if (same(ours, theirs)) return ours;
  const prose = (tokens: string[]): string[] => tokens.filter(rules.isProse);
  if (same(prose(ours), prose(base)) || same(prose(theirs), prose(base))) return apply(base, hunks, rules);
  if (!same(prose(ours), prose(theirs))) return [{ ours, theirs }];
  // Both made the same change to the prose, so their two results are merged over what they share.
  const shared = diffArrays(ours, theirs).flatMap((part) => (part.added || part.removed ? [] : part.value));
  const merged = apply(shared, [...hunksOf(shared, ours, 'ours'), ...hunksOf(shared, theirs, 'theirs')], rules);
  const [old, kept] = [new Set(base), new Set(shared)];
  return merged.filter((token) => !old.has(token) || kept.has(token) || token.trim() === '');
}

function apply(base: string[], hunks: Hunk[], rules: WeaveRules): string[] {
  const deleted = new Array<boolean>(base.length).fill(false);
  const inserted = new Map<number, Clash>();
  for (const { side, start, end, added } of hunks) {
    deleted.fill(true, start, end);
    inserted.set(start, { ours: [], theirs: [], ...inserted.get(start), [side]: added });
  }
  const result: string[][] = [];
  for (let index = 0; index <= base.length; index++) {
    const both = inserted.get(index);
    if (both) result.push(same(both.ours, both.theirs) ? both.ours : rules.join(both.ours, both.theirs));
    const token = base[index];
    if (token !== undefined && (!deleted[index] || rules.survives(token))) result.push([token]);
  }
  return result.flat();
}
