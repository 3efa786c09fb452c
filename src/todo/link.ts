import { oneLine } from '../base/text.js';

export interface TaskText {
  title: string;
  pkbId: string | null;
  /** The row named by `supersede --by` or `absorb --by`. */
  by: string | null;
}

const ESCAPE_CODE_OR_COMMENT = /\\[\\`<]|(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)|`+|<!--([\s\S]*?)-->/g;
const MAY_HIDE_TEXT = /[`<]/;
const ID = '[\\w\\u00c0-\\u024f][\\w\\u00c0-\\u024f.-]*';
const WORD_LINK = new RegExp(`(?<![a-z0-9/-])pkb(?::\\s*|\\s+)(?=(${ID}))`, 'gi');
const SEPARATOR = /^\s*(?:[—–:]|--?(?=\s))?\s*/;
const COMMENT_FIELD = /^\s*(pkb|pkb-by)\s*:\s*(\S(?:[\s\S]*\S)?)\s*$/i;

/** Prose such as "Fix PKB sync" must link nothing, so the `PKB <id>` form takes only these ids. */
export function looksLikeId(id: string): boolean {
  return /[-_]/.test(id) && (/\d/.test(id) || /[-_][a-f]{8}$/i.test(id));
}

interface WordLink {
  id: string;
  start: number;
  end: number;
}

function wordLinks(text: string): WordLink[] {
  const prose = MAY_HIDE_TEXT.test(text)
    ? text.replace(ESCAPE_CODE_OR_COMMENT, (span) => '\0'.repeat(span.length))
    : text;
  const links: WordLink[] = [];
  // Not matchAll, which copies the expression for every task.
  for (let match = WORD_LINK.exec(prose); match; match = WORD_LINK.exec(prose)) {
    const id = (match[1] as string).replace(/[._-]+$/, '');
    if (looksLikeId(id)) links.push({ id, start: match.index, end: match.index + match[0].length + id.length });
  }
  return links;
}

type Field = 'pkb' | 'pkb-by';

/** Cuts each comment outside code for which `cut` says so. */
function cutComments(text: string, cut: (field: Field | null, value: string) => boolean): string {
  if (!text.includes('<!--')) return text;
  return text.replace(ESCAPE_CODE_OR_COMMENT, (span, _ticks, comment: string | undefined) => {
    if (comment === undefined) return span;
    const [, field, value = ''] = COMMENT_FIELD.exec(comment) ?? [];
    return cut(field ? (field.toLowerCase() as Field) : null, value) ? '' : span;
  });
}

/** Reads what follows a task's mark. */
export function readTaskText(text: string): TaskText {
  const fields: Partial<Record<Field, string>> = {};
  const visible = cutComments(text, (field, value) => {
    if (field) fields[field] ??= oneLine(value);
    return true;
  }).trim();
  const [link] = wordLinks(visible);
  const pkbId = fields.pkb ?? link?.id ?? null;
  const leads = link?.start === 0 && link.id === pkbId;
  const title = leads ? visible.slice(link.end).replace(SEPARATOR, '') : visible;
  return { title: oneLine(title.replaceAll('\\<!--', '<!--')), pkbId, by: fields['pkb-by'] ?? null };
}

/** Text that cannot open a comment, and so cannot hide or forge a link. */
export function asPlainText(text: string): string {
  return oneLine(text).replaceAll('<!--', '\\<!--');
}

export function withLink(text: string, id: string): string {
  return wordLinks(`PKB ${id}`)[0]?.id === id ? `PKB ${id} — ${text}` : `${text.trimEnd()} <!-- pkb: ${id} -->`;
}

/** The id stays in sight as a code span, which links nothing. */
export function withoutLink(text: string, id: string): string {
  let rest = cutComments(text, (field, value) => field === 'pkb' && oneLine(value) === id);
  for (const link of wordLinks(rest).reverse()) {
    if (link.id === id)
      rest = `${rest.slice(0, link.start)}\`${rest.slice(link.start, link.end)}\`${rest.slice(link.end)}`;
  }
  return rest;
}

export function withSuccessor(text: string, id: string | null): string {
  const rest = cutComments(text, (field) => field === 'pkb-by');
  if (id === null) return rest === text ? text : rest.trimEnd();
  return `${rest.trimEnd()} <!-- pkb-by: ${id} -->`;
}
