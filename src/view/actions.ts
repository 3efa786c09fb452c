// Findings as GitHub Actions shows them.
import { printable } from '../base/text.js';
import type { Drift } from '../plan/drift/finding.js';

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

export function stepSummary(annotations: Annotation[], verdict: string, notes: string[]): string {
  // Entities keep a title from being read as markdown, HTML or a mention.
  const plain = (text: string): string =>
    printable(text)
      .replace(/\n/g, ' ')
      .replace(/[\\`*_[\]<>|&@#~]/g, (character) => `&#${character.charCodeAt(0)};`);
  const rows = annotations
    .slice(0, MOST_IN_SUMMARY)
    .map(
      ({ level, kind, file, line, message, fix }) =>
        `| ${level === 'block' ? '✗' : '!'} ${kind} | ${plain(file)}:${line} | ${plain(message)} | <code>${plain(fix[0] ?? '')}</code> |`,
    );
  const table = rows.length > 0 ? ['| Kind | Where | What | Fix |\n| --- | --- | --- | --- |', ...rows].join('\n') : [];
  const more =
    annotations.length > MOST_IN_SUMMARY ? `And ${annotations.length - MOST_IN_SUMMARY} more, in the log.` : [];
  return `${['### pkb-sync', plain(verdict), table, more, notes.map(plain)].flat().join('\n\n')}\n`;
}
