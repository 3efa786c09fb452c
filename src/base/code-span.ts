// Markdown's code span, in which any one line of text stays as it is.

export function codeSpan(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, pad] = ['`'.repeat(longest + 1), /^`|`$/.test(text) ? ' ' : ''];
  return fence + pad + text + pad + fence;
}

/** The text of the first one, and what follows it. */
export function firstCodeSpan(line: string): { code: string; rest: string } | null {
  const [, , code, rest = ''] = /(?<![`\\])(`+)(?!`)(.*?)(?<!`)\1(?!`)(.*)/s.exec(line) ?? [];
  return code?.trim() ? { code: code.trim(), rest } : null;
}
