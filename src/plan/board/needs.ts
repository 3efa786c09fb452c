// What only a person can move on, each with the command that does.
import { isHandedOff } from '../../pkb/row.js';
import { type Quiet, takeOverCall } from '../claims/quiet.js';
import { isReadyToMerge } from '../completion/hand-off.js';
import type { Finding } from '../drift/finding.js';
import type { Call, Fix } from '../drift/fix.js';
import { type Card, peopleWords } from './card.js';

/** Most pressing first. */
export const NEED_WORDS = {
  failed: 'Check failed',
  blocked: 'Blocked',
  partial: 'Partly done',
  review: 'In review',
  quiet: 'Quiet claim',
  unproved: 'Not verified',
  abandoned: 'Abandoned',
  merge: 'To merge',
  close: 'To close',
} as const;

export type NeedKind = keyof typeof NEED_WORDS;

/** `does` follows "to". The program's name is left to whoever shows it. */
export interface Step {
  does: string;
  fix: Omit<Fix, 'program'>;
}

export interface Need {
  kind: NeedKind;
  /** Null for a task with no row. */
  id: string | null;
  title: string;
  repo: string | null;
  why: string;
  by: string | null;
  pr: string | null;
  /** Alternatives, the usual one first. */
  steps: Step[];
}

const step = (does: string, call: Call): Step => ({ does, fix: { calls: [call], git: [] } });

function about(card: Card): Pick<Need, 'id' | 'title' | 'repo' | 'by' | 'pr'> {
  return { id: card.listed.id, title: card.listed.title, repo: card.repo, by: peopleWords(card) || null, pr: card.pr };
}

export function needOf(card: Card): Need | null {
  const { listed, column, row, wait, why, branch } = card;
  const run = (does: string, name: string): Step => step(does, { name, subject: listed.id, flags: {} });
  const need = (kind: NeedKind, words: string, ...steps: Step[]): Need => ({ kind, ...about(card), why: words, steps });
  if (wait?.reason === 'to-close') return need('close', 'all of its tasks are closed', run('close it', 'done'));
  if (column === 'blocked')
    return need(listed.status === 'partial' ? 'partial' : 'blocked', why, run('queue it again', 'reopen'));
  if (column !== 'inReview') return null;
  if (listed.status === 'merge_ready' || (row && isReadyToMerge(row)))
    return need('merge', `waits for ${branch ? `the merge of ${branch}` : 'its merge'}`, run('send it back', 'reopen'));
  // A status that was typed by hand is no hand-off, so there is nothing to accept.
  return row && isHandedOff(row)
    ? need('review', why, run('accept it on the trunk', 'done'), run('send it back', 'reopen'))
    : need('review', why, run('take it up', 'pull'));
}

export function quietNeed(card: Card, quiet: Quiet, timeWords: (since: string | null) => string): Need {
  const why = quiet.isWorktreeGone ? 'its worktree is gone' : `no sign of life ${timeWords(quiet.since)}`;
  return { kind: 'quiet', ...about(card), why, steps: [step('take it over', takeOverCall(card.listed.id, quiet))] };
}

/** Of the problems that `status` reports, those that a person must decide. */
export const NEEDED_DRIFT = ['unverified', 'abandoned'] as const;

export function driftNeed({ kind, pkbId, message, parts, fix: fixes }: Finding, card: Card | undefined): Need {
  const fix = fixes.find(({ calls }) => !calls[0]?.flags.waive);
  return {
    kind: kind === 'abandoned' ? kind : parts?.hasFailed ? 'failed' : 'unproved',
    ...(card ? about(card) : { id: pkbId, title: parts?.title ?? '', repo: null, by: null, pr: null }),
    why: parts?.problem ?? message,
    steps: fix ? [{ does: fix.calls[0]?.name === 'verify' ? 'run its check' : 'open it again', fix }] : [],
  };
}

/** A row is named once, for its most pressing need. */
export function inOrderOfNeed(needs: Need[]): Need[] {
  const kinds = Object.keys(NEED_WORDS);
  const seen = new Set<string>();
  return needs
    .toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind))
    .filter(({ id }) => id === null || (!seen.has(id) && seen.add(id)));
}
