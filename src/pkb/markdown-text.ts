// Users' text in markdown that a host renders: a board, release notes, a pull request's comment.
import { codeSpan } from '../base/code-span.js';
import { oneLine } from '../base/text.js';
import { quiet } from './github/text.js';

/** Hosts make a link of an address whatever is escaped in it, but not in a code span. */
const ADDRESS = /(?<![\w.+-])((?:[\w.+-]+:\/\/|www\.)[^\s`|]*[^\s`|.,;:!?)]|[\w.+-]+@[\w-]+\.[\w.-]*\w)/i;
/** An underscore inside a word, as in an id, starts no emphasis. */
const INLINE_SIGN = /[\\`*[\]<>|~$]|&(?=[#\w])|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|#(?=#*$)/gu;
/** What opens a heading, a list, a rule or one of GitLab's quick actions. */
const BLOCK_START = /^(?:(?=[#+=/-])|\d+(?=[.)](?: |$)))/;
/** `#1`, `!1`, `GH-1` and `:emoji:` are found after rendering, so only a zero-width space hides them. */
const HOST_SHORTHAND = /[#!](?=\d)|\bGH-(?=\d)|(?<!\w):(?=[\w+-]+:)|:(?=\/\/)/gi;

/** One line that reads as it was written, in a paragraph, a list, a heading or a table. It mentions nobody and closes no issue. */
export function markdownText(text: string): string {
  const plain = (part: string): string => quiet(part).replace(INLINE_SIGN, '\\$&').replace(HOST_SHORTHAND, '$&\u200b');
  // Splitting on a pattern with one group puts the addresses at the odd places.
  return oneLine(text)
    .split(ADDRESS)
    .map((part, at) => (at % 2 === 1 ? codeSpan(part) : plain(part)))
    .join('')
    .replace(BLOCK_START, '$&\\');
}

/** For a value that is meant to be followed, such as a pull request. All but an http or https address stays text. */
export function markdownUrl(url: string): string {
  if (/^https?:\/\/[a-z0-9./:-]+$/i.test(url)) return url;
  return /^https?:\/\/[^\s<>|`\p{C}]+$/iu.test(url) ? `<${url}>` : markdownText(url);
}
