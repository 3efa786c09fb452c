/** A task is known by its link, or else by its first line's words. */
export function keyOf(pkbId: string | null, words: string): string {
  return pkbId === null ? `"${words.normalize()}` : `#${pkbId}`;
}
