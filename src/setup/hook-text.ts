import { shellQuote } from '../base/text.js';

export const HOOKS = [
  'pre-commit',
  'prepare-commit-msg',
  'post-commit',
  'pre-push',
  'post-checkout',
  'post-merge',
  'post-rewrite',
] as const;
export type Hook = (typeof HOOKS)[number];

/** Ends each of our lines, which makes them easy to find and also swallows a stray CR. */
const TAG = '# pkb-sync';
const OUR_LINE = /^.* # pkb-sync\r?(?:\n|$)/gm;
const SHEBANG = /^#![^\n]*\n/;
const NEW_FILE = '#!/bin/sh\n';
const MADE_BY_US = '# Made by pkb-sync. Add your own steps at the end.';
const CALLS_ORIGINAL = 'pkb_sync_original=';
const CALL_IF_RUNNABLE = 'if [ -x "$pkb_sync_original" ]; then exec "$pkb_sync_original" "$@"; fi';

const tagged = (lines: string[]): string => lines.map((line) => `${line} ${TAG}\n`).join('');

/**
 * The lines that go first in a hook. Our script runs the rest of the file again in a subshell, where `$pkb_sync`
 * is set and so skips them. Only a tracked hook may fall back on node_modules: it is the repository's code already.
 */
function ourLines(hook: Hook, isTracked: boolean): string[] {
  return [
    '# Keep these lines first. The rest of this file runs as before.',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
    'if [ -z "${pkb_sync-}" ]; then',
    '  pkb_sync=.git; [ -d .git ] || pkb_sync=$(git rev-parse --git-common-dir)',
    ...(isTracked ? ['  [ -d "$pkb_sync/pkb-sync/hooks" ] || pkb_sync=node_modules'] : []),
    '  pkb_sync=$pkb_sync/pkb-sync/hooks',
    `  if [ -f "$pkb_sync/${hook}" ]; then . "$pkb_sync/${hook}"; fi`,
    'fi',
  ];
}

export function hasOurLines(text: string): boolean {
  return text.search(OUR_LINE) >= 0;
}

export function withoutOurLines(text: string): string {
  return text.replace(OUR_LINE, '');
}

/** We made the file, and nobody has added to it. */
export function isOnlyOurs(text: string): boolean {
  return text.includes(MADE_BY_US) && withoutOurLines(text).replace(SHEBANG, '').trim() === '';
}

export function isHuskyStub(text: string): boolean {
  return /\/(?:h|husky\.sh)"\s*$/.test(text);
}

export function callsOriginal(text: string): boolean {
  return text.includes(CALLS_ORIGINAL);
}

/** Whether our lines can go into the file itself. Git gives a file with no `#!` line to sh. */
export function isShellScript(text: string): boolean {
  if (text.includes('\0')) return false;
  return !text.startsWith('#!') || /^#! ?\S*(?:\/|\/env +)(?:ba|da)?sh(?: +-\w+)* *\r?\n/.test(text);
}

/** Our script sources a hook's own steps, and one that runs only when it is not sourced would do nothing. */
export function asksIfSourced(text: string): boolean {
  return /^[^#\n]*(?:\(\s*return\b|\$\{#BASH_SOURCE|BASH_SOURCE\[1|BASH_LINENO|FUNCNAME|(?:if|!|\$\() *caller\b)/m.test(
    text,
  );
}

export function newHook(hook: Hook, isTracked: boolean): string {
  return NEW_FILE + tagged([MADE_BY_US, ...ourLines(hook, isTracked)]);
}

/** A new hook, which git then runs in place of the `.exe` of the same name. */
export function hookBeforeExe(hook: Hook, isTracked: boolean): string {
  return newHook(hook, isTracked) + tagged([`${CALLS_ORIGINAL}$0.exe`, CALL_IF_RUNNABLE]);
}

export function wrapHook(text: string, hook: Hook, isTracked: boolean): string {
  const own = withoutOurLines(text);
  const shebang = SHEBANG.exec(own)?.[0] ?? '';
  const lines = [...(text.includes(MADE_BY_US) ? [MADE_BY_US] : []), ...ourLines(hook, isTracked)];
  return shebang + tagged(lines) + own.slice(shebang.length);
}

/** For a hook that is a link or is not in sh, and so was moved to `folder`, beside the hooks folder. */
export function wrapperHook(hook: Hook, isTracked: boolean, folder: string, isRunByHusky: boolean): string {
  const call = [
    `${CALLS_ORIGINAL}\${0%/*}/../${shellQuote(folder)}/${hook}`,
    isRunByHusky ? 'exec sh -e "$pkb_sync_original" "$@"' : CALL_IF_RUNNABLE,
  ];
  return NEW_FILE + tagged([...ourLines(hook, isTracked), ...call]);
}

/** Whether other commands come before our lines, where they could exit first or be run twice. */
export function hasLinesAboveOurs(text: string): boolean {
  return /^\s*[^\s#]/m.test(text.slice(0, Math.max(0, text.search(OUR_LINE))));
}
