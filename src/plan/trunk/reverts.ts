// What counts as a revert.

/** One of these is in the message of any revert. Since 2.43, git titles the revert of a revert "Reapply". */
export const REVERT_WORDS = ['revert', 'reapply'];

/** Whether one of these commit messages says that it reverts another. */
export function saysRevert(messages: string): boolean {
  return /^(?:[*-] )?(?:revert\b|Reapply "|This reverts (?:commit|merge request) )|^Reverts \S+#\d/im.test(messages);
}

/** As `saysRevert`, but not for a line in a squash's list of commits, which may be of anything. */
export function isTitledRevert(message: string): boolean {
  return saysRevert(message.split(/^\s*[*-] /m, 1)[0] ?? '');
}

/** The commits that a message names as reverted, in git's own words. */
export function namedAsReverted(message: string): string[] {
  return message.match(/(?<=This reverts commit )[0-9a-f]{40,}(?=[.,]|\s*$)/gm) ?? [];
}

/** As `saysRevert`, also where a squash has indented the messages that it lists. */
export function mayUndoCommit(messages: string): boolean {
  return saysRevert(messages) || namedAsReverted(messages).length > 0;
}

/** A title without what a host adds to it, such as `(#12)`. */
export function withoutNumber(title: string): string {
  return title.replace(/(?: \([^\s()]+\)){1,3}$/, '');
}

/** The title of the commit that a revert with this title undoes. */
export function quotedAsReverted(title: string): string | undefined {
  const [, verb, quoted] = /^(Revert|Reapply) "(.+)"$/.exec(withoutNumber(title)) ?? [];
  return quoted && (verb === 'Revert' ? withoutNumber(quoted) : `Revert "${quoted}"`);
}

/** The paths of code that some work `made`, that a later commit `touched`, and that are `left` changed after both. */
export type Trace = Record<'made' | 'touched' | 'left', string[]>;

/** A squash may lose the word "Revert". Then it shows in the code: all that the work changed is as it was before. */
export function undoesWork({ made, touched, left }: Trace): boolean {
  const changed = new Set(left);
  return made.some((path) => touched.includes(path)) && !made.some((path) => changed.has(path));
}

/** For ticks with no entry, whose lines also go in the course of things, as when a spec is archived with its notes. */
export function onlyUndoesWork(trace: Trace): boolean {
  return undoesWork(trace) && trace.touched.every((path) => trace.made.includes(path));
}
