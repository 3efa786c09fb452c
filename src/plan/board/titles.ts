/** A reader knows a task by its title. An id that is a plain word is left, since it may be one of the sentence's own. */
export function withTitles(why: string, titleOf: (id: string) => string | undefined): string {
  return why.replace(/[^\s,]+/g, (word) => {
    const title = /[\d_-]/.test(word) ? titleOf(word) : undefined;
    return title === undefined ? word : `“${title}”`;
  });
}
