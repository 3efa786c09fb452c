// Findings as GitHub Actions shows them.
import { codeSpan } from '../base/code-span.js';
import { oneLine, printable } from '../base/text.js';
import { markdownText } from '../pkb/markdown-text.js';
import type { Drift } from '../plan/drift/finding.js';
import type { Review } from '../plan/drift/review.js';
import { reviewMarkdown } from './review.js';

export type Annotation = Drift & { file: string; line: number };

function encoded(text: string, special = /[%\r\n]/g): string {
  return printable(text).replace(
    special,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

export function annotationLine({ level, kind, file, line, message, fix }: Annotation): string {
  const property = (text: string): string => encoded(text, /[%\r\n:,]/g);
  const text = [message, ...fix.map((each, at) => `${at === 0 ? 'Fix' : 'Or'}: ${each}`)].join('\n');
  return `::${level === 'block' ? 'error' : 'warning'} file=${property(file)},line=${line},title=${property(`pkb-sync: ${kind}`)}::${encoded(text)}`;
}

const MOST_IN_SUMMARY = 100;

/** Markdown, for a step's summary or a pull request. */
export function stepSummary(
  problems: (Drift | Annotation)[],
  verdict: string,
  notes: string[],
  review?: Review,
): string {
  const items = problems.slice(0, MOST_IN_SUMMARY).map((problem) => {
    const { level, kind, message, fix } = problem;
    const place = 'file' in problem ? ` in ${markdownText(`${problem.file}:${problem.line}`)}` : '';
    // A host reads "Fix: GH-1" as an order to close that issue.
    return `- ${level === 'block' ? '✗' : '!'} **${kind}**${place}: ${markdownText(message)}\n  - Run ${codeSpan(printable(oneLine(fix[0] ?? '')))}`;
  });
  const more = problems.length > MOST_IN_SUMMARY ? `And ${problems.length - MOST_IN_SUMMARY} more, in the log.` : [];
  const parts = [
    review ? reviewMarkdown(review) : [],
    markdownText(verdict),
    items.join('\n') || [],
    more,
    notes.map(markdownText),
  ];
  return `${['### pkb-sync', ...parts].flat().join('\n\n')}\n`;
}
