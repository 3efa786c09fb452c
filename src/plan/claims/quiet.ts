// A claim stays alive by what happens in its worktree. One that shows nothing for long is quiet.
import { HOUR_MS } from '../../base/time.js';
import { isClaimed, type Row } from '../../pkb/row.js';
import type { Call } from '../drift/fix.js';
import { type Binding, lastSignOf } from './binding.js';

export const DEFAULT_QUIET_AFTER_MS = 2 * HOUR_MS;
/** A row hears of its claim's life no more often than this. */
export const ROW_HEARS_EVERY_MS = HOUR_MS;

export interface Quiet {
  /** Its last sign of life. */
  since: string | null;
  isWorktreeGone: boolean;
  /** Only then may another session take it unasked. */
  isAgents: boolean;
}

/** This clone's record of the claim that the row has now. */
export function bindingOf(row: Row, bindings: Binding[]): Binding | undefined {
  return bindings.find((each) => each.row === row.id && each.worktree !== null && each.session === row.sessionId);
}

/** Null while the claim is alive, or there is none. */
export function quietOf(row: Row, bindings: Binding[], now: Date, afterMs = DEFAULT_QUIET_AFTER_MS): Quiet | null {
  if (!isClaimed(row)) return null;
  const binding = bindingOf(row, bindings);
  const since = binding ? lastSignOf(binding) : (row.claim?.seen ?? row.claim?.at ?? row.modified);
  const isSilent = now.getTime() - Date.parse(since ?? '') > afterMs + (binding ? 0 : ROW_HEARS_EVERY_MS);
  const isWorktreeGone = binding?.worktreeIsGone === true;
  return isSilent || isWorktreeGone ? { since, isWorktreeGone, isAgents: row.claim?.isAgent === true } : null;
}

export function takeOverCall(id: string, { isAgents }: Quiet): Call {
  return { name: 'pull', subject: id, flags: isAgents ? {} : { force: true } };
}
