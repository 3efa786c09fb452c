import { groupBy } from '../base/collections.js';
import { splitLines } from '../base/text.js';
import type { Versions } from '../todo/three-way.js';
import { replaceEntryTexts } from './append.js';
import { type Entry, entryFinder, formatEntry, itemOf, originOf, readEntries } from './entry.js';
import { withAllOf } from './notes.js';

type Filed = ReturnType<typeof readEntries>[number];

/**
 * Where both sides made an entry for one resolution, gives both the same entry, so that the merge keeps one.
 * That has all the notes of the two, and the other's receipt, which may be the one in the row.
 */
export function withTwinsFolded(texts: Versions<string>): Versions<string> {
  const isOld = entryFinder(texts.base);
  const added = (text: string): Filed[] => readEntries(text, 'The devlog').filter(({ meta }) => !isOld(meta.id));
  let { ours, theirs } = texts;
  const [mine, yours] = [added(ours), added(theirs)];
  const reopened = new Set([...mine, ...yours].map(({ meta }) => meta.reopens?.key));
  const nameOf = (entry: Entry): string => {
    const [root] = itemOf(entry).tasks;
    // Titles repeat, so with no link only the line that they came from shows that two entries are one.
    const subject = root?.pkbId ? root.key : originOf(entry, 0);
    return root && subject && !reopened.has(root.key) ? root.state + subject : entry.meta.id;
  };
  const [myGroups, yourGroups] = [groupBy(mine, nameOf), groupBy(yours, nameOf)];
  for (const [name, [a, ...more]] of myGroups) {
    const [b, ...others] = yourGroups.get(name) ?? [];
    const folded = a && b && more.length + others.length === 0 ? fold(a, b) : null;
    if (a && b && folded) [ours, theirs] = [replaced(ours, a, folded), replaced(theirs, b, folded)];
  }
  return { base: texts.base, ours, theirs };
}

function fold(a: Filed, b: Filed): Entry | null {
  // The entry that closed the row tells who did the work. The order must not depend on which side merges.
  const rank = ({ meta }: Entry): string => [Number(Boolean(meta.closed)), meta.date, meta.id, meta.author].join();
  const [first, second] = rank(a) <= rank(b) ? [a, b] : [b, a];
  const kept = withAllOf(first, second) ?? withAllOf(second, first);
  if (!kept) return null;
  const all = [a, b].flatMap(({ meta }) => [meta.id, ...(meta.same ?? []), ...Object.values(meta.receipts ?? {})]);
  const own = [kept.meta.id, ...Object.values(kept.meta.receipts ?? {})];
  const same = [...new Set(all)].filter((id) => !own.includes(id)).sort();
  return { meta: { ...kept.meta, ...(same.length > 0 && { same }) }, text: kept.text };
}

function replaced(devlog: string, old: Filed, entry: Entry): string {
  const [before, after] = [old.comment, formatEntry(entry)].map((text) => splitLines(text)[0]) as [string, string];
  return replaceEntryTexts(devlog, new Map([[old.meta.id, entry.text]])).replace(before, () => after);
}
