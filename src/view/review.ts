import { codeSpan } from '../base/code-span.js';
import { printable } from '../base/text.js';
import { markdownText } from '../pkb/markdown-text.js';
import type { Named, Review } from '../plan/drift/review.js';
import { trailerFor } from '../plan/drift/trailers.js';
import { PROOF_WORDS } from '../plan/proof/proof.js';

const MOST_IN_A_LIST = 100;

/** `text` makes a user's words safe where they go. */
function sections(review: Review, text: (words: string) => string): [heading: string, items: string[]][] {
  const name = ({ pkbId, title }: Named): string => text([title, pkbId && `(${pkbId})`].filter(Boolean).join(' '));
  const commands = (some: string[]): string => some.map(codeSpan).join(', ') || 'nothing';
  const all: [string, string[]][] = [
    [
      'Closes',
      review.closes.map(
        (task) =>
          `${name(task)}: ${PROOF_WORDS[task.proof]}${task.checks.length > 0 ? `, ${commands(task.checks)}` : ''}`,
      ),
    ],
    ['Cancels', review.cancels.map(name)],
    ['Reopens', review.reopens.map(name)],
    ['Adds', review.adds.map(name)],
    [
      'Changes checks',
      review.changedChecks.map(
        (check) => `${name(check) || 'The repository'}: ${commands(check.before)} is now ${commands(check.after)}`,
      ),
    ],
    ['Waives', review.waivers.map(({ key, reason }) => text(`${key}: ${reason}`))],
  ];
  const more = (items: string[]): string[] =>
    items.length > MOST_IN_A_LIST ? [`and ${items.length - MOST_IN_A_LIST} more`] : [];
  return all.flatMap(([heading, items]) =>
    items.length > 0 ? [[heading, [...items.slice(0, MOST_IN_A_LIST), ...more(items)]] as [string, string[]]] : [],
  );
}

export function reviewLines(review: Review): string[] {
  return sections(review, String).flatMap(([heading, items]) => [
    heading,
    // The dash keeps Actions from taking a title that starts with `::` for a command.
    ...items.map((item) => `  - ${printable(item)}`),
  ]);
}

export function reviewMarkdown(review: Review): string[] {
  const parts = sections(review, markdownText).map(([heading, items]) =>
    [`**${heading}**\n`, ...items.map((item) => `- ${printable(item)}`)].join('\n'),
  );
  // Some hosts give a squash the pull request's description in place of its commits' messages.
  const trailers = review.waivers
    .map(({ key }) => `    ${trailerFor(key, 'as listed above')}`)
    .filter((line) => !/[#@]|GH-/.test(line));
  return [
    ...(parts.length > 0 ? parts : ['It changes no task.']),
    ...(trailers.length > 0 ? ['To keep those in a squash:', trailers.join('\n')] : []),
  ];
}
